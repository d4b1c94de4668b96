"""Frames a brief for a fresh process that cannot see Donewell's state, and reads how its reply ends."""

import re
import shlex
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from donewell import kit
from donewell.flow.item import Item
from donewell.flow.messages import checked_message
from donewell.flow.steps import Step
from donewell.project.errors import DwError
from donewell.project.findings import listing

_SETTING = (
    "You work unattended, in a worktree of your own, on one step of a work item. Do only this step, and do "
    "it yourself: there are no subagents. Do not commit, and install nothing. Donewell checks the files "
    "after your reply."
)
_ENDINGS = """\
Here you cannot run `dw done`, `dw ask`, `dw tier` or `dw restore`. Where the brief names one, end your \
reply with its line instead:

DONE: the commit message, if the brief asks for one
QUESTION: what you need to know from the person
TIER: N
RESTORE: the paths to put back

`dw check`, `dw new`, `dw recall` and `dw signatures` work as usual."""
_RESTORING = (
    "Where the brief names `dw restore PATH`, put the line `RESTORE: PATH` before your report instead."
)
_OUTLINES = (
    "In this copy the source files hold only their signatures, and there is no git history, so your tests "
    "cannot run against real code here. Lint them. Donewell then runs them on the real code, and sends them "
    "back to you if they do not fail for the right reason. Edits to source files are dropped, so put tests "
    "in files of their own, in Rust too."
)
_MARK = re.compile(r"^[ \t>*_`#-]*(DONE|QUESTION|TIER|RESTORE)[*_`]*(?::[*_]*|[ \t]*$)", re.MULTILINE)


class Ending(NamedTuple):
    message: str | None = None
    question: str | None = None
    tier: int | None = None


def for_the_agent(step: Step, item: Item, refusal: str) -> str:
    studied = item.study.replies if item.study and step.step == "plan" else {}
    known = [
        *([] if item.started.ask in step.brief else [f"The ask: {item.started.ask}"]),
        *(f"Asked: {asked}\nAnswer: {answer}" for asked, answer in item.dialogue if asked not in step.brief),
        *([f"Approved: {listing(item.documents)}"] if item.documents else []),
        *(f"The researcher on `{lens}` found:\n{reply}" for lens, reply in studied.items()),
        *(["`git status` and `git diff` show the work so far."] if item.version else []),
    ]
    return _joined(_SETTING, *known, f"Step: {step.step}", step.brief, _again(refusal), _ENDINGS)


def for_a_role(role: str, brief: str, lens: str, refusal: str, begun: list[str]) -> str:
    """`begun` are the files that the role's report must list, though an earlier process wrote them."""
    text = Path(kit.__file__).with_name("roles").joinpath(f"{role}.md").read_text(encoding="utf-8")
    return _joined(
        text.split("\n---\n", 1)[1].strip(),
        _SETTING,
        f"Lens: {lens}\n{kit.lens_text(lens) if lens in kit.lens_names() else ''}" if lens else "",
        _again(refusal),
        f"An earlier try changed {', '.join(begun)}. List them in your report too." if begun else "",
        brief,
        _OUTLINES if role == "test-writer" else "",
        _RESTORING if "dw restore" in brief else "",
    )


def read_ending(reply: str) -> Ending:
    """With no mark, the step is simply checked."""
    said = dict(_marked(reply))  # the last of each counts, since a reply may quote the form first
    if question := said.get("QUESTION"):
        return Ending(question=question)
    tier = int(said["TIER"][0]) if said.get("TIER", "").startswith(("1", "2", "3")) else None
    subject, newline, body = said.get("DONE", "").partition("\n")
    try:
        return Ending(checked_message(_unwrapped(subject.strip()) + newline + body), tier=tier)
    except DwError:  # the message that is made from the ask serves
        return Ending(tier=tier)


def paths_to_restore(reply: str) -> list[str]:
    paths = []
    for line in (text.partition("\n")[0] for mark, text in _marked(reply) if mark == "RESTORE"):
        with suppress(ValueError):
            paths += [word.strip("`,") for word in shlex.split(line)]
    return paths


def _marked(reply: str) -> list[tuple[str, str]]:
    """Each mark that is not left empty, with the text up to the next."""
    _, *parts = _MARK.split(re.sub(r"^```\w*$", "", reply.replace("\r\n", "\n"), flags=re.MULTILINE))
    pairs = zip(parts[::2], map(str.strip, parts[1::2]), strict=True)
    return [(mark, text) for mark, text in pairs if text.lower().rstrip(".") not in ("", "none", "n/a")]


def _joined(*paragraphs: str) -> str:
    return "\n\n".join(filter(None, paragraphs))


def _again(refusal: str) -> str:
    return f"The last try at this step was not taken: {refusal}" if refusal else ""


def _unwrapped(line: str) -> str:
    """Of the quotes or the emphasis around it. A name in backticks at its end stays whole."""
    line = line.strip("*")
    if line[:1] in ("`", '"') and line.endswith(line[0]):
        return line[1:-1]
    return line.removesuffix("`") if line.count("`") % 2 else line
