"""The policy in the form that the guard reads: plain values, compiled once and kept until a file changes."""

import marshal
import os

from donewell.guard.checkout import Checkout
from donewell.guard.paths import inside, name_of
from donewell.guard.roles import DEFAULT_LANES, READ_ONLY, in_words, includes

TYPE_CHECKING = False  # hooks cannot afford to import `typing`
if TYPE_CHECKING:
    from typing import Any

FORMAT_VERSION = 1
CONFIG_NAME = ".dev-workflows.toml"
COMPILED_NAME = "guard-policy"
DEFAULT_INSTALLERS = ["implementer", "backend"]
LOCK_FILES = (
    "package-lock.json",
    "pnpm-lock.yaml",
    "yarn.lock",
    "bun.lock",
    "uv.lock",
    "poetry.lock",
    "cargo.lock",
    "go.sum",
)
DEPENDENCY_FILES = ("package.json", "pyproject.toml", "requirements.txt", "cargo.toml", "go.mod", *LOCK_FILES)
_HOST_FOLDERS = (".claude", ".opencode", ".omp", ".hermes", ".codex")
_NEVER_FOR_ROLES = {".git", *_HOST_FOLDERS, ".mcp.json", "node_modules", "site-packages", CONFIG_NAME}


class GuardPolicy:
    """`projects` holds each project's tables by its folder. `fault` says why the config could not be read."""

    def __init__(self, projects: "dict[str, dict[str, Any]] | None" = None, fault: str = "") -> None:
        self.projects = projects or {}
        self.fault = fault

    @property
    def configured_roles(self) -> set[str]:
        return {role for project in self.projects.values() for role in project["lanes"]}

    def around(self, path: str) -> "list[tuple[str, dict[str, Any]]]":
        """The projects that hold a path, nearest first, each with the path as seen from it."""
        folders = sorted((f for f in self.projects if not f or inside(f, path)), key=len, reverse=True)
        return [(path[len(folder) :].lstrip("/"), self.projects[folder]) for folder in folders]

    def listed(self, path: str, table: str, key: str) -> "list[Any]":
        """One list from every project that holds the path."""
        return [entry for _, project in self.around(path) for entry in project[table][key]]

    def names(self, key: str, path: str) -> bool:
        """Whether a list of patterns under [guard] takes in this path."""
        return any(includes(project["guard"][key], inner) for inner, project in self.around(path))

    def lane(self, role: str, path: str) -> tuple[list[str], str, str]:
        """The lane that judges this path, the path as that lane sees it, and the lane's hint."""
        around = self.around(path)
        for inner, project in around:
            if lane := project["lanes"].get(role):
                return lane["write"], inner, lane["hint"]
        # Once any project says where the interface is, the others have none.
        is_elsewhere = role == "frontend" and role in self.configured_roles
        return [] if is_elsewhere else DEFAULT_LANES.get(role, []), around[0][0] if around else path, ""

    def protects(self, path: str) -> bool:
        return not _NEVER_FOR_ROLES.isdisjoint(path.lower().split("/")) or self.names("protected", path)

    def lets_write(self, role: str, path: str) -> bool:
        if role in READ_ONLY or self.protects(path):
            return False
        if name_of(path).lower() in DEPENDENCY_FILES and role in self.installers(path):
            return True
        lane, inner, _ = self.lane(role, path)
        return includes(lane, inner)

    def lane_in_words(self, role: str, path: str) -> str:
        lane, _, hint = self.lane(role, path)
        if role in READ_ONLY or not lane:
            return f"The {role} changes no file."
        return f"The {role}'s lane is: {', '.join(map(in_words, lane))}. {hint}".strip()

    def installers(self, path: str) -> list[str]:
        around = self.around(path)
        return around[0][1]["dependencies"]["installers"] if around else DEFAULT_INSTALLERS


def stamp_of(path: str) -> tuple[int, ...]:
    try:
        stat = os.stat(path)
    except OSError:
        return ()
    return stat.st_mtime_ns, stat.st_ctime_ns, stat.st_size, stat.st_ino


def configs_above(checkout: Checkout, folder: str) -> list[str]:
    folder = os.path.realpath(folder)
    folders = [checkout.root]
    while len(folder) > len(checkout.root):
        folders.append(folder)
        folder = os.path.dirname(folder)
    return [path for name in folders if os.path.isfile(path := os.path.join(name, CONFIG_NAME))]


def configs_anywhere(checkout: Checkout) -> list[str]:
    from donewell.guard.ask_git import git_names

    names = git_names(
        checkout.root, "ls-files", "--cached", "--others", "--exclude-standard", f"*{CONFIG_NAME}"
    )
    return [os.path.join(checkout.root, os.path.normpath(name)) for name in names]


def compiled_policy(checkout: Checkout, folder: str, for_role: bool = False) -> GuardPolicy | None:
    """None if it has to be compiled anew. For a role it is worth a search for projects in subfolders."""
    configs = configs_above(checkout, folder)
    try:
        with open(checkout.local_state(COMPILED_NAME), "rb") as file:
            version, stamps, projects, fault = marshal.loads(file.read())
    except (OSError, EOFError, ValueError, TypeError):
        is_set_up = configs or os.path.exists(checkout.shared_state("decisions.jsonl"))
        return None if is_set_up or (for_role and configs_anywhere(checkout)) else GuardPolicy()
    if version != FORMAT_VERSION or any(path not in stamps for path in configs):
        return None
    is_fresh = all(stamp_of(path) == stamp for path, stamp in stamps.items())
    return GuardPolicy(projects, fault) if is_fresh else None
