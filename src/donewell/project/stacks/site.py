"""One folder of the repository, and forgiving access to the manifests in it."""

import bisect
import fnmatch
import json
import os
import posixpath
import tomllib
from collections.abc import Callable
from functools import cache, cached_property
from typing import Any, TypeVar

from donewell.project.change import MAX_TEXT_BYTES, decode
from donewell.project.environment import project_environment
from donewell.project.repo import Repo
from donewell.project.snapshot import take_snapshot

T = TypeVar("T")


class Survey:
    """The files that git does not ignore, listed once."""

    def __init__(self, repo: Repo) -> None:
        import shutil

        self.repo = repo
        self.snapshot = take_snapshot(repo)
        self.paths = sorted([*repo.git_list("ls-files", "-z"), *self.snapshot.untracked])
        self.unreadable: dict[str, str] = {}  # path: why
        self.which = cache(shutil.which)
        self._sites: dict[str, Site] = {}

    def site(self, folder: str) -> "Site":
        if folder not in self._sites:
            self._sites[folder] = Site(self, folder)
        return self._sites[folder]


class Site:
    """Names are relative to the folder. A file that is absent or broken reads as empty."""

    def __init__(self, survey: Survey, folder: str) -> None:
        self.survey = survey
        self.folder = folder
        self._found: dict[tuple[str, ...], str | None] = {}
        self._parsed: dict[str, Any] = {}

    @cached_property
    def files(self) -> list[str]:
        if not self.folder:
            return self.survey.paths
        paths = self.survey.paths
        start, end = (bisect.bisect_left(paths, self.folder + mark) for mark in "/0")  # "0" follows "/"
        return [path[len(self.folder) + 1 :] for path in paths[start:end]]

    @cached_property
    def names(self) -> list[str]:
        """The files and folders directly in this one."""
        return list(dict.fromkeys(path.partition("/")[0] for path in self.files))

    @cached_property
    def upwards(self) -> list["Site"]:
        """This folder, then each one above it."""
        parent = posixpath.dirname(self.folder).strip("/")
        return [self, *(self.survey.site(parent).upwards if self.folder else [])]

    def join(self, name: str) -> str:
        """A name's path from the repository's root."""
        path = posixpath.normpath(posixpath.join(self.folder, name))
        return "" if path == "." else path

    def on_disk(self, name: str) -> str:
        return os.path.join(self.survey.repo.root, self.folder, name)

    def at(self, name: str) -> "Site":
        return self.survey.site(self.join(name))

    def has(self, name: str) -> bool:
        place = bisect.bisect_left(self.files, name)
        return self.files[place : place + 1] == [name]

    def find(self, *patterns: str) -> str | None:
        """The first name that fits the earliest pattern."""
        if patterns not in self._found:
            matches = (name for pattern in patterns for name in fnmatch.filter(self.names, pattern))
            self._found[patterns] = next(matches, None)
        return self._found[patterns]

    def ignores_any(self, *names: str) -> bool:
        paths = (f"./{self.join(name)}" for name in names)
        return self.survey.repo.run("check-ignore", "--no-index", "--", *paths).returncode == 0

    def finds_program(self, name: str) -> bool:
        return self.survey.which(name, path=self._search_path) is not None

    @cached_property
    def _search_path(self) -> str:
        return project_environment(self.survey.repo, self.folder)["PATH"]

    def text(self, name: str) -> str:
        path = self.on_disk(name)
        if not self.has(name) or not os.path.isfile(path) or os.path.getsize(path) > MAX_TEXT_BYTES:
            return ""
        with open(path, "rb") as file:
            return decode(file.read())

    def data(self, name: str) -> Any:
        """A TOML, JSON, YAML or INI file as plain values."""
        if name not in self._parsed:
            parse = _PARSERS.get(posixpath.splitext(name)[1], tomllib.loads)
            try:
                self._parsed[name] = parse(text) if (text := self.text(name)) else {}
            except (ValueError, RecursionError) as error:
                self.survey.unreadable[self.join(name)] = " ".join(str(error).split())[:200]
                self._parsed[name] = {}
        return self._parsed[name]

    def table(self, name: str, key: str = "") -> dict[str, Any]:
        return dig(self.data(name), key, dict)


def dig(data: object, key: str, shape: type[T]) -> T:
    """The value under a dotted key, or an empty `shape` when it is absent or is something else."""
    for part in filter(None, key.split(".")):
        data = data.get(part) if isinstance(data, dict) else None
    return data if isinstance(data, shape) else shape()


def texts(value: object) -> list[str]:
    """The text in a value that may be one string or a list."""
    return [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, str)]


def _parse_yaml(text: str) -> object:
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    try:
        return YAML(typ="base").load(text)  # every scalar stays text, and GitLab's own tags pass
    except YAMLError as error:
        raise ValueError(error) from None


def _parse_ini(text: str) -> object:
    import configparser

    parser = configparser.ConfigParser(interpolation=None, strict=False)
    try:
        parser.read_string(text)
    except configparser.Error as error:
        raise ValueError(error) from None
    return {name: dict(parser[name]) for name in parser.sections()}


_PARSERS: dict[str, Callable[[str], object]] = {
    ".json": json.loads,
    ".yml": _parse_yaml,
    ".yaml": _parse_yaml,
    ".ini": _parse_ini,
    ".cfg": _parse_ini,
}
