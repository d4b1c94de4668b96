"""Reads what a Python project depends on, from every place in which it may say so."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from donewell.project.process import quote
from donewell.project.stacks.site import Site, dig, texts
from donewell.project.stacks.stack import Package

_MANIFEST = "pyproject.toml"
_REQUIREMENTS = re.compile(r"([^/]*requirements[^/]*|requirements/[^/]+)\.txt")
_FOR_DEVELOPERS = re.compile(r"dev|test|^requirements\.txt$")


class Group(NamedTuple):
    """Dependencies that are installed together."""

    site: Site
    source: str
    names: frozenset[str]
    usual: bool  # a developer's ordinary set-up installs it
    install: str
    option: str = ""  # what `uv run` needs in order to include it


@cache
def manager(site: Site) -> str:
    for place in site.upwards:
        if place.has("uv.lock"):
            return "uv"
        if place.has("poetry.lock") or place.table(_MANIFEST, "tool.poetry"):
            return "Poetry"
        if place.has("Pipfile"):
            return "Pipenv"
        if place.has("pdm.lock"):
            return "PDM"
        if place.table(_MANIFEST, "tool.uv"):
            return "uv"
    return "pip"


@cache
def groups(site: Site) -> list[Group]:
    return [*_pyproject_groups(site), *_other_groups(site)]


def read_package(site: Site) -> Package:
    data = site.data(_MANIFEST)
    tables = [dig(data, "tool.uv.sources", dict), *(table for _, table in _poetry_tables(site))]
    paths = {dig(entry, "path", str) for table in tables for entry in table.values()} - {""}
    for name in _requirement_files(site):
        paths.update(re.findall(r"(?m)^(?:-e +|--editable +)?(?:file:)?(\.\.?/[^\s\[]+)", site.text(name)))
    name = dig(data, "project.name", str) or dig(data, "tool.poetry.name", str)
    requires = frozenset(name for group in groups(site) for name in group.names)
    return Package("".join(_names([name])), requires, frozenset(paths))


def _pyproject_groups(site: Site) -> Iterator[Group]:
    data, source, tool = site.data(_MANIFEST), site.join(_MANIFEST), manager(site)
    sync = {"uv": "uv sync", "pip": "pip install -e ."}.get(tool, f"{tool.lower()} install")
    always = [*dig(data, "project.dependencies", list), *dig(data, "tool.uv.dev-dependencies", list)]
    yield Group(site, source, _names(always), True, sync)

    defaults = texts(dig(data, "tool.uv", dict).get("default-groups", "dev"))
    declared = dig(data, "dependency-groups", dict)
    for name in declared:
        usual = name in defaults or "all" in defaults if tool == "uv" else bool(_FOR_DEVELOPERS.search(name))
        option = (
            "" if usual and tool != "pip" else f" {'--with' if tool == 'Poetry' else '--group'} {quote(name)}"
        )
        yield Group(site, source, _names(_with_included(declared, name)), usual, sync + option, option)
    for name, entries in dig(data, "project.optional-dependencies", dict).items():
        option = f" {'--extras' if tool == 'Poetry' else '--extra'} {quote(name)}"
        install = f'pip install -e ".[{name}]"' if tool == "pip" else sync + option
        yield Group(site, source, _names(entries), bool(_FOR_DEVELOPERS.search(name)), install, option)
    for name, table in _poetry_tables(site):
        optional = dig(data, f"tool.poetry.group.{name}.optional", bool)
        yield Group(site, source, _names(list(table)), not optional, sync + optional * f" --with {name}")


def _other_groups(site: Site) -> Iterator[Group]:
    for name in _requirement_files(site):
        names, usual = _names(site.text(name).splitlines()), bool(_FOR_DEVELOPERS.search(name))
        yield Group(site, site.join(name), names, usual, f"pip install -r {quote(name)}")
    for name, lines in site.table("setup.cfg").get("options.extras_require", {}).items():
        usual, install = bool(_FOR_DEVELOPERS.search(name)), f'pip install -e ".[{name}]"'
        yield Group(site, site.join("setup.cfg"), _names(lines.splitlines()), usual, install)
    names = _names([*site.table("Pipfile", "packages"), *site.table("Pipfile", "dev-packages")])
    yield Group(site, site.join("Pipfile"), names, True, "pipenv install --dev")


def _poetry_tables(site: Site) -> Iterator[tuple[str, dict[str, object]]]:
    poetry = site.table(_MANIFEST, "tool.poetry")
    yield "main", dig(poetry, "dependencies", dict) | dig(poetry, "dev-dependencies", dict)
    for name, group in dig(poetry, "group", dict).items():
        yield name, dig(group, "dependencies", dict)


def _requirement_files(site: Site) -> list[str]:
    candidates = [*site.names, *(f"requirements/{name}" for name in site.at("requirements").names)]
    return list(filter(_REQUIREMENTS.fullmatch, candidates))


def _with_included(declared: dict[str, object], first: str) -> list[object]:
    names, entries = [first], []
    for name in names:  # the list grows as groups include others
        for entry in found if isinstance(found := declared.get(name), list) else []:
            entries.append(entry)
            if (included := dig(entry, "include-group", str)) and included not in names:
                names.append(included)
    return entries


def _names(requirements: object) -> frozenset[str]:
    found = (re.match(r"\s*(\w[\w.-]*)", line) for line in texts(requirements))
    return frozenset(re.sub(r"[-_.]+", "-", match[1]).lower() for match in found if match)
