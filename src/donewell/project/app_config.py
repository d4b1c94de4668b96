"""The table of the config file that says how to start the project's app."""

import re
from typing import Annotated

import msgspec

from donewell.project.guard_config import Text

PORT = re.compile(r"\$PORT\b|\$\{PORT\}")
_ON_THIS_MACHINE = re.compile(
    r"https?://(([\w-]+\.)*localhost|127(\.\d{1,3}){3}|\[::1\])(:(?P<port>\d{1,5}))?(/\S*)?", re.IGNORECASE
)


class App(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    start: Text
    url: str = "http://localhost:$PORT"  # $PORT is a free port, which `start` gets as a variable
    ready: str = ""  # a path that answers with a success once the app can be used
    timeout: Annotated[float, msgspec.Meta(gt=0, le=3600)] = 60
    browser: Text | None = None

    def __post_init__(self) -> None:
        found = _ON_THIS_MACHINE.fullmatch(PORT.sub("1", self.url))
        if not found or not 0 < int(found["port"] or 80) < 65_536:
            raise ValueError("`url` must be an address on this machine, such as http://localhost:3000")
        if self.ready and not re.fullmatch(r"/[!-~]*", self.ready):
            raise ValueError("`ready` must be a path, such as /health")
