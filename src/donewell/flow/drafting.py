"""The steps before the change: scaffolds a stage's documents, checks them, and records their approval."""

import os
import posixpath
import re

from msgspec.structs import replace

from donewell.documents.model import Document
from donewell.documents.paths import documents_in, is_page, present_form
from donewell.documents.reading import read_document
from donewell.flow import events
from donewell.flow.item import Item
from donewell.flow.items import record
from donewell.flow.messages import type_of_ask
from donewell.flow.stages import BRAINSTORM_DEPTHS, THINKING, WRITABLE, Stage
from donewell.gate.documents import EDITED_AFTER_APPROVAL
from donewell.gate.wording import describe_finding
from donewell.project import decisions
from donewell.project.change import Change
from donewell.project.errors import DwError
from donewell.project.findings import Finding, listing
from donewell.project.repo import Repo
from donewell.project.snapshot import Snapshot, take_snapshot

_MOST_SHOWN = 12


def scaffold_if_due(repo: Repo, item: Item) -> None:
    """Give a spec or a plan its scaffold. A brainstorm gets one only when the questions are over."""
    if item.stage in ("spec", "plan") and item.stage not in item.scaffolds:
        _scaffold(repo, item, item.stage)


def check_draft(repo: Repo, item: Item, snapshot: Snapshot) -> str:
    """`dw done` in a stage of thinking. Returns a refusal that costs no attempt, or nothing."""
    stage = item.stage
    assert stage
    if stray := written_too_early(repo, item, snapshot):
        approval = (
            "the design"
            if stage == "brainstorm"
            else f"the {item.stages[-2 if 'change' in item.stages else -1]}"
        )
        reason = (
            f"{listing(stray)} changed before the person approved {approval}. Undo what you wrote there. "
            "If it is the person's own edit, leave it and tell them with `dw ask`."
        )
        record(repo, item, events.Refused(reason))
        return ""
    if stage == "brainstorm" and item.tier >= 2 and not item.dialogue:
        return "The first move is a question. Ask the one that matters most with `dw ask`."
    if stage not in item.scaffolds:
        _scaffold(repo, item, stage)
        return ""
    own = _documents(repo, item, unapproved=True)
    findings = _findings(repo, item, own)
    if blocks := [found for found in findings if found.level == "block"]:
        record(repo, item, events.Refused(listed(blocks)))
    elif shallow := _too_shallow(item, own):
        record(repo, item, events.Refused(shallow))
    else:
        _record_draft(repo, item, snapshot, own, listed(findings))
    return ""


def approve_draft(repo: Repo, item: Item, via: str, choice: str) -> str:
    """Returns what was approved, in words."""
    draft = item.draft
    assert draft
    if any(read_document(repo, path).digest != digest for path, digest in draft.documents.items()):
        raise DwError(
            "a document has changed since it was checked. Run `dw done`, then approve what it shows."
        )
    approach = _picked(draft.approaches, choice)
    for path, digest in draft.documents.items():
        decisions.record(repo, decisions.DocumentApproved(path, digest, approach))
    record(repo, item, events.DraftApproved(draft.stage, approach, via))
    if not item.stage:
        record(repo, item, events.Finished())
    return f"Approved: {approach or listing(list(draft.documents))}"


def remove_untouched_scaffolds(repo: Repo, item: Item) -> None:
    """For stages that will not happen. A file that anyone has edited stays."""
    for stage, scaffold in item.scaffolds.items():
        for path, digest in scaffold.documents.items() if item.ending or stage not in item.stages else ():
            if os.path.isfile(os.path.join(repo.root, path)) and read_document(repo, path).digest == digest:
                os.remove(os.path.join(repo.root, path))


def _scaffold(repo: Repo, item: Item, stage: Stage) -> None:
    from donewell.documents.creating import new_document
    from donewell.flow.facts import facts_about, has_pages, tracked_files
    from donewell.flow.studying import lenses_for_a_plan

    ask = item.started.ask
    design = item.design and present_form(repo, item.design)
    own_spec = item.scaffolds.get("spec")
    spec = posixpath.dirname(next(iter(own_spec.documents))) if own_spec else item.started.spec

    def create(title: str) -> list[str]:
        return new_document(
            repo,
            stage,
            title,
            ask=ask,
            depth=item.depth,
            output=item.started.output,
            brainstorm=design,
            approach=item.approach,
            spec=spec,
            item=item.id,
            change_type=type_of_ask(ask),
        )

    title = item.started.title or " ".join(re.split(r"[\n.;:?!] |\n", ask)[0].split()[:10])
    try:
        paths = create(title)
    except DwError:  # the same ask was thought through earlier today, or has no word to name a file by
        paths = create(f"{item.id[:3]} {title}")
    if stage == "spec" and item.tier == 3:
        paths += new_document(repo, "adr", title, spec=posixpath.dirname(paths[0]))
    scaffold = events.Scaffolded(stage, {path: read_document(repo, path).digest for path in paths}, "")
    if stage == "plan":
        files = tracked_files(repo)
        facts = facts_about(repo, files, ask, read_document(repo, design).text if design else "")
        scaffold = replace(
            scaffold, facts=facts, lenses=lenses_for_a_plan(repo), has_pages=has_pages(files, ask)
        )
    record(repo, item, scaffold)


def written_too_early(repo: Repo, item: Item, snapshot: Snapshot) -> list[str]:
    assert item.stage
    changed = Change(repo, item.base.tree, snapshot.tree).paths
    since = set(Change(repo, item.thinking_since or item.base.tree, snapshot.tree).paths)
    # A later stage keeps its documents while an earlier one is reopened.
    writable = tuple(folder for stage in (item.stage, *item.scaffolds) for folder in WRITABLE[stage])
    return [path for path in changed if path in since and not path.startswith(writable)]


def _documents(repo: Repo, item: Item, *, unapproved: bool) -> list[Document]:
    """The spec's folder may have gained files. One approval covers the spec and the plan."""
    paths: list[str] = []
    for stage in (stage for stage in THINKING if stage in item.scaffolds and stage in item.stages):
        made = list(item.scaffolds[stage].documents)
        if (stage not in item.approved) == unapproved and THINKING.index(stage) <= THINKING.index(
            item.stage or "plan"
        ):
            paths += documents_in(repo, posixpath.dirname(made[0])) if stage == "spec" else []
            paths += [present_form(repo, path) or path for path in made]
    return [read_document(repo, path) for path in dict.fromkeys(paths)]


def _findings(repo: Repo, item: Item, own: list[Document]) -> list[Finding]:
    from donewell.documents.checking import check_document

    ask, is_ours = item.started.ask, not item.started.plan
    # These are being approved anew, so an earlier approval of them no longer matters.
    findings = [
        found
        for document in own
        for found in check_document(repo, document, ask=ask if is_ours else None, strict=is_ours)
    ]
    findings = [found for found in findings if found.rule != EDITED_AFTER_APPROVAL]
    for document in _documents(repo, item, unapproved=False):
        findings += [found for found in check_document(repo, document) if found.rule == EDITED_AFTER_APPROVAL]
    return findings


def _too_shallow(item: Item, own: list[Document]) -> str:
    if item.stage != "brainstorm":
        return ""
    enough = BRAINSTORM_DEPTHS[BRAINSTORM_DEPTHS.index(item.depth) :]
    if own[0].field("triage_level").lower() in enough:
        return ""
    return (
        f"This needs `triage_level: {item.depth}` in {own[0].path}. Set it, and `dw check` says what to add."
    )


def _record_draft(repo: Repo, item: Item, snapshot: Snapshot, own: list[Document], notices: str) -> None:
    from donewell.flow.reviewing.of_plans import plan_reviewers

    assert item.stage
    documents = {document.path: document.digest for document in own}
    is_last_word = item.stage != "spec" or "plan" not in item.stages
    if item.started.output == "html" and is_last_word:
        from donewell.documents.html.converting import to_html

        pages = [doc.path for doc in own if doc.kind in ("brainstorm", "plan") and not is_page(doc.path)]
        documents = {
            to_html(repo, path) if path in pages else path: digest for path, digest in documents.items()
        }
        snapshot = take_snapshot(repo)
    approaches = [approach.title for document in own for approach in document.approaches]
    reviewers, ledger = plan_reviewers(repo, item, own[-1])
    draft = events.Drafted(
        stage=item.stage,
        tree=snapshot.identity,
        documents=documents,
        approaches=approaches if item.stage == "brainstorm" else [],
        findings=notices,
        reviewers=reviewers,
        ledger=ledger,
    )
    record(repo, item, draft)
    scaffold_if_due(repo, item)


def _picked(approaches: list[str], choice: str) -> str:
    """The first approach is the recommended one."""
    if not choice:
        return approaches[0] if approaches else ""
    number = choice.lower().removeprefix("a")
    if number.isdigit() and 1 <= int(number) <= len(approaches):
        return approaches[int(number) - 1]
    choices = "; ".join(f"{number} {title}" for number, title in enumerate(approaches, 1)) or "none"
    raise DwError(f"there is no approach {choice}. The choices: {choices}.")


def listed(findings: list[Finding]) -> str:
    shown = findings[:_MOST_SHOWN]
    remedies = [found.remedy for found in shown]
    lines = [
        describe_finding(found, remedy=found.remedy not in remedies[:at]) for at, found in enumerate(shown)
    ]
    if len(findings) > len(shown):
        lines.append(f"... and {len(findings) - len(shown)} more; `dw check FILE` lists them.")
    return "\n".join(lines)
