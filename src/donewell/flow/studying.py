"""The study before a plan: researchers read the code, the learnings and the flows, side by side."""

from donewell.documents.memory.index import learning_files
from donewell.flow import events
from donewell.flow.briefs import render
from donewell.flow.item import Item
from donewell.flow.result import Result, unheard
from donewell.project.replies import replies
from donewell.project.repo import Repo

_MOST_CHARACTERS = 8_000  # of one reply; its lens asks for far less


def lenses_for_a_plan(repo: Repo) -> list[str]:
    return ["repo", *(["learnings"] if learning_files(repo) else []), "spec-flow"]


def researchers_brief(item: Item) -> str:
    spec = item.scaffolds.get("spec")
    sources = filter(None, [item.design, item.started.spec, *(spec.documents if spec else ())])
    approach = f" The chosen approach is '{item.approach}'." if item.approach else ""
    settled = f"Keep to what is settled in {named}.{approach}" if (named := ", ".join(sources)) else ""
    return render(
        "role-study", {"ask": item.started.ask, "settled": settled, "facts": item.scaffolds["plan"].facts}
    )


def check_study(repo: Repo, item: Item) -> Result:
    """The plan may have been begun meanwhile, so a reply on any tree counts."""
    heard = {reply.lens: reply.text.strip()[:_MOST_CHARACTERS] for reply in replies(repo)}
    if silent := [lens for lens in item.lenses_to_study if not heard.get(lens)]:
        return unheard("researcher", silent)
    return Result([events.Studied({lens: heard[lens] for lens in item.lenses_to_study})])
