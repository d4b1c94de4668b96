"""A person's waiver of one finding, bound to the content that the finding is about.

The journal grants a waiver. The file in the tree only asks CI for it, since an agent can write files.
"""

import json
import os
import tomllib
from pathlib import Path

import msgspec
from msgspec.structs import replace

from donewell.gate.subject import Subject
from donewell.gate.verdict import Report
from donewell.project.change import Change
from donewell.project.decisions import Waived, decisions, record
from donewell.project.errors import DwError
from donewell.project.files import write_atomic
from donewell.project.findings import Finding, digest, finding
from donewell.project.repo import Repo

REQUESTS_NAME = ".dev-workflows-waivers.toml"
_HEADER = "# Written by `dw waive`. CI honours these requests only on a maintainer's signal.\nversion = 1\n"


class _Request(msgspec.Struct, frozen=True):
    finding: str
    content: str
    reason: str


class _Requests(msgspec.Struct, frozen=True):
    version: int = 1
    waiver: list[_Request] = []


class Waivers:
    def __init__(self, subject: Subject) -> None:
        self.change = subject.change
        self.notices: list[Finding] = []
        self._granted: dict[tuple[str, str], str] = {}
        if subject.request.ci:
            self._ask_the_forge()
        else:
            waived = (item for item in decisions(subject.repo) if isinstance(item, Waived))
            self._granted = {(item.finding, item.content): f"a person: {item.reason}" for item in waived}
        self._ids = {finding_id for finding_id, _ in self._granted}

    def apply(self, findings: list[Finding]) -> list[Finding]:
        return [self._applied(item) if item.id in self._ids else item for item in findings]

    def _applied(self, item: Finding) -> Finding:
        granted = self._granted.get((item.id, _content(self.change, item)))
        if item.level != "block" or not granted:
            return item
        return replace(
            item, level="notice", message=f"{item.message} (waived by {granted})", remedy="", detail=""
        )

    def _ask_the_forge(self) -> None:
        if not (requests := _new_requests(self.change)):
            return
        from donewell.gate.forge_waivers import confirmed_by_maintainer

        confirmed = confirmed_by_maintainer([request.finding for request in requests])
        for request in requests:
            if maintainer := confirmed.get(request.finding):
                self._granted[request.finding, request.content] = f"{maintainer}: {request.reason}"
            else:
                message = f"a waiver of {request.finding} is requested, and not confirmed: {request.reason}"
                remedy = "A maintainer confirms it on the forge; the job's log says how."
                self.notices.append(
                    finding("waiver/requested", "notice", message, remedy, path=REQUESTS_NAME)
                )


def waive(repo: Repo, report: Report, finding_id: str, reason: str) -> Finding:
    """Waive a finding of the report that the person saw, and add the request for CI."""
    item = next((item for item in report.blocking if item.id == finding_id), None)
    if not item:
        ids = ", ".join(item.id for item in report.blocking[:10]) or "none"
        raise DwError(f"the last gate has no blocking finding {finding_id}. Its blocking findings: {ids}.")
    if not reason.strip():
        raise DwError("a waiver needs a reason. Give one with --reason.")
    from donewell.project.secrets import scrub

    change = Change(repo, report.base_tree, report.tree.partition("+")[0])
    request = _Request(item.id, _content(change, item), scrub(" ".join(reason.split())))
    path = os.path.join(repo.root, REQUESTS_NAME)
    merged = _parse(change.read(change.base, [REQUESTS_NAME]).get(REQUESTS_NAME, ""))
    present = (
        _parse(Path(path).read_text(encoding="utf-8-sig", errors="replace")) if os.path.exists(path) else []
    )
    requests = [other for other in present if other not in merged and other.finding != item.id] + [request]
    record(repo, Waived(request.finding, request.content, request.reason))
    write_atomic(path, (_HEADER + "".join(map(_as_toml, requests))).encode(errors="replace"))
    return item


def _content(change: Change, item: Finding) -> str:
    """The finding's file if the change touches it, and otherwise the whole change."""
    entries = [(file.path, file.new) for file in change.files if file.path != REQUESTS_NAME]
    return digest(item.id, [entry for entry in entries if entry[0] == item.path] or entries)[:16]


def _new_requests(change: Change) -> list[_Request]:
    file = next((file for file in change.files if file.path == REQUESTS_NAME), None)
    return (
        [request for request in _parse(file.new_text) if request not in _parse(file.old_text)] if file else []
    )


def _parse(text: str) -> list[_Request]:
    try:
        return msgspec.convert(tomllib.loads(text), _Requests).waiver
    except (tomllib.TOMLDecodeError, msgspec.ValidationError) as error:
        raise DwError(f"{REQUESTS_NAME} cannot be read ({error}). Delete it, and waive again.") from None


def _as_toml(request: _Request) -> str:
    # A JSON string is also a TOML string.
    rows = (
        f"{key} = {json.dumps(value, ensure_ascii=False)}\n"
        for key, value in msgspec.to_builtins(request).items()
    )
    return "\n[[waiver]]\n" + "".join(rows)
