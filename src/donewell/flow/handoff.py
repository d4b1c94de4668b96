"""Writes down where the work stands, for a session that has seen none of it. It runs no check."""

import datetime
import os
from contextlib import suppress
from typing import NamedTuple

from donewell.documents.finding import named_date
from donewell.documents.memory.words import paths_in
from donewell.documents.model import Document
from donewell.documents.paths import FOLDERS, SUFFIXES, documents_in, kind_by_folder, on_disk
from donewell.documents.reading import read_document
from donewell.flow.item import Item
from donewell.flow.items import current_item, paused_items
from donewell.flow.questions import dialog_for
from donewell.flow.steps import Row, row_for
from donewell.flow.units.plans import plan_in_view
from donewell.flow.units.progress import PlanProgress, progress_of, withheld_units
from donewell.project.base import Base, choose_base
from donewell.project.change import Change
from donewell.project.errors import DwError
from donewell.project.findings import counted, listing
from donewell.project.repo import Repo
from donewell.project.secrets import scrub
from donewell.project.snapshot import Snapshot, take_snapshot

_MOST_ROWS = 20
_REVIEWS = "docs/reviews/"
_FRESH_RESEARCH_SECONDS = 14 * 86_400


class Handoff(NamedTuple):
    path: str
    commands: list[str]


def write_handoff(repo: Repo, focus: str = "", notes: str = "", plan_path: str | None = None) -> Handoff:
    focus, notes = " ".join(scrub(focus).split()), scrub(notes.replace("\r\n", "\n")).strip()
    snapshot = take_snapshot(repo)
    base = choose_base(repo, snapshot)
    item = item if (item := current_item(repo)) and not item.ending else None
    step = row_for(item, snapshot) if item else None
    named = paths_in(f"{focus}\n{item.started.ask if item else ''}\n{notes}")
    documents = _documents(repo, base, snapshot, [*(item.documents if item else []), *named])
    plan = _plan(repo, plan_path, documents) or _plan_under_way(repo, item)
    progress = progress_of(repo, plan, snapshot, withheld_units(item, plan)) if plan else None
    commands = _commands(repo, item, step, _without_an_item(documents, progress, focus))
    sections = {
        "Focus": [focus],
        "From the conversation": _account(repo, notes),
        "Git": _git(repo, base, snapshot),
        "Work item": _work_item(item, step, snapshot) if item and step else ["None is open."],
        "Documents": _rows([f"`{path}`" for path in documents]),
        "Plan progress": _progress(progress) if progress else [],
        "Next": ["For the person to type:", "", *(f"    {command}" for command in commands)]
        if commands
        else [],
    }
    now = datetime.datetime.now().astimezone().isoformat(timespec="minutes")
    parts = [f"# Handoff\n\nWritten {now} in `{repo.root}`. No check was run for it."]
    parts += ["\n".join([f"## {title}", "", *lines]) for title, lines in sections.items() if any(lines)]
    return Handoff(_save(scrub("\n\n".join(parts)) + "\n"), commands)


def _save(text: str) -> str:
    """Under a new name that nobody can guess, and for its owner's eyes only."""
    import tempfile

    descriptor, path = tempfile.mkstemp(prefix=f"dw-handoff-{datetime.date.today()}-", suffix=".md")
    with open(descriptor, "w", encoding="utf-8", errors="backslashreplace") as file:
        file.write(text)
    return path


def _account(repo: Repo, notes: str) -> list[str]:
    if not notes:
        return ["No notes were given."]
    from donewell.documents.memory.staleness import gone_among

    lines = [
        "This section is the last session's own account. The others come from the repository.",
        "",
        notes,
    ]
    ours = {
        name
        for name in paths_in(notes)
        if "/" in name and os.path.isdir(on_disk(repo, name.split("/")[0] or "?"))
    }
    if gone := sorted(gone_among(repo, ours)):
        lines += ["", f"Named above, but not in the repository: {listing(gone, _MOST_ROWS)}."]
    return lines


def _git(repo: Repo, base: Base, snapshot: Snapshot) -> list[str]:
    branch = f"`{snapshot.branch}`" if snapshot.branch else "none (detached HEAD)"
    lines = [f"- Branch: {branch}, {f'at {snapshot.head[:10]}' if snapshot.head else 'with no commits yet'}"]
    if operation := repo.operation_in_progress():
        lines.append(
            f"- A {operation} is in progress. Conflicts: {listing(snapshot.conflicts) or 'none left'}"
        )
    if snapshot.head:
        lines.append(f"- Pushed: {_pushed(repo, snapshot)}")
    if snapshot.head and base.commit and base.commit != snapshot.head:
        commits = repo.git_list(
            "log", "-z", "--no-show-signature", "--format=%h %s", f"{base.commit}..HEAD", "--"
        )
        lines += [f"- {counted(len(commits), 'commit')} since {base.label}:", *_rows(commits, "  ")]
    dirty = [f"`{path}`" for path in sorted(set(snapshot.uncommitted))]
    lines += [f"- Uncommitted: {counted(len(dirty), 'file') if dirty else 'nothing, the tree is clean'}"]
    lines += _rows(dirty, "  ")
    if stashes := repo.git_or_none("rev-list", "--count", "--walk-reflogs", "refs/stash", "--"):
        lines.append(f"- Stashes: {stashes}")
    return lines


def _pushed(repo: Repo, snapshot: Snapshot) -> str:
    if not repo.git("remote"):
        return "no, there is no remote"
    unpushed = int(repo.git("rev-list", "--count", "HEAD", "--not", "--remotes", "--"))
    state = f"no, {counted(unpushed, 'commit')} unpushed" if unpushed else "yes, a remote has every commit"
    if not snapshot.upstream:
        return f"{state}; the branch has no upstream"
    behind = repo.git_or_none("rev-list", "--count", "HEAD..@{upstream}", "--")
    return (
        f"{state}; `{snapshot.upstream}` {f'was {behind} ahead at the last fetch' if behind else 'is gone'}"
    )


def _work_item(item: Item, step: Row, snapshot: Snapshot) -> list[str]:
    gate = "none yet"
    if item.gated:
        is_current = item.gated.tree == snapshot.identity
        gate = (
            f"{item.gated.verdict}, {'on these very files' if is_current else 'but files have changed since'}"
        )
    facts = {
        "Item": f"{item.id}, tier {item.tier}, from its journal",
        "Ask": item.started.ask,
        "Step": f"`{step.step}`, which waits for the {step.actor}",
        "Last gate": gate,
        "Refusals": f"{item.failed_attempts} of {item.started.attempts}" if item.failed_attempts else "",
        "Open question": item.asked.text if item.asked else "",
        "Note": item.note,
    }
    return [f"- {label}: {' '.join(text.split())}" for label, text in facts.items() if text]


def _documents(repo: Repo, base: Base, snapshot: Snapshot, named: list[str]) -> list[str]:
    """Those that the session named come first, then the rest of this work's, the newest first."""
    changed = [path for path in Change(repo, base.tree, snapshot.tree).paths if _is_document(repo, path)]
    since = datetime.datetime.now().timestamp() - _FRESH_RESEARCH_SECONDS
    research = [path for path in documents_in(repo, FOLDERS["research"]) if _is_document(repo, path)]
    ages = {path: os.path.getmtime(on_disk(repo, path)) for path in [*changed, *research]}
    fresh = _ignored_among(repo, [path for path in research if ages[path] > since])
    newest_first = sorted([*changed, *fresh], key=lambda path: (ages[path], path), reverse=True)
    return list(dict.fromkeys([*(path for path in named if _is_document(repo, path)), *newest_first]))


def _ignored_among(repo: Repo, paths: list[str]) -> list[str]:
    if not paths:
        return []
    ignored = repo.run("check-ignore", "-z", "--stdin", stdin=os.fsencode("\0".join(paths))).stdout
    return os.fsdecode(ignored).split("\0")[:-1]


def _is_document(repo: Repo, path: str) -> bool:
    is_in_place = kind_by_folder(path) or path.startswith(_REVIEWS)
    return bool(is_in_place) and path.endswith(SUFFIXES) and os.path.isfile(on_disk(repo, path))


def _plan(repo: Repo, given: str | None, documents: list[str]) -> Document | None:
    if given:
        if (plan := read_document(repo, given)).kind != "plan":
            raise DwError(f"{given} is not a plan. Give one from docs/plans/, or leave --plan out.")
        return plan
    for path in documents:
        if kind_by_folder(path) == "plan":
            with suppress(DwError):  # a handoff is needed most when things are broken
                return read_document(repo, path)
    return None


def _plan_under_way(repo: Repo, item: Item | None) -> Document | None:
    """An old plan that nobody has named is history."""
    plan = plan_in_view(repo, item, None)
    since = str(datetime.date.today() - datetime.timedelta(days=14))
    return plan if plan and (item or named_date(plan.path) >= since) else None


def _progress(progress: PlanProgress) -> list[str]:
    rows = [
        f"{unit.id} {unit.title}: {unit.state}{f', commit {unit.commit}' if unit.commit else ''}"
        + (f" ({unit.why.splitlines()[0]})" if unit.why else "")
        for unit in progress.units
    ]
    return [f"`{progress.plan}`, by commits and receipts.", "", *(_rows(rows) or ["It has no units."])]


def _commands(repo: Repo, item: Item | None, step: Row | None, otherwise: list[str]) -> list[str]:
    resumes = [f"/dw:resume {item.id.partition('-')[0]}" for item in paused_items(repo)]
    if not (item and step) or step.step == "paused":
        return resumes or otherwise
    dialog = dialog_for(step.step, item)
    return ["/dw:resume", *([f"/dw:approve {dialog.command}".strip()] if dialog else [])]


def _without_an_item(documents: list[str], progress: PlanProgress | None, focus: str) -> list[str]:
    if progress and progress.units:
        is_pending = any(unit.state == "pending" for unit in progress.units)
        return [f"/dw:execute {progress.plan}" if is_pending else "/dw:propose"]
    for kind, command in (("brainstorm", "/dw:plan"), ("research", "/dw:brainstorm")):
        if path := next((path for path in documents if kind_by_folder(path) == kind), None):
            return [" ".join(filter(None, [command, focus, path]))]
    return [f"/dw:feature {focus}" if focus else "/dw:gate"]


def _rows(texts: list[str], indent: str = "") -> list[str]:
    rest = [f"and {len(texts) - _MOST_ROWS:,} more"] if len(texts) > _MOST_ROWS else []
    return [f"{indent}- {text}" for text in [*texts[:_MOST_ROWS], *rest]]
