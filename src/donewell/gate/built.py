"""Tells which ignored files were built from the source, and which of them also hold for another tree."""

import json
import posixpath
import re
from pathlib import Path

from donewell.project.change import Change
from donewell.project.config import CONFIG_NAME
from donewell.project.folders import contains
from donewell.project.kinds import kind_of
from donewell.project.repo import Repo
from donewell.project.snapshot import take_snapshot

_USUAL_NAMES = {"dist", "build", "out", "target", "coverage", "htmlcov", "_build", "site"}
_ENTRY_FIELDS = ("main", "module", "exports", "browser", "types", "bin")


def is_built(repo: Repo, name: str) -> bool:
    return Path(name).name in _USUAL_NAMES or _is_entry_point(repo, name)


def builds_that_hold(repo: Repo, tree: str, ignored: list[str]) -> list[str]:
    """Workspace packages import each other's builds. One holds if `tree` has the source that it came from."""
    builds = [name for name in ignored if _folder(name) and _is_entry_point(repo, name)]
    if not builds:
        return []
    stale = _stale_packages(repo, Change(repo, tree, take_snapshot(repo).tree, renames=False).paths)
    return [name for name in builds if stale is not None and _folder(name) not in stale]


def _stale_packages(repo: Repo, differing: list[str]) -> set[str] | None:
    """Those that hold a differing file, and those that may have bundled one of them. None means all."""
    manifests = repo.git_list("ls-files", "-z", "-co", "--exclude-standard", "--", "*/package.json")
    packages = {folder: _manifest(repo, folder) for folder in map(_folder, manifests)}
    stale: list[str] = []
    for path in differing:
        owners = [folder for folder in packages if contains(folder, path)]
        if not owners and kind_of(path) not in ("test", "docs") and path != CONFIG_NAME:
            return None  # shared source or settings can go into any build
        stale += [folder for folder in owners if folder not in stale]
    for folder in stale:  # the list grows
        name = packages[folder].get("name")
        stale += [other for other in packages if other not in stale and _needs(packages[other], name)]
    return set(stale)


def _needs(manifest: dict[str, object], name: object) -> bool:
    tables = [table for key, table in manifest.items() if key.lower().endswith("dependencies")]
    return json.dumps(name) in json.dumps(tables)


def _is_entry_point(repo: Repo, name: str) -> bool:
    """Whether the package.json beside it leads importers there, as `"main": "lib/index.js"` does."""
    manifest = _manifest(repo, _folder(name))
    entries = json.dumps([manifest.get(field) for field in _ENTRY_FIELDS])
    return bool(re.search(rf'"(\./)?{re.escape(Path(name).name)}(/|"(?!:))', entries))


def _manifest(repo: Repo, folder: str) -> dict[str, object]:
    try:
        return dict(json.loads(Path(repo.root, folder, "package.json").read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def _folder(name: str) -> str:
    return posixpath.dirname(name.rstrip("/"))
