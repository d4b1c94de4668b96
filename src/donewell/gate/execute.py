"""Runs one check in one folder, and reads everything that it reported."""

import re
import threading
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

from msgspec.structs import replace

from donewell.gate.launch import Launch, Runner, Unreadable
from donewell.gate.outcome import Diagnostic, Outcome, TestResult
from donewell.gate.reports.junit import read_junit
from donewell.gate.reports.sarif import read_sarif
from donewell.gate.reports.text import MOST_LINES, plain, read_complaints, read_diagnostics
from donewell.gate.runners import runner_for
from donewell.gate.runners.python_path import mend_overwrite
from donewell.project.config import Check
from donewell.project.process import Finished, run_command

_MAX_REPORT_BYTES = 30_000_000
_NOT_INSTALLED = re.compile(
    r"^(?:\S*sh: (?:line )?(?:\d+: )?|make.*: |pyenv: |env: )"
    r"'?(\S+?)'?: (?:(?:command )?not found|No such file)"
    r"|^\S*python[\d.]*(?:\.exe)?: No module named (\S+)"
    r"|^error: (?:no such command|Failed to spawn): `(\S+)`|^error: '(\S+)' is not installed"
    r"|^Command not found: (\S+)|^'(\S+)' is not recognized as|Command \"(\S+)\" not found"
    r"|(?:Missing script:|Script not found|No rule to make target) [\"'`]?([\w:.-]+)"
    r"|npx canceled due to missing packages.*\[\"(\S+?)\"",
    re.MULTILINE,
)


def execute(
    check: Check,
    launch: Launch,
    log: Path,
    seconds: float,
    cancel: threading.Event,
    run: Callable[..., Finished] = run_command,
) -> Outcome:
    runner = runner_for(launch.command, launch.expanded) if check.kind == "test" else None
    if runner:
        runner.prepare(launch)
    mend_overwrite(launch)
    earlier = {path: path.stat().st_mtime_ns for path in _declared_reports(check, launch)}
    finished = run(
        launch.command,
        cwd=launch.cwd,
        environment=launch.environment,
        log=log,
        seconds=seconds,
        cancel=cancel,
    )
    text = plain(log.read_text(encoding="utf-8", errors="replace"))
    outcome = Outcome(
        ending=finished.ending,
        exit_code=finished.exit_code,
        seconds=finished.seconds,
        log=str(log),
        log_is_whole=finished.log_is_whole,
        tail=_rootless(launch, "\n".join(text[-3000:].strip().split("\n")[-15:])),
    )
    if finished.ending != "exited":
        return outcome
    try:
        fresh = [
            path for path in _declared_reports(check, launch) if path.stat().st_mtime_ns != earlier.get(path)
        ]
        if check.report and not fresh:
            raise Unreadable(f"it did not write its report, {check.report}")
        outcome = _with_results(outcome, launch, runner, text, fresh)
    except Unreadable as error:
        outcome = replace(outcome, ending="unreadable", problem=str(error))
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        outcome = replace(outcome, ending="unreadable", problem=f"its report could not be read ({error!r})")
    if not outcome.failures and not outcome.diagnostics and (program := _not_installed(finished, text)):
        return replace(outcome, ending="missing-tool", problem=program)
    return outcome


def _with_results(
    outcome: Outcome, launch: Launch, runner: Runner | None, text: str, reports: list[Path]
) -> Outcome:
    tests = runner.read(launch, text) if runner else None
    reports = sorted({*reports, *launch.reports.glob("*.xml"), *launch.reports.glob("*.sarif")})
    if large := [path.name for path in reports if path.stat().st_size > _MAX_REPORT_BYTES]:
        raise Unreadable(f"{large[0]} is larger than {_MAX_REPORT_BYTES:,} bytes, the limit for a report")
    if tests is None and (junit := [path for path in reports if path.suffix == ".xml"]):
        tests = [test for path in junit for test in read_junit(launch, path)]
    diagnostics = [found for path in reports if path.suffix != ".xml" for found in read_sarif(launch, path)]
    outcome = replace(outcome, tests=_tidy_tests(launch, tests), stopped_early=launch.stopped_early)
    if outcome.exit_code == 0:  # many scanners exit 0 whatever their report says
        diagnostics = [found for found in diagnostics if not found.is_warning]
    elif not diagnostics and not outcome.failures:
        # Lines in the output of an unknown test command name some failures, but never reliably all.
        diagnostics = read_diagnostics(launch, text) if not runner or tests is not None else []
        if not diagnostics:
            outcome = replace(outcome, complaints=read_complaints(_rootless(launch, text)))
    if MOST_LINES in (len(diagnostics), len(outcome.complaints)):
        outcome = replace(outcome, log_is_whole=False)
    return replace(outcome, diagnostics=_tidy_diagnostics(launch, diagnostics))


def _declared_reports(check: Check, launch: Launch) -> list[Path]:
    if not check.report:
        return []
    if inside := re.match(r"\$\{?DW_REPORT_DIR\}?/(.+)", check.report):
        return sorted(launch.reports.glob(inside[1]))
    path = Path(check.report)
    return sorted(
        Path(path.anchor).glob(str(path.relative_to(path.anchor)))
        if path.anchor
        else launch.cwd.glob(check.report)
    )


def _not_installed(finished: Finished, text: str) -> str | None:
    if finished.exit_code == 0:
        return None
    if found := _NOT_INSTALLED.search(text[-4000:]):
        return next(filter(None, found.groups()))
    return "a program that it calls" if finished.exit_code in (126, 127, 9009) else None


def _tidy_tests(launch: Launch, tests: list[TestResult] | None) -> list[TestResult] | None:
    """Give namesakes distinct ids, and each failure the line at which it failed."""
    if tests is None:
        return None
    seen: dict[str, int] = {}
    source_line = _line_reader(launch)
    tidy = []
    for test in tests:
        seen[test.id] = seen.get(test.id, 0) + 1
        if seen[test.id] > 1:
            test = replace(test, id=f"{test.id} [{seen[test.id]}]")
        if test.status == "failed":
            line = test.line
            if test.path and not test.path.endswith(".py"):
                frame = re.search(rf"\b{re.escape(test.path.rpartition('/')[2])}:(\d+)", test.detail)
                line = int(frame[1]) if frame else line
            test = replace(
                test,
                line=line,
                statement=source_line(test.path, line),
                error=_rootless(launch, plain(test.error))[:4000],
                detail=_rootless(launch, plain(test.detail))[:4000],
            )
        tidy.append(test)
    return tidy


def _tidy_diagnostics(launch: Launch, diagnostics: list[Diagnostic]) -> list[Diagnostic]:
    """Beside errors, warnings are not why a tool failed, unless it was told to count them."""
    if "warnings" not in launch.expanded:
        diagnostics = [found for found in diagnostics if not found.is_warning] or diagnostics
    source_line = _line_reader(launch)
    return [
        replace(found, source=source_line(found.path, found.line), message=_rootless(launch, found.message))
        for found in diagnostics
    ]


def _line_reader(launch: Launch) -> Callable[[str | None, int | None], str]:
    @lru_cache(maxsize=8)
    def lines(path: str) -> list[str]:
        file = launch.root / path
        return file.read_text(encoding="utf-8", errors="replace").split("\n") if file.is_file() else []

    def source_line(path: str | None, number: int | None) -> str:
        if not path or not number or number > len(lines(path)):
            return ""
        return " ".join(lines(path)[number - 1][:400].split())

    return source_line


def _rootless(launch: Launch, text: str) -> str:
    """The same failure must read the same in the working tree and in a scratch tree."""
    for prefix in (launch.root.as_uri(), str(launch.root)):
        text = text.replace(f"{prefix}/", "").replace(f"{prefix}\\", "").replace(prefix, ".")
    return text
