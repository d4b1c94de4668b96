"""What a new item takes over from recent work on its subject: a design, a spec and facts."""

import posixpath
from typing import NamedTuple

from msgspec.structs import replace

from donewell.documents.finding import recent_documents
from donewell.documents.paths import stem
from donewell.flow import events
from donewell.flow.facts import facts_about, tracked_files
from donewell.project import decisions
from donewell.project.repo import Repo


class _Earlier(NamedTuple):
    path: str
    approach: str  # that a person picked
    is_approved: bool  # in this clone, as it now stands


def with_what_is_known(repo: Repo, started: events.Started) -> events.Started:
    """A plan's own approval covers what it takes from a teammate's document. A spec needs the design's."""
    facts = [facts_about(repo, tracked_files(repo), started.ask)]
    unapproved = []
    design = _latest(repo, "brainstorm", started.ask)
    if design and (started.only == "plan" or (started.only == "spec" and design.is_approved)):
        started = replace(started, design=design.path, approach=design.approach)
        unapproved += [] if design.is_approved else [design.path]
    elif design:
        facts.append(f"An earlier brainstorm to build on: {design.path}")
    if started.only == "plan" and (spec := _latest(repo, "requirements", started.ask)):
        started = replace(started, spec=posixpath.dirname(spec.path))
        unapproved += [] if spec.is_approved else [posixpath.dirname(spec.path)]
    return replace(started, facts="\n".join(filter(None, facts)), unapproved=unapproved)


def _latest(repo: Repo, kind: str, ask: str) -> _Earlier | None:
    """The best match, of those that are approved if any is. A scaffold that was left unfinished is none."""
    if not (paths := recent_documents(repo, kind, ask)):
        return None
    from donewell.documents.reading import read_document

    approvals = {
        stem(d.path): d for d in decisions.decisions(repo) if isinstance(d, decisions.DocumentApproved)
    }
    found = []
    for path in paths:
        document, approval = read_document(repo, path), approvals.get(stem(path))
        is_approved = bool(approval and approval.digest == document.digest)
        if is_approved or "[TODO:" not in document.text:
            picked = [
                each.title for each in document.approaches if approval and each.title == approval.approach
            ]
            found.append(_Earlier(path, picked[0] if picked else "", is_approved))
    return min(found, key=lambda each: not each.is_approved, default=None)
