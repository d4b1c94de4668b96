"""Names the working tree by one git tree hash: committed, staged, unstaged and untracked alike.

The Stop hook takes a snapshot on every turn, so this module imports little, and an unchanged tree
costs one `git status`.
"""

import os
import time

from donewell.project.files import read_json, write_atomic, write_json
from donewell.project.index import PrivateIndex
from donewell.project.repo import Repo

# Running a project's tools leaves these behind. Untracked, they are never part of a change.
BYPRODUCTS = frozenset(
    {
        "__pycache__",
        ".pytest_cache",
        ".mypy_cache",
        ".ruff_cache",
        ".hypothesis",
        ".coverage",
        ".eslintcache",
        ".venv",
        ".tox",
        "node_modules",
        ".DS_Store",
    }
)
BACKLOG = "docs/backlog.md"
_FIELDS_BEFORE_PATH = {"1": 8, "u": 10, "?": 1}
_MEMO_SECONDS = 86_400  # well inside the two weeks for which git keeps a tree that no ref holds


class Snapshot:
    def __init__(self) -> None:
        self.tree = ""
        self.head: str | None = None
        self.branch: str | None = None
        self.upstream: str | None = None
        self.uncommitted: list[str] = []
        self.untracked: list[str] = []
        self.conflicts: list[str] = []
        self.dirty_submodules: dict[str, str] = {}

    @property
    def identity(self) -> str:
        """The tree, plus uncommitted work inside submodules, which a tree cannot hold."""
        return "+".join([self.tree, *self.dirty_submodules.values()])


def take_snapshot(repo: Repo) -> Snapshot:
    snapshot = Snapshot()
    status = repo.git_list(
        *("status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames"),
        *("--untracked-files=all", "--ignore-submodules=none"),
    )
    headers = dict(line[2:].split(" ", 1) for line in status if line.startswith("# "))
    snapshot.head = None if headers["branch.oid"] == "(initial)" else headers["branch.oid"]
    snapshot.branch = None if headers["branch.head"] == "(detached)" else headers["branch.head"]
    snapshot.upstream = headers.get("branch.upstream")

    evidence, unstaged = [headers["branch.oid"]], []
    stand_in = ""
    for line in status[len(headers) :]:
        *fields, path = line.split(" ", _FIELDS_BEFORE_PATH[line[0]])
        if line[0] == "?" and (path.endswith("/") or not BYPRODUCTS.isdisjoint(path.split("/"))):
            continue  # a trailing slash marks another repository, such as an agent's worktree
        evidence.append(line)
        snapshot.uncommitted.append(path)
        if line[0] == "?":
            snapshot.untracked.append(path)
        if path == BACKLOG and line[0] != "u" and (stand_in := _backlog_before(repo)):
            evidence.append(stand_in)
            continue
        if line[0] == "u":
            snapshot.conflicts.append(path)
        elif line[0] == "1" and fields[1][1] == ".":
            continue  # the index holds it already
        unstaged.append(path)
        evidence.append(file_signature(os.path.join(repo.root, path)))
        if line[0] == "1" and fields[2][0] == "S" and os.path.exists(os.path.join(repo.root, path, ".git")):
            inner = Repo.around(os.path.join(repo.root, path))
            state = take_snapshot(inner)
            evidence.append(str(state.head))
            if state.identity != inner.tree_of(state.head):
                snapshot.dirty_submodules[path] = state.identity
    snapshot.tree = _tree(repo, snapshot.head, unstaged, stand_in, evidence)
    return snapshot


def overlook_backlog(repo: Repo, content: bytes, tree: str | None) -> None:
    """While the backlog holds exactly `content`, snapshots show it as it is in `tree`. None ends that.

    What `dw backlog` writes during a work item is no part of that item, and outdates no verdict.
    """
    note = repo.local_state("backlog-edit")
    if tree:
        row = repo.git("ls-tree", tree, "--", BACKLOG) or f"0 {'0' * len(tree)}\t{BACKLOG}"
        write_atomic(note, f"{row}\n".encode() + content)
    elif os.path.exists(note):
        os.remove(note)


def _backlog_before(repo: Repo) -> str:
    """A row for git's index, or nothing when the file is not as `dw backlog` left it."""
    try:
        with open(repo.local_state("backlog-edit"), "rb") as note:
            row, written = note.readline(), note.read()
        with open(os.path.join(repo.root, BACKLOG), "rb") as file:
            return row.decode() if file.read(len(written) + 1) == written else ""
    except OSError:
        return ""


def _tree(repo: Repo, head: str | None, unstaged: list[str], stand_in: str, evidence: list[str]) -> str:
    memo_path = repo.local_state("snapshot.json")
    memo = read_json(memo_path)
    if memo and memo["evidence"] == evidence and time.time() - memo["at"] < _MEMO_SECONDS:
        return str(memo["tree"])
    is_clean = evidence == [head]
    tree = repo.tree_of(head) if is_clean else _write_tree(repo, unstaged, stand_in)
    write_json(memo_path, {"evidence": evidence, "tree": tree, "at": time.time()})
    return tree


def _write_tree(repo: Repo, unstaged: list[str], stand_in: str) -> str:
    with PrivateIndex(repo) as index:
        if unstaged:
            names = os.fsencode("\0".join(unstaged) + "\0")
            index.git("update-index", "--add", "--remove", "--replace", "-z", "--stdin", stdin=names)
        if stand_in:
            index.git("update-index", "--index-info", stdin=stand_in.encode())
        return index.write_tree()


def file_signature(path: str) -> str:
    try:
        stat = os.lstat(path)
    except OSError:
        return "absent"
    if stat.st_mtime_ns % 10**9 == 0 and time.time() - stat.st_ctime < 2:
        return os.urandom(8).hex()  # a file system that counts whole seconds would hide a second edit
    return f"{stat.st_mtime_ns} {stat.st_ctime_ns} {stat.st_size} {stat.st_ino} {stat.st_mode}"
