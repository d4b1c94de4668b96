import re

import pytest

from donewell.flow import events, person
from donewell.flow.items import create_item, open_item, record
from donewell.flow.parallel import backlog
from donewell.flow.starting import opening
from donewell.flow.status.board import board_of
from donewell.flow.status.page import status_page
from donewell.flow.status.saving import save_page
from donewell.flow.status.terminal import describe_board
from donewell.flow.status.wording import _WAITS_FOR
from donewell.flow.steps import TABLE, next_step
from donewell.project import consent
from donewell.project.errors import DwError
from donewell.project.repo import Repo
from support.projects import configure
from support.secrets import github_token
from support.statuses import at_the_go, text_of


def open_in(repo, ask):
    return create_item(repo, opening(repo, ask, "", 1, None)[0])


def worktree(box, name):
    box.git("worktree", "add", "-q", "--detach", str(box.root.parent / name))
    return Repo.around(box.root.parent / name)


def test_every_step_has_its_own_words():
    assert {row.step for row in TABLE} - {"closed"} <= _WAITS_FOR.keys()


def test_the_work_of_every_worktree_is_shown_with_what_needs_the_person_first(box):
    repo = configure(box, lint="true").commit().repo
    open_in(repo, "Put aside")
    person.pause(repo)
    open_in(repo, "Busy here")
    asking, broken = worktree(box, "asking"), worktree(box, "broken")
    record(asking, open_in(asking, "Ask there"), events.Asked("Red \x1b[2J or\nblue?"))
    open_in(broken, "Lost")
    (box.root.parent / "broken" / ".git").write_text("gitdir: nowhere")
    consent.take_answer(asking, consent.offer_for("x", "Push it?", ["Push"], "dw propose"))
    backlog.add(repo, "Later")

    printed, seen = box.dw("status").stdout, box.dw_json("status")

    order = ["Needs you", "Push it?", "003-ask-there", asking.root, r"Red \x1b[2J or blue?", "dw answer TEXT"]
    order += [
        "In progress",
        "002-busy-here",
        "Paused",
        "dw resume 001",
        "Queued",
        "Later",
        "004-lost is left out",
    ]
    assert re.search(".*".join(map(re.escape, order)), printed, re.DOTALL), printed
    assert [item["state"] for item in seen["items"]] == ["needs-you", "working", "paused"]
    assert (seen["item"], seen["paused"], seen["queued"]) == ("002-busy-here", ["001-put-aside"], ["Later"])
    assert "2 decisions wait for you" in status_page(board_of(repo))


def test_evidence_for_other_files_is_never_shown_as_a_pass(box):
    at_the_go(box)
    fresh = status_page(board_of(box.repo))
    box.write({"app.py": "edited\n"})
    stale = status_page(board_of(box.repo))

    assert "ready for your go" in fresh and "Checks Passed" in text_of(fresh) and "<img" in fresh
    assert "Proven AC1" in text_of(fresh) and "Defect AC2" in text_of(fresh)
    assert "no test proves AC2, AC3; 1 open defect; 2 notices; 1 review remark" in text_of(fresh)
    assert "ready for your go" not in stale and "<img" not in stale
    for said in ("Checks Out of date", "Review Out of date", "Proven earlier AC1", "No screenshot shows"):
        assert said in text_of(stale)
    assert "[Gate]" in describe_board(board_of(box.repo))


def test_a_reworded_criterion_loses_its_evidence_and_a_damaged_document_is_named(box):
    item = at_the_go(box)
    box.replace(item.documents[0], "AC1: first", "AC1: other")
    box.write({f"docs/qa/defects/{item.id}.md": b"\xff"})
    shown = text_of(status_page(board_of(box.repo)))
    assert "No test AC1 other" in shown and "is not UTF-8" in shown and "Defects Not known" in shown


def test_the_page_holds_no_secret_and_no_home(box, home):
    at_the_go(box, f"in {home}/a with {github_token()}")
    page = status_page(board_of(box.repo))
    assert "in ~/a with [REDACTED]" in page and github_token() not in page and f"{home}/" not in page


def test_writing_the_page_changes_nothing_else(box):
    at_the_go(box)
    for _ in range(2):
        assert box.dw_json("status", "--html", "out/[a] page.html")["exit"] == 0
    assert next_step(box.repo).step == "go" and "<h1>" in box.read("out/[a] page.html")

    box.write({"index.html": "<p>Mine</p>"})
    for name, cause in (("index.html", "left alone"), ("conftest.py", "ends in .html")):
        with pytest.raises(DwError, match=cause):
            save_page(board_of(box.repo), str(box.root / name))
    assert box.read("index.html") == "<p>Mine</p>"


@pytest.mark.parametrize(("url", "is_linked"), [("https://example.org/1", True), ("javascript:1", False)])
def test_a_closed_item_keeps_its_evidence(box, url, is_linked):
    at_the_go(box)
    record(box.repo, open_item(box.repo), events.Committed("a" * 40, url))
    page = status_page(board_of(box.repo))
    assert "Nothing waits for you" in page and "Proven AC1" in text_of(page)
    assert (f'href="{url}"' in page) == is_linked
