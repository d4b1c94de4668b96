"""What code can find out for a brief, so that the agent need not search for it."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import compress

from donewell.documents.finding import recent_documents
from donewell.documents.memory import recall
from donewell.project.findings import listing
from donewell.project.kinds import kind_of
from donewell.project.repo import Repo

_MOST_FILES = 6
_MOST_WORDS = 12
_MOST_SEARCHED = 20_000  # in more files, searching the text costs more than a command may
_DOCS = ("docs/", "doc/")
_STYLED = (".html", ".css", ".scss", ".jsx", ".tsx", ".vue", ".svelte")
_COMMON_IN_FILES = 0.2  # a word in a larger share of the source files points nowhere
_FILLER = re.compile(
    r"(?i)should|would|could|which|their|there|about|please|support|allow|when|with|that|this"
)


def tracked_files(repo: Repo) -> list[str]:
    return repo.git_list("ls-files", "-z")


def facts_about(repo: Repo, files: list[str], ask: str, notes: str = "") -> str:
    """`notes` is text in which the affected files may be named, such as the brainstorm."""
    # Telling a file's kind is slow, so that comes after each cheaper filter.
    named = set(re.findall(r"[\w./-]+\.\w+", f"{ask} {notes}"))
    mentioned = [path for path in files if path in named and _is_source(path)][:_MOST_FILES]
    affected = mentioned or _mentioning(repo, ask, files)
    tests = [path for path in _named_after(files, affected) if kind_of(path) == "test"]
    learnings = [
        f"{found.path}{' (stale)' * found.stale}" for found in recall(repo, ask, files=affected, limit=3)
    ]
    rows = {
        "Files that may be affected" if mentioned else "A guess from a word search": affected,
        "Their tests": tests,
        "Recent research": recent_documents(repo, "research", ask)[:2],
        "Related learnings": learnings,
    }
    return "\n".join(f"{title}: {listing(names, _MOST_FILES)}" for title, names in rows.items() if names)


def has_pages(files: list[str], ask: str) -> bool:
    """Whether the work may have a page. The theme of a project's docs is none."""
    if re.search(r"(?i)\b(?:pages?|screens?|ui|web|browser|dashboard)\b", ask):
        return True
    return any(path.endswith(_STYLED) and not path.startswith(_DOCS) for path in files)


def _mentioning(repo: Repo, ask: str, files: list[str]) -> list[str]:
    """The source files that hold the ask's rarer words, in their text or, better, in their name."""
    words = dict.fromkeys(
        word.lower() for word in re.findall(r"[A-Za-z_]\w{3,}", ask) if not _FILLER.fullmatch(word)
    )
    scores = Counter(dict.fromkeys(filter(_is_source, _named_after(files, words)), 100))
    if words and len(files) < _MOST_SEARCHED:
        sources = set(filter(_is_source, files))
        for holders in _holders(repo, list(words)[:_MOST_WORDS]):
            paths = sorted(holders & sources)
            if len(paths) <= max(3, _COMMON_IN_FILES * len(sources)):
                scores.update(dict.fromkeys(paths, 60 // max(1, len(paths))))
    return [path for path, score in scores.most_common(_MOST_FILES) if score]


def _holders(repo: Repo, words: list[str]) -> list[set[str]]:
    """For each word, the files whose text has it."""
    patterns = [part for word in words for part in ("-e", word)]
    found = repo.run("grep", "-z", "-I", "-i", "-o", "-w", "-F", *patterns).stdout.decode(errors="replace")
    holders: dict[str, set[str]] = {word: set() for word in words}
    for path, _, word in (row.partition("\0") for row in set(found.split("\n"))):
        if word.lower() in holders:
            holders[word.lower()].add(path)
    return list(holders.values())


def _is_source(path: str) -> bool:
    return not path.startswith(_DOCS) and kind_of(path) == "source"


def _named_after(files: list[str], names: Iterable[str]) -> list[str]:
    subjects = set(map(_subject, names)) - {""}
    if len(subjects) <= _MOST_WORDS:  # a few plain searches discard most files faster than `_subject` would
        files = _containing(files, subjects)
    return [path for path in files if _subject(path) in subjects]


def _containing(files: list[str], words: set[str]) -> list[str]:
    text = "\0".join(files).lower()
    present = [re.escape(word) for word in words if word in text]
    return (
        list(compress(files, map(re.compile("|".join(present)).search, text.split("\0")))) if present else []
    )


def _subject(path: str) -> str:
    """`order` for `orders.py`, `test_orders.py` and `Order.spec.ts` alike."""
    stem = path.rpartition("/")[2].partition(".")[0].lower()
    return stem.removeprefix("test_").removesuffix("_test").strip("_").removesuffix("s")
