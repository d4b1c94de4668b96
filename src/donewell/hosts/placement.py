"""Puts a package among a host's own settings, the user's or one project's, and checks it there."""

import os
from collections.abc import Callable
from pathlib import Path

from donewell import __version__
from donewell.guard.host import settings_folder
from donewell.hosts.contract import Diagnosis, Outcome
from donewell.hosts.package import INVENTORY, differences, is_package, remove_package, write_package
from donewell.project.errors import DwError
from donewell.project.files import write_atomic
from donewell.project.repo import Repo


def folder_for(host: str, project: Path | None) -> Path:
    return Path(settings_folder(host, str(project) if project else None))


def place(host: str, project: Path | None, files: dict[str, bytes], merged: tuple[str, ...] = ()) -> Outcome:
    """`merged` names the host's own files into which the caller will write too."""
    folder = folder_for(host, project)
    if not project:
        return write_package(folder, files, follows_links=True)
    if is_package(folder_for(host, None)):
        raise DwError(
            f"Donewell is installed for all your projects, and a second copy would run each hook twice. "
            f"Keep that, or run `dw uninstall {host}` first."
        )
    paths = [f"{folder.name}/{name}" for name in (*files, *merged, INVENTORY)]
    if tracked := Repo.around(project).git_list("ls-files", "-z", "--", *paths):
        raise DwError(
            f"{tracked[0]} is committed, and this would write paths of your machine into it. "
            f"Run `dw install {host}` without --project."
        )
    outcome = write_package(folder, files)
    _hide_from_git(host, project, paths)
    return outcome


def take_away(host: str, project: Path | None) -> Outcome:
    outcome = remove_package(folder_for(host, project), is_shared=True, follows_links=not project)
    if project:
        _hide_from_git(host, project, [])
    return outcome


def find(
    host: str, project: Path | None, package: Callable[[Path], dict[str, bytes]]
) -> tuple[Path | None, list[Diagnosis]]:
    """The copy that applies in a project, and what is wrong with it."""
    places = dict.fromkeys([folder_for(host, None), folder_for(host, project)])
    if not (copies := list(filter(is_package, places))):
        return None, [Diagnosis("plugin", "notice", "not installed", f"Run `dw install {host}`.")]
    folder = copies[0]
    found = [freshness(folder, package(folder), repair(host, folder))]
    if copies[1:]:
        message = f"doubled: {copies[1]} has a copy too, so each hook runs twice"
        found.append(Diagnosis("plugin", "problem", message, f"Run `dw uninstall {host} --project`."))
    if os.environ.get("DW_GATE", "").lower() == "off":
        message = "the Stop hook is switched off by DW_GATE=off in your environment"
        found.append(Diagnosis("hooks", "problem", message, "Unset DW_GATE there."))
    return folder, found


def freshness(folder: Path, files: dict[str, bytes], fix: str) -> Diagnosis:
    if stale := differences(folder, files):
        more = f" and {len(stale) - 1} more" if stale[1:] else ""
        message = f"stale: {folder} differs from what this dw installs, in {stale[0]}{more}"
        return Diagnosis("plugin", "problem", message, fix)
    return Diagnosis("plugin", "ok", f"{__version__} in {folder}")


def repair(host: str, folder: Path) -> str:
    option = "" if folder == folder_for(host, None) else " --project"
    return f"Run `dw install {host}{option}`, then restart the host."


def rewrite(path: Path, text: str) -> None:
    """Replace a settings file of the user's, or remove it if nothing is left. It may hold keys."""
    if not text.strip() and not path.is_symlink():
        path.unlink(missing_ok=True)
        return
    path = path.resolve()  # often a link into a repository of dotfiles
    mode, usual_mask = path.stat().st_mode if path.exists() else 0o600, os.umask(0o077)
    try:
        write_atomic(path, text.encode())
    finally:
        os.umask(usual_mask)
    path.chmod(mode)


def _hide_from_git(host: str, project: Path, paths: list[str]) -> None:
    """The files name this machine's interpreter, so they are no part of anyone's change."""
    repo = Repo.around(project)
    file = Path(repo.common_dir, "info", "exclude")
    start = os.fsencode(f"# Donewell for {host} in {repo.root}\n")  # worktrees share the file
    end = b"# End of Donewell's files\n"
    content = file.read_bytes() if file.exists() else b""
    before, _, rest = content.partition(start)
    kept = before + rest.partition(end)[2]
    if paths:
        kept += b"\n" if kept and not kept.endswith(b"\n") else b""
        kept += start + "".join(f"/{path}\n" for path in paths).encode() + end
    if kept != content:
        write_atomic(file, kept)
