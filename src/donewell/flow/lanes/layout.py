"""Proposes lanes for a project, from its layout or from a `.claude/lanes.json`."""

import os
import posixpath

from donewell.flow.lanes.importing import LANES_FILE, import_lanes
from donewell.project.kinds import LANGUAGES, kind_of
from donewell.project.repo import Repo

_UI_SUFFIXES = (".jsx", *(suffix for suffix, name in LANGUAGES.items() if name in ("tsx", "markup", "style")))
# These hold a whole user interface. The outermost such folder is the lane.
_UI_FOLDERS = {
    "frontend",
    "front-end",
    "client",
    "ui",
    "web",
    "webapp",
    "www",
    "public",
    "static",
    "templates",
}
_SERVER_FOLDERS = {"api", "server", "backend"}
_NOT_THE_PRODUCT = {
    "doc",
    "docs",
    "example",
    "examples",
    "vendor",
    "third_party",
    "benchmarks",
    "fixtures",
    "backend",
}
_OTHER_TEST_FOLDERS = {"spec", "specs", "testing", "t", "integration_tests", "integration-tests", "features"}
_MOST_FOLDERS = 6


def propose_lanes(repo: Repo, folder: str, files: list[str]) -> dict[str, object]:
    """The tables to add to the project's config. A role whose built-in lane fits is left out."""
    existing = os.path.join(repo.root, folder, LANES_FILE)
    if os.path.isfile(existing):
        return import_lanes(existing)
    test_folders = _unusual_test_folders(files)
    not_tests = ["!@tests", *(f"!{name}" for name in test_folders)]
    lanes = {}
    if extra := test_folders + _inline_tests(files):
        lanes["test-writer"] = ["@tests", *extra]
        lanes["qa"] = ["@tests", *extra, "docs/qa/"]
    if test_folders:
        lanes["implementer"] = lanes["backend"] = ["**", *not_tests, "!@workflow"]
    if interface := _interface_paths(files):
        server = _server_folders(files, interface)
        lanes["frontend"] = [*interface, *(f"!{name}" for name in server), *not_tests]
        lanes["backend"] = ["**", *(f"!{name}" for name in interface), *server, *not_tests, "!@workflow"]
    return {"lanes": {role: {"write": paths} for role, paths in lanes.items()}} if lanes else {}


def _unusual_test_folders(files: list[str]) -> list[str]:
    """Folders of tests with a name that `@tests` does not know, where helpers and fixtures live too."""
    folders = tuple(f"{name}/" for name in _OTHER_TEST_FOLDERS)
    tests = (path for path in files if path.startswith(folders) and kind_of(path) == "test")
    return sorted({f"{path.partition('/')[0]}/" for path in tests})


def _inline_tests(files: list[str]) -> list[str]:
    """Rust keeps unit tests in the file that they test."""
    return ["*.rs"] if "Cargo.toml" in files else []


def _interface_paths(files: list[str]) -> list[str]:
    found: set[str] = set()
    for path in files:
        if (
            path.lower().endswith(_UI_SUFFIXES)
            and (place := _interface_path(path)) not in found
            and _is_interface(path)
        ):
            found.add(place)
    while True:
        outermost = sorted(name for name in found if found.isdisjoint(_folders_above(name)))
        deepest = max((name.rstrip("/").count("/") for name in outermost), default=0)
        if len(outermost) <= _MOST_FOLDERS or not deepest:
            return outermost
        found = {
            "/".join(name.split("/")[:deepest]) + "/" if name.count("/") > deepest else name for name in found
        }
        if found == set(outermost):
            return outermost


def _is_interface(path: str) -> bool:
    folders = path.split("/")[:-1]
    if kind_of(path) != "source":
        return False
    if any(name in _NOT_THE_PRODUCT or name[0] == "." for name in folders):
        return False
    is_template = path.endswith((".jinja", ".j2"))  # these also fill in changelogs and config files
    return ".html" in path or not is_template


def _interface_path(path: str) -> str:
    folders = path.split("/")[:-1]
    depth = next((n + 1 for n, name in enumerate(folders) if name in _UI_FOLDERS), len(folders))
    return "/".join(folders[:depth]) + "/" if folders else f"/*{posixpath.splitext(path)[1]}"


def _server_folders(files: list[str], interface: list[str]) -> list[str]:
    """Server code that a framework keeps among the pages, such as `app/api/`."""
    found = set()
    files = [path for path in files if not _SERVER_FOLDERS.isdisjoint(path.split("/"))]
    for outer in interface:
        for path in files:
            name, slash, _ = path.removeprefix(outer).partition("/")
            if slash and name in _SERVER_FOLDERS and path.startswith(outer) and _may_hold_server(outer):
                found.add(f"{outer}{name}/")
    return sorted(found)


def _may_hold_server(folder: str) -> bool:
    return _UI_FOLDERS.isdisjoint(folder.split("/"))  # `frontend/api/` is the client's side


def _folders_above(path: str) -> list[str]:
    return [path[: end + 1] for end, letter in enumerate(path[:-1]) if letter == "/"]
