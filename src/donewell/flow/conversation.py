"""What the hooks remember of one conversation in one worktree. Every turn loads it: import little."""

import os
import time

from donewell.project.files import read_json, write_json
from donewell.project.repo import Repo
from donewell.project.snapshot import Snapshot

_CONFIG_NAME = ".dev-workflows.toml"
_LIVE_SECONDS = 4 * 3600
_KEPT_SECONDS = 13 * 86_400  # git prunes the trees named here after two weeks


class Conversation:
    def __init__(self, repo: Repo, session: str) -> None:
        self.path = repo.local_state("conversations", "".join(filter(str.isalnum, session))[:80] + ".json")
        self.found_tree: str | None = None  # the tree as the conversation found it, plus the person's edits
        self.found_head: str | None = None
        self.settled: str | None = None  # the identity of the last tree about which there is no more to say
        self.resting_tree: str | None = None  # set while no agent of this conversation is at work
        self.clean_tree: str | None = None  # the last tree with no new failure
        self.blocks: dict[str, int] = {}  # by failure
        self.turn_blocks = 0
        self.turn_seconds = 0.0
        self.told: list[str] = []
        if _age(self.path) < _KEPT_SECONDS:
            vars(self).update(read_json(self.path) or {})

    def save(self) -> None:
        write_json(self.path, {name: value for name, value in vars(self).items() if name != "path"})

    def begin(self, snapshot: Snapshot) -> None:
        self.found_tree = self.clean_tree = snapshot.tree
        self.found_head, self.settled = snapshot.head, snapshot.identity
        for other in self._others():
            if _KEPT_SECONDS < _age(other) < float("inf"):
                os.remove(other)

    def once(self, key: str, message: str) -> str | None:
        """The message, unless this conversation has had it."""
        if key in self.told:
            return None
        self.told.append(key)
        return message

    def was_alone(self) -> bool:
        """No other conversation can have edited this worktree since this one came to rest."""
        return not any(
            _age(other) < _age(self.path) or (_age(other) < _LIVE_SECONDS and not _rests(other))
            for other in self._others()
        )

    def _others(self) -> list[str]:
        folder = os.path.dirname(self.path)
        names = os.listdir(folder) if os.path.isdir(folder) else []
        return [path for name in names if (path := os.path.join(folder, name)) != self.path]


def watched_repo(cwd: str) -> Repo | None:
    """The repository around `cwd`, if it uses Donewell. Elsewhere the hooks do and write nothing."""
    repo = Repo.find(cwd)
    if not repo or os.path.exists(repo.shared_state("decisions.jsonl")):
        return repo
    parts = repo.relative(cwd).split("/")
    configs = (os.path.join(repo.root, *parts[:depth], _CONFIG_NAME) for depth in range(len(parts) + 1))
    return repo if any(map(os.path.exists, configs)) else None


def _rests(path: str) -> bool:
    return bool((read_json(path) or {}).get("resting_tree"))


def _age(path: str) -> float:
    try:
        return time.time() - os.stat(path).st_mtime
    except FileNotFoundError:
        return float("inf")
