"""Reads the names of the packages that a project asks for, whatever their versions.

Packages that live in the repository (workspace members, local paths) are not dependencies here.
"""

import json
import posixpath
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

_REQUIREMENTS_FILE = re.compile(r"(^|/)([^/]*requirements[^/]*|requirements/[^/]+)\.(txt|in)$")
_REQUIREMENT = re.compile(r"([A-Za-z0-9][\w.-]*+)\s*(?:\[[^\]]*\]\s*)?(?:$|[<>=!~;(]|--|\\|@(?!\s*file:))")
_REMOTE_REQUIREMENT = re.compile(r"(?:(?:-e|--editable)[ =]*)?(?!file:)[a-z+]+://(\S+)")
_NODE_TABLES = ("dependencies", "devDependencies", "optionalDependencies", "peerDependencies")
_CARGO_TABLES = ("dependencies", "dev-dependencies", "build-dependencies")
_OWN_TABLES = ((), ("project",), ("tool", "poetry"), ("package",), ("workspace", "package"))
_UNREADABLE = (ValueError, TypeError, AttributeError, RecursionError)  # bad syntax, or the wrong shape


class _Format(NamedTuple):
    ecosystem: str
    read: Callable[[str], Iterable[str]]


def is_manifest(path: str) -> bool:
    return _format_of(path) is not None


def ecosystem_of(path: str) -> str | None:
    manifest = _format_of(path)
    return manifest.ecosystem if manifest else None


def dependencies_in(path: str, text: str) -> set[str] | None:
    """Normalised names. None if the path is no manifest, or the text cannot be read as one."""
    if not (manifest := _format_of(path)):
        return None
    try:
        names = manifest.read(text.removeprefix("\ufeff"))
        return {normalised(manifest.ecosystem, name) for name in names}
    except _UNREADABLE:
        return None


def version_in(path: str, text: str) -> str | None:
    """The version that a manifest gives its own project."""
    import tomllib

    try:
        data = json.loads(text) if path.endswith(".json") else tomllib.loads(text)
        versions = (_table(data, *keys).get("version") for keys in _OWN_TABLES)
        return next((version for version in versions if isinstance(version, str)), None)
    except _UNREADABLE:
        return None


def normalised(ecosystem: str, name: str) -> str:
    """One spelling for all those that the ecosystem takes to be the same package."""
    if ecosystem == "go":
        return re.sub(r"[/.]v\d+$", "", name)  # a major version is part of the module's path
    return name.lower() if ecosystem == "node" else re.sub(r"[-_.]+", "-", name).lower()


def _pyproject(text: str) -> Iterator[str]:
    import tomllib

    data = tomllib.loads(text)
    project, poetry = _table(data, "project"), _table(data, "tool", "poetry")
    lists = [
        project.get("dependencies", []),
        *_table(project, "optional-dependencies").values(),
        *_table(data, "dependency-groups").values(),
        *_table(data, "tool", "pdm", "dev-dependencies").values(),
        _table(data, "tool", "uv").get("dev-dependencies", []),
    ]
    if not all(isinstance(entries, list) for entries in lists):
        raise TypeError("dependencies must be a list")
    lines = [entry for entries in lists for entry in entries if isinstance(entry, str)]
    names = list(_requirements("\n".join(lines)))
    groups = [_table(group, "dependencies") for group in _table(poetry, "group").values()]
    for table in (_table(poetry, "dependencies"), _table(poetry, "dev-dependencies"), *groups):
        names += [name for name, source in table.items() if name != "python" and not _is_local(source)]
    local = [name for name, source in _table(data, "tool", "uv", "sources").items() if _is_local(source)]
    own = {normalised("python", name) for name in (project.get("name", ""), *local)}
    return (name for name in names if normalised("python", name) not in own)


def _requirements(text: str) -> Iterator[str]:
    for line in text.split("\n"):
        line = re.split(r"(?:^|\s)#", line)[0].strip()
        if remote := _REMOTE_REQUIREMENT.match(line):
            yield _name_in_address(remote[1])
        elif (named := _REQUIREMENT.match(line)) and not named[1].endswith((".whl", ".tar.gz", ".zip")):
            yield named[1]


def _name_in_address(address: str) -> str:
    if egg := re.search(r"[#&]egg=([\w.-]+)", address):
        return egg[1]
    last = posixpath.basename(re.split(r"[#?]", address)[0].rstrip("/"))
    return re.split(r"@|\.git\b|-\d", last)[0]


def _package_json(text: str) -> Iterator[str]:
    data = json.loads(text)
    for table in _NODE_TABLES:
        for name, source in _table(data, table).items():
            if alias := re.match(r"npm:(@?[^@]+)", source):
                yield alias[1]
            elif not source.startswith(("workspace:", "file:", "link:", "portal:", "./", "../")):
                yield name


def _go_mod(text: str) -> Iterator[str]:
    block = ""
    for line in text.split("\n"):
        code, _, comment = line.partition("//")
        words = code.replace("(", " ( ").replace('"', "").split()
        if words[-1:] in (["("], [")"]):
            block = words[0] if words[-1] == "(" else ""
            continue
        directive = [block, *words] if block else words
        if len(directive) == 3 and directive[0] == "require" and not comment.strip().startswith("indirect"):
            yield directive[1]


def _cargo(text: str) -> Iterator[str]:
    import tomllib

    data = tomllib.loads(text)
    for section in (data, _table(data, "workspace"), *_table(data, "target").values()):
        for table in _CARGO_TABLES:
            for name, source in _table(section, table).items():
                if not _is_local(source):
                    yield source.get("package", name) if isinstance(source, dict) else name


def _table(data: Any, *keys: str) -> Any:
    for key in keys:
        data = data.get(key, {})
    return data


def _is_local(source: object) -> bool:
    return isinstance(source, dict) and ("path" in source or "workspace" in source)


_FORMATS = {
    "pyproject.toml": _Format("python", _pyproject),
    "package.json": _Format("node", _package_json),
    "go.mod": _Format("go", _go_mod),
    "Cargo.toml": _Format("rust", _cargo),
}


def _format_of(path: str) -> _Format | None:
    if "requirements" in path and _REQUIREMENTS_FILE.search(path):
        return _Format("python", _requirements)
    return _FORMATS.get(posixpath.basename(path))
