"""Confines a worktree: from then on its checks run in the sandbox, and so can an agent or an evaluator."""

import os
import sys
import threading
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from donewell.guard.roles import WORKPLACES
from donewell.project import store
from donewell.project.errors import DwError
from donewell.project.process import Finished
from donewell.project.repo import Repo
from donewell.sandbox import RECORD
from donewell.sandbox.access import Access
from donewell.sandbox.git_hooks import switch_hooks_off, switch_hooks_on
from donewell.sandbox.rechecking import Survey, recheck, survey
from donewell.sandbox.running import Kind, harmless_variables, run_sandboxed, with_tools
from donewell.sandbox.toolchains import installation_of

# Enough to read history. Hooks, remotes' passwords and Donewell's state lie beside these.
_GIT_PARTS = ("HEAD", "index", "commondir", "objects", "refs", "packed-refs", "reftable", "info", "shallow")
_GIT_SETTINGS = r"^(core\.(repositoryformatversion|filemode|autocrlf|eol|ignorecase)|extensions\..*)$"
_CACHES_AMONG_PACKAGES = (".cache", ".vite", ".vite-temp")


class Confinement(msgspec.Struct, frozen=True, kw_only=True):
    version: int = 1
    kind: Kind
    read: list[str]  # the packages that the worktree links to, and what the person listed
    variables: list[str]
    git_settings: str
    at_first: Survey
    local_ports: bool = False

    @property
    def lets_listen(self) -> bool:
        """On Linux, a sandbox has a loopback of its own."""
        return sys.platform == "linux" or self.local_ports

    def access_to(self, repo: Repo, place: Repo | None = None, *, writable: bool = True) -> Access:
        """The worktree and its history. `place` is a scratch tree, and the worktree is then only read."""
        folders = [repo.common_dir, repo.git_dir]
        history = Access(
            read=[repo.root, *(os.path.join(folder, part) for folder in folders for part in _GIT_PARTS)],
            blank=folders,
            stand_ins={os.path.join(repo.common_dir, "config"): self.git_settings},
        )
        return history | self.access_to_files(repo, place or repo, writable=writable)

    def access_to_files(self, repo: Repo, place: Repo, *, writable: bool = True) -> Access:
        """Those of `place` alone. Installed packages are only read, since they hold the tools that judge."""
        packages = [os.path.join(repo.root, path) for path in self.at_first.packages]
        pointers = [os.path.join(place.root, path) for path in self.at_first.pointers]
        return Access(
            write=[place.root, *(_caches(packages) if place.root == repo.root else [])] if writable else [],
            read=[place.root, os.path.join(place.root, WORKPLACES), *pointers, *packages, *self.read],
            local_ports=self.local_ports,
        )

    def run(
        self,
        place: Repo,
        access: Access,
        command: str,
        *,
        cwd: str | Path,
        environment: dict[str, str],
        log: Path,
        seconds: float,
        cancel: threading.Event | None = None,
        redirection: str = "",
        refused: list[str] | None = None,
        variables: Iterable[str] = (),
    ) -> Finished:
        """Of the person's own variables in `environment`, only harmless and listed ones get in."""
        allowed = harmless_variables([*self.variables, *variables])
        inside = {
            name: value
            for name, value in environment.items()
            if name in allowed or os.environ.get(name) != value
        }
        try:
            return run_sandboxed(
                self.kind,
                command,
                access,
                cwd=cwd,
                environment=inside,
                log=log,
                seconds=seconds,
                cancel=cancel,
                redirection=redirection,
                refused=refused,
            )
        finally:
            self.recheck(place, access)

    def recheck(self, place: Repo, access: Access) -> None:
        recheck(place, self.at_first, with_tools(access))


class Walls(NamedTuple):
    """A confinement, as it applies to the commands of one check or one look."""

    confinement: Confinement
    place: Repo
    access: Access
    variables: list[str] = []

    @classmethod
    def around(cls, repo: Repo, place: Repo | None = None) -> "Walls":
        """`repo` is confined. `place` is a scratch tree of it."""
        confinement = confinement_of(repo)
        assert confinement
        return cls(confinement, place or repo, confinement.access_to(repo, place))

    def opened(self, more: Access, variables: Iterable[str] = ()) -> "Walls":
        return self._replace(access=self.access | more, variables=[*self.variables, *variables])

    def run(self, command: str, **options: Any) -> Finished:
        """As `run_command`."""
        return self.confinement.run(self.place, self.access, command, variables=self.variables, **options)


def confine(
    repo: Repo,
    kind: Kind,
    *,
    read: Iterable[str] = (),
    variables: Iterable[str] = (),
    local_ports: bool = False,
) -> Confinement:
    """Call it before anything untrusted has written there. A later call changes what the person lists."""
    if repo.git_dir == repo.common_dir:
        raise DwError(f"{repo.root} is the main checkout, and only a linked worktree can be confined.")
    earlier = confinement_of(repo)
    at_first = earlier.at_first if earlier else survey(repo.root)
    for cache in _caches(os.path.join(repo.root, path) for path in at_first.packages):
        os.makedirs(cache, exist_ok=True)
    confinement = Confinement(
        kind=kind,
        read=sorted({*_linked_packages(at_first.links.values()), *read}),
        variables=sorted(variables),
        git_settings=_git_settings(repo),
        at_first=at_first,
        local_ports=local_ports,
    )
    switch_hooks_off(repo)
    store.save(repo.local_state(RECORD), confinement)
    return confinement


def release(repo: Repo) -> None:
    switch_hooks_on(repo)
    with suppress(FileNotFoundError):
        os.remove(repo.local_state(RECORD))


def confinement_of(repo: Repo) -> Confinement | None:
    path = repo.local_state(RECORD)
    found = store.load(path, Confinement)
    if os.path.exists(path) and (not found or found.version != 1):
        raise DwError(f"{path} is damaged, or from a newer Donewell, so nothing runs in this worktree.")
    return found


def _caches(packages: Iterable[str]) -> list[str]:
    modules = [
        folder for folder in packages if folder.endswith("node_modules") and not os.path.islink(folder)
    ]
    return [os.path.join(folder, name) for folder in modules for name in _CACHES_AMONG_PACKAGES]


def _linked_packages(targets: Iterable[str]) -> list[str]:
    """A worktree links to the packages of the main checkout. Any other link opens nothing."""
    paths = []
    for target in map(Path, targets):
        if "node_modules" in target.parts:
            paths.append(str(Path(*target.parts[: target.parts.index("node_modules") + 1])))
        elif (target / "pyvenv.cfg").is_file():
            paths += [str(target), *installation_of(str(target / "bin" / "python"))]
    return paths


def _git_settings(repo: Repo) -> str:
    lines = (repo.git_or_none("config", "--get-regexp", _GIT_SETTINGS) or "").splitlines()
    pairs = (line.partition(" ") for line in lines)
    return "".join("[{}]\n{} = {}\n".format(*key.split(".", 1), value or "true") for key, _, value in pairs)
