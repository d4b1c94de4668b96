import pytest

from donewell.documents.reading import parse_document
from donewell.review.selection import LENSES, choose_plan_reviewers, choose_reviewers

MODULE = "".join(f"def step_{n}(x):\n    if x > {n}:\n        return x\n    return {n}\n" for n in range(30))
PLAN = """\
# Halves

## Acceptance Criteria

- AC1: Halving three gives one and a half

## Units

### U1 — Divide truly

Files: `calc.py`, `tests/test_calc.py`

Use true division.

Test scenarios:
- 3 gives 1.5 (Covers AC1)

Verify: `pytest tests/test_calc.py`
"""


def selected(choices):
    assert sorted(choice.name for choice in choices) == sorted(LENSES)
    assert all(choice.reason for choice in choices)
    return {choice.name for choice in choices if choice.selected}


@pytest.mark.parametrize(
    ("files", "tier", "risks", "expected"),
    [
        ({"README.md": "Words\n"}, 0, [], set()),
        ({"calc.py": "x = 1  # one\n"}, 0, [], {"simplification"}),
        ({"tests/test_calc.py": "assert True\n"}, 0, [], {"test-coverage"}),
        ({"calc.py": "x = 2\n"}, 1, [], {"error-handling"}),
        ({"calc.py": "x = eval(y)\n"}, 1, [], {"error-handling", "security"}),
        ({"calc.py": "x = 2\n"}, 3, ["money"], {"error-handling", "security", "security-audit"}),
        ({"big.py": MODULE}, 2, [], {"error-handling", "test-coverage"}),
        (
            {f"{name}/big.py": MODULE for name in "abcdef"},
            2,
            [],
            {"error-handling", "test-coverage", "architecture", "simplification"},
        ),
    ],
)
def test_a_change_gets_the_reviewers_that_have_work(box, files, tier, risks, expected):
    box.commit({"calc.py": "x = 1\n"}).write(files)
    assert selected(choose_reviewers(box.change(), tier=tier, risks=risks)) == expected


@pytest.mark.parametrize(
    ("old", "new", "risks", "expected"),
    [
        ("", "", [], set()),
        ("", "", ["uploads"], {"security"}),
        ("(Covers AC1)", "", [], {"test-coverage"}),
        ("pytest tests/test_calc.py", "grep -q half calc.py", [], {"test-coverage"}),
        ("Use true division.", "Download the rate.", [], {"error-handling"}),
        ("Use true division.", "Download the rate; on a timeout, keep the last.", [], set()),
        ("Use true division.", "Make it pluggable behind a wrapper.", [], {"simplification", "deep-modules"}),
        ("`calc.py`", ", ".join(f"`{name}/x.py`" for name in "abcdefg"), [], {"architecture", "complexity"}),
    ],
)
def test_a_plan_gets_reviewers_for_its_weak_sections_only(old, new, risks, expected):
    plan = parse_document("docs/plans/halves-plan.md", PLAN.replace(old, new))
    assert selected(choose_plan_reviewers(plan, tier=2, risks=risks)) == expected
