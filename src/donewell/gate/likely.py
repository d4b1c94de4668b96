"""Guesses which test files a change touches. A guess only ever brings an answer forward."""

import math
import posixpath
import re
from collections import Counter, defaultdict

import msgspec

from donewell.gate.outcome import Outcome, Selection
from donewell.gate.subject import Subject
from donewell.project import store
from donewell.project.change import Change, ChangedFile, lines_of
from donewell.project.config import Check
from donewell.project.findings import Finding, digest
from donewell.project.kinds import kind_of
from donewell.project.policy import contains
from donewell.project.repo import Repo

_WORTH_GUESSING_SECONDS = 1.5
_SHARE_OF_SUITE = 0.3
_MOST_WORDS = 60
_DEFINITION = re.compile(
    r"(\s*)(?:(?:export|default|pub(?:\(\w+\))?|async|static|public|private)\s+)*"
    r"(?:(?:def|class|function|fn|struct|impl|type|func(?: \([^)]*\))?)\s+(\w+)"
    r"|(?:const|let)\s+(\w+).*(?:=>|function)|(?!if|for|while|switch|catch)(\w+)\(.*\).*\{$)"
)


class SuiteHistory(msgspec.Struct, frozen=True):
    """What earlier runs of one test check showed."""

    seconds: float | None = None
    seconds_by_file: dict[str, float] = {}
    failed_files: list[str] = []
    debt: list[str] = []

    @classmethod
    def load(cls, repo: Repo, check: Check) -> "SuiteHistory":
        return store.load(_history_path(repo, check), cls) or cls()

    def save(self, repo: Repo, check: Check) -> "SuiteHistory":
        store.save(_history_path(repo, check), self)
        return self

    def after(self, outcome: Outcome, findings: list[Finding], *, whole: bool) -> "SuiteHistory":
        failed = sorted({item.path for item in findings if item.level == "block" and item.path})
        excused = {(item.path, item.line) for item in findings if item.level == "debt"}
        debt = [test.id for test in outcome.failures if (test.path, test.line) in excused]
        if not whole or outcome.stopped_early or not outcome.executed:
            return SuiteHistory(self.seconds, self.seconds_by_file, failed, sorted({*self.debt, *debt}))
        return SuiteHistory(outcome.seconds, seconds_by_file(outcome), failed, debt)


def seconds_by_file(outcome: Outcome) -> dict[str, float]:
    seconds: dict[str, float] = defaultdict(float)
    for test in outcome.executed:
        if test.path:
            seconds[test.path] += test.seconds + 0.001  # collecting a test costs time too
    return dict(seconds)


def likely_to_fail(subject: Subject, check: Check, history: SuiteHistory) -> Selection | None:
    if subject.is_empty or (history.seconds is not None and history.seconds < _WORTH_GUESSING_SECONDS):
        return None
    costs = history.seconds_by_file or _python_test_files(subject.change, check)
    failed = [path for path in history.failed_files if path in costs]
    files = list(dict.fromkeys([*failed, *nearest_tests(subject.change, costs)]))
    return Selection(files) if 0 < len(files) < len(costs) else None


def nearest_tests(change: Change, costs: dict[str, float]) -> list[str]:
    """Of these test files, the few most likely to notice the change: about a third of the suite at most."""
    scores = _scores(change, costs)
    ranked = sorted(scores, key=lambda path: -scores[path] / math.sqrt(costs[path] + 0.3))
    room = _SHARE_OF_SUITE * sum(costs.values())
    chosen: list[str] = []
    for path in ranked:
        if not chosen or costs[path] <= room:
            chosen.append(path)
            room -= costs[path]
    return chosen


def _scores(change: Change, costs: dict[str, float]) -> dict[str, float]:
    scores: dict[str, float] = defaultdict(float)
    sources = [file for file in change.files if file.kind == "source"]
    stems = {_stem(file.path) for file in sources}
    changed = set(change.paths)
    for path in costs:
        if path in changed:
            scores[path] += 100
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
        depth, weight = 1000, 8
        for line in reversed(lines[: hunk.added.start]):
            if (found := _DEFINITION.match(line[:300])) and len(found[1]) < depth:
                words[found[2] or found[3] or found[4]] = weight
                depth, weight = len(found[1]), 4
                if not depth:
                    break
    return words


def _mentions(change: Change, words: list[str], costs: dict[str, float]) -> dict[str, Counter[str]]:
    mentions: dict[str, Counter[str]] = defaultdict(Counter)
    if not words:
        return mentions
    pattern = re.compile(rf"(?<![A-Za-z0-9])({'|'.join(map(re.escape, words))})(?![a-z0-9])")
    for path, text in change.read(change.tree, list(costs)[:2000]).items():
        for word in pattern.findall(text):
            mentions[word][path] += 1
    return mentions


def _python_test_files(change: Change, check: Check) -> dict[str, float]:
    """Before the first whole run, sizes stand in for times.

    Only Python's runners take a selection as a filter, so a file that is not theirs does no harm.
    """
    if not re.search(r"pytest|unittest", check.command):
        return {}
    rows = (row.partition("\t") for row in change.repo.git_list("ls-tree", "-r", "-z", "--long", change.tree))
    return {
        path: int(fields.split()[3]) / 50_000
        for fields, _, path in rows
        if path.endswith(".py") and contains(check.folder, path) and "test" in posixpath.basename(path)
        if kind_of(path) == "test" and not path.endswith("conftest.py")
    }


def _stem(path: str) -> str:
    folder, name = posixpath.split(path)
    stem = re.sub(r"^test_|[._-](test|spec)s?$", "", posixpath.splitext(name)[0]).strip("_")
    return posixpath.basename(folder) if stem in ("init", "index", "mod") else stem


def _history_path(repo: Repo, check: Check) -> str:
    return repo.local_state("suites", f"{digest(check.folder, check.command)}.json")
