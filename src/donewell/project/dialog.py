"""A question for the person. The wording is the engine's, so a yes means what it says."""

import msgspec

from donewell.guard.host import current_host

NOT_YET = "Not yet"


class Dialog(msgspec.Struct, frozen=True):
    question: str  # ends in a tag that binds it to this content
    options: list[str]  # each but the last approves; none for an open question
    command: str  # what the person types instead, after `/dw:approve`

    @property
    def tag(self) -> str:
        return self.question[self.question.rindex("[dw ") :]

    @property
    def at_terminal(self) -> str:
        return f"dw {'approve ' if self.options else ''}{self.command}".strip()

    def instructions(self) -> str:
        typed = f"/dw:approve {self.command}".strip()
        options = ", ".join(f'"{label}"' for label in self.options) or "the likely answers, in your own words"
        numbered = " N is the option's number." if self.command.startswith("N") else ""
        asked = f"word for word:\n  Question: {self.question}\n  Options: {options}\n"
        ways = f"`{typed}`, or `{self.at_terminal}` at a terminal.{numbered}"
        if current_host() != "claude":  # no other host shows a hook what the person chose in a dialog
            return f"End your turn with this, {asked}No reply in the chat counts. Tell them to type {ways}"
        return (
            f"Put this to the person in the question dialog, {asked}"
            f"With no dialog, stop and tell them to type {ways}"
        )

    def option(self, number: str) -> str | None:
        """The approving option with this number, from 1. No number picks the first."""
        index = int(number) - 1 if number.isdigit() else -1 if number else 0
        return self.options[index] if 0 <= index < len(self.options) - 1 else None
