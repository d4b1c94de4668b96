"""Reads the report that ends a role's reply, and holds it against the tree."""

import re
from typing import NamedTuple

from donewell.flow.build.state import Build
from donewell.project.change import Change
from donewell.project.findings import listing
from donewell.project.repo import Repo

FORM = "ARTIFACTS WRITTEN: each path, or none\nSTATUS: DONE or BLOCKED\nOPEN QUESTIONS: none, or the question"
_LABEL = re.compile(r"^[\W_]*(artifacts written|status|open questions)[*_ ]*(?::[*_]*|$)", re.I | re.M)
_NOTHING = re.compile(r"[\W_]*((none|n/a|nothing|no open questions|no questions)[\W_]*(\(.*\)\W*)?)?", re.I)
_DONE = re.compile(r"\W*(done|ok|complete|success|pass|red|green)", re.IGNORECASE)
_PATH = re.compile(r"^[-*\d.\s]*?(?:`([^`]+)`|([\w./\\@-]*\w\.\w+)(?=$|[\s:]))")


class RoleReport(NamedTuple):
    artifacts: str
    is_done: bool
    question: str

    def lists(self, path: str) -> bool:
        return path in self.artifacts or any(path.endswith(f"/{name}") for name in self.paths)

    @property
    def paths(self) -> list[str]:
        entries = re.split(r"[\n,;]", re.sub(r"\s\([^()]*\)|\s[-\u2013\u2014]\s.*", "", self.artifacts))
        found = (_PATH.match(entry.strip()) for entry in entries)
        return [(path[1] or path[2]).partition("::")[0].removeprefix("./") for path in found if path]


def read_report(text: str) -> RoleReport | None:
    """The last of each label counts, since a reply may quote the form before it fills it in."""
    _, *parts = _LABEL.split(text.replace("\r\n", "\n").replace("```", ""))
    said = {label.lower(): value.strip() for label, value in zip(parts[::2], parts[1::2], strict=True)}
    if len(said) < 3:
        return None
    is_done = bool(_DONE.match(said["status"]))
    asked = said["open questions"]
    question = "" if _NOTHING.fullmatch(asked.partition("\n")[0]) and asked[:1] != "\n" else asked
    if not is_done and not question:
        question = f"The role could not finish: {' '.join(text.split())[:600]}"
    return RoleReport(said["artifacts written"], is_done, question[:2000])


def unlisted(repo: Repo, build: Build, report: RoleReport, tree: str) -> list[str]:
    """What changed in this attempt, and the report does not own up to."""
    in_the_step = set(Change(repo, build.handed, tree, renames=False).paths)
    files = Change(repo, build.seen, tree, renames=False).files
    changed = [file.path for file in files if file.path in in_the_step and file.kind != "lock"]
    return [path for path in changed if not report.lists(path)]


def false_claims(repo: Repo, build: Build, report: RoleReport, tree: str) -> str:
    changed = {path for start in {build.unit_start, build.seen} for path in Change(repo, start, tree).paths}
    untouched = [
        name
        for name in (path.replace("\\", "/").removeprefix(f"{repo.root}/") for path in report.paths)
        if not any(f"/{path}/".endswith(f"/{name}/") or path.startswith(name) for path in changed)
    ]
    return f"The report lists {listing(untouched)} as written, which did not change." if untouched else ""


def fault_in(repo: Repo, build: Build, text: str, tree: str) -> str:
    """For the role, while it can still correct its reply."""
    if not (report := read_report(text)):
        return f"End your reply with this report:\n{FORM}"
    if left_out := unlisted(repo, build, report, tree):
        return f"{listing(left_out)} changed, and your report does not list it. If you wrote it, list it."
    return false_claims(repo, build, report, tree)
