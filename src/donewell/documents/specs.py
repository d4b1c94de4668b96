"""A spec is a folder of documents, and a plan may take its criteria from one."""

import os
import re

from donewell.documents.model import Criterion, Document
from donewell.documents.paths import documents_in, follow, kind_by_name, on_disk, stem
from donewell.documents.reading import read_document
from donewell.project.repo import Repo


def requirement_paths(repo: Repo | None, folder: str) -> list[str]:
    paths = [path for path in documents_in(repo, folder) if kind_by_name(path) == "requirement"]
    return sorted(paths, key=requirement_number)


def requirement_number(path: str) -> int:
    name = os.path.basename(path)[2:].lstrip("-")
    return int(name[: len(name) - len(name.lstrip("0123456789"))] or 0)


def spec_documents(repo: Repo | None, spec: str) -> list[Document]:
    """The documents that hold a spec's criteria. `spec` is its folder, or any file in it."""
    is_folder = os.path.isdir(on_disk(repo, spec))
    paths = requirement_paths(repo, spec.rstrip("/") if is_folder else os.path.dirname(spec))
    return [read_document(repo, path) for path in paths or ([] if is_folder else [spec])]


def linked_spec(repo: Repo | None, plan: Document) -> list[Document]:
    spec = follow(repo, plan.path, plan.field("spec")) if plan.field("spec") else None
    return spec_documents(repo, spec) if spec else []


def plan_key(plan: Document) -> str:
    """What a comment calls the plan. It always has a hyphen, which no word of prose has before `AC1`."""
    name = re.sub(r"[^\w.]+", "-", plan.field("item") or stem(os.path.basename(plan.path))).strip("-")
    return name if "-" in name else f"{name}-plan"


def plan_criteria(repo: Repo | None, plan: Document) -> list[Criterion]:
    """All that a plan must cover: the criteria of the spec that it links, then its own."""
    return [criterion for document in (*linked_spec(repo, plan), plan) for criterion in document.criteria]
