"""Puts a command that an agent wrote into a plan before the guard, since the engine will run it unwatched."""

from donewell.flow.lanes.answers import Answers
from donewell.flow.lanes.policy import policy_here
from donewell.guard.case import Case, ToolCall
from donewell.guard.judge import judge
from donewell.guard.sensitive import is_regenerable
from donewell.project.repo import Repo


def objection_to(repo: Repo, command: str) -> str:
    """Nobody is there to ask, so whatever the guard would ask about is refused too."""
    policy = policy_here(repo)
    case = Case(ToolCall("shell", command, repo.root), repo, policy, Answers(repo.root, policy))
    objections = [found.reason for found in judge(case) if found.rule != "step"]
    written = (case.relative(access.path) for access in case.effects.changes if access.action != "generate")
    edits = [f"It writes {path or '.'}, and a check only reads." for path in written if _is_kept(path)]
    return next(iter([*objections, *edits]), "")


def _is_kept(path: str | None) -> bool:
    return path is not None and not is_regenerable(path)
