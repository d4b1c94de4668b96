"""Keeps results under a hash of everything that they depend on."""

import glob
import os
import re
import shutil
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import TypeVar

import donewell
from donewell.gate.commands import expand
from donewell.project import store
from donewell.project.config import Check
from donewell.project.environment import folders_up, project_environment
from donewell.project.findings import digest
from donewell.project.repo import Repo
from donewell.sandbox import is_confined

T = TypeVar("T")

_KEPT_FILES = 600
_TOOLCHAINS = ("python", "python3", "node", "go", "cargo", "rustc")
# Variables that change what the supported tools do, whether or not a check declares them.
_TOOL_VARIABLES = re.compile(
    r"PYTEST_(ADDOPTS|PLUGINS|DISABLE\w+)|PYTHON(PATH|WARNINGS|HASHSEED|OPTIMIZE)|MYPYPATH|PYENV_VERSION"
    r"|NODE_(OPTIONS|ENV|PATH)|GO(FLAGS|OS|ARCH|TOOLCHAIN)|CGO_ENABLED|RUST(FLAGS|UP_TOOLCHAIN)|TZ"
)
_NODE_INSTALL_RECORDS = (".package-lock.json", ".modules.yaml", ".yarn-integrity", ".yarn-state.yml")


class Receipts:
    """With `reuse` off, as in CI, only what this very gate wrote is read back."""

    def __init__(self, repo: Repo, *, reuse: bool) -> None:
        self.folder = repo.shared_state("cache")
        self.reuse = reuse
        self._written: set[str] = set()
        self._held: dict[str, object] = {}

    def get(self, key: str, shape: type[T]) -> T | None:
        if isinstance(held := self._held.get(key), shape):
            return held
        return store.load(self._path(key), shape) if self.reuse or key in self._written else None

    def put(self, key: str, value: object) -> None:
        store.save(self._path(key), value)
        self._written.add(key)

    def hold(self, key: str, value: object) -> None:
        """For a result from the working tree, which counts only if that tree stood still."""
        self._held[key] = value

    def put_held(self) -> None:
        for key, value in self._held.items():
            self.put(key, value)
        store.keep_newest(self.folder, _KEPT_FILES)

    def _path(self, key: str) -> str:
        return os.path.join(self.folder, f"{key}.json")


@cache
def engine_version() -> str:
    """The release, and for a checkout also its files' times, so that an edit to the engine counts."""
    package = os.path.dirname(donewell.__file__)
    if os.path.basename(os.path.dirname(package)) != "src":
        return digest(donewell.__version__, _stamps([donewell.__file__]))
    files = [
        os.path.join(folder, name)
        for part in ("browser", "gate", "project")
        for folder, _, names in os.walk(os.path.join(package, part))
        for name in names
        if not name.endswith(".pyc")
    ]
    return digest(donewell.__version__, _stamps(files))


def surroundings(repo: Repo, check: Check) -> str:
    """Everything outside the tree that a check depends on. It looks at files, and starts no program."""
    environment = project_environment(repo, check.folder)
    folder = Path(repo.root, check.folder)
    words = re.findall(r"(?<![\w./=-])[A-Za-z][\w.+-]*|(?<!\S)/\S+", expand(check.command, folder))
    found = (shutil.which(word, path=environment["PATH"]) for word in {*words, *_TOOLCHAINS})
    programs = sorted(filter(None, found))
    if check.app:
        from donewell.browser.chromium import installed_browser

        programs += filter(None, [installed_browser(check.app.browser, is_confined=is_confined(repo))])
    declared = [name[1:] for name in check.inputs if name.startswith("$")]
    files = [
        os.path.join(folder, name)
        for pattern in (".env", ".env.*", *check.inputs)
        for name in _glob(folder, pattern)
    ]
    modules = [place / "node_modules" for place in folders_up(repo.root, check.folder)]
    toolchains = Path(environment.get("RUSTUP_HOME") or os.path.expanduser("~/.rustup"))
    return digest(
        engine_version(),
        check,
        is_confined(repo),
        _stamps(
            [*programs, *files, *(str(place / name) for place in modules for name in _NODE_INSTALL_RECORDS)]
        ),
        _stamps(
            str(toolchains / name) for name in ("settings.toml", *_glob(toolchains, "toolchains/*/bin/rustc"))
        ),
        [_installed(place) for place in (*modules, *_package_folders(programs, folder, check.command))],
        {
            name: value
            for name, value in environment.items()
            if name in declared or _TOOL_VARIABLES.fullmatch(name)
        },
    )


def _package_folders(programs: list[str], folder: Path, command: str) -> list[Path]:
    """Where the Python packages of these programs may be installed."""
    prefixes = {
        Path(path).parent.parent for program in programs for path in (program, os.path.realpath(program))
    }
    for shims in {Path(program).parent for program in programs if Path(program).parent.name == "shims"}:
        prefixes.update(shims.parent.glob("versions/*"), shims.parent.glob("installs/python/*"))
    prefixes.add(Path(os.path.expanduser("~/.local")))
    if "poetry" in command:  # its environments live outside the project
        for caches in ("~/.cache/pypoetry", "~/Library/Caches/pypoetry", "~/AppData/Local/pypoetry/Cache"):
            prefixes.update(Path(os.path.expanduser(caches)).glob("virtualenvs/*"))
    return sorted(
        found
        for prefix in prefixes
        for pattern in ("lib/python3*/*-packages", "local/lib/python3*/dist-packages", "Lib/site-packages")
        for found in prefix.glob(pattern)
    )


def _installed(folder: Path) -> list[str]:
    """Folder names carry versions. Caches, which come and go with every run, are left out."""
    names = os.listdir(folder) if folder.is_dir() else []
    return sorted(name for name in names if not name.startswith((".", "__pycache__")))


def _glob(folder: Path, pattern: str) -> list[str]:
    if (folder / pattern).is_dir():
        pattern = f"{pattern}/**"
    return glob.glob(pattern, root_dir=folder, recursive=True, include_hidden=True)


def _stamps(paths: Iterable[str]) -> list[tuple[str, int, int]]:
    stamps = []
    for path in sorted(paths):
        try:
            stat = os.stat(path)
        except OSError:
            continue
        stamps.append((path, stat.st_mtime_ns, stat.st_size))
    return stamps
