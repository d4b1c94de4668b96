"""Measures `dw recall`: its cost beside bare Python, or its ranking on a repository's own history.

    .venv/bin/python benchmarks/recall.py
    .venv/bin/python benchmarks/recall.py --ranking REPOSITORY

For the ranking, each commit that added one learning supplies a query that nobody wrote for this purpose:
its subject, and the other files that it changed. Exits 1 when the cost is over its budget.
"""

import argparse
import itertools
import os
import random
import resource
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))

from donewell.documents.memory import recall
from donewell.documents.memory.index import FOLDER, learning_files
from donewell.project.repo import Repo
from support.learnings import learning
from support.repos import DW, Sandbox

BUDGET = 10
SIZES = (500, 5_000)
ROUNDS = 9
VOCABULARY = ["".join(letters) for letters in itertools.product("bdfgkmprt", "aeiou", repeat=3)][::4]
FREQUENCIES = list(itertools.accumulate(1 / rank for rank in range(1, len(VOCABULARY) + 1)))  # Zipf's law


def prose(chance: random.Random, length: int) -> str:
    return " ".join(chance.choices(VOCABULARY, cum_weights=FREQUENCIES, k=length))


def project_with(count: int, folder: Path) -> Sandbox:
    chance = random.Random(0)
    files = {f"src/module{number}.py": "" for number in range(200)}
    for number in range(count):
        texts = (prose(chance, 7), prose(chance, 12), prose(chance, 250))
        cited = [f"src/module{number % 200}.py"]
        files[f"{FOLDER}/kind{number % 10}/{number}.md"] = learning(
            *texts, files=cited, tags=prose(chance, 1)
        )
    return Sandbox(folder).commit(files).write({"src/module7.py": "edited"})


def cpu_seconds(command: list[str], folder: Path) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def measure_cost() -> int:
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    chance = random.Random(1)
    frames = [f'  File "/app/src/module{n}.py", line {n}, in run\n    {prose(chance, 5)}' for n in range(30)]
    trace = "\n".join(["Traceback (most recent call last):", *frames, f"ValueError: {prose(chance, 10)}"])
    commands = {
        "bare": [sys.executable, "-c", "pass"],
        "words": [*DW, "recall", prose(chance, 6)],
        "trace": [*DW, "recall", trace],
    }
    print(f"{'learnings':>9}{'indexing':>11}{'bare Python':>13}{'six words':>17}{'a 30-frame trace':>18}")
    worst = 0.0
    for count in SIZES:
        with tempfile.TemporaryDirectory() as folder:
            root = project_with(count, Path(folder)).root
            indexing = cpu_seconds(commands["words"], root)
            rounds = [[cpu_seconds(command, root) for command in commands.values()] for _ in range(ROUNDS)]
        bare, *queries = map(statistics.median, zip(*rounds, strict=True))
        cells = "".join(f"{f'{cost * 1000:.0f} ms, {cost / bare:.1f}x':>18}" for cost in queries)
        print(f"{count:>9,}{indexing:>9.2f} s{bare * 1000:>9.0f} ms{cells}")
        worst = max(worst, max(queries) / bare)
    print(f"CPU time, medians of {ROUNDS}. The budget is {BUDGET}x.")
    return int(worst > BUDGET)


def cases_in(repo: Repo) -> list[tuple[str, list[str], str]]:
    """The subject, the other files and the learning of each commit that added just one."""
    present, cases = learning_files(repo), []
    for row in repo.git("log", "--no-merges", "--diff-filter=A", "--format=%H %s", "--", FOLDER).splitlines():
        commit, _, subject = row.partition(" ")
        listing = ("diff-tree", "-r", "-z", "--root", "--no-commit-id", "--name-only", commit)
        added = repo.git_list(*listing, "--diff-filter=A", "--", FOLDER)
        if len(added) == 1 and added[0] in present:
            others = [path for path in repo.git_list(*listing) if not path.startswith(FOLDER)]
            cases.append((subject, others, added[0]))
    return cases


def measure_ranking(repo: Repo) -> int:
    cases = cases_in(repo)
    with_files = [case for case in cases if case[1]]
    trials = {
        "subject": [(subject, [], wanted) for subject, _, wanted in cases],
        "files": [("", files, wanted) for _, files, wanted in with_files],
        "subject, where there are files": [(subject, [], wanted) for subject, _, wanted in with_files],
        "subject and files": with_files,
    }
    print(f"{len(learning_files(repo))} learnings\n{'query':<32}{'cases':>6}{'first':>7}{'top five':>10}")
    for name, rows in trials.items():
        found = [
            ([hit.path for hit in recall(repo, text, files=files)], wanted) for text, files, wanted in rows
        ]
        first = sum(paths[:1] == [wanted] for paths, wanted in found)
        print(f"{name:<32}{len(rows):>6}{first:>7}{sum(wanted in paths for paths, wanted in found):>10}")
    return 0


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--ranking", metavar="REPOSITORY", help="one with learnings in docs/solutions/")
    ranking = parser.parse_args().ranking
    raise SystemExit(measure_ranking(Repo.around(ranking)) if ranking else measure_cost())
