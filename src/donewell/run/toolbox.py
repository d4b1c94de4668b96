"""The `dw` that an agent has in a run: the commands that need no state, and a hint for the others."""

import os
import shlex
import sys
from pathlib import Path

import donewell
from donewell.sandbox.toolchains import installation_of

STATELESS = ("check", "new", "signatures", "lens", "recall", "render", "research", "learn", "browse", "scrub")
_HINT = "In this run Donewell does that itself, after your reply. End your reply as your instructions say."


def write_dw(folder: Path) -> list[str]:
    """Returns what it must be able to read."""
    package = Path(donewell.__file__).parent
    libraries = [path for path in sys.path if os.path.basename(path) in ("site-packages", "dist-packages")]
    start = (
        f"import sys; sys.path += {[str(package.parent), *libraries]!r}; "
        "from donewell.cli.main import main; sys.exit(main())"
    )
    python = os.path.realpath(sys.executable)
    folder.mkdir(parents=True)
    real = shlex.join([python, "-I", "-S", "-c", start])
    lines = [
        "#!/bin/sh",
        f'case "$1" in {"|".join(STATELESS)}) exec {real} "$@"; esac',
        f"echo {shlex.quote(_HINT)} >&2; exit 2\n",
    ]
    (folder / "dw").write_text("\n".join(lines), encoding="utf-8")
    (folder / "dw").chmod(0o755)
    return [str(folder), str(package), *libraries, *installation_of(python)]
