"""Binds a host's shim to this installation, and proves that the host loads it."""

import json
import os
import subprocess
from pathlib import Path

from donewell.guard.host import TAKES_TYPED_APPROVAL
from donewell.hosts import runtime
from donewell.hosts.claude.plugin import HOOKS
from donewell.hosts.contract import Diagnosis, InstalledHook

DW_PATH = "donewell/bin/dw"
_HERE = Path(__file__).parent
_PROBE_SECONDS = 150  # OpenCode 1 waits 90 s for a package of its own when it is offline


def settings(host: str, folder: Path) -> str:
    """All that a shim knows about Donewell, as JSON."""
    runtime.verify_interpreter()
    values = {
        "host": host,
        "command": runtime.hook_command("")[:-1],
        "seconds": {hook.name: hook.seconds for hook in HOOKS} | {"probe": 30},
        "bin": str((folder / DW_PATH).parent),
    }
    return json.dumps(values, indent=2)


def javascript(host: str, folder: Path) -> bytes:
    """One file with no imports of ours, so it also loads from a folder that is a link."""
    parts = [(_HERE / name).read_text("utf-8") for name in ("shim.js", f"{host}/shim.js")]
    head = f"// Written by `dw install {host}`.\nconst settings = {settings(host, folder)}\n"
    return "\n".join([head, *parts]).encode()


def hooks_of(host: str) -> list[InstalledHook]:
    """The commands that an unchanged shim runs."""
    absent = ["question", "lens", "post-edit"] + ([] if host in TAKES_TYPED_APPROVAL else ["typed-command"])
    return [
        InstalledHook(hook.event, "", runtime.hook_command(hook.name, host), {})
        for hook in HOOKS
        if hook.name not in absent
    ]


def probe(command: list[str], project: Path, fix: str) -> Diagnosis:
    """Start the host with a command that calls no model. Its shim, if loaded, calls the `probe` hook."""
    import shutil
    import tempfile

    if not (program := shutil.which(command[0])):
        message = f"`{command[0]}` is not on PATH, so nothing shows that it loads the hooks"
        return Diagnosis("loading", "notice", message, "Run `dw doctor` where it is.")
    with tempfile.TemporaryDirectory(prefix="dw-doctor-") as scratch:
        proof = Path(scratch, "proof")
        try:
            subprocess.run(
                [program, *command[1:]],
                cwd=project,
                env=os.environ | {"DW_PROBE": str(proof), "PWD": str(project)},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                timeout=_PROBE_SECONDS,
            )
            message = f"`{' '.join(command)}` did not load the hooks"
        except subprocess.TimeoutExpired:
            message = f"`{' '.join(command)}` did not load the hooks in {_PROBE_SECONDS} s"
        if proof.exists():
            return Diagnosis("loading", "ok", "the host started, and called a hook")
    return Diagnosis("loading", "problem", message, fix)
