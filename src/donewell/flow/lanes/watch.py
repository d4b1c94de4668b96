"""Compares the tree before and after a role's work, to catch the writes that no parser could see."""

import glob
import os
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import msgspec

from donewell.flow.lanes.dependencies import manifest_fault
from donewell.guard.paths import inside, real
from donewell.guard.policy import GuardPolicy
from donewell.guard.sensitive import is_regenerable
from donewell.guard.watch import Activity, activity_during, note_activity, paths_to_undo, watch_file
from donewell.project import store
from donewell.project.change import Change, ChangedFile
from donewell.project.errors import DwError
from donewell.project.files import write_atomic
from donewell.project.repo import Repo
from donewell.project.snapshot import take_snapshot
from donewell.project.trees import keep, put_back

MOST_REFUSALS = 3
_ABANDONED_AFTER_SECONDS = 86_400
_CLOCK_SLACK_SECONDS = 0.01  # file times come from a coarser clock


class _Watch(msgspec.Struct):
    tree: str
    head: str | None
    refusals: int = 0
    version: int = 1


class Review(msgspec.Struct):
    strays: dict[str, str] = {}  # the role's own: each path, and what is wrong with the change
    unattributed: list[str] = []
    head_moved: bool = False
    must_undo: bool = False


def start_watch(repo: Repo, agent_id: str) -> None:
    for path in Path(repo.local_state("roles")).glob("*"):
        with suppress(FileNotFoundError):
            if time.time() - path.stat().st_mtime > _ABANDONED_AFTER_SECONDS:
                _end_watch(repo, path.stem)
    write_atomic(watch_file(repo, agent_id, "activity"), b"")
    snapshot = take_snapshot(repo)
    store.save(watch_file(repo, agent_id, "json"), _Watch(snapshot.tree, snapshot.head))


def review_role(
    repo: Repo, policy: GuardPolicy, role: str, agent_id: str, endings_of: Callable[[str], dict[str, float]]
) -> Review:
    """`endings_of` tells, for an agent's id, when each of its calls returned. It may know nothing."""
    review = Review()
    if not (watch := store.load(watch_file(repo, agent_id, "json"), _Watch)):
        return review
    snapshot = take_snapshot(repo)
    evidence = _Evidence(repo, agent_id, endings_of)
    for file in Change(repo, watch.tree, snapshot.tree, renames=False).files:
        if not (fault := _fault_in(repo, policy, role, file)):
            continue
        author = evidence.author_of(file.path)
        if author == "role" and not _is_byproduct(file):
            review.strays[file.path] = fault
        elif author != "another":
            review.unattributed.append(file.path)
    review.head_moved = snapshot.head != watch.head
    review.must_undo = bool(review.strays) and watch.refusals < MOST_REFUSALS
    if review.must_undo:
        _save_for_recovery(repo, snapshot.tree)
        watch.refusals += 1
        store.save(watch_file(repo, agent_id, "json"), watch)
        write_atomic(watch_file(repo, agent_id, "undo"), os.fsencode("\0".join(review.strays)))
    else:
        _end_watch(repo, agent_id)
        note_activity(repo, agent_id, "", False, [])  # whatever it last ran is over
    return review


def undo_strays(repo: Repo, agent_id: str) -> tuple[list[str], str]:
    """Put back the files that a role was refused for. Returns them, and the ref that holds what they were."""
    watch, paths = store.load(watch_file(repo, agent_id, "json"), _Watch), paths_to_undo(repo, agent_id)
    if not watch or not paths:
        raise DwError(f"agent {agent_id} has nothing to undo. Copy the command from the refusal.")
    now = take_snapshot(repo).tree
    changed = [path for path in Change(repo, watch.tree, now, renames=False).paths if path in paths]
    return changed, put_back(repo, watch.tree, now, changed)


def _fault_in(repo: Repo, policy: GuardPolicy, role: str, file: ChangedFile) -> str:
    if not policy.lets_write(role, file.path):
        return (
            f"{'changed' if file.old and file.new else 'created' if file.new else 'deleted'} outside the lane"
        )
    if file.kind != "config" and "requirements" not in file.path:
        return ""
    return manifest_fault(repo, policy, role, file.path, file.old_text, file.new_text)


def _is_byproduct(file: ChangedFile) -> bool:
    """Running the project's tools may write these. They are shown, and nobody is made to undo them."""
    return file.kind == "lock" or (not file.old and is_regenerable(file.path))


def _save_for_recovery(repo: Repo, tree: str) -> str:
    return keep(repo, f"recovery/stray-{tree[:10]}", tree)


def _end_watch(repo: Repo, agent_id: str) -> None:
    for path in glob.glob(glob.escape(watch_file(repo, agent_id, "")) + "*"):
        Path(path).unlink(missing_ok=True)


class _Evidence:
    """A change is the role's if it named the file, or if only its own command was running at the time."""

    def __init__(self, repo: Repo, agent_id: str, endings_of: Callable[[str], dict[str, float]]) -> None:
        self.root = real(repo.root)
        self.agent_id = agent_id
        self.calls = activity_during(repo, agent_id)
        self.already_named = paths_to_undo(repo, agent_id)
        self.running: list[tuple[Activity, float]] = []
        for agent in {call.agent_id for call in self.calls if call.is_opaque}:
            own, endings = [call for call in self.calls if call.agent_id == agent], endings_of(agent)
            followers = [call.at for call in own[1:]] + [time.time()]
            spans = zip(own, followers, strict=True)
            self.running += [(call, endings.get(call.call_id, end)) for call, end in spans if call.is_opaque]

    def author_of(self, path: str) -> str:
        """One of role, another and unknown."""
        if path in self.already_named:
            return "role"
        full = f"{self.root}/{path}"
        moment = _changed_at(full)
        busy = {
            call.agent_id for call, end in self.running if call.at - _CLOCK_SLACK_SECONDS <= moment <= end
        }
        named = {call.agent_id for call in self.calls if any(inside(known, full) for known in call.paths)}
        if named - {self.agent_id}:
            return "unknown" if self.agent_id in named | busy else "another"
        return "role" if named or busy == {self.agent_id} else "unknown"


def _changed_at(path: str) -> float:
    """For a deleted file, when its folder last changed."""
    while not os.path.lexists(path):
        path = os.path.dirname(path)
    stat = os.lstat(path)
    return stat.st_mtime if os.name == "nt" else stat.st_ctime
