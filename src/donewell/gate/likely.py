"""Guesses which test files a change touches. A guess only ever brings an answer forward."""

import math
import posixpath
import re
from collections import Counter, defaultdict

from donewell.gate.history import Callers, SuiteHistory, load_callers
from donewell.gate.outcome import Selection
from donewell.gate.subject import Subject
from donewell.project.change import Change, ChangedFile, Hunk, lines_of
from donewell.project.config import Check
from donewell.project.folders import contains
from donewell.project.kinds import kind_of

_WORTH_GUESSING_SECONDS = 1.5
_SHARE_OF_SUITE = 0.3
_MOST_WORDS = 60
_DEFINITION = re.compile(
    r"(\s*)(?:(?:export|default|pub(?:\(\w+\))?|async|static|public|private)\s+)*"
    r"(?:(?:def|class|function|fn|struct|impl|type|func(?: \([^)]*\))?)\s+(\w+)"
    r"|(?:const|let)\s+(\w+).*(?:=>|function)|(?!if|for|while|switch|catch)(\w+)\(.*\).*\{$)"
)


def likely_to_fail(subject: Subject, check: Check, history: SuiteHistory) -> Selection | None:
    if subject.is_empty or (history.seconds is not None and history.seconds < _WORTH_GUESSING_SECONDS):
        return None
    if not history.tests:
        history = SuiteHistory(tests=_python_test_files(subject.change, check))
    return nearest_tests(subject.change, history, load_callers(subject.repo, check))


def nearest_tests(change: Change, history: SuiteHistory, callers: Callers) -> Selection | None:
    """The tests most likely to notice the change: about a third of the suite at most."""
    costs = history.seconds_by_file
    room = _SHARE_OF_SUITE * sum(costs.values())
    certain = [path for path in dict.fromkeys([*history.failed_files, *change.paths]) if path in costs]
    if calling := _calling_tests(change, history, callers):
        ids = _within(room, calling, {name: seconds for name, (_, seconds) in history.tests.items()})
        by_count = Counter(history.tests[name][0] for name in ids).most_common()
        return Selection(list(dict.fromkeys([*certain, *(path for path, _ in by_count)])), ids, certain)
    scores = _scores(change, costs)
    ranked = sorted(scores, key=lambda path: -scores[path] / math.sqrt(costs[path] + 0.3))
    files = _within(room, list(dict.fromkeys([*certain, *ranked])), costs)
    return Selection(files) if 0 < len(files) < len(costs) else None


def _within(room: float, ranked: list[str], costs: dict[str, float]) -> list[str]:
    chosen: list[str] = []
    for name in ranked:
        if not chosen or costs[name] <= room:
            chosen.append(name)
            room -= costs[name]
    return chosen


def _calling_tests(change: Change, history: SuiteHistory, callers: Callers) -> list[str]:
    """Those that were seen to call an edited function, the quickest first."""
    edited = [
        f"{file.path}:{name}"
        for file in change.files
        if file.kind == "source" and callers
        for hunk in file.hunks[:_MOST_WORDS]
        for name in _definitions_around(file, hunk)[:1]
    ]
    calling = {test for name in edited for test in callers.get(name, []) if test in history.tests}
    return sorted(calling, key=lambda test: (history.tests[test][1], test))


def _scores(change: Change, costs: dict[str, float]) -> dict[str, float]:
    scores: dict[str, float] = defaultdict(float)
    sources = [file for file in change.files if file.kind == "source"]
    stems = {_stem(file.path) for file in sources}
    for path in costs:
        if _stem(path) in stems:
            scores[path] += 3
    weights = dict(
        sum((_words(file) for file in sources[:_MOST_WORDS]), Counter[str]()).most_common(_MOST_WORDS)
    )
    for word, files in _mentions(change, list(weights), costs).items():
        rarity = math.log(1 + len(costs) / len(files))
        for path, times in files.items():
            scores[path] += weights[word] * rarity * (1 + math.log(times)) / 4
    return scores


def _words(file: ChangedFile) -> Counter[str]:
    """The names of the definitions around each edit and, with less weight, the words on its lines."""
    words: Counter[str] = Counter()
    lines = lines_of(file.new_text) or lines_of(file.old_text)
    for hunk in file.hunks[:_MOST_WORDS]:
        touched = "\n".join(lines[max(0, hunk.added.start - 1) : hunk.added.stop - 1][:20])
        words.update(dict.fromkeys(re.findall(r"[A-Za-z_]\w{4,}", touched), 1))
        for depth, name in enumerate(_definitions_around(file, hunk)):
            words[name] = 4 if depth else 8
    return words


def _definitions_around(file: ChangedFile, hunk: Hunk) -> list[str]:
    """From the innermost outwards, judged by indentation."""
    above = [line[:300] for line in lines_of(file.new_text)[: hunk.added.start] if line.strip()]
    names, depth = [], _indent(above[-1]) + 1 if above else 0
    for line in reversed(above):
        if _indent(line) < depth and not line.lstrip().startswith((")", "#", "//")):
            depth = _indent(line)
            if found := _DEFINITION.match(line):
                names.append(next(filter(None, found.groups()[1:])))
        if not depth:
            break
    return names


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _mentions(change: Change, words: list[str], costs: dict[str, float]) -> dict[str, Counter[str]]:
    mentions: dict[str, Counter[str]] = defaultdict(Counter)
    if not words:
        return mentions
    pattern = re.compile(rf"(?<![A-Za-z0-9])({'|'.join(map(re.escape, words))})(?![a-z0-9])")
    for path, text in change.read(change.tree, list(costs)[:2000]).items():
        for word in pattern.findall(text):
            mentions[word][path] += 1
    return mentions


def _python_test_files(change: Change, check: Check) -> dict[str, tuple[str, float]]:
    """Before the first whole run, sizes stand in for times.

    Only Python's runners take a selection as a filter, so a file that is not theirs does no harm.
    """
    if not re.search(r"pytest|unittest", check.command):
        return {}
    rows = (row.partition("\t") for row in change.repo.git_list("ls-tree", "-r", "-z", "--long", change.tree))
    return {
        path: (path, int(fields.split()[3]) / 50_000)
        for fields, _, path in rows
        if path.endswith(".py") and contains(check.folder, path) and "test" in posixpath.basename(path)
        if kind_of(path) == "test" and not path.endswith("conftest.py")
    }


def _stem(path: str) -> str:
    folder, name = posixpath.split(path)
    stem = re.sub(r"^test_|[._-](test|spec)s?$", "", posixpath.splitext(name)[0]).strip("_")
    return posixpath.basename(folder) if stem in ("init", "index", "mod") else stem
