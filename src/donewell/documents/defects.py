"""QA's defects, and a designer's verdict."""

import re
from typing import NamedTuple

from donewell.documents.model import Document, Section
from donewell.documents.text import DASHES, numbered, words

FIELDS = ("Status", "Area", "Severity", "Criterion", "Evidence")
AREAS = {
    "frontend": "frontend",
    "ui": "frontend",
    "design": "frontend",
    "backend": "backend",
    "api": "backend",
}
_CLOSED = ("verified", "closed", "withdrawn")
_HEADING = re.compile(rf"[*_]*(D\d+)[*_]*\s*[{DASHES}:.]*\s*(.*)", re.IGNORECASE)
_FIELD = re.compile(r"^[\W_]*(status|area|severity|criterion|evidence)[*_ ]*:[*_ ]*", re.I | re.M)
_VERDICT = re.compile(r"^[\W_]*verdict[\W_]*(approved|changes[ _-]required)", re.I | re.M)


class Defect(NamedTuple):
    id: str
    title: str
    line: int
    fields: dict[str, str]  # by their names in lower case

    @property
    def is_open(self) -> bool:
        return not words(self.fields.get("status", "")).startswith(_CLOSED)

    @property
    def area(self) -> str | None:
        return AREAS.get(words(self.fields.get("area", "")).replace(" end", "end").partition(" ")[0])

    def faults(self, criteria: set[str] | None = None) -> list[str]:
        found = [f"{self.id} has no `{name}:`." for name in FIELDS if not self.fields.get(name.lower())]
        if self.fields.get("area") and not self.area:
            found.append(f"The area of {self.id} is neither frontend nor backend.")
        named = {f"AC{number}" for number in numbered("AC", self.fields.get("criterion", ""))}
        unknown = sorted(named - criteria) if criteria else []
        return found + [f"{self.id} names {name}, which is no criterion." for name in unknown]


def read_defects(document: Document) -> list[Defect]:
    headed = ((section, _HEADING.fullmatch(section.title)) for section in document.sections)
    return [
        Defect(head[1].upper(), head[2], section.line, _fields(section)) for section, head in headed if head
    ]


def is_design_approved(review: Document) -> bool | None:
    """The last verdict counts, since each round may add to the file. None if there is none."""
    verdicts = _VERDICT.findall(review.text)
    return verdicts[-1].lower() == "approved" if verdicts else None


def _fields(section: Section) -> dict[str, str]:
    """A value may run over several lines, up to the next field."""
    _, *parts = _FIELD.split(section.text)
    return {name.lower(): value.strip() for name, value in zip(parts[::2], parts[1::2], strict=True)}
