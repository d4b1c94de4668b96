"""Tables and JSON for `dw models`. They may have ten thousand rows, which is too many for rich."""

import shutil
import sys
import textwrap
from collections.abc import Sequence

import msgspec

from donewell.project.terminal import printable


def width() -> int:
    return shutil.get_terminal_size((140, 0)).columns


def write_bytes(content: bytes) -> None:
    """The same bytes whatever the locale."""
    sys.stdout.flush()
    sys.stdout.buffer.write(content)


def write_json(value: object) -> None:
    write_bytes(msgspec.json.encode(value) + b"\n")


def say(text: str, indent: str = "") -> None:
    """A paragraph. A pipe gets it on one line, so that it can be searched."""
    if sys.stdout.isatty():
        text = textwrap.fill(text, width() - len(indent), break_long_words=False, break_on_hyphens=False)
    print(textwrap.indent(printable(text), indent))


def table(titles: Sequence[str], rows: Sequence[Sequence[str]], *, spare: Sequence[int] = ()) -> None:
    """A title that starts with `>` is right-aligned. The `spare` columns go, in order, until the rest fit."""
    heads = [title.removeprefix(">") for title in titles]
    sizes = [max(map(len, column)) for column in zip(heads, *rows, strict=True)]
    shown = list(range(len(titles)))
    usual = max(len(heads[0]), sorted(len(row[0]) for row in rows)[len(rows) * 98 // 100]) if rows else 0

    def room() -> int:
        return width() - sum(sizes[column] + 2 for column in shown[1:])

    for column in spare:
        if room() < usual:
            shown.remove(column)
    sizes[0] = min(sizes[0], max(room(), usual))
    form = "  ".join(
        f"{{{column}:{'>' if titles[column][0] == '>' else '<'}{sizes[column]}}}" for column in shown
    )
    lines = []
    for row in (heads, *rows):
        if len(row[0]) > sizes[0]:  # a key is never cut, since it is there to be copied
            lines.append(row[0])
            row = ("", *row[1:])
        lines.append(form.format(*row).rstrip())
    text = "\n".join(lines)
    print(text if "".join(lines).isprintable() else printable(text))
