"""What code can find out for a brief, so that the agent need not search for it."""

import posixpath
import re
from collections import Counter

from donewell.documents.finding import recent_documents
from donewell.documents.memory import recall
from donewell.project.findings import listing
from donewell.project.kinds import kind_of
from donewell.project.repo import Repo

_MOST_FILES = 6
_MOST_WORDS = 12
_COMMON_IN_FILES = 0.2  # a word in a larger share of the source files points nowhere
_FILLER = re.compile(
    r"(?i)should|would|could|which|their|there|about|please|support|allow|when|with|that|this"
)


def facts_about(repo: Repo, ask: str, notes: str = "") -> str:
    """`notes` is text in which the affected files may be named, such as the brainstorm."""
    paths = repo.git_list("ls-files", "-z")
    sources = [path for path in paths if kind_of(path) == "source" and not path.startswith(("docs/", "doc/"))]
    named = set(re.findall(r"[\w./-]+\.\w+", f"{ask} {notes}"))
    affected = [path for path in sources if path in named][:_MOST_FILES] or _mentioning(repo, ask, sources)
    stems = {posixpath.splitext(posixpath.basename(path))[0].strip("_") for path in affected}
    tests = [path for path in paths if _words_of(path) & stems and kind_of(path) == "test"]
    learnings = [
        f"{found.path}{' (stale)' * found.stale}" for found in recall(repo, ask, files=affected, limit=3)
    ]
    rows = {
        "Files that may be affected": affected,
        "Their tests": tests,
        "Recent research": recent_documents(repo, "research", ask)[:2],
        "Related learnings": learnings,
    }
    return "\n".join(f"{title}: {listing(names, _MOST_FILES)}" for title, names in rows.items() if names)


def has_pages(repo: Repo, ask: str) -> bool:
    """Whether the work may have a page. The theme of a project's docs is none."""
    if re.search(r"(?i)\b(?:pages?|screens?|ui|web|browser|dashboard)\b", ask):
        return True
    styled = [f"*.{suffix}" for suffix in ("html", "css", "scss", "jsx", "tsx", "vue", "svelte")]
    return bool(repo.git("ls-files", "--", *styled, ":!docs/", ":!doc/"))


def _mentioning(repo: Repo, ask: str, sources: list[str]) -> list[str]:
    """The source files that hold the ask's rarer words, in their text or, better, in their name."""
    words = dict.fromkeys(
        word.lower() for word in re.findall(r"[A-Za-z_]\w{3,}", ask) if not _FILLER.fullmatch(word)
    )
    wanted = list(words)[:_MOST_WORDS]
    patterns = [part for word in wanted for part in ("-e", word)]
    holders: dict[str, set[str]] = {word: set() for word in wanted}
    known = set(sources)
    if wanted and len(sources) < 20_000:  # past that, searching the text costs more than a command may
        found = repo.run("grep", "-z", "-I", "-i", "-o", "-w", "-F", *patterns).stdout.decode(
            errors="replace"
        )
        for path, _, word in (row.partition("\0") for row in set(found.split("\n"))):
            if path in known and word.lower() in holders:
                holders[word.lower()].add(path)
    scores: Counter[str] = Counter({path: 100 for path in sources if _words_of(path) & words.keys()})
    for paths in holders.values():
        if len(paths) <= max(3, _COMMON_IN_FILES * len(sources)):
            scores.update(dict.fromkeys(sorted(paths), 60 // max(1, len(paths))))
    return [path for path, score in scores.most_common(_MOST_FILES) if score]


def _words_of(path: str) -> set[str]:
    stem = posixpath.basename(path).partition(".")[0].lower()
    subject = stem.removeprefix("test_").removesuffix("_test").strip("_")
    return {stem, subject, subject.removesuffix("s")}
