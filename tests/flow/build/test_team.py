"""The designer, the lanes, QA and the writer, on the example app. No browser is used here."""

import pytest

from donewell.flow import person
from donewell.flow.starting import start
from donewell.flow.steps import next_step
from donewell.selftest.demo import example_repository, play
from donewell.selftest.journey import ASK, ITEM, Edit, Move, Part, journey
from support.guarded import use_tool
from support.repos import Sandbox

DEFECTS, REVIEW = f"docs/qa/defects/{ITEM}.md", f"docs/design-reviews/{ITEM}.md"


class Team:
    def __init__(self, home):
        self.repo = example_repository(home)
        self.box = Sandbox(self.repo.root, create=False)
        self.moves = iter(journey(has_browser=False))
        self.step = start(self.repo, ASK, tier=2)

    def up_to(self, step):
        while self.step.step != step:
            self.step = play(self.repo, self.step, next(self.moves)).step
        return self

    def act(self, role, *edits):
        self.step = play(self.repo, self.step, Move("", [Part(role, list(edits))], "")).step
        return self.step


@pytest.fixture
def team(tmp_path, monkeypatch):
    monkeypatch.setenv("DW_BROWSER", "none")
    return Team(tmp_path)


def test_each_lane_works_in_its_own_worktree_and_abandoning_keeps_that_work(team):
    box = team.up_to("green").box
    assert team.step.roles == ["frontend", "backend"]
    assert f"{box.root}/.dw-lanes/frontend" in box.dw("brief", "frontend").stdout

    def may_write(path):
        return use_tool(box, "Write", "dw:frontend", file_path=path, content="")[0] == "allow"

    places = [".dw-lanes/frontend/ui/a.js", ".dw-lanes/frontend/server/a.py", "ui/a.js"]
    assert list(map(may_write, places)) == [True, False, False]
    assert "has not reported" in box.write({places[0]: "half done"}).dw_json("done")["remark"]
    assert "- [ ] **U1: Report and show the Python version (green)**" in box.read(f"docs/pipeline/{ITEM}.md")
    ref = box.person("abandon").stdout.split(" and ")[-1].split(".\n")[0]
    assert (box.git("show", f"{ref}:ui/a.js"), len(box.git("worktree", "list").splitlines())) == (
        "half done",
        1,
    )


def test_qas_word_is_not_a_pass_and_two_failed_repairs_end_with_the_person(team):
    team.up_to("repair").act("frontend", Edit("ui/app.js", "// Fixed.\n"))
    assert "no defect is open" in team.act("qa", Edit(DEFECTS, "Status: verified", "Status: open")).brief
    team.act("qa", Edit("tests/test_page.py", "", "            self.assertIn(f'id=\"{name}\"', page)\n"))
    assert (team.step.step, "Keep the defect open" in team.step.brief) == ("stuck", True)
    team.box.dw("restore", "tests", "docs")
    team.step = person.answer(team.repo, "test", "It is not fixed.").step
    assert team.act("qa").role == "frontend"
    team.act("frontend", Edit("ui/app.js", "// Really fixed.\n"))
    assert "After two rounds of fixes" in team.act("qa").dialog.question


def test_only_the_captures_that_a_report_names_are_committed(team):
    box, folder = team.up_to("repair").box, f"docs/qa/evidence/{ITEM}"
    team.act("frontend", Edit("ui/app.js", '"#python-build"', '"#build"'))
    names = ["try/dom.html", "try/screenshot.png", "retry/screenshot.png", "try/step-open.png", "a [1].log"]
    cites = Edit(DEFECTS, "See retry/screenshot.png.\nStatus: verified", "Status: open")
    team.act("qa", cites, *(Edit(f"{folder}/{name}", "captured") for name in names))
    assert box.git("ls-files", folder) == f"{folder}/retry/screenshot.png"
    assert box.git("status", "--porcelain") == ""
    assert f"{folder}/try/step-open.png" in box.dw("brief").stdout

    team.act("designer", Edit(REVIEW, "All of `try/` fits, as step-open.png shows.\n\nVerdict: APPROVED\n"))
    cited = [f"{folder}/retry/screenshot.png", f"{folder}/try/step-open.png"]
    left = sorted(team.repo.relative(path) for path in (box.root / folder).rglob("*") if path.is_file())
    assert box.git("ls-files", folder).splitlines() == left == cited
    assert box.read(".git/donewell/captures/try/dom.html") == "captured"


def test_a_designer_who_is_never_content_ends_with_the_person(team):
    team.up_to("design-check")
    for round_ in range(2):
        assert team.act("designer", Edit(REVIEW, "Verdict: CHANGES REQUIRED\n")).role == "frontend"
        team.act("frontend", Edit("ui/styles.css", f"/* {round_} */\n"))
        assert team.act("qa").step == "design-check"
    assert team.act("designer", Edit(REVIEW, "Verdict: CHANGES REQUIRED\n")).actor == "person"
    person.approve(team.repo, "test", [], "2")
    team.box.dw("done")
    assert next_step(team.repo).role == "writer"
