"""`go test`, read from its verbose output."""

import json
import os
import posixpath
import re
from collections import defaultdict
from itertools import takewhile
from pathlib import Path

from donewell.gate.launch import Launch
from donewell.gate.outcome import TestResult

SELECTS = True
_DECLARATION = re.compile(r"^func ((?:Test|Example|Fuzz)\w*)\(", re.MULTILINE)
_RESULT = re.compile(r"--- (PASS|FAIL|SKIP): (\S+) \(([\d.]+)s\)$")
_SPEAKER = re.compile(r"=== (?:RUN|CONT|NAME|PAUSE)\s+(\S+)$")
_PACKAGE_END = re.compile(r"(ok|FAIL)\s*\t(\S+)(.*)")
_STATUS = {"PASS": "passed", "FAIL": "failed", "SKIP": "skipped"}
Declarations = dict[str, list[tuple[str, int]]]


def recognises(command: str, expanded: str) -> bool:
    return bool(re.search(r"\bgo\s+test\b", expanded)) and "GOFLAGS=" not in expanded


def prepare(launch: Launch) -> None:
    flags = "-v"
    if launch.selection:
        names = {name.partition(" ")[2].partition("/")[0] for name in launch.selection.ids}
        texts = (_text(launch.root / path) for path in launch.selection.files)
        names = names or {name for text in texts for name in _DECLARATION.findall(text)}
        flags += f" -run=^({'|'.join(sorted(names))})$"
    launch.extend("GOFLAGS", flags, " ")


def read(launch: Launch, log: str) -> list[TestResult]:
    declarations = _declarations(launch)
    results: list[TestResult] = []
    lines = _plain_lines(log)
    start = 0
    for position, line in enumerate(lines):
        if end := _PACKAGE_END.match(line):
            tests = _package_results(lines[start:position], end[2], declarations)
            if end[1] == "FAIL" and not any(test.status == "failed" for test in tests):
                built = "[build failed]" not in end[3] and "[setup failed]" not in end[3]
                tests.append(
                    _broken_package(launch, end[2], lines[start:position] if built else lines, built)
                )
            results += tests
            start = position + 1
    return results


def _package_results(lines: list[str], package: str, declarations: Declarations) -> list[TestResult]:
    said: dict[str, list[str]] = defaultdict(list)
    ended = []
    speaker = ""
    for line in lines:
        if started := _SPEAKER.search(line):
            speaker = started[1]
        elif result := _RESULT.search(line):
            ended.append(result.groups())
            speaker = result[2]  # a panic, or an example's output, follows its result
        elif line not in ("FAIL", "PASS", "") and len(said[speaker]) < 40:
            said[speaker].append(line)
    failed_parents = {name.rpartition("/")[0] for status, name, _ in ended if status == "FAIL"}
    results = []
    for status, name, seconds in ended:
        if name in failed_parents and not said[name]:
            continue  # it failed only because a subtest did
        path, line_number = _declared_at(declarations, package, name.partition("/")[0])
        output = said[name] if status == "FAIL" else []
        results.append(
            TestResult(
                f"{package} {name}",
                _STATUS[status],  # type: ignore[arg-type]
                path,
                line_number,
                name.split("/"),
                0 if "/" in name else float(seconds),
                error="\n".join(line.strip() for line in output).partition("\ngoroutine ")[0],
                detail="\n".join(output),
            )
        )
    return results


def _broken_package(launch: Launch, package: str, lines: list[str], built: bool) -> TestResult:
    if not built:  # compilers report first, each under a heading that names its package
        text = "\n".join(lines)
        sections = re.findall(
            rf"^# {re.escape(package)}(?:_test)?(?: .*)?\n((?:(?!# |FAIL|ok ).+\n)+)", text, re.M
        )
        lines = "".join(sections).splitlines() or [line for line in lines if re.match(r"\S+\.go:\d+", line)]
    shown = [line for line in lines if line.strip() and not line.startswith(("=== ", "--- PASS"))][:40]
    error = f"{'Crash' if built else 'BuildError'}: " + "\n".join(shown[:10]).partition("\ngoroutine ")[0]
    return TestResult(package, "failed", error=error, detail="\n".join(shown), whole_file=True)


def _declared_at(declarations: Declarations, package: str, name: str) -> tuple[str | None, int | None]:
    def shared_ending(place: tuple[str, int]) -> tuple[int, int]:
        folders = posixpath.dirname(place[0]).split("/")
        pairs = zip(reversed(folders), reversed(package.split("/")), strict=False)
        return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs))), -place[0].count("/")

    return max(declarations[name], key=shared_ending) if declarations.get(name) else (None, None)


def _declarations(launch: Launch) -> Declarations:
    declarations: Declarations = defaultdict(list)
    for folder, folders, names in os.walk(launch.cwd):
        folders[:] = [name for name in folders if name not in ("vendor", "node_modules") and name[0] != "."]
        for path in (Path(folder, name) for name in names if name.endswith("_test.go")):
            for number, line in enumerate(_text(path).split("\n"), 1):
                if found := _DECLARATION.match(line):
                    declarations[found[1]].append((path.relative_to(launch.root).as_posix(), number))
    return declarations


def _plain_lines(log: str) -> list[str]:
    """With `-json`, the usual output arrives inside events, and the packages take turns."""
    by_package: dict[str, list[str]] = defaultdict(list)
    for line in log.split("\n"):
        is_event = line.startswith(('{"Time"', '{"ImportPath"')) and line.endswith("}")
        event = json.loads(line) if is_event else {"Output": f"{line}\n"}
        by_package[event.get("Package", "")].append(event.get("Output", ""))
    return "".join("".join(output) for output in by_package.values()).split("\n")


def _text(path: Path) -> str:
    return path.read_text(encoding="utf-8", errors="replace") if path.is_file() else ""
