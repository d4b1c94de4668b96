"""A task set: an app, the asks, and for each ask the tests that no agent sees."""

import re
import tomllib
from pathlib import Path, PurePosixPath
from typing import Annotated, Literal

import msgspec
from msgspec.structs import replace

from donewell.loop.places import commit_of
from donewell.project.config import CONFIG_NAME, Table
from donewell.project.errors import DwError
from donewell.project.guard_config import Text
from donewell.project.repo import Repo
from donewell.project.snapshot import BYPRODUCTS, take_snapshot
from donewell.selftest.example import example_folder

SHIPPED = Path(__file__).with_name("tasks.toml")
_MOST_BYTES = 5_000_000


class TrialTask(Table, frozen=True):
    name: str
    ask: Annotated[str, msgspec.Meta(pattern=r"\S", max_length=10_000)]
    hidden: Annotated[dict[str, str], msgspec.Meta(min_length=1)]  # the text of each file, by its path

    def __post_init__(self) -> None:
        if not re.fullmatch(r"\w[\w-]{0,39}", self.name):  # it names files and refs
            raise ValueError("a task's `name` is up to 40 letters, digits and hyphens")
        for path in map(PurePosixPath, self.hidden):
            if path.is_absolute() or not path.parts or {"..", ".git"} & set(path.parts):
                raise ValueError(f"the hidden file `{path}` needs a path inside the app")


class TaskSet(Table, frozen=True):
    test: Text
    tasks: Annotated[list[TrialTask], msgspec.Meta(min_length=1, max_length=1000)]
    app: str = ""  # a folder, from the file's own. Left out, it is the example app
    version: Literal[1] = 1

    def __post_init__(self) -> None:
        if len({task.name for task in self.tasks}) < len(self.tasks):
            raise ValueError("two tasks have the same name")


def read_tasks(path: Path, only: list[str]) -> TaskSet:
    from donewell.project.config_faults import describe_faults, suggestion

    if not path.is_file() or path.stat().st_size > _MOST_BYTES:
        raise DwError(f"{path} is not a file of at most {_MOST_BYTES:,} bytes. Correct --tasks.")
    try:
        data = tomllib.loads(path.read_text(encoding="utf-8-sig", errors="replace"))
        found = msgspec.convert(data, TaskSet)
    except tomllib.TOMLDecodeError as error:
        raise DwError(f"{path} is not valid TOML: {error}.") from None
    except msgspec.ValidationError:
        raise DwError(f"{path}: {describe_faults(data, TaskSet)}") from None
    names = [task.name for task in found.tasks]
    if unknown := [name for name in only if name not in names]:
        hint = suggestion(unknown[0], names) or f" The tasks are {', '.join(names)}."
        raise DwError(f"there is no task `{unknown[0]}`.{hint}")
    app = (path.parent / found.app).resolve() if found.app else example_folder()
    if not (app / CONFIG_NAME).is_file():
        raise DwError(f"the app, {app}, has no {CONFIG_NAME}. Run `dw init` there.")
    if path.resolve().is_relative_to(app):
        raise DwError(f"{path} is inside the app, where an agent would read the hidden tests. Move it out.")
    return replace(found, app=str(app), tasks=[task for task in found.tasks if task.name in (only or names)])


def copy_app(tasks: TaskSet, folder: Path) -> tuple[Repo, str]:
    """A repository with the app's files as they stand, less what git ignores, and its one commit."""
    import shutil

    from donewell.gate.scratch import ignored_paths
    from donewell.loop.parcels import new_repository

    ignored = ignored_paths(Repo.around(tasks.app)) if Path(tasks.app, ".git").exists() else []
    left_out = {Path(tasks.app, path) for path in ignored}

    def skipped(parent: str, names: list[str]) -> list[str]:
        return [name for name in names if name in (".git", *BYPRODUCTS) or Path(parent, name) in left_out]

    shutil.copytree(tasks.app, folder, symlinks=True, ignore=skipped)
    repo = new_repository(folder)
    commit = commit_of(repo, take_snapshot(repo).tree, "chore: add the app\n")
    repo.git("reset", "--quiet", commit)
    return repo, commit
