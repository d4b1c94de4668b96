"""What a text that leaves this machine should not carry, beyond the secrets that it gives away itself."""

import os
import re
from functools import cache

from donewell.project.secrets import REDACTED, find_secrets, scrub
from donewell.project.secrets.values import Confidence, confidence_in

# Anyone's home: on Linux, macOS, Windows or WSL. A Windows name may hold a space, if the path goes on.
_SOME_HOME = (
    r"(?<![\w.~-])(?:(?:/var|/usr)?/home|/Users)/[\w@-]+(?:\.[\w@-]+)*"
    r"|(?i:\b[a-z]:|/mnt/[a-z]|(?<!\w)/[a-z])[\\/]{1,4}(?i:Users)[\\/]{1,4}"
    r"(?:[\w.@'-]{1,40}(?: [\w.@'-]{1,40}){1,2}(?=[\\/])|[\w@-]+(?:\.[\w@-]+)*)"
)
_SHORTEST_SECRET = 8  # a shorter value would be found in ordinary words


def depersonalise(text: str) -> str:
    """Without secrets, the values of this shell's secret variables, or the path of anyone's home."""
    text = scrub(text)
    for value in sorted(_secret_variables(), key=len, reverse=True):
        text = text.replace(value, REDACTED)
    return re.sub(_SOME_HOME, "~", without_own_home(text))


def without_own_home(text: str) -> str:
    for place in _spellings(os.path.expanduser("~")):
        text = _without_home(text, place)
    return text


@cache
def _spellings(home: str) -> list[str]:
    return sorted({home, os.path.realpath(home)}, key=len, reverse=True)


def _secret_variables() -> set[str]:
    return {secret for name, value in os.environ.items() for secret in _secrets_in(name, value)}


@cache
def _secrets_in(name: str, value: str) -> list[str]:
    """The whole value, or a part that is more than a word, such as the password in a database's URL."""
    line = f"{name}={value}"
    parts = [line[found.start : found.end] for found in find_secrets(line)]
    secrets = [part for part in parts if part == value or confidence_in(part) > Confidence.POSSIBLE]
    return [secret for secret in secrets if len(secret) >= _SHORTEST_SECRET]


def _without_home(text: str, place: str) -> str:
    """As a path, escaped in a string or a URL, or with dashes, as a host names a project's folder."""
    words = re.findall(r"[^\W_]+", place)
    if not words or words[-1] not in text:  # a home at `/` has none
        return text
    if len(words) == 1:  # `/root` is also the end of `src/root`
        return re.sub(rf"(?<![\w.~-]){re.escape(place)}(?![\w-])", "~", text)
    gap = r"(?:%[0-9A-F]{2}|[^\w\n]|_){1,6}"
    start = r"(?:\\?/|%2F|-)" if place.startswith("/") else r"\b"
    end = re.escape(place.rpartition(words[-1])[2].rstrip("/\\"))
    return re.sub(rf"{start}{gap.join(map(re.escape, words))}(?![^\W_])(?:{end})?", "~", text)
