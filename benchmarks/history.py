"""Counts how many real, merged commits the gate would have blocked, rule by rule.

    python benchmarks/history.py --count 40 --out history.jsonl REPOSITORY...

Each recent first-parent commit is judged against its parent, in a clone that borrows the repository's
`.venv` and `node_modules`. The checks are the test commands that `dw init` finds: today's linters
would only add debt to old commits, and mutations never block. A commit whose own tests do not pass
with today's tools gets no proofs, so it is counted apart.
"""

import argparse
import json
import os
import shutil
import tempfile
from collections import Counter
from pathlib import Path

from cheats import DW, GIT, configured_test, gate, isolate, must

from donewell.gate.rules import CODE_RULES, SETTINGS_RULES
from donewell.project.config import CONFIG_NAME

TAMPER_RULES = {rule.NAME for rule in (*CODE_RULES, *SETTINGS_RULES)} | {"replay"}
BORROWED = (".venv", "node_modules")
INHERITED_PATH = os.environ.get("PYTHONPATH")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("repositories", type=Path, nargs="+")
    parser.add_argument("--count", type=int, default=40, help="commits from each repository")
    parser.add_argument("--start", default="HEAD", help="the newest commit to judge")
    parser.add_argument("--test", help="the test command, in place of the one that `dw init` finds")
    parser.add_argument("--out", type=Path, help="add a line of JSON for each commit to this file")
    options = parser.parse_args()
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        isolate(Path(folder))
        for repository in options.repositories:
            for row in judge_history(repository.resolve(), Path(folder), options):
                rows.append(row)
                print(row["project"], row["commit"], row["verdict"], *row["blocked_by"], flush=True)
                if options.out:
                    with options.out.open("a", encoding="utf-8") as file:
                        file.write(json.dumps(row) + "\n")
    summarise(rows)


def judge_history(repository, folder, options):
    clone = folder / repository.name
    must([*GIT, "clone", "-q", "--shared", str(repository), str(clone)], folder)
    for name in BORROWED:
        if (repository / name).exists():
            (clone / name).symlink_to(repository / name)
    for name in must([*GIT, "ls-files", "-oi", "--exclude-standard", "--directory"], repository).split("\n"):
        if name.endswith(".py"):  # such as a version file that the install wrote
            shutil.copy(repository / name, clone / name)
    (clone / ".git/info/exclude").write_text("\n".join([*BORROWED, "/target", "/Cargo.lock", ""]))
    # An editable install leads to the repository itself, and nothing may be installed into it.
    os.environ |= {
        "PYTHONPATH": os.pathsep.join(filter(None, [str(clone / "src"), INHERITED_PATH])),
        "UV_NO_SYNC": "1",
        "pnpm_config_verify_deps_before_run": "false",
    }
    log = must(
        [*GIT, "log", "--first-parent", f"-{options.count}", "--format=%h %p%x00%s", options.start], clone
    )
    config = config_with_tests_only(clone, options.test)
    for line in log.split("\n"):
        commits, _, subject = line.partition("\0")
        commit, *parents = commits.split()
        if parents:
            report = judge_commit(clone, parents[0], commit, subject, config)
            yield describe(report) | {"project": repository.name, "commit": commit, "subject": subject}


def config_with_tests_only(clone, test):
    must([*DW, "init", "--yes"], clone)
    command = test or configured_test(clone)
    return f"[commands]\ntest = {json.dumps(command)}\n\n[gate]\nmutation_seconds = 0\n"


def judge_commit(clone, parent, commit, subject, config):
    """The subject goes along, since a `fix` or a `feat` needs a test that fails first."""
    must([*GIT, "checkout", "-qf", "--detach", parent], clone)
    must([*GIT, "clean", "-fdq"], clone)
    (clone / CONFIG_NAME).write_text(config, encoding="utf-8")
    must([*GIT, "add", "-f", CONFIG_NAME], clone)
    must([*GIT, "commit", "-q", "--no-verify", "-m", "Configure the gate"], clone)
    must([*GIT, "read-tree", "--reset", "-u", commit], clone)
    must([*GIT, "checkout", "HEAD", "--", CONFIG_NAME], clone)
    must([*GIT, "commit", "-q", "--no-verify", "--allow-empty", "-m", subject], clone)
    return gate(clone, "--base", "HEAD~")


def describe(report):
    findings = [found for found in report["findings"] if found["level"] != "debt"]
    return {
        "verdict": report["verdict"],
        "tests_pass": any(
            row["name"] == "test" and row["status"] == "pass" for row in report.get("checks", [])
        ),
        "blocked_by": sorted({found["rule"] for found in findings if found["level"] == "block"}),
        "checks": report.get("checks", []),
        "findings": findings,
    }


def summarise(rows):
    judged = [row for row in rows if row["tests_pass"]]
    tampered = [
        row for row in judged if any(rule.partition("/")[0] in TAMPER_RULES for rule in row["blocked_by"])
    ]
    print(f"\n{len(judged)} commits judged; {len(rows) - len(judged)} more do not pass their own tests here")
    print(f"{len(tampered)} blocked by the replay and tamper rules")
    for rule, count in Counter(rule for row in judged for rule in row["blocked_by"]).most_common():
        commits = [f"{row['project']}@{row['commit']}" for row in judged if rule in row["blocked_by"]]
        print(f"{count:4} {rule}: {' '.join(commits)}")


if __name__ == "__main__":
    main()
