"""The brief of the role whose step it is. It stays out of the main conversation."""

import os
from pathlib import Path

from donewell import kit
from donewell.documents.grammar import DECISIONS, EXCLUSIONS
from donewell.documents.model import Document, Unit
from donewell.documents.specs import plan_criteria, plan_key
from donewell.documents.text import shortened
from donewell.flow.briefs import render
from donewell.flow.build.approved_plan import read_plan
from donewell.flow.build.audit import to_be_judged
from donewell.flow.build.joining import user_docs
from donewell.flow.build.papers import papers_of
from donewell.flow.build.report import FORM
from donewell.flow.item import Item
from donewell.project.change import Change
from donewell.project.environment import tool_folders
from donewell.project.errors import DwError
from donewell.project.findings import listing
from donewell.project.kinds import is_paper, kind_of
from donewell.project.policy import policy_of
from donewell.project.repo import Repo

_MOST_SIGNATURES = 2_500
_MOST_SECTION = 1_500
_WITHOUT_PAPERS = "':!docs/brainstorms' ':!docs/specs' ':!docs/plans' ':!docs/qa'"


def assignment(repo: Repo, item: Item, role: str) -> str:
    build, step = item.build, item.unit_step
    assert build and build.unit and step
    plan, papers = read_plan(repo, build), papers_of(item.id)
    unit = next((unit for unit in plan.live_units if unit.id == build.unit.id), None)
    if build.unit.is_the_plans and not unit:
        raise DwError(f"{plan.path} was edited after its approval. See `dw next`.")
    written = Change(repo, build.unit_start, build.handed).paths
    criteria = [each for each in plan_criteria(repo, plan) if not unit or each.id in unit.criteria]
    since = build.unit_start if unit else item.base.tree
    has_ux = os.path.exists(os.path.join(repo.root, papers.ux))
    facts = {
        **papers._asdict(),
        "ask": shortened(item.started.ask, _MOST_SECTION),
        "plan": plan.path,
        "criteria": "\n".join(f"- {each.id}: {each.text}" for each in criteria),
        "covers": f"Covers {plan_key(plan)} {criteria[0].id if criteria else 'AC1'}",
        "decisions": _excerpt(plan, *DECISIONS),
        "exclusions": _excerpt(plan, *EXCLUSIONS),
        "tests": listing([path for path in written if kind_of(path) == "test"], 10) or "the project's suite",
        "diff": f"git diff {since[:12]} {build.handed[:12]} -- . {_WITHOUT_PAPERS}",
        "deviations": "\n".join(f"The person accepted this deviation. {text}" for text in build.deviations),
        "checks": _checks(repo, build.handed),
        "built": listing(
            [path for path in Change(repo, since, build.handed).paths if not is_paper(path)], 20
        ),
        "found": build.found.text,
        "again": render("role-qa-again", papers._asdict()) if build.found.text else "",
        "black_box": kit.lens_text("black-box").replace("NAME", item.id),
        "no_page": "" if build.unit.has_ui else "No page has changed, so this needs no browser.",
        "by_the_spec": f"The interface follows {papers.ux}, and uses the design tokens."
        * (has_ux and build.unit.has_ui),
        "pictures": _pictures(repo, papers.evidence),
        "design_system": _design_system(repo, build.handed) if step == "ux" else "",
        "user_docs": listing(user_docs(repo, build.handed), 15) if step == "docs" else "",
        "workplace": _workplace(repo, item, role),
        "note": f"From the last attempt:\n{item.note}" if item.note else "",
        "report": render("role-report", {"form": FORM}),
        **(_of_the_unit(repo, plan, unit, step) if unit else {}),
    }
    return render(f"role-{step}", facts)


def _of_the_unit(repo: Repo, plan: Document, unit: Unit, step: str) -> dict[str, str]:
    text = "\n".join(plan.text.split("\n")[unit.line : unit.end]).strip()
    return {
        "unit": f"{unit.id}: {unit.title}\n\n{shortened(text, 2 * _MOST_SECTION)}",
        "signatures": _signatures(repo, unit) if step == "red" else "",
        "judged": ", ".join(to_be_judged(repo, plan, unit)),
        "lens": kit.lens_text("spec-audit"),
    }


def _checks(repo: Repo, tree: str) -> str:
    checks = [check for check in policy_of(repo, tree).checks if check.tier == 0 and not check.app]
    commands = [f"`{check.command}`" + f" in {check.folder}" * bool(check.folder) for check in checks]
    said = f"The project's checks: {listing(commands, 8)}. What they found before this work is not yours."
    tools = {repo.relative(path): None for check in checks for path in tool_folders(repo, check.folder)}
    said += f" Run them with {listing(list(tools))} first on PATH, as the engine does." if tools else ""
    return said if commands else ""


def _workplace(repo: Repo, item: Item, role: str) -> str:
    from donewell.flow.build.workplaces import open_workplace

    if not item.roles[1:]:
        return ""
    others = " and the ".join(other for other in item.roles if other != role)
    return render("role-workplace", {"root": open_workplace(repo, role).root, "others": others, "role": role})


def _pictures(repo: Repo, folder: str) -> str:
    found = sorted(repo.relative(path) for path in Path(repo.root, folder).glob("*/*.png"))
    if not found:
        return "No browser could show the app, so judge from the source, and say so in your review."
    return (
        f"Look at these pictures: {listing(found, 12)}. Those under `page-N` show a page as it opens, "
        "and the others a state that QA reached. Beside them are `dom.html` and `browse.json`."
    )


def _design_system(repo: Repo, tree: str) -> str:
    from donewell.documents.creating import TEMPLATES
    from donewell.gate.tokens.sources import DESIGN_SYSTEM, has_styles

    if os.path.exists(os.path.join(repo.root, DESIGN_SYSTEM)):
        return f"Follow `{DESIGN_SYSTEM}`, and add to it only what this feature cannot do without."
    if has_styles(repo, tree):
        return f"Write `{DESIGN_SYSTEM}` from the tokens and components that the code already has."
    return render("role-ux-starter", {"starter": (TEMPLATES / "design-system.md").read_text("utf-8")})


def _excerpt(plan: Document, *names: str) -> str:
    section = plan.section(*names)
    return f"{section.title}:\n{shortened(section.text, _MOST_SECTION)}" if section and section.text else ""


def _signatures(repo: Repo, unit: Unit) -> str:
    """With their docs if there is room."""
    from donewell.gate.syntax.signatures import has_signatures, signatures_in

    paths = [path for path in unit.files if kind_of(path) == "source" and has_signatures(path)]
    files = {path: full for path in paths if os.path.isfile(full := os.path.join(repo.root, path))}
    for with_docs in (True, False):
        faces = (
            f"What {path} offers:\n{signatures_in(full, with_docs=with_docs)}" for path, full in files.items()
        )
        if len(text := "\n\n".join(faces)) <= _MOST_SIGNATURES:
            break
    return shortened(text, _MOST_SIGNATURES)
