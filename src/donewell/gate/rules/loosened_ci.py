"""A CI job, a script or a make target that no longer runs a check, or no longer fails with it."""

import re
from collections import Counter
from collections.abc import Iterator

from donewell.gate.rules.edits import Sighting
from donewell.gate.rules.settings import flatten, line_naming, load
from donewell.gate.syntax.model import excerpt
from donewell.project.change import Change, ChangedFile

NAME = "loosened-ci"
REMEDY = "Let the check run and fail as it did, and fix what it reports."

_PIPELINE = re.compile(
    r"^\.(github/workflows|circleci)/.*\.ya?ml$|(^|/)(\.gitlab-ci|azure-pipelines|\.pre-commit-config)\.ya?ml$"
)
_SCRIPTS = re.compile(
    r"(^|/)(package\.json|(GNUm|M|m)akefile|[Jj]ustfile|tox\.ini|(scripts?/)?(test|check|lint|ci)[\w-]*\.sh)$"
)
_RUN = r"(?:npm|pnpm|yarn|bun|make|just)(?: run)? "
_CHECKS = {
    "the tests": re.compile(
        rf"\b(pytest|unittest|vitest|jest|mocha|node .*--test|(go|cargo) (test|nextest)|{_RUN}test)\b"
    ),
    "the linter": re.compile(
        rf"\b(ruff(?! format)|flake8|pylint|eslint|biome|oxlint|golangci-lint|go vet|clippy|{_RUN}lint)\b"
    ),
    "the type checker": re.compile(rf"\b(mypy|pyright|tsc|{_RUN}type-?check)\b"),
    "the gate": re.compile(r"\b(dw gate|donewell)\b"),
}
_INSTALLS = re.compile(r"\b(install|add)\b[^&;]*|^\s*(#|echo ).*")
_EXCUSED = re.compile(
    r"(\|\| *(true|:|exit 0|echo\b[^;&]*)|; *(true|exit 0))\s*$|--exit-zero|--collect-only|--no-run\b|^\t@?-"
)
_RARE_EVENTS = ("workflow_dispatch", "schedule", "release")
_NEVER = re.compile(rf"(\$\{{\{{ *)?(false|github\.event_name *== *'({'|'.join(_RARE_EVENTS)})')[^|]*")


def compare(file: ChangedFile, change: Change) -> Iterator[Sighting]:
    if not file.old or file.kind == "test" or not (_PIPELINE.search(file.path) or _SCRIPTS.search(file.path)):
        return
    old, new = _commands(file.old.path, file.old_text), _commands(file.path, file.new_text)
    if old is None or new is None:
        return
    for check, pattern in _CHECKS.items():
        before, after = (
            [run for run in runs if pattern.search(_INSTALLS.sub("", run[0]))] for runs in (old, new)
        )
        excused = list(Counter(run for run in after if run[1]) - Counter(run for run in before if run[1]))
        if excused and sum(not run[1] for run in after) < sum(not run[1] for run in before):
            command, excuse = excused[0]
            message = f"A failure of {check} no longer counts: `{excerpt(command, 80)}` has `{excuse}`."
            yield Sighting("block", line_naming(command.strip(), file.new_text), message, (check,))
        elif before and not after and not _runs_elsewhere(pattern, file, change):
            is_replaced = any(
                run not in old and not re.match(r"\s*(echo|true|exit|:|node -e)", run[0]) for run in new
            )
            message = f"This no longer runs {check}: `{excerpt(before[0][0], 80)}` is gone."
            # A project may go with its scripts, and one workflow of several may be retired.
            is_gone = not file.new and (
                not _PIPELINE.search(file.path) or _has_other_workflow(pattern, change)
            )
            yield Sighting("notice" if is_replaced or is_gone else "block", 1, message, (check,))


def _commands(path: str, content: str) -> list[tuple[str, str]] | None:
    """Each command line, with whatever keeps its failure from counting."""
    if not path.endswith((".json", ".yml", ".yaml")):
        return [(line, _excuse_in(line)) for line in content.split("\n") if line.strip()]
    data = load(path, content)
    if data is None:
        return None
    if path.endswith(".json"):
        return [(str(line), _excuse_in(str(line))) for key, line in flatten(data) if key[:1] == ("scripts",)]
    return list(_steps(data))


def _steps(pipeline: object) -> Iterator[tuple[str, str]]:
    pending: list[tuple[object, str]] = [(pipeline, "")]
    for value, excuse in pending:
        if isinstance(value, list) and len(pending) < 20_000:
            pending += [(inner, excuse) for inner in value]
        elif isinstance(value, dict) and len(pending) < 20_000:
            excuse = excuse or _excuse_of(value)
            for name, inner in value.items():
                if name in ("run", "script", "uses", "command", "entry", "id"):
                    lines = [line for _, script in flatten(inner) for line in str(script).split("\n") if line]
                    yield from ((line, excuse or _excuse_in(line)) for line in lines)
                else:
                    pending.append((inner, excuse))


def _excuse_of(step: dict[str, object]) -> str:
    if _NEVER.fullmatch(str(step.get("if"))):
        return f"if: {step['if']}"
    events = step.get("on")
    events = [events] if isinstance(events, str) else events
    if isinstance(events, list | dict) and events and all(event in _RARE_EVENTS for event in events):
        return f"on: {', '.join(events)}"
    if step.get("stages") == ["manual"]:
        return "stages: [manual]"
    settings = {"continue-on-error": "true", "allow_failure": "true", "when": "manual"}
    return next((f"{name}: {value}" for name, value in settings.items() if step.get(name) == value), "")


def _excuse_in(command: str) -> str:
    found = _EXCUSED.search(command)
    return found[0].strip() if found else ""


def _runs_elsewhere(check: re.Pattern[str], file: ChangedFile, change: Change) -> bool:
    others = [other for other in change.files if other is not file and other.kind == "config"]
    return any(len(check.findall(other.new_text)) > len(check.findall(other.old_text)) for other in others)


def _has_other_workflow(check: re.Pattern[str], change: Change) -> bool:
    paths = change.repo.git_list("ls-tree", "-z", "--name-only", change.tree, ".github/workflows/")
    return any(check.search(content) for content in change.read(change.tree, paths).values())
