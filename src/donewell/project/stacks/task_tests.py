"""Takes the test checks from the script or target that runs the tests.

Lint that is chained to them is left to its own check, so that lint debt cannot hide the tests.
"""

from donewell.project.stacks.commands import INSTALLS, Candidate, is_unfit, use_in
from donewell.project.stacks.registry import STACKS
from donewell.project.stacks.stack import Supply
from donewell.project.stacks.task_scope import CLEANING, HOUSEKEEPING, ROLE_BY_NAME, TEST_NAMES, Scope
from donewell.project.stacks.usage.scripts import fanned_out, to_the_end
from donewell.project.stacks.usage.shell import Call
from donewell.project.stacks.usage.tasks import Task, tasks_named


def suite_checks(scope: Scope) -> list[Candidate]:
    for task in _test_tasks(scope):
        if checks := _joined(_pieces(scope, task), task):
            return checks
    return []


def doubtful_suite(scope: Scope) -> list[Candidate]:
    """A test task that cannot be made fit. It is written commented out, for a person to judge."""
    for task in _test_tasks(scope):
        unfit = [call for call in task.calls if is_unfit(call) and not call.text.startswith("exit")]
        if unfit:
            doubt = f"`{unfit[0].written[:40]}` may write, wait or need the network"
            return [Candidate("test", task.invocation, task.source, Supply(False), doubt=doubt)]
    return []


def _test_tasks(scope: Scope) -> list[Task]:
    # By GNU's convention `make check` runs the tests. In the other stacks the name tends to mean lint.
    is_only_make = not any(stack.manifests and stack.is_used(scope.site) for stack in STACKS)
    names = [*TEST_NAMES, "check"] if is_only_make else TEST_NAMES
    return [task for name in names for task in tasks_named(scope.site, name)]


def _pieces(scope: Scope, step: Task | Call) -> list[Candidate]:
    """The runs of known test runners, and whatever else stays around them, in order."""
    if scope.is_elsewhere(step):
        return []
    if isinstance(step, Call):
        return _pieces_of_call(scope, step)
    if _only_installs(step) or step.name in ROLE_BY_NAME:
        return []
    pieces = [piece for inner in step.steps for piece in _pieces(scope, inner)]
    runs = [piece for piece in pieces if piece.tool]
    stops_early = any(_as_a_test(call) != call.written for call in step.calls)
    if not step.calls or len(runs) > 1 or stops_early or not scope.suits_a_test(step):
        return pieces
    command = scope.from_here(step, step.invocation)
    if runs:
        return [runs[0]._replace(command=command)]
    return [scope.unknown("test", command, step.calls[-1], step.source)]


def _pieces_of_call(scope: Scope, call: Call) -> list[Candidate]:
    use = use_in(call)
    if use and use.tool.role == "test":
        run = use.candidate()
        return [run._replace(command=scope.from_here(call, run.command))] if run else []
    if call.is_plain and scope.suits_a_test(call):
        return [scope.unknown("test", scope.from_here(call, _as_a_test(call)), call, call.source)]
    return []


def _as_a_test(call: Call) -> str:
    runs_tests = any(name in TEST_NAMES for name in fanned_out(call.text))
    return call.written.replace(call.text, to_the_end(call.text)) if runs_tests else call.written


def _joined(pieces: list[Candidate], task: Task) -> list[Candidate]:
    """Runs that need nothing else are checks of their own. Otherwise the order matters."""
    runs = [piece for piece in pieces if piece.tool]
    others = [piece.reach for piece in pieces if not piece.tool]
    if all(map(CLEANING.match, others)):
        return runs
    if not runs and (all(map(HOUSEKEEPING.match, others)) or _lost_its_tests(task, pieces)):
        return []
    command = " && ".join(piece.command for piece in pieces)
    return [(runs or pieces)[-1]._replace(command=command, source=task.source)]


def _lost_its_tests(task: Task, pieces: list[Candidate]) -> bool:
    """With no known runner, the last command is taken for the tests. What precedes it is only set-up."""
    unknown = [call for call in task.calls if not use_in(call)]
    needs_more = any(is_unfit(call) and not INSTALLS.search(call.text) for call in unknown)
    return needs_more or not unknown or unknown[-1].text != pieces[-1].reach


def _only_installs(task: Task) -> bool:
    own = [step for step in task.steps if isinstance(step, Call)]
    is_test = task.name in TEST_NAMES or any(map(use_in, task.calls))
    return not is_test and any(INSTALLS.search(call.text) for call in own)
