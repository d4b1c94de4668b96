"""Each host's tools, as the tools of Claude Code that do the same. A module a host, each with `translate`.

`Patch` is the one addition. A tool that touches nothing comes to no use at all, and an unknown one
keeps its name, which no role has on its list.
"""

TYPE_CHECKING = False  # hooks cannot afford to import `typing`
if TYPE_CHECKING:
    from typing import Any

    Input = dict[str, Any]
    Use = tuple[str, Input]


def running(words: list[str], folder: str | None = None) -> "Use":
    command = " ".join("'" + word.replace("'", "'\\''") + "'" for word in words)
    return "Bash", {"command": command, "cwd": folder}


def typing_into(text: str) -> "Use":
    """Input for a program that is running, which may be a shell."""
    return "Bash", {"command": text, "may_not_be_bash": True}


def searching(path: str | None, glob: str | None = None, output: str = "content") -> "Use":
    return "Grep", {"path": path, "glob": glob, "output_mode": output}
