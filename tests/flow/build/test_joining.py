"""Which roles a plan and its finished change call for."""

import pytest

from donewell.flow import events
from donewell.flow.build.joining import joining
from donewell.flow.build.lineup import DOCS
from donewell.flow.item import Item
from donewell.project.base import Base
from support.builds import ONE_UNIT, approved, build, green, hand_over, polish, red, report
from support.projects import append

MANUAL = {"README.md": "# Calculator\n\nCall `halve(n)`, or run it with `--round`.\n"}
SOURCE = (
    "def halve(a):\n    return a // 2\n\n\ndef helper(a):\n    return a\n\n\ncli.add_argument('--round')\n"
)
FIXED = SOURCE.replace("//", "/")
ENDPOINT = "\n\n@app.get('/sums')\ndef sums():\n    return []\n"


def item_at_its_last_unit(kind):
    item = Item("001", events.Started(ask="x", tier=2, reasons=[], base=Base("t", ""), folder="", attempts=3))
    plain = {"plan": "p", "tree": "t", "message": "m", "branch": "", "head": None, "commits_units": True}
    units = [events.PlannedUnit("U1", "", "red")]
    item.apply(events.Planned(units=units, change_type=kind, needs_survey=False, **plain))
    return item


@pytest.mark.parametrize(
    ("kind", "docs", "files", "expected"),
    [
        ("feat", MANUAL, {"calc.py": FIXED}, "Docs"),
        ("feat", {"docs/use.rst": "Use\n===\n\nHalve it.\n"}, {"calc.py": FIXED}, "Docs"),
        ("feat", MANUAL, {"calc.py": FIXED, "CHANGELOG.md": "More.", "docs/plans/a.md": "Plan."}, "Docs"),
        ("feat", MANUAL, {"calc.py": FIXED, "README.md": "Up to date."}, None),
        ("feat", MANUAL, {"calc.py": SOURCE + "# A comment\n", "tests/test_a.py": "x = 1"}, None),
        ("feat", {"README.rst": "Calc\n====\n", "docs/adr/1.md": "We chose."}, {"calc.py": FIXED}, None),
        ("feat", {}, {"calc.py": SOURCE + ENDPOINT}, "QA"),
        ("fix", MANUAL, {"calc.py": FIXED}, None),
        ("fix", MANUAL, {"calc.py": SOURCE.replace("halve(a)", "halve(a, exact)")}, "Docs"),
        ("fix", MANUAL, {"calc.py": SOURCE.replace("helper(a)", "helper(a, exact)")}, None),
        ("fix", MANUAL, {"calc.py": SOURCE + "cli.add_argument('--exact')\n"}, "Docs"),
        ("refactor", MANUAL, {"calc.py": SOURCE.replace("--round", "--whole")}, "Docs"),
    ],
)
def test_the_finished_change_says_who_joins(box, kind, docs, files, expected):
    change = box.commit({"calc.py": SOURCE, **docs}).write(files).change()
    stage = joining(box.repo, item_at_its_last_unit(kind), {"U1"}, change.base, change.tree)
    assert (stage and stage.id) == expected


def test_the_writer_comes_back_after_a_reopened_plan(box):
    change = box.commit({"calc.py": SOURCE, **MANUAL}).write({"calc.py": FIXED, "README.md": "New."}).change()
    item = item_at_its_last_unit("feat")
    planned, plain = item.build.planned, {"before": "", "tree": "t", "message": "", "head": None}
    item.apply(events.UnitFinished(unit="U1", is_withheld=False, joins=DOCS, **plain))
    item.apply(events.UnitFinished(unit="Docs", is_withheld=False, **plain))
    item.apply(planned)
    assert item.build.finished == {"U1"}
    assert joining(box.repo, item, {"U1"}, change.base, change.tree) == DOCS


def test_a_new_command_gets_qa_and_then_the_writer(box):
    approved(box, ONE_UNIT, files=MANUAL)
    red(box)
    green(append(box, "calc.py", "\n\ndef offer(commands):\n    commands.add_parser('triple')\n"))
    assert polish(box)["role"] == "qa" and "needs no browser" in box.dw("brief").stdout
    plan = "docs/qa/test-plans/001-more-sums.md"
    assert hand_over(box.write({plan: "Triple it."}), "qa", report(plan))["role"] == "writer"
    assert "Look among these: README.md." in box.dw("brief").stdout
    step = hand_over(append(box, "README.md", "Or `triple(n)`.\n"), "writer", report("README.md"))
    assert (step["step"], box.git("log", "-1", "--format=%s")) == (
        "change",
        "docs: bring the docs up to date",
    )


def test_a_fix_to_a_page_gets_qa_and_no_designer(box):
    plan = ONE_UNIT.replace("type: feat", "type: fix").replace("`calc.py`,", "`calc.py`, `page.html`,")
    assert approved(box, plan)["step"] == "red"
    assert build(box)["role"] == "qa" and "needs no browser" not in box.dw("brief").stdout


def test_the_designer_of_a_project_without_styles_gets_the_starter(box):
    assert approved(box, ONE_UNIT.replace("`calc.py`,", "`calc.py`, `page.html`,"))["step"] == "ux"
    assert "--color-accent: #" in box.dw("brief").stdout
    assert "starter" not in box.write({"docs/design-system.md": "# Ours\n"}).dw("brief").stdout


def test_a_unit_that_adds_no_code_is_not_refactored(box):
    reads_data = "def triple(a):\n    return a * int(open('factor.txt').read())\n"
    plan = ONE_UNIT.replace("`calc.py`,", "`factor.txt`,")
    approved(box, plan, files={"calc.py": reads_data, "factor.txt": "2", "tests/test_calc.py": ""})
    red(box)
    assert hand_over(box.write({"factor.txt": "3"}), "implementer", report("factor.txt"))["step"] == "audit"
