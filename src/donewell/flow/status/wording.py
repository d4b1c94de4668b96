"""Says what an item waits for, in words that need no knowledge of the steps."""

from typing import NamedTuple

from donewell.flow import events
from donewell.flow.status.board import Standing, State
from donewell.project.dialog import Dialog
from donewell.project.findings import counted

TITLES: dict[State, str] = {
    "needs-you": "Needs you",
    "working": "In progress",
    "paused": "Paused",
    "closed": "Closed",
}
_WAITS_FOR = {
    "question": "your answer",
    "stuck": "your decision on how to go on",
    "design": "your choice of approach",
    "approval": "your approval of the {stage}",
    "go": "your go",
    "unverified": "your decision, since not every check could run",
    "clarify": "the agent to ask its questions",
    "brainstorm": "the agent to work out the approaches",
    "spec": "the agent to write the spec",
    "study": "researchers to study the ask",
    "plan": "the agent to write the plan",
    "plan-review": "reviewers to read the plan",
    "prepare": "the agent to begin the build",
    "survey": "a check of which units are done",
    "ux": "the designer to specify the interface",
    "red": "the test writer to write failing tests for {unit}",
    "green": "{roles} to build {unit}",
    "refactor": "{roles} to tidy up {unit}",
    "audit": "a reviewer to audit {unit}",
    "unit": "the agent to build {unit}",
    "save": "the commit of {unit}",
    "qa": "QA to try the feature",
    "repair": "{roles} to repair what was found",
    "design-check": "the designer to check the look",
    "docs": "the writer to update the docs",
    "change": "the agent to finish the change",
    "gate": "the agent to get the change through the gate",
    "review": "reviewers to read the change",
    "fix": "the agent to fix what the review found",
    "preview": "the pull request's text",
    "commit": "the commit that you approved",
    "paused": "you to take it up again",
}


class Choice(NamedTuple):
    label: str
    command: str


def sentence_for(standing: Standing) -> str:
    item = standing.item
    if isinstance(item.ending, events.Committed):
        return f"Committed as {item.ending.commit[:10]}"
    if standing.state == "closed":
        return "Abandoned, with its files kept" if isinstance(item.ending, events.Abandoned) else "Approved"
    return f"Waits for {waits_for(standing)}"


def waits_for(standing: Standing) -> str:
    item = standing.item
    unit = item.build.unit if item.build else None
    roles = " and ".join(f"the {role}" + " engineer" * role.endswith("end") for role in item.roles)
    return _WAITS_FOR.get(standing.step, f"the {standing.step} step").format(
        stage=item.stage, roles=roles or "the agent", unit=f"{unit.id}, {unit.title}" if unit else ""
    )


def question_of(standing: Standing) -> str:
    """As it was asked, with its lines."""
    item = standing.item
    if standing.step == "stuck":
        return f"The work was refused {counted(item.failed_attempts, 'time')}. How should it go on?"
    if standing.step == "question" and item.asked:
        return item.asked.text
    return untagged(standing.dialog) if standing.dialog else ""


def untagged(dialog: Dialog) -> str:
    return dialog.question.removesuffix(dialog.tag).strip()


def choices_for(standing: Standing) -> list[Choice]:
    if standing.state == "paused":
        return [Choice("Take it up", f"dw resume {standing.item.id.partition('-')[0]}")]
    choices = choices_in(standing.dialog) if standing.dialog else []
    if standing.step in ("design", "approval", "go", "unverified"):
        choices.append(Choice("Send it back", f"dw reopen {standing.item.stage} --note TEXT"))
    if standing.step == "stuck":
        if standing.item.gated and standing.item.gated.verdict == "fail":
            choices.append(Choice("Accept one finding", "dw waive ID --reason TEXT"))
        choices.append(Choice("Stop, and keep the files", "dw abandon"))
    return choices


def choices_in(dialog: Dialog) -> list[Choice]:
    if not dialog.options:
        return [Choice("Answer", dialog.at_terminal)]
    return [
        Choice(label, " ".join(str(number) if word == "N" else word for word in dialog.at_terminal.split()))
        for number, label in enumerate(dialog.options[:-1], 1)
    ]


def headline(ask: str, most: int = 100) -> str:
    line = " ".join(ask.strip().partition("\n")[0].split())
    return line if len(line) <= most else f"{line[: most - 1].rstrip()}…"
