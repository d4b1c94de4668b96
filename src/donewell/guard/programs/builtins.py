"""Commands that change the shell's own state, and small ones whose output later commands rely on."""

import os

from donewell.guard.arguments import Arguments
from donewell.guard.effects import Run, Stream
from donewell.guard.paths import UNKNOWN, absolute, name_of, real
from donewell.guard.shell.words import unescape

TYPE_CHECKING = False  # hooks cannot afford to import `typing`
if TYPE_CHECKING:
    from collections.abc import Callable


def change_folder(run: Run) -> Stream:
    shell = run.shell
    name = Arguments(run.arguments).operand(0) or shell.value_of("HOME")
    if run.program == "popd":
        name = shell.folder_stack.pop() if shell.folder_stack else "."
    elif run.program == "pushd":
        shell.folder_stack.append(shell.cwd)
    target = run.path(shell.value_of("OLDPWD") if name == "-" else name)
    target = os.path.normpath(target).replace(os.sep, "/") if UNKNOWN not in target else target
    if not shell.stops_on_failure and _surely_missing(run, target):
        shell.cwd_after_failure = shell.cwd_after_failure or shell.cwd
    shell.variables["OLDPWD"], shell.cwd = [shell.cwd], target
    return Stream("")


def _surely_missing(run: Run, folder: str) -> bool:
    if UNKNOWN in folder or run.effects.is_folder(folder):
        return False
    return not run.effects.changes and all(earlier.understood for earlier in run.effects.runs)


def control(run: Run) -> Stream:
    shell, given = run.shell, Arguments(run.arguments, "-o -p -d -t -n")
    if run.program == "set":
        shell.stops_on_failure |= given.has("-e") or "errexit" in given.values("-o")
        if given.after_dashes is not None:
            shell.set_arguments(given.after_dashes)
    elif run.program in ("exit", "return"):
        shell.cwd_after_failure = None  # as in `cd build || exit`
    else:
        shell.variables |= {name: [UNKNOWN if run.program == "read" else ""] for name in given.operands}
    return Stream("")


def evaluate(run: Run) -> Stream:
    if run.program == "trap":
        return run.interprets(Arguments(run.arguments).operand(0))
    return run.shell.interpret(" ".join(run.arguments), run.stdin)


def source(run: Run) -> Stream | None:
    name = Arguments(run.arguments, leading=True).operand(0)
    if name == "/dev/stdin":
        return run.shell.interpret(run.stdin.text, Stream())
    if script := run.effects.made_here(run.path(name)):
        return run.shell.interpret(script.text, run.stdin)
    run.does("load", name)
    run.understood = name_of(name) == "activate"
    return None


def printed(run: Run) -> Stream:
    return Stream(lambda: _PRINTS[run.program](run), lists_files=run.program == "ls")


def _echo(run: Run) -> str:
    options = [word for word in run.arguments[:1] if word in ("-n", "-e", "-ne", "-en")]
    text = " ".join(run.arguments[len(options) :])
    return (unescape(text) if "e" in "".join(options) else text) + "\n" * ("n" not in "".join(options))


def _printf(run: Run) -> str:
    form, *values = Arguments(run.arguments, leading=True).operands or [""]
    first, *pieces = unescape(form).replace("\0", "\n").split("%s")
    if not pieces or len(form) * len(values) > 1_000_000:
        return first + UNKNOWN * bool(values)
    rounds = [values[at : at + len(pieces)] + [""] * len(pieces) for at in range(0, len(values), len(pieces))]
    return "".join(first + "".join(map(str.__add__, filled, pieces)) for filled in rounds)


def _mktemp(run: Run) -> str:
    given = Arguments(run.arguments, "-p")
    in_place = given.operands and not given.has("-t -p --tmpdir")
    folder = (
        run.cwd if in_place else given.value("-p --tmpdir") or run.shell.variables.get("TMPDIR", ["/tmp"])[0]
    )
    path = absolute(given.operand(0) or "tmp.XXXXXX", run.path(folder))
    run.effects.folders.update([real(path)] if given.has("-d --directory") else [])
    return f"{path}\n"


def _ls(run: Run) -> str:
    given = Arguments(run.arguments)
    folder = given.operand(0) or "."
    if given.has("-l -R"):
        return f"{folder}/{UNKNOWN}"
    if len(given.operands) > 1 or given.has("-d") or not os.path.isdir(run.path(folder)):
        return "\n".join(given.operands) + "\n"
    names = [entry.name for entry in run.effects.entries_in(run.path(folder))]
    return "".join(f"{name}\n" for name in names if name[0] != "." or given.has("-a -A"))


def _first(run: Run) -> str:
    return Arguments(run.arguments).operand(0)


_PRINTS: "dict[str, Callable[[Run], str]]" = {
    "echo": _echo,
    "printf": _printf,
    "mktemp": _mktemp,
    "ls": _ls,
    "pwd": lambda run: f"{run.cwd}\n",
    "dirname": lambda run: (
        os.path.dirname(_first(run).rstrip("/")) or (UNKNOWN if UNKNOWN in _first(run) else ".")
    ),
    "basename": lambda run: name_of(_first(run)).removesuffix(Arguments(run.arguments).operand(1)),
    "realpath": lambda run: real(run.path(_first(run))),
    "readlink": lambda run: real(run.path(_first(run))),
    "which": lambda run: f"{UNKNOWN}/{_first(run)}",
    "true": lambda run: "",
    ":": lambda run: "",
}
