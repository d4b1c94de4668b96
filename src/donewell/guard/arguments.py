"""Splits a program's arguments into options and operands, and matches them against patterns."""

from donewell.guard.globs import matches


class Arguments:
    """`valued` lists the options that take a value. With `leading`, options end at the first operand."""

    def __init__(self, words: list[str], valued: str = "", *, leading: bool = False) -> None:
        self.options: dict[str, list[str]] = {}
        self.operands: list[str] = []
        self.after_dashes: list[str] | None = None
        takes_value = valued.split()
        rest = iter(words)
        for word in rest:
            if word == "--":
                self.after_dashes = list(rest)
                self.operands += self.after_dashes
            elif not word.startswith("-") or word == "-":
                self.operands += [word, *rest] if leading else [word]
            else:
                for name, value in _options_in(word, takes_value):
                    self.options.setdefault(name, []).append(next(rest, "") if value is None else value)

    def has(self, names: str) -> bool:
        return any(name in self.options for name in names.split())

    def values(self, names: str) -> list[str]:
        return [value for name in names.split() for value in self.options.get(name, [])]

    def value(self, names: str, default: str = "") -> str:
        return next(reversed(self.values(names)), default)

    def operand(self, position: int) -> str:
        return self.operands[position] if position < len(self.operands) else ""


def fits(pattern: str, words: list[str]) -> bool:
    """Whether arguments fit a pattern such as `delete pv|pvc --all !--dry-run`.

    Plain words must come in that order, with anything between them. Options may be anywhere, and a word
    after `!` nowhere. `|` separates choices, and `*` is a wildcard.
    """
    operands = iter(word for word in words if not word.startswith("-"))
    for wanted in pattern.split():
        choices = wanted.removeprefix("!").split("|")
        candidates = words if wanted[0] in "!-" else operands
        found = any(_is_spelled(choice, word) for word in candidates for choice in choices)
        if found == (wanted[0] == "!"):
            return False
    return True


def _is_spelled(choice: str, word: str) -> bool:
    if _is_letters(choice, most=1) and _is_letters(word, most=4):
        return choice[1] in word  # one of several letters behind a single dash
    return matches(choice, word) or (choice[:1] == "-" and word.startswith(f"{choice}="))


def _is_letters(word: str, most: int) -> bool:
    return word[:1] == "-" and word[1:].isalpha() and len(word) <= most + 1


def _options_in(word: str, takes_value: list[str]) -> list[tuple[str, str | None]]:
    """Names and values. A value of None is in the next word."""
    name, equals, value = word.partition("=")
    if word.startswith("--"):
        return [(name, None if name in takes_value and not equals else value)]
    found: list[tuple[str, str | None]] = []
    for at, letter in enumerate(word[1:], start=2):
        if f"-{letter}" in takes_value:
            return [*found, (f"-{letter}", word[at:] or None)]
        found.append((f"-{letter}", ""))
    return found
