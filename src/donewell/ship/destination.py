"""Where a change goes: the remote, the branch that is pushed, and the one that it is proposed for."""

import itertools
import re

import msgspec

from donewell.project.base import Base, choose_base
from donewell.project.errors import DwError
from donewell.project.repo import Repo
from donewell.project.snapshot import Snapshot
from donewell.ship.remotes import Remotes, remotes_for

_USUAL_DEFAULTS = ("main", "master", "trunk", "develop")
_FILLER = {"a", "an", "the", "to", "of", "in", "on", "for", "and", "with"}
_MOST_RELATIVES = 20


class Target(msgspec.Struct, frozen=True):
    """The branch of a remote that the change is proposed for."""

    remotes: Remotes
    branch: str
    default: str
    is_settled: bool  # it was named or confirmed, so no stack needs asking about

    @property
    def ref(self) -> str:
        return f"refs/remotes/{self.remotes.target}/{self.branch}"


def target_for(repo: Repo, branch: str | None, named: str | None = None) -> Target | None:
    """None when no remote is known to have that branch, or a default one."""
    if not (remotes := remotes_for(repo, branch)):
        return None
    place = f"refs/remotes/{remotes.target}/"
    remembered = repo.git_or_none("config", _parent_key(branch)) if branch and not named else None
    wanted = (named or remembered or "").removeprefix(f"{remotes.target}/")
    names = filter(None, ["HEAD", wanted, *_USUAL_DEFAULTS])
    rows = repo.git("for-each-ref", "--format=%(refname) %(symref)", *(place + name for name in names))
    known = dict(row.replace(place, "").split(" ") for row in rows.split("\n") if row)
    default = known.pop("HEAD", "") or next((name for name in _USUAL_DEFAULTS if name in known), "")
    if wanted in known:
        return Target(remotes, wanted, default, is_settled=True)
    return Target(remotes, default, default, is_settled=False) if default and not named else None


def base_of(repo: Repo, snapshot: Snapshot, target: Target | None, named: str | None = None) -> Base:
    if not target or not snapshot.head:
        return choose_base(repo, snapshot, given=named)
    name = f"{target.remotes.target}/{target.branch}"
    if not (fork := repo.git_or_none("merge-base", snapshot.head, target.ref)):
        raise DwError(f"this branch shares no history with {name}. Fetch more of it, or give --base.")
    return Base(repo.tree_of(fork), f"{fork[:10]} (merge-base with {name})", commit=fork)


def possible_parents(repo: Repo, snapshot: Snapshot, target: Target) -> list[str]:
    """The remote's other branches that hold some of this branch's commits, the nearest first."""
    if target.is_settled or not snapshot.head or snapshot.branch in (None, target.default):
        return []
    own = repo.git("rev-list", "--first-parent", snapshot.head, f"^{target.ref}").split()
    if not own:
        return []
    place = f"refs/remotes/{target.remotes.target}/"
    listed = ["--format=%(objectname) %(refname)", "--sort=-committerdate", f"--count={_MOST_RELATIVES}"]
    has_more = snapshot.tree != repo.tree_of(snapshot.head)
    ranked = []
    for row in repo.git("for-each-ref", *listed, f"--contains={own[-1]}", place).splitlines():
        tip, name = row.replace(place, "").split(" ")
        fork = repo.git("merge-base", snapshot.head, tip)
        holds_it_all = fork == snapshot.head and not (has_more and tip == fork)
        if name != snapshot.branch and fork in own and not holds_it_all:
            ranked.append((own.index(fork), fork != tip, name))
    return [name for *_, name in sorted(ranked)]


def branches_within(repo: Repo, snapshot: Snapshot, base: Base) -> list[str]:
    """Other local branches whose every commit would be proposed along with this one's."""
    if not snapshot.head or base.commit in (None, snapshot.head):
        return []
    between = [f"--merged={snapshot.head}", f"--no-merged={base.commit}", f"--no-contains={snapshot.head}"]
    names = repo.git("for-each-ref", "--format=%(refname:lstrip=2)", *between, "refs/heads").split()
    return [name for name in names if name not in _USUAL_DEFAULTS]


def remember_parent(repo: Repo, branch: str, parent: str) -> None:
    repo.git("config", _parent_key(branch), parent)


def branch_to_push(repo: Repo, snapshot: Snapshot, target: Target, title: str, named: str | None) -> str:
    """The current branch. On the default one, or on none, a new one that is named after the title."""
    if snapshot.branch and snapshot.branch not in (target.default, target.branch) and not named:
        return snapshot.branch
    places = ["refs/heads/", f"refs/remotes/{target.remotes.push}/"]
    refs = repo.git("for-each-ref", "--format=%(refname)", *places).split("\n")
    taken = {ref.removeprefix(places[0]).removeprefix(places[1]) for ref in refs}
    if named:
        is_free = named not in taken or named == snapshot.branch not in (target.default, target.branch)
        if (
            not is_free
            or named.startswith("-")
            or repo.run("check-ref-format", f"refs/heads/{named}").returncode
        ):
            raise DwError(f"--branch needs a valid name that no other branch has, and {named!r} is not one.")
        return named
    kind, *words = re.findall(r"[a-z0-9]+", re.sub(r"\(.*?\)", "", title.lower(), count=1)) or ["change"]
    words = [word[:20] for word in words if word not in _FILLER]
    stem = f"{kind}{'-' if kind in taken else '/'}{'-'.join(words[:5]) or 'change'}"
    candidates = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
    return next(name for name in candidates if name not in taken)


def _parent_key(branch: str) -> str:
    return f"branch.{branch}.gh-merge-base"  # the setting that `gh pr create` reads too
