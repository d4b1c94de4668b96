"""Works out what a person means to have reviewed, from a few words or from none."""

import re

import msgspec

from donewell.project.base import Base, choose_base
from donewell.project.change import Change
from donewell.project.errors import DwError
from donewell.project.findings import counted, listing
from donewell.project.index import PrivateIndex
from donewell.project.repo import Repo
from donewell.project.snapshot import Snapshot

_RECENT_COMMITS = 5
_RECENT_SECONDS = 86_400
_RANGE = re.compile(r"(.*?)\.{2,3}(.*)")


class Scope(msgspec.Struct, frozen=True, kw_only=True):
    label: str  # for people
    name: str  # for a folder
    base: Base
    tree: str
    is_whole: bool = False  # all that would be shipped, so its review goes on record
    request: int | None = None
    head: str = ""  # the last commit, of a range or a request
    is_foreign: bool = False  # someone else's request: nothing in it runs unasked, and nothing is edited

    def change(self, repo: Repo) -> Change:
        return Change(repo, self.base.tree, self.tree)


def find_scope(repo: Repo, snapshot: Snapshot, given: str = "", pinned: Base | None = None) -> Scope:
    """`given` is empty, `branch`, `staged`, a range, a commit, or a point to measure from."""
    if snapshot.conflicts:
        raise DwError(f"{listing(snapshot.conflicts)} has unresolved conflicts. Resolve them first.")
    if given in ("branch", snapshot.branch):
        return whole_change(repo, snapshot, choose_base(repo, snapshot, pinned=pinned))
    if given == "staged":
        return _staged(repo, snapshot)
    if ends := _RANGE.fullmatch(given):
        start, end = (_commit(repo, name or "HEAD") for name in ends.groups())
        return _commits(repo, repo.git_or_none("merge-base", start, end) or start, end, given)
    return _named(repo, snapshot, given) if given else _detected(repo, snapshot, pinned)


def whole_change(repo: Repo, snapshot: Snapshot, base: Base) -> Scope:
    name = snapshot.branch or "HEAD"
    label = f"{name} with its uncommitted work, since {base.label}"
    return Scope(label=label, name=name, base=base, tree=snapshot.tree, is_whole=True)


def base_at(repo: Repo, commit: str | None) -> Base:
    return Base(repo.tree_of(commit), commit[:10] if commit else "nothing", commit=commit)


def _detected(repo: Repo, snapshot: Snapshot, pinned: Base | None) -> Scope:
    """The branch. If it has no commits of its own: what is staged, else edited, else lately committed."""
    whole = whole_change(repo, snapshot, choose_base(repo, snapshot, pinned=pinned))
    if whole.base.tree == whole.tree:
        return _recent(repo, snapshot.head) if snapshot.head else whole
    if not pinned and whole.base.commit == snapshot.head:
        staged = _staged(repo, snapshot)
        if staged.tree not in (staged.base.tree, whole.tree):
            return staged
    return whole


def _staged(repo: Repo, snapshot: Snapshot) -> Scope:
    with PrivateIndex(repo) as index:
        tree = index.write_tree()
    rest = "" if tree == snapshot.tree else " (`dw review branch` takes in the unstaged ones too)"
    return Scope(
        label=f"the staged changes{rest}", name="staged", base=base_at(repo, snapshot.head), tree=tree
    )


def _recent(repo: Repo, head: str) -> Scope:
    """The last commit, and those just before it that its author made within a day."""
    log = repo.git("log", "--first-parent", f"-{_RECENT_COMMITS}", "--format=%H %ct %ae", head, "--")
    rows = [row.split(" ", 2) for row in log.split("\n")]
    _, newest, author = rows[0]
    breaks = (
        n for n, (_, at, who) in enumerate(rows) if who != author or int(newest) - int(at) > _RECENT_SECONDS
    )
    count = next(breaks, len(rows))
    start = repo.resolve(f"{rows[count - 1][0]}^")
    if not start and count > 1:
        start, count = rows[count - 1][0], count - 1  # a first commit is the project, not recent work
    return _commits(
        repo, start, head, "recent", f"the last {counted(count, 'commit')}, as nothing is pending"
    )


def _named(repo: Repo, snapshot: Snapshot, given: str) -> Scope:
    commit = _commit(repo, given)
    if given == "HEAD" or (len(given) > 3 and commit.startswith(given.lower())):
        return _commits(repo, repo.resolve(f"{commit}^"), commit, commit[:10], f"commit {commit[:10]}")
    other = Snapshot()
    other.head, other.branch = commit, given.removeprefix("origin/")
    fork = choose_base(repo, other).commit
    if fork == commit or not repo.run("merge-base", "--is-ancestor", commit, "HEAD").returncode:
        return whole_change(repo, snapshot, choose_base(repo, snapshot, given=given))
    return _commits(repo, fork, commit, given, f"the branch {given}")


def _commits(repo: Repo, start: str | None, end: str, name: str, label: str = "") -> Scope:
    base = base_at(repo, start)
    return Scope(
        label=f"{label or name} ({base.label}..{end[:10]})",
        name=name,
        base=base,
        tree=repo.tree_of(end),
        head=end,
    )


def _commit(repo: Repo, name: str) -> str:
    if commit := repo.resolve(f"{name}^{{commit}}"):
        return commit
    raise DwError(
        f"`{name}` names no commit here. Give `branch`, `staged`, a commit, a range such as main..topic, "
        "or the number of a pull request. See `dw review --help`."
    )
