"""Criteria and comments in Markdown, as Linear and GitHub keep them."""

import re
from dataclasses import dataclass

from donewell.ship import markdown
from donewell.ship.trackers.ticket import Criterion, Edit

HEADING = "Acceptance criteria"
OPENS_CRITERIA = re.compile(r"[\W\d_]*(acceptance criteria|criteria|acs?|done when)[\W_]*", re.IGNORECASE)
_OTHER_HEADING = re.compile(r" {0,3}#{1,6}\s|(\*\*|__).*\1:?\s*$|\w.{0,60}:\s*$")
_ITEM = re.compile(r"(?P<bullet>(?P<indent>\s*)(?:[-*+]|\d+[.)])\s+)(?:\[(?P<box>[ xX])\]\s+)?(?P<text>\S.*)")


@dataclass
class _Item:
    start: int
    end: int
    bullet: str
    criterion: Criterion


class MarkdownDescription:
    def __init__(self, text: str) -> None:
        self._ending = "\r\n" if "\r\n" in text else "\n"
        self._lines: list[str] = []
        self._items: list[_Item] = []
        self._end: int | None = None  # of the criteria, once their heading is found
        is_inside, depth = False, 0
        for index, (line, fence) in enumerate(markdown.lines_and_fences(text)):
            self._lines.append(line)
            item = None if fence else _ITEM.match(line.replace("\u00a0", " "))
            if fence or not line.strip():
                continue
            if self._end is None and len(line) < 100 and not item and OPENS_CRITERIA.fullmatch(line):
                is_inside, self._end = True, index + 1
            elif not is_inside:
                continue
            elif item and (not self._items or len(item["indent"]) <= depth):
                depth, self._end = len(item["indent"]), index + 1
                done = None if item["box"] is None else item["box"] != " "
                self._items.append(
                    _Item(index, index + 1, item["bullet"], Criterion(item["text"].strip(), done))
                )
            elif self._items and line[0].isspace():
                self._continue(index, is_nested=bool(item))
            elif line.lstrip().startswith("#") or (self._items and _OTHER_HEADING.match(line)):
                is_inside = False

    @property
    def criteria(self) -> list[Criterion]:
        return [item.criterion for item in self._items]

    def edited(self, changed: dict[int, Edit], added: list[Edit]) -> str:
        lines = list(self._lines)
        for index, edit in changed.items():
            item = self._items[index]
            if edit.new == edit.old and edit.tick:
                lines[item.start] = re.sub(r"\[\s\]", "[x]", lines[item.start], count=1)
            elif edit.new != edit.old:
                box = None if item.criterion.done is None else edit.tick
                row = self._row(item.bullet, box, edit.new) if edit.new else ""
                lines[item.start : item.end] = [row] + [""] * (item.end - item.start - 1)
        bullet = self._items[-1].bullet if self._items else "- "
        rows = "".join(self._row(bullet, edit.tick, edit.new) for edit in added if edit.new)
        before, after = "".join(lines[: self._end]), "".join(lines[self._end :] if self._end else [])
        if rows and before and not before.endswith("\n"):
            before += self._ending
        if rows and self._end is None:
            before += f"{self._ending if before else ''}## {HEADING}{self._ending * 2}"
        return before + rows + after

    def _continue(self, index: int, *, is_nested: bool) -> None:
        last, self._end = self._items[-1], index + 1
        if last.end == index and not is_nested:
            last.end += 1
            last.criterion = last.criterion._replace(
                text=f"{last.criterion.text} {' '.join(self._lines[index].split())}"
            )

    def _row(self, bullet: str, done: bool | None, text: str) -> str:
        box = "" if done is None else "[x] " if done else "[ ] "
        return f"{bullet}{box}{markdown.text(text, 5_000)}{self._ending}"


def comment(link: str, deviations: list[str]) -> str:
    listed = "\n".join(f"- {markdown.text(text, 1_000)}" for text in deviations)
    parts = [link and f"Proposed in <{link}>", listed and f"Deviations from the plan:\n\n{listed}"]
    return "\n\n".join(filter(None, parts))
