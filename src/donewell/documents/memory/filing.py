"""Files the draft of a learning under its category, or adds it to the learning that it repeats."""

import datetime
import os
from contextlib import suppress
from typing import NamedTuple

from donewell.documents.checking import check_document
from donewell.documents.creating import slug
from donewell.documents.editing import rewrite, with_fields
from donewell.documents.memory.index import FOLDER
from donewell.documents.memory.learning import learning_in, listed
from donewell.documents.memory.staleness import gone_among
from donewell.documents.model import Document
from donewell.documents.paths import is_page, on_disk
from donewell.documents.reading import parse_document, read_document
from donewell.project.errors import DwError
from donewell.project.findings import Finding
from donewell.project.repo import Repo
from donewell.project.secrets import scrub


class Filed(NamedTuple):
    path: str
    findings: list[Finding]
    scrubbed: bool


def file_learning(repo: Repo, path: str, *, update: str | None = None) -> Filed:
    """While a finding blocks, the draft stays where it is, and only loses its secrets."""
    draft = _learning_at(repo, path)
    earlier = _learning_at(repo, update) if update else None
    if earlier and os.path.samefile(on_disk(repo, earlier.path), on_disk(repo, draft.path)):
        raise DwError(
            "a learning cannot update itself. Give the draft first, and the earlier one to --update."
        )
    if scrubbed := (text := scrub(draft.text)) != draft.text:
        rewrite(repo, draft.path, text)
        draft = parse_document(draft.path, text)
    findings = check_document(repo, draft, strict=True)
    if earlier:
        findings = [found for found in findings if found.rule != "document/near-duplicate"]
    if any(found.level == "block" for found in findings):
        return Filed(draft.path, findings, scrubbed)
    place = _merge(repo, draft, earlier) if earlier else _move(repo, draft)
    with suppress(OSError):
        os.rmdir(os.path.dirname(on_disk(repo, draft.path)))  # refused unless the draft was alone there
    return Filed(place, findings, scrubbed)


def _learning_at(repo: Repo, path: str) -> Document:
    document = read_document(repo, path)
    if not document.path.startswith(f"{FOLDER}/") or is_page(document.path):
        raise DwError(f"{path} is not a Markdown file in {FOLDER}/. Start one with `dw new solution TITLE`.")
    return document


def _move(repo: Repo, draft: Document) -> str:
    category = listed(draft, "category")[0].removeprefix(FOLDER).strip("/")
    is_folder = category in os.listdir(on_disk(repo, FOLDER))
    place = f"{FOLDER}/{category if is_folder else slug(category)}/{os.path.basename(draft.path)}"
    if place != draft.path:
        if os.path.lexists(on_disk(repo, place)):
            raise DwError(f"{place} already exists. Add to it with `--update {place}`, or rename the draft.")
        os.makedirs(os.path.dirname(on_disk(repo, place)), exist_ok=True)
        os.rename(on_disk(repo, draft.path), on_disk(repo, place))
    return place


def _merge(repo: Repo, draft: Document, earlier: Document) -> str:
    """The earlier text stays whole, and the draft follows it under today's date."""
    today = datetime.date.today().isoformat()
    new, old = learning_in(draft), learning_in(earlier)
    files = [*old.rests_on, *new.rests_on]
    gone = gone_among(repo, set(files))
    symptom = " ".join(new.symptom.split())
    is_known = symptom in " ".join(old.symptom.split())
    lists = {
        "tags": [*listed(earlier, "tags"), *listed(draft, "tags")],
        "files": [name for name in files if name not in gone],
        "also_seen_as": [*listed(earlier, "also_seen_as"), *([] if is_known else [symptom])],
    }
    fields: dict[str, str | list[str]] = {key: [*dict.fromkeys(row)] for key, row in lists.items() if row}
    text = with_fields(earlier, fields | {"updated": today}).rstrip()
    rewrite(repo, earlier.path, f"{text}\n\n## Update, {today}: {new.title}\n\n{_one_level_down(draft)}\n")
    os.remove(on_disk(repo, draft.path))
    return earlier.path


def _one_level_down(draft: Document) -> str:
    lines = draft.text.split("\n")
    for section in draft.sections:
        is_title = section is draft.sections[0] and section.level == 1
        lines[section.line - 1] = (
            "" if is_title else f"{'#' * min(max(section.level, 2) + 1, 6)} {section.title}"
        )
    return "\n".join(lines[draft.front_end :]).strip("\n")
