"""Extracts the rules that a project gives its agents in CLAUDE.md and AGENTS.md."""

import os
import posixpath
import re
from collections.abc import Iterable, Iterator

import msgspec

from donewell.documents.front import read_front
from donewell.documents.model import Block
from donewell.documents.outline import Outline
from donewell.documents.text import shortened, tidy_lines, without_code, words
from donewell.project.repo import Repo

_RULE_FILES = ("CLAUDE.md", ".claude/CLAUDE.md", "AGENTS.md")
_INCLUDE = re.compile(r"(?<![^\s(])@([\w./-]*\w)")
_DEEPEST_INCLUDE = 5
# Every list item is a rule. A paragraph or a table row is one unless it only describes.
_DIRECTIVE = re.compile(
    r"\b(must|never|always|should|shall|do not|don.t|avoid|prefer|only|required?|forbidden"
    r"|ensure|make sure)\b"
    r"|(?:^|[.:,] )[*_]*(use|run|keep|write|add|put|follow|no|all|every|each|we|commit|update|name|test)\b",
    re.IGNORECASE,
)


class Rule(msgspec.Struct, frozen=True):
    path: str
    line: int
    text: str  # its opening, which is enough to recognise it

    def listed_as(self, number: int) -> str:
        return f"- C{number} ({self.path}:{self.line}) {self.text}"


def project_rules(repo: Repo, files: Iterable[str] = ()) -> list[Rule]:
    """The rules at the root, then those of the folders above `files`. A rule's number is its place."""
    folders = {""}
    for path in files:
        while (path := posixpath.dirname(path)) not in folders:
            folders.add(path)
    seen: set[str] = set()
    rules: dict[str, Rule] = {}
    for folder in sorted(folders):
        for name in _RULE_FILES:
            for rule in _rules_in(repo, posixpath.join(folder, name), seen, depth=0):
                rules.setdefault(words(rule.text), rule)
    return list(rules.values())


def _rules_in(repo: Repo, path: str, seen: set[str], depth: int) -> Iterator[Rule]:
    place = os.path.join(repo.root, path)
    if depth > _DEEPEST_INCLUDE or not os.path.isfile(place):
        return
    path = repo.relative(place)
    if path in seen or path.startswith("../"):  # a file outside the repository is one person's own
        return
    seen.add(path)
    with open(place, encoding="utf-8-sig", errors="replace") as file:
        lines = tidy_lines(file.read())
    for block in Outline(lines, read_front(lines).end).blocks:
        if _is_rule(block):
            yield Rule(path, block.line, _opening(block.text))
        for included in _INCLUDE.findall(without_code(block.text)):
            if os.path.splitext(included)[1].lower() in (".md", ".mdc", ".txt", ".rst", ""):
                yield from _rules_in(repo, posixpath.join(posixpath.dirname(path), included), seen, depth + 1)


def _opening(rule: str) -> str:
    """Safe to copy into a document: no link to go dead, and no comment or code span left open."""
    text = re.sub(r"\[([^\[\]]*)\]\([^()]*\)", r"\1", rule).replace("**", "").replace("<!--", "")
    text = shortened(text.strip("| "), 110)
    return text + "`" * (text.count("`") % 2)


def _is_rule(block: Block) -> bool:
    if not words(_INCLUDE.sub("", block.text)):
        return False
    return block.listed or bool(_DIRECTIVE.search(block.text))
