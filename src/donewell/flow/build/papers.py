"""Where the team's documents for a work item are kept."""

from typing import NamedTuple


class Papers(NamedTuple):
    ux: str
    test_plan: str
    defects: str
    evidence: str  # a folder
    design_review: str


def papers_of(item_id: str) -> Papers:
    return Papers(
        ux=f"docs/specs/{item_id}-ux.md",
        test_plan=f"docs/qa/test-plans/{item_id}.md",
        defects=f"docs/qa/defects/{item_id}.md",
        evidence=f"docs/qa/evidence/{item_id}",
        design_review=f"docs/design-reviews/{item_id}.md",
    )
