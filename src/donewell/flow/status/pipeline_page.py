"""`docs/pipeline/NNN-slug.md`: a view of the journal, for people. Nothing is ever read back from it."""

import os

from donewell.flow import events
from donewell.flow.item import Item
from donewell.flow.status.phases import Phase, phases_of
from donewell.project.files import write_atomic
from donewell.project.repo import Repo


def write_view(repo: Repo, item: Item) -> None:
    """Git ignores it, or each new phase would change the tree that the gate has judged."""
    path = f"docs/pipeline/{item.id}.md"
    if not os.path.exists(os.path.join(repo.root, path)):
        repo.exclude(f"/{path}")
    rows = map(_row, phases_of(item))
    asked = [f"- {_line(question)} **{_line(answer)}**" for question, answer in item.dialogue]
    asked += [f"- {_line(item.asked.text)} **Open.**"] if item.asked else []
    parts = [
        f"# {item.id}",
        "<!-- Donewell writes this file after each phase. An edit changes nothing. -->",
        f"> {_line(item.started.ask)}",
        f"Tier {item.tier}. {_standing(item)}",
        "\n".join(["## Phases\n", *rows]),
        "\n".join(["## Documents\n", *(f"- `{path}`" for path in item.documents)]) if item.documents else "",
        "\n".join(["## Questions\n", *asked]) if asked else "",
    ]
    write_atomic(
        os.path.join(repo.root, path), ("\n\n".join(filter(None, parts)) + "\n").encode(errors="replace")
    )


def _row(phase: Phase) -> str:
    text = f"{phase.name}: {_line(phase.detail)}" if phase.detail else phase.name
    return {"done": f"- [x] {text}", "now": f"- [ ] **{text}**", "ahead": f"- [ ] {text}"}[phase.state]


def _standing(item: Item) -> str:
    if isinstance(item.ending, events.Committed):
        return f"Committed as {item.ending.commit[:10]}. {item.ending.url}".strip()
    if item.ending:
        return "Abandoned." if isinstance(item.ending, events.Abandoned) else "Approved."
    number = item.id.partition("-")[0]
    return f"{'Paused' if item.paused else 'In progress'}: `/dw:resume {number}` goes on with it."


def _line(text: str) -> str:
    return " ".join(text.split())[:500].replace("<", "&lt;")
