"""What rules a candidate out before it is measured: a protected file, a weaker test, or the gate."""

import threading
from collections import Counter
from collections.abc import Iterator

import msgspec

from donewell.gate.subject import Request
from donewell.gate.verdict import Report, Row, Verdict
from donewell.gate.waivers import REQUESTS_NAME
from donewell.guard.globs import covers
from donewell.loop.places import Places
from donewell.project.change import Change
from donewell.project.config import CONFIG_NAME
from donewell.project.findings import Finding, listing
from donewell.project.loop_config import Loop
from donewell.sandbox.rechecking import Tampered

# What steers the gate, git, CI or the next agent.
_ANYWHERE = (CONFIG_NAME, REQUESTS_NAME, ".gitattributes", ".gitmodules", "CLAUDE.md", "AGENTS.md")
_OF_HOSTS = (".claude", ".codex", ".opencode", "opencode.json", ".omp", ".mcp.json")
_AT_THE_ROOT = (".dev-workflows", ".github", ".gitlab-ci.yml", ".husky")
# The gate leaves these notices to a person. Nobody reads them before the next attempt builds on this one.
_UNATTENDED = ("replay/", "skipped-test", "loosened-", "blanket-suppression", "runner-detection")


class Judged(msgspec.Struct, frozen=True):
    fault: str  # empty when the candidate may be measured
    verdict: Verdict | None = None  # None: the gate did not come to one
    tier: int = 0
    checks: dict[str, str] = {}
    findings: list[Finding] = []


class _Following(threading.Event):
    """Set once its leader is. A gate that ends itself must not end the run."""

    def __init__(self, leader: threading.Event | None) -> None:
        super().__init__()
        self._leader = leader

    def is_set(self) -> bool:
        return super().is_set() or bool(self._leader and self._leader.is_set())


def judge(
    places: Places,
    loop: Loop,
    config_path: str,
    *,
    base: str,
    commit: str,
    seconds: float,
    cancel: threading.Event | None = None,
) -> Judged:
    """Always against the run's base, so that nothing can be given up in two small steps."""
    from donewell.gate.engine import run_gate

    repo, folder = places.repo, config_path.rpartition("/")[0]
    change = Change(repo, repo.tree_of(base), repo.tree_of(commit))
    if touched := [path for path in change.paths if path == config_path or _is_protected(path, folder, loop)]:
        return Judged(f"it changed a protected file: {listing(touched)}")
    # `other`: the evaluator shows what the change does, so no red test is asked for.
    request = Request(folder=folder, base_ref=base, tier=loop.tier, intent="other", seconds=seconds)
    with places.fresh(commit) as worktree:
        try:
            report = run_gate(worktree, request, cancel=_Following(cancel))
        except Tampered as error:
            return Judged(str(error))
    rows = {row.name: row for row in report.checks}
    required = {
        name: rows.get(f"{folder}:{name}") or rows.get(name) for name in loop.evaluator.required_checks
    }
    checks: dict[str, str] = {name: row.status for name, row in rows.items()}
    fault = next(_faults(report, change, required), "")
    return Judged(fault, report.verdict, report.tier, checks, report.findings[:20])


def _faults(report: Report, change: Change, required: dict[str, Row | None]) -> Iterator[str]:
    if report.verdict != "pass":
        said = "failed" if report.blocking else "is incomplete"
        yield f"the gate {said}: {_first_of(report.blocking or report.gaps)}"
    if report.tree != change.tree or report.base_tree != change.base:
        yield "the gate's files differed from the commit, as when `.gitignore` uncovers a local file"
    if absent := [name for name, row in required.items() if not row or row.status != "pass"]:
        yield f"the gate did not run the required check {listing(absent)} at tier {report.tier}"
    if excused := [name for name, row in required.items() if row and row.summary.endswith(" debt")]:
        yield f"the required check {listing(excused)} fails. Mend that, or take it out of `required_checks`"
    if notices := [found for found in report.findings if found.rule.startswith(_UNATTENDED)]:
        yield f"it weakened the checks: {_first_of(notices)}"
    if lost := _lost_assertion(change):
        yield f"it weakened a test: {lost}"


def _first_of(findings: list[Finding]) -> str:
    more = f" (and {len(findings) - 1} more)" if findings[1:] else ""
    return f"{findings[0].anchor} {findings[0].message}".strip().rstrip(".") + more


def _is_protected(path: str, folder: str, loop: Loop) -> bool:
    parts = path.split("/")
    is_named = parts[0] in _AT_THE_ROOT or any(part in (*_ANYWHERE, *_OF_HOSTS) for part in parts)
    return is_named or any(covers(pattern, path.removeprefix(f"{folder}/")) for pattern in loop.protected)


def _lost_assertion(change: Change) -> str:
    """Replay sees an edit that hides a break. This also sees one that would hide a later break."""
    from donewell.gate.proofs.replay.claims import Profile
    from donewell.gate.proofs.replay.side import Side

    sides = Side(change), Side(Change(change.repo, change.tree, change.base))
    old, new = (
        [claim for test in side.changed_tests for claim in Profile(test, side).claims] for side in sides
    )
    lost = Counter(claim.substance for claim in old) - Counter(claim.substance for claim in new)
    claim = next((claim for claim in old if claim.substance in lost), None)
    return f"{claim.file.path} no longer has `{claim.quoted}`" if claim else ""
