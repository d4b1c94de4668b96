"""Reads from a patch which files it changes."""

import os

from donewell.guard.arguments import Arguments
from donewell.guard.effects import Run
from donewell.guard.paths import absolute

_MARKED_LINES = {
    "*** Add File: ": "write",
    "*** Update File: ": "edit",
    "*** Delete File: ": "delete",
    "*** Move to: ": "write",
    "rename from ": "move",
    "rename to ": "write",
    "copy to ": "write",
}


def patch(run: Run) -> None:
    given = Arguments(run.arguments, "-p -i -d -o -r -F --input --directory --strip --output")
    if run.program == "apply_patch":
        apply(run, given.operand(0) or run.stdin.text, run.cwd, 1)
    elif given.has("--dry-run --check"):
        return
    elif named := given.value("-o --output") or given.operand(0):
        run.does("edit", absolute(named, run.path(given.value("-d --directory", "."))))
    else:
        text = run.input_from(given.values("-i --input")).text
        apply(run, text, run.path(given.value("-d --directory", ".")), strip_count(given))
        undo_changes_if_reversed(run, given)


def undo_changes_if_reversed(run: Run, given: Arguments) -> None:
    """As in `git diff | patch -R`."""
    differences = [other for other in run.earlier_git if other.arguments[0] == "diff" and other.is_captured]
    if given.has("-R --reverse") and differences and differences[-1].position == run.position - 1:
        named = [name for name in differences[-1].arguments[1:] if os.path.lexists(run.path(name))]
        run.does("revert", *named or ["."], tree=True)


def strip_count(given: Arguments) -> int:
    count = given.value("-p --strip")
    return int(count[:2]) if count.isdecimal() else 1


def apply(run: Run, text: str, folder: str, strip: int) -> None:
    changes = changes_in(text, strip)
    run.understood = bool(changes)
    for action, name in changes:
        run.does(action, absolute(name, folder))


def changes_in(text: str, strip: int = 1) -> list[tuple[str, str]]:
    """Each action, with its path."""
    found = []
    previous = ""
    for line in text.splitlines():
        if line.startswith("+++ ") and previous.startswith("--- "):
            old, new = _header_path(previous, strip), _header_path(line, strip)
            found.append(("edit", new) if new else ("delete", old))
        elif line.startswith(("old mode ", "new file mode ", "deleted file mode ")) and " b/" in previous:
            found.append(("touch", previous.rpartition(" b/")[2]))  # there may be no text, and so no `+++`
        elif line.startswith(tuple(_MARKED_LINES)):
            found += [
                (action, line[len(mark) :]) for mark, action in _MARKED_LINES.items() if line.startswith(mark)
            ]
        previous = line
    return found


def _header_path(line: str, strip: int) -> str:
    name = line[4:].partition("\t")[0].strip().strip('"')
    return "" if name == "/dev/null" else name.split("/", strip)[-1]
