"""How much thinking comes before the change. Ceremony follows the tier: 0 and 1 have no documents."""

from typing import Literal

Stage = Literal["brainstorm", "spec", "plan", "change"]
THINKING: tuple[Stage, ...] = ("brainstorm", "spec", "plan")

# The steps of a build. `unit` stands for the first four where one agent does it all.
UnitStep = Literal[
    "red", "green", "refactor", "audit", "unit", "ux", "qa", "repair", "design-check", "docs", "save"
]
ROLES = {
    "red": "test-writer",
    "green": "implementer",
    "refactor": "implementer",
    "audit": "reviewer",
    "ux": "designer",
    "qa": "qa",
    "repair": "implementer",
    "design-check": "designer",
    "docs": "writer",
    "study": "researcher",
    "plan-review": "reviewer",
    "review": "reviewer",
}

BRAINSTORM_DEPTHS = ("fast-track", "standard", "full")
_PLAN_LEVELS = ("minimal", "minimal", "standard", "comprehensive")
NOTES = ["docs/research/", "docs/solutions/"]
_ALWAYS_WRITABLE = [*NOTES, "docs/brainstorms/"]
WRITABLE: dict[Stage, list[str]] = {
    "brainstorm": _ALWAYS_WRITABLE,
    "spec": [*_ALWAYS_WRITABLE, "docs/specs/", "docs/adr/"],
    "plan": [*_ALWAYS_WRITABLE, "docs/specs/", "docs/adr/", "docs/plans/"],
}


def stages_for(only: Stage | None, tier: int, *, has_design: bool) -> list[Stage]:
    """`only` is the document that a command used alone asks for."""
    match only:
        case "brainstorm":
            return ["brainstorm", "plan"] if tier <= 1 else ["brainstorm"]  # the fast track chains on
        case "spec":
            return ["spec"] if tier <= 1 or has_design else ["brainstorm", "spec"]
        case "plan":
            return ["plan"]
    if tier == 3:
        return ["brainstorm", "spec", "plan", "change"]
    return ["brainstorm", "plan", "change"] if tier == 2 else ["change"]


def depth_for(stage: Stage, tier: int, risks: list[str]) -> str:
    if stage == "plan":
        return _PLAN_LEVELS[tier]
    return "fast-track" if tier <= 1 else "full" if tier == 3 or risks else "standard"
