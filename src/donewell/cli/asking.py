"""Gets a person's consent for a command: there and then at a terminal, or through the agent's host."""

import sys

from donewell.flow.presence import at_terminal
from donewell.project import consent
from donewell.project.dialog import NOT_YET
from donewell.project.repo import Repo
from donewell.project.terminal import printable


def answer_to(repo: Repo, offer: consent.Offer) -> str | None:
    """One of the options, or the person's own words. None: show `waiting_for(offer)`, and exit with 3."""
    if (answer := consent.take_answer(repo, offer)) or not at_terminal():
        return answer
    consent.withdraw(repo)
    dialog = offer.dialog
    rows = "".join(f"  {number}. {label}\n" for number, label in enumerate(dialog.options, 1))
    print(printable(f"{dialog.question.removesuffix(dialog.tag)}\n{rows}> "), end="", file=sys.stderr)
    sys.stderr.flush()
    typed = sys.stdin.readline().strip()
    if typed.lower() in ("y", "yes"):
        return dialog.options[0]
    if typed.isdigit():
        return dialog.option(typed) or NOT_YET
    return NOT_YET if typed.lower() in ("", "n", "no", "q") else typed


def waiting_for(offer: consent.Offer) -> str:
    return f"{offer.dialog.instructions()}\nOnce they have answered, run `{offer.command}` again."
