"""Carries out a person's command that arrived through the host, and tells both them and the agent."""

from collections.abc import Callable
from typing import Any

from donewell.flow.host_input import NOT_APPROVED
from donewell.flow.presence import started_by_an_agent
from donewell.flow.steps import describe_step
from donewell.flow.work import Progress
from donewell.hooks.payload import answer
from donewell.project.errors import DwError
from donewell.project.repo import Repo


def carry_out(payload: dict[str, Any], command: Callable[[Repo], Progress]) -> None:
    try:
        if started_by_an_agent():
            raise DwError("this host was started from an agent's shell, so it cannot speak for the person.")
        progress = command(Repo.around(payload["cwd"]))
    except DwError as error:
        for_person = for_agent = f"Donewell: {error}"
    else:
        outcome = progress.step.brief.partition("\n")[0] if progress.step.actor == "none" else ""
        for_person = " ".join(
            filter(None, ["Donewell:", progress.remark, outcome or f"Next step: {progress.step.step}."])
        )
        for_agent = f"Donewell: {progress.remark}\n{_for_agent(progress)}"
    context = {"hookEventName": payload["hook_event_name"], "additionalContext": for_agent}
    answer({"systemMessage": for_person, "hookSpecificOutput": context})


def _for_agent(progress: Progress) -> str:
    if progress.remark == NOT_APPROVED:
        return "Do not ask again now. Ask what they would like changed, and end your turn."
    if progress.answer:
        return f"The person answered: {progress.answer}\nGo on with the step. `dw next` prints it again."
    return describe_step(progress.step)
