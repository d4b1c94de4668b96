"""A question for the person. The wording is the engine's, so a yes means what it says."""

import msgspec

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
        numbered = " N is the option's number, and 1 if left out." if self.command.startswith("N") else ""
        return (
            "Put this to the person in the host's question dialog, word for word:\n"
            f"  Question: {self.question}\n  Options: {options}\n"
            f"With no dialog, end your turn and tell them to type `{typed}`, "
            f"or `{self.at_terminal}` at a terminal.{numbered}"
        )

    def option(self, number: str) -> str | None:
        """The approving option with this number, from 1. No number picks the first."""
        index = int(number) - 1 if number.isdigit() else -1 if number else 0
        return self.options[index] if 0 <= index < len(self.options) - 1 else None
