"""One round: a smoke test for each tracker, side by side, and their findings merged."""

import os
import shlex
import shutil
import site
import sys
import sysconfig
import tempfile
import threading
import venv
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import msgspec

from donewell.gate.verdict import Verdict, status_of
from donewell.project import store
from donewell.project.findings import Finding, finding
from donewell.project.process import run_command
from donewell.project.repo import Repo
from donewell.project.secrets import scrub
from donewell.sandbox.access import Access
from donewell.sandbox.checkouts import confinement_of
from donewell.sandbox.toolchains import installation_of
from donewell.selftest.smoke.report import REPORT_FILE, Report

_SECONDS = 1800


class Merged(Finding, frozen=True, kw_only=True):
    trackers: list[str]  # with which it was seen


class Round(msgspec.Struct, frozen=True, kw_only=True):
    verdicts: dict[str, Verdict]  # by tracker
    findings: list[Merged]

    @property
    def serious(self) -> list[Merged]:
        return [item for item in self.findings if item.level == "block"]


def merge(found: dict[str, list[Finding]]) -> Round:
    """By id, since the same fault is worded differently from one tracker and one run to the next."""
    merged: dict[str, Merged] = {}
    for tracker, findings in found.items():
        for item in findings:
            first = merged.setdefault(item.id, Merged(**msgspec.structs.asdict(item), trackers=[]))
            first.trackers.append(tracker)
    verdicts = {tracker: status_of(findings) for tracker, findings in found.items()}
    return Round(verdicts=verdicts, findings=sorted(merged.values(), key=lambda item: item.level != "block"))


def run_round(
    trackers: list[str], out: Path, source: Repo | None, show: Callable[[str, list[Finding]], None]
) -> Round:
    """It tests this installation, or else the code of `source`, a checkout of Donewell."""
    cancel = threading.Event()
    with tempfile.TemporaryDirectory(prefix="dw-conformance-") as scratch, ThreadPoolExecutor() as pool:
        python = _interpreter_for(source, Path(scratch)) if source else sys.executable

        def smoke(tracker: str) -> list[Finding]:
            findings = _smoke(python, tracker, out / tracker, source, cancel)
            show(tracker, findings)
            return findings

        try:
            return merge(dict(zip(trackers, pool.map(smoke, trackers), strict=True)))
        finally:
            cancel.set()


def _smoke(
    python: str, tracker: str, out: Path, source: Repo | None, cancel: threading.Event
) -> list[Finding]:
    out.mkdir(parents=True)
    command = shlex.join([python, "-P", "-m", "donewell", "smoke", f"--tracker={tracker}", f"--out={out}"])
    log, environment = out.with_suffix(".log"), dict(os.environ)
    environment.pop("PYTHONPATH", None)
    if source and (walls := confinement_of(source)):  # an agent wrote this code, so it stays in the sandbox
        host = shutil.which("claude") or ""
        environment["PATH"] = os.pathsep.join([os.path.dirname(os.path.realpath(host)), environment["PATH"]])
        tools = [*installation_of(host), *installation_of(sys.executable), *site.getsitepackages()]
        needed = Access(read=[str(Path(python).parents[1]), os.path.dirname(host), *tools], write=[str(out)])
        access = walls.access_to(source, writable=False) | needed
        finished = walls.run(
            source,
            access,
            command,
            cwd=out,
            environment=environment,
            log=log,
            seconds=_SECONDS,
            cancel=cancel,
        )
    else:
        finished = run_command(
            command, cwd=out, environment=environment, log=log, seconds=_SECONDS, cancel=cancel
        )
    if report := store.load(str(out / REPORT_FILE), Report):
        return report.findings
    said, remedy = scrub(log.read_text("utf-8", "replace"))[-1500:], f"Its output is in {log}."
    if finished.ending == "exited":
        return [finding("no-report", "block", "The smoke test ended without a report.", remedy, detail=said)]
    return [
        finding("incomplete/time", "notice", "The smoke test did not end.", remedy, about="", detail=said)
    ]


def _interpreter_for(source: Repo, folder: Path) -> str:
    """Hooks ignore PYTHONPATH, so other code needs an environment of its own. It borrows our libraries."""
    venv.create(folder, symlinks=True)
    packages = sysconfig.get_path("purelib", "venv", {"base": str(folder)})
    paths = [os.path.join(source.root, "src"), *site.getsitepackages()]
    Path(packages, "donewell.pth").write_text("\n".join(paths), "utf-8")
    return str(folder / "bin" / "python")
