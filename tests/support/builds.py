"""A three-unit plan for the calculator, and roles that carry it out."""

from support.projects import append, calculator

PLAN_PATH = "docs/plans/2027-01-04-feat-more-sums-plan.md"
PLAN = """
    ---
    plan_schema: 2
    type: feat
    item: 001-more-sums
    ---

    # More sums

    ## Acceptance Criteria

    - AC1: `triple(n)` gives three times n.
    - AC2: `negate(n)` gives minus n.
    - AC3: `square(n)` gives n times n.

    ## What We're NOT Doing

    - Cubes.

    ## Units

    ### U1 — Add triple

    Files: `calc.py`, `tests/test_calc.py`

    Test scenarios:
    - Two gives six (Covers AC1)

    Verify: `pytest -k triple`

    ### U2 — Add negate

    Files: `calc.py`, `tests/test_calc.py`

    Test scenarios:
    - Two gives minus two (Covers AC2)

    Verify: `pytest -k negate`

    ### U3 — Add square

    Files: `calc.py`, `tests/test_calc.py`

    Test scenarios:
    - Three gives nine (Covers AC3)

    Verify: `pytest -k square`
    """
ONE_UNIT = PLAN[: PLAN.index("    ### U2")].replace(
    PLAN[PLAN.index("    - AC2") : PLAN.index("\n    ## What")], ""
)
# unit: its function, what that returns, and what the test expects for 3
UNITS = {"U1": ("triple", "a * 3", 9), "U2": ("negate", "-a", -3), "U3": ("square", "a * a", 9)}
LOOKS_GOOD = "## Looks Good\n- Nothing to report."


def code_of(unit, body=None):
    name, honest, _ = UNITS[unit]
    return f"\n\ndef {name}(a):\n    return {body or honest}\n"


def spec_of(unit, check=None):
    name, _, expected = UNITS[unit]
    check = check or f"assert calc.{name}(3) == {expected}"
    return f"\n\n# Covers 001-more-sums AC{unit[1]}\ndef test_{name}():\n    import calc\n\n    {check}\n"


def report(*paths, question="none"):
    return f"ARTIFACTS WRITTEN: {', '.join(paths) or 'none'}\nSTATUS: DONE\nOPEN QUESTIONS: {question}"


def verdicts(unit, word="DONE"):
    return f"{unit}: DONE calc.py:1, read it\nAC{unit[1]}: {word} calc.py:1, tried it"


def planned(box, plan=PLAN, files=None, **commands):
    return calculator(box, files=files, **commands).write({PLAN_PATH: plan})


def approved(box, plan=PLAN, **options):
    """At the first unit's RED."""
    planned(box, plan, **options).dw("execute", check=True)
    box.person("approve", check=True)
    return box.dw_json("done")


def hand_over(box, role, text, lens=""):
    box.dw("reply", role, "--lens", lens, input=text)
    return box.dw_json("done")


def red(box, unit="U1", check=None):
    return hand_over(
        append(box, "tests/test_calc.py", spec_of(unit, check)), "test-writer", report("tests/test_calc.py")
    )


def green(box, unit="U1", body=None):
    return hand_over(append(box, "calc.py", code_of(unit, body)), "implementer", report("calc.py"))


def polish(box, unit="U1"):
    hand_over(box, "implementer", report())
    return hand_over(box, "reviewer", verdicts(unit))


def build(box, unit="U1"):
    red(box, unit)
    green(box, unit)
    return polish(box, unit)


def review(box, text=LOOKS_GOOD):
    for lens in box.dw_json("next")["lenses"]:
        box.dw("reply", "reviewer", "--lens", lens, input=text, check=True)
    return box.dw_json("done")
