"""Runs the stages in order, and writes down what they found."""

import subprocess
import tempfile
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from donewell.gate.verdict import status_of
from donewell.models.spending import NotAllowed
from donewell.project.findings import Finding
from donewell.selftest.rigs.trackers import TRACKERS, StandIn
from donewell.selftest.smoke.report import FINDINGS_FILE, Report, StageResult, save
from donewell.selftest.smoke.sessions import PaidSession, Payer, Session
from donewell.selftest.smoke.stages import STAGES, Stage
from donewell.selftest.smoke.visit import CutShort, Visit


def run_smoke(
    out: Path, tracker_kind: str | None, payer: Payer | None, show: Callable[[StageResult], None]
) -> Report:
    """`out` gets the findings and the host's events. Without a payer the model is the scripted one."""
    results: list[StageResult] = []
    findings: dict[str, Finding] = {}
    with _session(payer) as session, _stand_in(tracker_kind, session) as tracker:
        can_go_on = True
        for stage in STAGES:
            if not stage.applies(visit := Visit(stage.name, session, tracker, out)):
                continue
            result = StageResult(stage.name, "not reached")
            if can_go_on:
                began = time.monotonic()
                can_go_on = _attempt(stage, visit) or not stage.is_needed
                seconds = round(time.monotonic() - began, 1)
                result = StageResult(stage.name, status_of(list(visit.findings.values())), seconds)
                can_go_on &= result.status != "incomplete"
            findings |= {key: item for key, item in visit.findings.items() if key not in findings}
            results.append(result)
            show(result)
    report = Report(
        verdict=status_of(list(findings.values())),
        model="scripted" if session.is_scripted else "real",
        is_offline=session.is_offline,
        tracker=tracker_kind,
        stages=results,
        findings=list(findings.values()),
        findings_file=str(out / FINDINGS_FILE),
    )
    save(report, out)
    return report


def _attempt(stage: Stage, visit: Visit) -> bool:
    """Whether the stage ran to its end."""
    try:
        stage.run(visit)
        return True
    except CutShort:
        pass
    except subprocess.CalledProcessError as error:
        visit.note("command", "block", f"`{' '.join(error.cmd)}` failed.", error.stderr)
    except (ValueError, LookupError):
        message = "The output of `dw` or of the host was not in the form that this test reads."
        visit.note("unreadable", "block", message, traceback.format_exc())
    except subprocess.TimeoutExpired as error:
        message = f"The {stage.name} stage had no answer after {error.timeout:.0f} s."
        visit.note("incomplete/time", "notice", message, "", is_general=True)
    except NotAllowed as refusal:
        visit.note(
            "incomplete/spending", "notice", "The model was not called.", str(refusal), is_general=True
        )
    return False


@contextmanager
def _session(payer: Payer | None) -> Iterator[Session]:
    with tempfile.TemporaryDirectory(prefix="dw-smoke-", ignore_cleanup_errors=True) as name:
        host, project = Path(name).resolve() / "host", Path(name).resolve() / "my basket"
        yield PaidSession(host, project, payer) if payer else Session(host, project)


@contextmanager
def _stand_in(kind: str | None, session: Session) -> Iterator[StandIn | None]:
    if not kind:
        yield None
        return
    with next(each for each in TRACKERS if each.kind == kind)() as tracker:
        tracker.set_criteria([])
        session.env |= tracker.variables
        session.serve(tracker)
        yield tracker
