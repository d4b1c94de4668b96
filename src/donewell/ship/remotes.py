"""Which remote takes the branch, and which the request. They differ in a fork."""

import re
from typing import NamedTuple
from urllib.parse import urlsplit

from donewell.project.repo import Repo


class Site(NamedTuple):
    """A project on GitHub or GitLab."""

    remote: str
    address: str  # of its page
    is_gitlab: bool

    @property
    def host(self) -> str:
        return urlsplit(self.address).netloc

    @property
    def project(self) -> str:
        return urlsplit(self.address).path.strip("/")


class Remotes(NamedTuple):
    push: str
    target: str


def site_of(repo: Repo, remote: str) -> Site | None:
    from donewell.documents.research_permalinks import _forge_at

    found = _forge_at(repo, remote)
    return Site(*found) if found else None


def address_of(repo: Repo, remote: str, *, for_push: bool) -> str:
    """Its URL, without a user or a password."""
    url = repo.git("remote", "get-url", *(["--push"] if for_push else []), "--", remote)
    return re.sub(r"(?<=://)[^/]*@", "", url)


def remotes_for(repo: Repo, branch: str | None) -> Remotes | None:
    rows = repo.git_or_none("config", "-z", "--get-regexp", r"^(remote|branch)\.") or ""
    settings = dict(row.partition("\n")[::2] for row in rows.split("\0"))
    names = [key[7:-4] for key in settings if key.startswith("remote.") and key.endswith(".url")]
    if not names:
        return None
    tracked = settings.get(f"branch.{branch}.remote")
    wishes = [
        settings.get(f"branch.{branch}.pushremote"),
        settings.get("remote.pushdefault"),
        # A branch that was cut from upstream's default branch tracks it, and still does not belong there.
        tracked if settings.get(f"branch.{branch}.merge") == f"refs/heads/{branch}" else None,
        "origin",
        *sorted(names, key=lambda name: name == "upstream"),
    ]
    push = next(name for name in wishes if name and name in names)
    chosen = [
        name for name in names for tool in ("gh", "glab") if settings.get(f"remote.{name}.{tool}-resolved")
    ]
    target = next((name for name in [*chosen, "upstream", "origin"] if name in names), push)
    return Remotes(push, target if target == push or _share_a_forge(repo, push, target) else push)


def _share_a_forge(repo: Repo, one: str, other: str) -> bool:
    first, second = site_of(repo, one), site_of(repo, other)
    return bool(first and second and first.host == second.host)
