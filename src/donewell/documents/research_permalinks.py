"""Addresses of lines on GitHub and GitLab, at a commit that the forge has."""

import os
import re
from typing import NamedTuple
from urllib.parse import quote

from donewell.project.repo import Repo

# Any user and password are matched and left behind.
_WITH_SCHEME = re.compile(r"(?P<scheme>[\w+]+)://(?:[^/]*@)?(?P<host>[^/:@]+)(?P<port>:\d+)?/(?P<project>.+)")
_LIKE_SCP = re.compile(r"(?P<scheme>)(?:[^/]*@)?(?P<host>[^/:@]+)(?P<port>):(?!//)/?(?P<project>.+)")
_OTHER_NAME = re.compile(r"(?:\w*ssh\.|www\.)?(git(?:hub|lab)\.com)(?:-[\w-]+)?")  # as in ~/.ssh/config
_RENDERED = (".md", ".markdown", ".mdx", ".rst", ".adoc", ".org", ".csv", ".ipynb")


class Forge(NamedTuple):
    remote: str
    address: str  # of the project's page
    is_gitlab: bool

    @property
    def files_address(self) -> str:
        return f"{self.address}{'/-' if self.is_gitlab else ''}/blob/"

    def permalink(self, commit: str, path: str, first: int, last: int) -> str:
        as_source = "?plain=1" if path.lower().endswith(_RENDERED) else ""  # a rendered page has no lines
        until = "" if last == first else f"-{'' if self.is_gitlab else 'L'}{last}"
        return f"{self.files_address}{commit}/{quote(os.fsencode(path))}{as_source}#L{first}{until}"


def forge_of(repo: Repo) -> Forge | None:
    """Where `origin` is, or else the first remote that is on a known forge."""
    remotes = sorted(repo.git("remote").split(), key=lambda name: name != "origin")
    return next(filter(None, (_forge_at(repo, remote) for remote in remotes)), None)


def newest_pushed_commit(repo: Repo, remote: str) -> str | None:
    """HEAD, or the nearest commit before it that the remote had when it was last fetched."""
    if not (head := repo.resolve("HEAD")):
        return None
    unpushed = repo.git("rev-list", "--boundary", head, "--not", f"--remotes={remote}").split()
    return next((row[1:] for row in unpushed if row.startswith("-")), None) if unpushed else head


def _forge_at(repo: Repo, remote: str) -> Forge | None:
    url = repo.git_or_none("remote", "get-url", "--", remote) or ""
    found = _WITH_SCHEME.fullmatch(url) or _LIKE_SCP.fullmatch(url)
    if not found or "." not in (host := found["host"].lower()):
        return None
    host = known[1] if (known := _OTHER_NAME.fullmatch(host)) else host
    is_github = "github" in host or host.endswith(".ghe.com")
    if not (is_github or "gitlab" in host or os.path.exists(os.path.join(repo.root, ".gitlab-ci.yml"))):
        return None
    is_web = found["scheme"] in ("http", "https")
    site = f"{found['scheme']}://{host}{found['port'] or ''}" if is_web else f"https://{host}"
    project = quote(found["project"].rstrip("/").removesuffix(".git"), safe="/%")
    return Forge(remote, f"{site}/{project}", is_gitlab=not is_github)
