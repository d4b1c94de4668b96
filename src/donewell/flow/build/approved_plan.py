"""Reads the plan that is being built, and says what to do when it is not there."""

import os
import shlex
from typing import TYPE_CHECKING

from donewell.flow.build.state import Build
from donewell.project.errors import DwError
from donewell.project.repo import Repo

if TYPE_CHECKING:
    from donewell.documents.model import Document


def read_plan(repo: Repo, build: Build) -> "Document":
    from donewell.documents.reading import read_document

    path = build.planned.plan
    if not os.path.exists(os.path.join(repo.root, path)):
        restore = shlex.join(["git", "restore", f"--source={build.planned.tree:.12}", f":/{path}"])
        way = way_back(repo, build) or f"It was moved or deleted: `{restore}` puts it back."
        raise DwError(f"the approved plan, {path}, is not here. {way}")
    return read_document(repo, path)


def way_back(repo: Repo, build: Build) -> str:
    """Empty on the item's branch, and when that is gone."""
    branch = build.planned.branch
    if is_on_its_branch(repo, build) or not repo.resolve(f"refs/heads/{branch}"):
        return ""
    return f"This item is built on another branch: go back with `git switch {shlex.quote(branch)}`."


def is_on_its_branch(repo: Repo, build: Build) -> bool:
    """The plan's approval covers commits there, and nowhere else."""
    return repo.git_or_none("symbolic-ref", "--quiet", "HEAD") == f"refs/heads/{build.planned.branch}"
