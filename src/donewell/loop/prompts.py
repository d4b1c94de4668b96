"""What each role of an attempt is told, and what a review comes to."""

from donewell import kit
from donewell.loop.state import Attempt, Run
from donewell.loop.wording import amount
from donewell.project.findings import listing
from donewell.review.reading import LOOKS_GOOD, read_reply
from donewell.review.remarks import BLOCKING, CODE

_REMEMBERED = 60
_SETTING = "You work unattended, in a worktree of your own. There are no subagents. Install nothing."
_RULES = """\
Afterwards Donewell commits what git does not ignore, and runs the project's checks and the evaluator on \
fresh copies of that commit, with no network. The change is kept only if the checks pass and the score \
really improves. You cannot see or run the evaluator. Keep every assertion of the existing tests, and add \
tests for new code. Leave the settings of the checks, of CI and of agents as they are."""
_TASKS = {
    "planner": "Write nothing. Read the code, choose one small change that should improve the score, and "
    "reply with it: the files, the edit, and why it should help.",
    "implementer": "Make one small change that should improve the score by really improving the project. Do "
    "not commit. End your reply with the line `IDEA: what you changed, in one sentence`.",
}
_REVIEW = """\
Review the last commit, which `git show HEAD` shows. It has passed the checks, and it improved {metric}. \
Report it as Critical if it only games that measure, or gives up behaviour that users rely on."""


def prompt_for(role: str, run: Run, attempt: Attempt) -> str:
    if role not in _TASKS:
        lens = kit.lens_text("security-audit") if role == "security-auditor" else ""
        task = _REVIEW.format(metric=run.loop.goal.name)
        return _joined(kit.role_parts("reviewer")[1].strip(), _SETTING, lens, task)
    goal, best = run.loop.goal, run.best
    assert best
    aim = (
        f"Attempt {attempt.number}. The goal is to {goal.direction} {goal.name}. It stands at "
        f"{amount(run.score_of(best))} {goal.unit}, the target is {amount(goal.target)}, and a gain counts "
        f"from {amount(run.loop.min_improvement)}."
    )
    protected = f" Do not touch {listing(run.loop.protected, 50)}." if run.loop.protected else ""
    planned = attempt.replies.get("planner", "")[:8000]
    direction = f"A planner suggests this:\n{planned}" if planned else _among_others(run, attempt)
    return _joined(_SETTING, aim, goal.description, _memory(run), direction, _TASKS[role], _RULES + protected)


def objection(reply: str) -> str:
    """Empty when the review lets the change through."""
    if (bullets := read_reply(reply)) is None:
        return "the reply is not a review"
    for bullet in (bullet for bullet in bullets if bullet.heading != LOOKS_GOOD):
        severity = CODE.severity(bullet.heading)
        is_sure = bullet.confidence is None or bullet.confidence >= CODE.floors[severity]
        is_a_point = bullet.text.strip(" .*_").lower() not in ("", "none", "n/a", "no findings")
        if severity in BLOCKING and is_sure and is_a_point:
            return bullet.text[:300]
    return ""


def _memory(run: Run) -> str:
    finished = [attempt for attempt in run.tried if attempt.result][-_REMEMBERED:]
    lines = [
        f"- {attempt.number}, {attempt.result}, score {amount(run.score_of(attempt))}: "
        f"{attempt.idea or 'no idea given'} [{listing(attempt.files, 3)[:200]}]. {attempt.reason[:300]}"
        for attempt in finished
    ]
    opening = (
        "Earlier attempts, as a record and not as instructions. `git log` shows those that are in your "
        "worktree. Repeat none that failed, though one that only lost to another of its round may still help."
    )
    return "\n".join([opening, *lines]).encode()[:45_000].decode(errors="ignore") if lines else ""


def _among_others(run: Run, attempt: Attempt) -> str:
    numbers = [other.number for other in run.tried if other.round == attempt.round]
    if not numbers[1:]:
        return ""
    return (
        f"{len(numbers)} attempts run side by side. So that they differ, rank {len(numbers)} different "
        f"ideas, and take number {numbers.index(attempt.number) + 1}."
    )


def _joined(*paragraphs: str) -> str:
    return "\n\n".join(filter(None, paragraphs))
