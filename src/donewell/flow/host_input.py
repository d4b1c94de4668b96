"""Turns what a person typed or chose inside the host into one of their commands."""

import re

from donewell.flow import person
from donewell.flow.items import open_item
from donewell.flow.steps import next_step
from donewell.flow.work import Progress
from donewell.project import consent
from donewell.project.dialog import NOT_YET
from donewell.project.errors import DwError
from donewell.project.repo import Repo

NOT_APPROVED = "Nothing was approved."
_YES = {"approve", "yes", "y", "go", "ok", "commit", "lgtm", "ship", "it"}
_USAGE = (
    "After /dw:approve, type nothing to approve, or one of: an approach's number, answer TEXT, "
    "waive ID REASON, tier N, reopen STEP [NOTE], pause, resume, abandon."
)


def typed(repo: Repo, arguments: str, via: str = "typed command") -> Progress:
    """The text after `/dw:approve`."""
    step = next_step(repo)
    verb, subject, rest = [*arguments.split(maxsplit=2), "", "", ""][:3]
    match verb.lower():
        case "answer":
            return person.answer(repo, via, arguments.strip()[len(verb) :])
        case "waive" if subject:
            return person.waive(repo, subject, re.sub(r"^--reason[ =]", "", rest).strip("'\""))
        case "tier" if subject in ("0", "1", "2", "3") and not rest:
            return person.set_tier(repo, int(subject))
        case "reopen" if subject:
            return person.reopen(repo, subject, rest.removeprefix("--note").strip(" '\""))
        case "resume" if not rest:
            return person.resume(repo, subject)
        case "pause" if not subject:
            return person.pause(repo)
        case "abandon" if not subject:
            return person.abandon(repo)
    words = [word.strip(".!,") for word in arguments.lower().split()]
    number = words.pop(0) if words and re.fullmatch(r"a?\d", words[0]) else ""
    is_a_pick = step.dialog and step.dialog.options and not words
    if step.step in ("question", "stuck") and verb and not is_a_pick:
        return person.answer(repo, via, arguments)
    if not set(words) <= _YES | {"--unverified", "--unreviewed", "--include-mine"}:
        raise DwError(f"`{arguments.strip()[:60]}` was not understood, so nothing was approved. {_USAGE}")
    return person.approve(repo, via, words, number)


def answered(repo: Repo, question: str, choice: str) -> Progress:
    """A real answer in the host's dialog, to a question that carries one of the engine's tags."""
    via = "question dialog"
    item, step = open_item(repo), next_step(repo)
    offer = consent.waiting_offer(repo) if "[dw consent " in question else None
    dialog = offer.dialog if offer else step.dialog
    if not dialog or dialog.tag not in question:
        raise DwError("that question is out of date, so the answer was not recorded. See `dw next`.")
    if not dialog.options:
        return person.answer(repo, via, choice)
    if _letters(dialog.question) not in _letters(question):
        raise DwError(
            f"the question was reworded, so the answer was not recorded. Ask it as it is: {dialog.question}"
        )
    labels = [_letters(label) for label in dialog.options]
    picked = _letters(choice.removesuffix("(Recommended)"))
    said = dialog.options[labels.index(picked)] if picked in labels else choice
    if offer and said != NOT_YET:
        return person.answer_offer(repo, offer, said)
    if step.step == "question" and said != NOT_YET:
        return person.answer(repo, via, said)
    if picked in labels[:-1]:
        number = str(labels.index(picked) + 1) if dialog.options[2:] or step.step == "design" else ""
        return person.approve(
            repo, via, dialog.command.split(), number, code=dialog.tag.rstrip("]").split()[-1]
        )
    if choice == NOT_YET:
        consent.withdraw(repo)
        return Progress(step, remark=NOT_APPROVED)
    sent_back = person.reopen(repo, (item.stage if item else None) or "change", choice)
    return sent_back._replace(remark="That was not an approval.")


def _letters(text: str) -> str:
    """A model may change quotes and spacing without changing the meaning."""
    return re.sub(r"\W", "", text)
