"""Donewell inside the sandbox: its code, and a `dw` that has only the commands that need no state."""

import os
import shlex
import sys
from pathlib import Path

import donewell
from donewell.sandbox.access import Access
from donewell.sandbox.toolchains import installation_of

STATELESS = ("check", "new", "signatures", "lens", "recall", "render", "research", "learn", "browse", "scrub")
_HINT = "In this run Donewell does that itself, after your reply. End your reply as your instructions say."
_PACKAGE = Path(donewell.__file__).parent
_HIDDEN_TESTS = _PACKAGE / "loop" / "trials" / "tasks.toml"


def own_code() -> Access:
    python = installation_of(os.path.realpath(sys.executable))
    return Access(read=[str(_PACKAGE), *_libraries(), *python], hide=[str(_HIDDEN_TESTS)])


def command_for(module: str) -> str:
    """Runs the `main` of one of Donewell's modules, whatever the project's folder and variables hold."""
    start = (
        f"import sys; sys.path += {[str(_PACKAGE.parent), *_libraries()]!r}; "
        f"from {module} import main; sys.exit(main())"
    )
    return shlex.join([os.path.realpath(sys.executable), "-I", "-S", "-c", start])


def write_dw(folder: Path) -> Access:
    """Returns what it must be able to read."""
    folder.mkdir(parents=True)
    lines = [
        "#!/bin/sh",
        f'case "$1" in {"|".join(STATELESS)}) exec {command_for("donewell.cli.main")} "$@"; esac',
        f"echo {shlex.quote(_HINT)} >&2; exit 2\n",
    ]
    (folder / "dw").write_text("\n".join(lines), encoding="utf-8")
    (folder / "dw").chmod(0o755)
    return own_code() | Access(read=[str(folder)])


def _libraries() -> list[str]:
    return [path for path in sys.path if os.path.basename(path) in ("site-packages", "dist-packages")]
