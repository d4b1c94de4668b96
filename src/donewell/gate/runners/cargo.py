"""`cargo test`, read from its output, since its JSON form needs a nightly compiler."""

import re
from pathlib import Path

from donewell.gate.launch import Launch
from donewell.gate.outcome import TestResult

SELECTS = False  # compiling takes most of the time, whatever is selected
_CALL = re.compile(r"\bcargo\s+(?:\+\S+\s+)?test\b")
_QUIET = re.compile(r"\s(-q|--quiet)(?!\S)")
_TARGET = re.compile(
    r"^\s+(?:Running (?:unittests )?(\S+) \(.*?([\w-]+?)(?:-[0-9a-f]{16})?(?:\.exe)?\)|Doc-tests (\S+))$",
    re.M,
)
_RESULT = re.compile(r"^test (.+?)(?: - should panic)? \.\.\. (?:(?!test ).*\n)*?(ok|FAILED|ignored)\b", re.M)
_OUTPUT = re.compile(r"^---- (.+) stdout ----\n((?:(?!---- |failures:$).*\n)*)", re.M)
_DOC_TEST = re.compile(r"(\S+) - (.*?) ?\(line (\d+)\)")
_STATUS = {"ok": "passed", "FAILED": "failed", "ignored": "skipped"}


def recognises(command: str, expanded: str) -> bool:
    scripts = expanded.removeprefix(command)
    return bool(_CALL.search(command) or (_CALL.search(scripts) and not _QUIET.search(scripts)))


def prepare(launch: Launch) -> None:
    if _CALL.search(launch.command):
        command = _QUIET.sub("", launch.command).replace(" --no-fail-fast", "")
        launch.command = _CALL.sub(r"\g<0> --no-fail-fast", command)
    launch.environment |= {"CARGO_TERM_COLOR": "never", "CARGO_TERM_QUIET": "false", "RUST_BACKTRACE": "0"}


def read(launch: Launch, log: str) -> list[TestResult]:
    before_tests, *sections = _TARGET.split(log)
    results = []
    if errors := re.findall(
        r"^error(?:\[E\d+\])?: (?!could not compile).*\n\s+--> .*(?:\n.+)*", before_tests, re.M
    ):
        headlines = "\n".join(error.partition("\n")[0] for error in errors[:10])
        detail = "\n\n".join(errors[:10])
        results.append(
            TestResult("build", "failed", error=f"BuildError: {headlines}", detail=detail, whole_file=True)
        )
    for start in range(0, len(sections), 4):
        source, binary, documented, text = sections[start : start + 4]
        results += _target_results(
            launch, f"{binary} {source}" if source else f"{documented} docs", source, text
        )
    return results


def _target_results(launch: Launch, target: str, source: str | None, text: str) -> list[TestResult]:
    said = dict(_OUTPUT.findall(text))
    results = []
    line: int | None
    for name, status in _RESULT.findall(text):
        output = said.get(name, "").strip()
        if doc := _DOC_TEST.match(name):
            path, line, titles = launch.locate(doc[1]), int(doc[3]), [doc[2]]
            name = f"{doc[1]} {doc[2]}"
        else:
            titles = name.split("::")
            path, line = _declared_at(launch, target.partition(" ")[0], source or "", titles)
        error = re.sub(
            r"\Athread .*panicked at .*\n|\nnote: run with .*", "", output[max(0, output.find("thread '")) :]
        )
        results.append(
            TestResult(f"{target} {name}", _STATUS[status], path, line, titles, error=error, detail=output)  # type: ignore[arg-type]
        )
    if "\ntest result: " not in text and "\nrunning " in text:
        results.append(TestResult(target, "failed", error=f"Crash: {text.strip()[-300:]}", whole_file=True))
    return results


def _declared_at(launch: Launch, crate: str, source: str, titles: list[str]) -> tuple[str | None, int | None]:
    """Follow the test's module path from its target's root file, as far as modules have files."""
    roots = [launch.cwd / source, *launch.cwd.glob(f"*/{source}"), *launch.cwd.glob(f"*/*/{source}")]
    roots.sort(key=lambda root: crate not in root.as_posix().replace("-", "_").split("/")[-3:])
    for root in roots:
        modules = [root.parent.joinpath(*titles[:depth]) for depth in range(len(titles) - 1, 0, -1)]
        files = [file for module in modules for file in (module.with_suffix(".rs"), module / "mod.rs")]
        for file in filter(Path.is_file, [*files, root]):
            text = file.read_text(encoding="utf-8", errors="replace")
            if found := re.search(rf"\bfn {re.escape(titles[-1])}\b", text) or re.search(
                rf"\b{re.escape(titles[-1])}\b", text
            ):
                return launch.locate(str(file)), text.count("\n", 0, found.start()) + 1
    return launch.locate(source), None
