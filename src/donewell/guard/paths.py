"""Paths as the guard holds them: absolute, with forward slashes, and perhaps with parts not yet known."""

import os

UNKNOWN = "\ue000"  # stands in for text that only running the command would tell
DOWNLOADED = UNKNOWN + "\ue001"  # unknown text that came from the network
_LONGEST_PATH = 4096


def absolute(name: str, cwd: str) -> str:
    name = name[:_LONGEST_PATH].replace("\0", "")
    if os.sep != "/" and name[:1] == "/" and name[2:3] in ("", "/"):
        name = f"{name[1:2]}:/{name[3:]}"  # Git Bash writes C:\ as /c/
    return name if name.startswith((UNKNOWN, "/")) else os.path.join(cwd, name).replace(os.sep, "/")


def real(path: str, follow: bool = True) -> str:
    """With links and `..` resolved. Without `follow`, a link at the very end stays."""
    if path.startswith((UNKNOWN, "/dev/", "/proc/")):
        return path
    folder, _, name = path.rpartition("/")
    if follow or name in ("", ".", ".."):
        return os.path.realpath(path).replace(os.sep, "/")
    return f"{real(folder + '/').rstrip('/')}/{name}"


def inside(folder: str, path: str) -> bool:
    """Whether the path is the folder, or below it."""
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def name_of(path: str) -> str:
    return path.rstrip("/").rpartition("/")[2]


def readable(text: str, limit: int = 200) -> str:
    """For a message."""
    text = text.replace(DOWNLOADED, "<download>").replace(UNKNOWN, "<unknown>")
    return text if len(text) <= limit else f"{text[:limit]}..."


def standing_for(names: list[str]) -> str:
    """One path, with an unknown part, that could be any of these."""
    first, last = min(names, default=""), max(names, default="")
    shared = next((n for n, (a, b) in enumerate(zip(first, last, strict=False)) if a != b), len(first))
    return (first[: first.rfind("/", 0, shared) + 1] or "./") + UNKNOWN
