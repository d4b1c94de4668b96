"""Tells what a deletion or a revert would lose: the work that git has no copy of."""

import os

from donewell.guard.ask_git import git_names
from donewell.guard.case import Case
from donewell.guard.checkout import find_checkout
from donewell.guard.effects import Access, Run
from donewell.guard.globs import matches, matches_any
from donewell.guard.paths import UNKNOWN, inside, name_of, real
from donewell.guard.sensitive import is_regenerable, looks_secret

_STATUS_OPTIONS = ("--porcelain", "--no-renames", "--ignored=matching", "--untracked-files=normal")
_PLAIN_STASH = "git stash !list|show|pop|apply|drop|clear|--|-p|-k|--keep-index"


class Unsaved:
    """Each checkout is asked once, and only when needed. A state is the two letters of `git status`."""

    def __init__(self, case: Case) -> None:
        self.case = case
        self._statuses: dict[str, dict[str, str]] = {}

    def reverted_by(self, access: Access) -> list[str]:
        states, run = self._below(access), access.run
        if run and run.arguments[:1] == ["worktree"]:  # its untracked files go too
            return [path for path, state in states.items() if self._is_precious(path, state, is_sweep=True)]
        tracked = {path: state for path, state in states.items() if state[0] not in "?!"}
        if run and _restores_from_index(run):
            return [path for path, state in tracked.items() if state[1] not in " D"]
        return [path for path, state in tracked.items() if state.strip() != "D"]

    def deleted_by(self, access: Access) -> list[str]:
        if UNKNOWN not in access.path and (not os.path.lexists(access.path) or os.path.islink(access.path)):
            return []
        if name_of(access.path) in ("node_modules", "__pycache__", ".venv") or access.path.endswith(".pyc"):
            return []
        if not access.tree and os.path.isdir(access.path):
            return []
        states = self._below(access) or self._state_of_folder_above(access.path)
        is_named = access.path in states or f"{access.path}/" in states
        is_sweep = not is_named or bool(access.run and access.run.program in ("git", "find"))
        return [path for path, state in states.items() if self._is_precious(path, state, is_sweep)]

    def _is_precious(self, path: str, state: str, is_sweep: bool) -> bool:
        if state[0] not in "?!":
            return "D" not in state
        if is_regenerable(path[len(self.case.root) :]):
            return False
        if state == "!!" and path.endswith("/"):
            entries = self.case.effects.entries_in(path)
            return any(self._is_precious(path + entry.name, state, is_sweep) for entry in entries[:200])
        if state == "!!":
            return looks_secret(path) or (_is_database(name_of(path)) and not self.case.is_new(path))
        if path.endswith("/"):
            names = [
                name.rstrip("/") for name in git_names(path, "ls-files", "--others", "--exclude-standard")
            ]
            is_repository = os.path.exists(f"{path}.git")
            return is_repository or any(self._is_precious(path + name, state, is_sweep) for name in names)
        return is_sweep or not self.case.is_new(path)  # an agent may clear away its own scratch files by name

    def _state_of_folder_above(self, path: str) -> dict[str, str]:
        """Git lists a wholly untracked or ignored folder as one entry."""
        return {
            path + "/" * os.path.isdir(path): state
            for folder, state in self._status(path).items()
            if folder.endswith("/") and path.startswith(folder) and UNKNOWN not in path
        }

    def _below(self, access: Access) -> dict[str, str]:
        states = self._status(access.path)
        if UNKNOWN in access.path:
            pattern = access.path.replace("[", "[[]").replace(UNKNOWN, "*")
            found = {
                p: state for p, state in states.items() if matches(pattern, p) or matches(f"{pattern}/*", p)
            }
        elif access.tree and os.path.isdir(access.path):
            found = {path: state for path, state in states.items() if inside(access.path, path)}
        else:
            found = {access.path: states[access.path]} if access.path in states else {}
        return {path: state for path, state in found.items() if not _was_saved(state, access.run)}

    def _status(self, path: str) -> dict[str, str]:
        checkout = find_checkout(path.partition(UNKNOWN)[0])
        if not checkout:
            return {}
        root = real(checkout.root)
        if root not in self._statuses:
            rows = git_names(root, "status", *_STATUS_OPTIONS)
            self._statuses[root] = {f"{root}/{row[3:]}": row[:2] for row in rows}
        return self._statuses[root]


def _restores_from_index(run: Run) -> bool:
    is_checkout = run.arguments[:2] in (["checkout", "--"], ["checkout", "."])
    return is_checkout or run.fits("git restore !-s|--source|-S|--staged")


def _is_database(name: str) -> bool:
    is_scratch = matches_any("*test* *tmp* *cache*", name)
    return name.endswith((".db", ".sqlite", ".sqlite3")) and not is_scratch


def _was_saved(state: str, run: Run | None) -> bool:
    """Whether the same command has already stashed or committed a file in this state."""
    if not run or state == "!!":
        return False
    earlier = run.earlier_git
    added = any(other.fits("git add -A|--all") or other.fits("git add .") for other in earlier)
    for other in earlier:
        if other.arguments[0] == "stash" and other.fits(_PLAIN_STASH):
            return state != "??" or added or other.fits("git stash -u|-a|--include-untracked|--all")
        if other.arguments[0] == "commit" and (
            added or (state != "??" and other.fits("git commit -a|--all"))
        ):
            return True
    return False
