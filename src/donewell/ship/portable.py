"""Keeps the paths of the author's machine out of a request. They mean nothing to a reviewer."""

import os
import re

from donewell.project.secrets.personal import without_own_home

_START = r"(?<![\w.~:/\\…*$}\])-])"
_WORD = r"""[^\s"'`;|&<>(),:]"""
# In a tool's message `/api/status` is likelier a route, so there a path must begin as a system's do.
_SYSTEM_PATH = (
    rf"{_START}(?:/(?:home|Users|root|tmp|var|private|opt|usr|mnt|nix|srv|Volumes|Library)/|[A-Z]:[\\/]){_WORD}+"
    rf"|{_START}/{_WORD}{{1,300}}?/(?:bin|site-packages|node_modules)/{_WORD}+"
)
_IN_A_COMMAND = (
    r"""(?P<quote>["'])(?P<quoted>(?:/|[A-Za-z]:[\\/])[^"'\n]+)(?P=quote)"""
    rf"""|{_START}(?P<bare>(?:/|[A-Za-z]:[\\/])(?:\\ |{_WORD})+)"""
)


def portable_text(text: str, root: str) -> str:
    """For anyone's words, escaped or not. Paths in the repository become relative, and the home `~`."""

    def relative(found: re.Match[str]) -> str:
        first = found[1] or ""
        # A repository at `/app` must leave the route `/app/login` alone.
        is_path = root.count("/") > 1 or (first and os.path.lexists(f"{root}/{first}".replace("\\", "")))
        return (first or ".") if is_path else found[0]

    if root != "/" and root in text.replace("\\", "") + text:
        place = r"\\?".join(map(re.escape, root))
        text = re.sub(rf"(?<![\w.-]){place}(?![\w-]|\.\w)(?:[/\\]([\w.\\-]*[\w-])?)?", relative, text)
    return without_own_home(text)


def portable_message(message: str) -> str:
    """Of a path that a tool printed, only the file's name."""
    if not _has_path(message):
        return message
    return re.sub(_SYSTEM_PATH, lambda found: f"…/{_name(found[0])}", message)


def portable_command(command: str, folder: str) -> str:
    """As it would be typed in `folder` on another machine: a program by its name alone."""

    def shortened(found: re.Match[str]) -> str:
        path, quote = found["quoted"] or found["bare"], found["quote"] or ""
        if path == folder or path.startswith(f"{folder}/"):
            return f"{quote}.{path.removeprefix(folder)}{quote}"
        if re.search(r"(?:^|[;&|(]) *(?:\w+=\S* +)*$", command[: found.start()]):
            return _name(path)
        is_a_file = re.match(_SYSTEM_PATH, path) or os.path.lexists(path)
        return f"{quote}…/{_name(path)}{quote}" if is_a_file and not path.startswith("/dev/") else found[0]

    return re.sub(_IN_A_COMMAND, shortened, command) if _has_path(command) else command


def _has_path(text: str) -> bool:
    """Spares compiling the larger patterns, which most texts do not need."""
    return bool(re.search(r"(?<!\w)/|:\\", text))


def _name(path: str) -> str:
    return re.split(r"/|\\(?! )", path.rstrip("/\\"))[-1]
