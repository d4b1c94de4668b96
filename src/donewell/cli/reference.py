"""The page of all commands, written from their parsers. `make docs` saves it."""

import argparse
from collections.abc import Iterator

from donewell.cli.main import COMMANDS, parser_for

_OPENING = """\
# Commands

<!-- `make docs` writes this page from the commands' parsers. -->

Every command takes `--help`, and `--json`, which prints one object on standard output.
Exit codes: 0 pass, 1 fail, 2 bad usage or config, 3 incomplete.
"""


def commands_page() -> str:
    index = [f"| [`{name}`](#dw-{name}) | {summary} |" for name, (_, summary) in COMMANDS.items()]
    sections = [
        block
        for name, (_, summary) in COMMANDS.items()
        for block in _section(f"dw {name}", summary, parser_for(name), "##")
    ]
    return "\n".join(
        [_OPENING, "| Command | What it does |\n|---|---|", *index, "", "\n\n".join(sections), ""]
    )


def _section(name: str, summary: str, parser: argparse.ArgumentParser, level: str) -> Iterator[str]:
    shown = [
        action
        for action in parser._actions
        if action.help != argparse.SUPPRESS and action.dest not in ("help", "json")
    ]
    groups = [action for action in shown if isinstance(action, argparse._SubParsersAction)]
    yield f"{level} {name}"
    if summary:
        yield f"{summary[0].upper()}{summary[1:].rstrip('.')}."
    if rows := [_row(action) for action in shown if action not in groups]:
        yield "\n".join(["| Argument | Meaning |", "|---|---|", *rows])
    for group in groups:
        summaries = {choice.dest: choice.help or "" for choice in group._choices_actions}
        for word, inner in group.choices.items():
            yield from _section(f"{name} {word}", summaries.get(word, ""), inner, "###")


def _row(action: argparse.Action) -> str:
    form = " ".join(filter(None, [", ".join(action.option_strings), _value(action)]))
    notes = [(action.help or "") % vars(action)]
    if action.choices and action.metavar:
        notes.append(f"One of: {', '.join(map(str, action.choices))}")
    if action.required and action.option_strings:
        notes.append("Required")
    meaning = ". ".join(note.rstrip(".") for note in notes if note)
    return "| `{}` | {} |".format(form.replace("|", r"\|"), meaning.replace("|", r"\|"))


def _value(action: argparse.Action) -> str:
    if action.nargs == 0:
        return ""
    word = str(action.metavar or "|".join(map(str, action.choices or [action.dest.upper()])))
    return {"?": f"[{word}]", "*": f"[{word}...]", "+": f"{word}..."}.get(str(action.nargs), word)


if __name__ == "__main__":
    print(commands_page(), end="")
