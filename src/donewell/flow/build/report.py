"""Reads the report that ends a role's reply, and holds it against the tree."""

import re
from typing import NamedTuple

from donewell.flow.build.state import Build
from donewell.project.change import Change
from donewell.project.findings import listing
from donewell.project.kinds import kind_of
from donewell.project.repo import Repo

FORM = "ARTIFACTS WRITTEN: each path, or none\nSTATUS: DONE or BLOCKED\nOPEN QUESTIONS: none, or the question"
_EVIDENCE = "docs/qa/evidence/"
_LABEL = re.compile(r"^[\W_]*(artifacts written|status|open questions)[*_ ]*(?::[*_]*|$)", re.I | re.M)
_NOTHING = re.compile(r"[\W_]*((none|n/a|nothing|no (open )?questions)\b(?! of| but| except)|$)", re.I)
_BLOCKED = re.compile(r"\W*(blocked|stuck|incomplete|not\b)", re.IGNORECASE)
_PATH = re.compile(r"^[-*\d.\s]*?(?:`([^`]+)`|([\w./\\@-]*\w(?:\.\w+|/))(?=$|[\s:]))")


class Attempt(NamedTuple):
    changed: list[str]  # what its role must own up to. Putting a file back needs no mention
    written: list[str]  # what it may list: also the files of the unit's earlier steps and attempts

    @classmethod
    def in_the_checkout(cls, repo: Repo, build: Build, tree: str) -> "Attempt":
        attempt, step, unit = (
            Change(repo, start, tree, renames=False).paths
            for start in (build.seen, build.handed, build.unit_start)
        )
        return cls(sorted({*attempt} & {*step}), [*attempt, *unit])


class RoleReport(NamedTuple):
    artifacts: str
    question: str

    def leaves_out(self, attempt: Attempt) -> list[str]:
        named, changed = self._paths, (path for path in attempt.changed if not _is_made_by_a_tool(path))
        return [path for path in changed if path not in self.artifacts and not _is_among(path, named)]

    def false_claims(self, attempt: Attempt) -> str:
        claimed = [name for name in self._paths if _EVIDENCE not in name]  # git may not see a capture
        untouched = [name for name in claimed if not any(_is_among(p, [name]) for p in attempt.written)]
        return f"The report lists {listing(untouched)} as written, which did not change." if untouched else ""

    @property
    def _paths(self) -> list[str]:
        entries = re.split(r"[\n,;]", re.sub(r"\s\([^()]*\)|\s[-\u2013\u2014]\s.*", "", self.artifacts))
        found = (_PATH.match(entry.strip()) for entry in entries)
        return [(path[1] or path[2]).partition("::")[0].replace("\\", "/") for path in found if path]


def read_report(text: str) -> RoleReport | None:
    """The last of each label counts, since a reply may quote the form before it fills it in."""
    _, *parts = _LABEL.split(text.replace("\r\n", "\n").replace("```", ""))
    said = {label.lower(): value.strip() for label, value in zip(parts[::2], parts[1::2], strict=True)}
    if len(said) < 3:
        return None
    asked = said["open questions"]
    question = "" if _NOTHING.match(asked) else asked
    if _BLOCKED.match(said["status"]) and not question:
        question = f"The role could not finish: {' '.join(text.split())[:600]}"
    return RoleReport(said["artifacts written"], question[:2000])


def fault_in(text: str, attempt: Attempt) -> str:
    """For the role, while it can still correct its reply."""
    if not (report := read_report(text)):
        return f"End your reply with this report:\n{FORM}"
    if left_out := report.leaves_out(attempt):
        return f"{listing(left_out)} changed, and your report does not list it. If you wrote it, list it."
    return report.false_claims(attempt)


def _is_made_by_a_tool(path: str) -> bool:
    return kind_of(path) == "lock" or path.startswith(_EVIDENCE)


def _is_among(path: str, names: list[str]) -> bool:
    """A role may write a path in full, from its own folder, or as the folder that holds it."""
    ends = (f"/{name.removeprefix('./').strip('/')}/" for name in names)
    return any(end in f"/{path}/" or end.endswith(f"/{path}/") for end in ends)
