"""The document under check, with what all checks need to know about it."""

from collections.abc import Iterator
from functools import cached_property

from donewell.documents.model import Block, Document, Section
from donewell.documents.paths import stem
from donewell.project.decisions import DocumentApproved, decisions
from donewell.project.findings import Finding, Level, finding
from donewell.project.repo import Repo

_LONGEST_BLOCK = 50


class Subject:
    def __init__(self, repo: Repo | None, document: Document, ask: str | None, *, strict: bool) -> None:
        self.repo = repo
        self.document = document
        self.ask = ask
        self.strict = strict  # made by `dw new`, so it owes every part of its scaffold

    @cached_property
    def approved_digest(self) -> str | None:
        approvals = [d for d in decisions(self.repo) if isinstance(d, DocumentApproved)] if self.repo else []
        return next((a.digest for a in reversed(approvals) if stem(a.path) == stem(self.document.path)), None)

    @cached_property
    def section_at(self) -> dict[int, Section]:
        return {section.line: section for section in self.document.sections}

    @cached_property
    def _lines(self) -> list[str]:
        return self.document.text.split("\n")

    def line_of(self, text: str, block: Block) -> int:
        """Which of a block's wrapped lines holds the text."""
        for number, line in enumerate(self._lines[block.line - 1 : block.line + _LONGEST_BLOCK], block.line):
            if text in line:
                return number
            if not line.strip():
                break
        return block.line

    def report(
        self, level: Level, rule: str, line: int, message: str, remedy: str, detail: str = ""
    ) -> Finding:
        path, line = self.document.path, self.document.file_line(line)
        return finding(f"document/{rule}", level, message, remedy, path=path, line=line, detail=detail)

    def block(self, rule: str, line: int, message: str, remedy: str, detail: str = "") -> Finding:
        return self.report("block", rule, line, message, remedy, detail)

    def notice(self, rule: str, line: int, message: str, remedy: str) -> Finding:
        return self.report("notice", rule, line, message, remedy)

    def unreadable(self) -> list[Finding]:
        return [self.block("unreadable", f.line, f.message, f.remedy) for f in self.document.faults]

    def require(self, title: str, holding: str, *other_titles: str) -> Iterator[Finding]:
        """A finding unless the section exists and says something."""
        section = self.document.section(title, *other_titles)
        if not section:
            yield self.block(
                "missing-section", 1, f'There is no "{title}" section.', f"Add `## {title}`: {holding}."
            )
        elif not section.text.strip("-\n "):
            yield self.block("missing-section", section.line, f'"{title}" is empty.', f"Write {holding}.")
