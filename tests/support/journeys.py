"""The demo's journey as a script for `dw run`: each fresh host process plays its role's next part."""

import re
from pathlib import Path

from donewell.guard.roles import WORKPLACES
from donewell.selftest.journey import AGENT, DRAFT, PERSON, report_of
from support.runs import put

ROLES = {
    "\nStep: ": AGENT,
    "You specify an interface": "designer",
    "step is RED": "test-writer",
    "You are the frontend. ": "frontend",
    "You build the interface": "frontend",
    "You are the backend. ": "backend",
    "step is REFACTOR": "implementer",
    "step is QA": "qa",
    "step is the docs": "writer",
    "question from evidence": "researcher",
    "Lens: ": "reviewer",
    "step is AUDIT": "reviewer",
}


def playing(moves, then):
    """A function for `by_step`. `then` has a command that an actor runs after its first edits."""
    waiting = [(move, part) for move in moves for part in move.parts if part.actor != PERSON]

    def step(prompt, root):
        actor = next((role for words, role in ROLES.items() if words in prompt), "backend")
        move, part = found = next(each for each in waiting if each[1].actor == actor)
        if move.leads_to not in ("plan", "go"):  # every lens gives the same reply
            waiting.remove(found)
        own = root / WORKPLACES / actor
        commands = [*_writing(part, prompt, own if own.is_dir() else root), then.pop(actor, None)]
        mark = "QUESTION" if move.leads_to == "question" else "DONE"
        return "; ".join(filter(None, commands)), f"{mark}: {part.words}" if actor == AGENT else report_of(
            part
        )

    return step


def _writing(part, prompt, root):
    texts = {}
    for edit in part.edits:
        path = re.search(r"Fill in (docs/\S+\.md)", prompt)[1] if edit.path == DRAFT else edit.path
        before = Path(root, path).read_text() if Path(root, path).exists() else ""
        texts[path] = edit.applied_to(texts.get(path, before))
    return [put(path, text) for path, text in texts.items()]
