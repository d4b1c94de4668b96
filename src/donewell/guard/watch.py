"""While a role works, keeps a list of who wrote what and who ran what, so that a change can be attributed."""

import marshal
import os
import time

from donewell.guard.checkout import Checkout

FORMAT_VERSION = 1


class Activity:
    """One tool call. `is_opaque` if it ran something whose writes the guard could not see."""

    def __init__(self, at: float, agent_id: str, call_id: str, is_opaque: bool, paths: list[str]) -> None:
        self.at = at
        self.agent_id = agent_id
        self.call_id = call_id
        self.is_opaque = is_opaque
        self.paths = paths


def watch_file(checkout: Checkout, agent_id: str, kind: str) -> str:
    name = "".join(character if character.isalnum() else "-" for character in agent_id[:100])
    return checkout.local_state("roles", f"{name}.{kind}")


def note_activity(checkout: Checkout, agent_id: str, call_id: str, is_opaque: bool, paths: list[str]) -> None:
    """Add the call to the list of every role that is at work."""
    folder = checkout.local_state("roles")
    names = os.listdir(folder) if os.path.isdir(folder) else []
    row = marshal.dumps((FORMAT_VERSION, time.time(), agent_id, call_id, is_opaque, paths))
    for name in names:
        if name.endswith(".activity"):
            with open(os.path.join(folder, name), "ab", buffering=0) as file:
                file.write(row)


def activity_during(checkout: Checkout, agent_id: str) -> list[Activity]:
    rows = []
    try:
        with open(watch_file(checkout, agent_id, "activity"), "rb") as file:
            while True:
                rows.append(marshal.load(file))
    except (FileNotFoundError, EOFError):
        return [Activity(*row[1:]) for row in rows if row[0] == FORMAT_VERSION]


def paths_to_undo(checkout: Checkout | None, agent_id: str) -> list[str]:
    """What the role was told to put back, and may therefore write."""
    if not checkout or not os.path.exists(path := watch_file(checkout, agent_id, "undo")):
        return []
    with open(path, "rb") as file:
        return os.fsdecode(file.read()).split("\0")
