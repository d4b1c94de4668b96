"""One contract, which every tracker passes against its stand-in."""

import json

import pytest
from msgspec.structs import replace

from donewell.flow.proposing.proposal import draft_proposal
from donewell.flow.proposing.publish import publish
from donewell.flow.proposing.wishes import Drafting, Wishes
from donewell.flow.tracking import tickets
from donewell.flow.tracking.criteria import Pairing, Synced, sync_criteria
from donewell.gate.engine import run_gate
from donewell.gate.subject import Request
from donewell.project import decisions
from donewell.project.errors import DwError
from donewell.selftest.rigs.forge import Forge
from donewell.selftest.rigs.trackers import CRITERIA, INTRO, OUTRO, TITLE, TRACKERS, Jira, Linear, node
from donewell.ship.trackers import set_connection
from donewell.ship.trackers.ticket import Criterion, Edit
from support.projects import configure

PLAN = "docs/plans/export-plan.md"
LINK = "https://github.com/acme/app/pull/1"
HEADER, QUOTES = CRITERIA


@pytest.fixture(params=TRACKERS)
def service(request, box, monkeypatch):
    monkeypatch.setattr("donewell.project.http.time.sleep", lambda seconds: None)
    with request.param() as service:
        for name, value in service.variables.items():
            monkeypatch.setenv(name, value)
        set_connection(box.repo, service.connection)
        yield service


def only(*kinds):
    return pytest.mark.parametrize("service", kinds, indirect=True)


def criteria(box, service):
    return tickets.look_up(box.repo, service.id).ticket.criteria


def write_plan(box, *texts):
    rows = "".join(f"- AC{number}: {text}\n" for number, text in enumerate(texts, 1))
    box.write({PLAN: f"# Export\n\n## Acceptance Criteria\n\n{rows}\n## Units\n"})


def sync(box, service, answer=None):
    def asked(offer):
        assert answer is not None, f"it asked: {offer.dialog.question}"
        return answer

    return sync_criteria(box.repo, Pairing(service.id, PLAN), asked)


def test_a_ticket_is_read_as_an_ask_by_id_or_url(service, box):
    ticket = tickets.ticket_as_ask(box.repo, service.id.lower())

    assert (ticket.id, ticket.title, ticket.url) == (service.id, TITLE, service.url)
    assert ticket.criteria == [Criterion(text, False) for text in CRITERIA]
    assert f"> {INTRO}" in ticket.ask
    assert tickets.ticket_as_ask(box.repo, f" {service.url}?x=1\n") == ticket
    assert tickets.ticket_as_ask(box.repo, f"fix {service.id} today") is None
    with pytest.raises(DwError, match="that URL is not on"):
        tickets.ticket_as_ask(box.repo, service.url.replace("acme", "other"))
    with pytest.raises(DwError, match="Check the ticket's id"):
        tickets.ticket_as_ask(box.repo, service.id.replace("7", "8"))


def test_edits_touch_only_the_criteria(service, box):
    with tickets.tracker_for(box.repo, service.id) as tracker:
        tracker.edit_criteria(
            service.id, [Edit(HEADER, HEADER, tick=True), Edit(QUOTES, "Quotes"), Edit(None, "Ends")]
        )
        assert criteria(box, service) == [("Writes a header row", True), ("Quotes", False), ("Ends", False)]
        tracker.edit_criteria(service.id, [Edit(text, None) for text in (HEADER, "Quotes", "Ends")])
        assert criteria(box, service) == []
        with pytest.raises(DwError, match="edited just now"):
            tracker.edit_criteria(service.id, [Edit(HEADER, "Late")])
        tracker.edit_criteria(service.id, [Edit(None, "Again")])
    assert criteria(box, service) == [("Again", False)]
    assert all(kept in str(service.description) for kept in (INTRO, OUTRO, "no criterion"))


def test_a_ticket_without_a_description_gets_criteria(service, box):
    service.description = None
    write_plan(box, "Rejects a < b | @all *now*")
    assert sync(box, service).to_ticket
    assert len(criteria(box, service)) == 1
    assert sync(box, service) == Synced()


def test_a_ticket_only_moves_forwards(service, box):
    seen = []
    for status in ("review", "started", "done", "review"):
        assert tickets.tell_tracker(box.repo, service.id, status) == ""
        seen.append(service.state)
    assert seen == ["In Review", "In Review", "Done", "Done"]


def test_news_is_posted_once_whatever_page_it_is_on_and_if_an_answer_is_lost(service, box):
    service.comments += ["one", f"See {LINK}2", "three", "four"]
    news = tickets.News(link=LINK, deviations=["U1: used <b>tabs</b> for @all\n/close"], met=[QUOTES])
    service.loses_answer = True

    assert "Nothing is lost" in tickets.send_news(box.repo, service.id, news)
    assert tickets.deliver(box.repo, service.id) == ""
    assert (
        tickets.send_news(box.repo, service.id, replace(news, deviations=[*news.deviations, "U2: more"]))
        == ""
    )

    first, second = map(json.dumps, service.comments[4:])
    assert LINK in first and "tabs" in first and "\\n/close" not in first
    assert "U2: more" in second and "tabs" not in second
    assert [each.done for each in criteria(box, service)] == [False, True]


@pytest.mark.parametrize(("status", "cause"), [(401, "Check "), (429, "rate limit"), (500, "answered 500")])
def test_a_refusal_is_a_warning_and_loses_nothing(service, box, status, cause):
    service.faults += [(status, {"Retry-After": "600"} if status == 429 else {})] * 3
    warning = tickets.tell_tracker(box.repo, service.id, "started")

    assert cause in warning and service.token not in warning and service.state == "Todo"
    assert not any(service.token in path.read_text() for path in (box.root / ".git").rglob("*.json"))
    service.faults.clear()
    assert tickets.deliver(box.repo, service.id) == ""
    assert service.state == "In Progress" and not tickets.records(box.repo)[0].waiting


def test_a_passing_fault_is_retried_and_a_redirect_is_not_followed(service, box):
    service.faults.append((503, {"Retry-After": "1"}))
    assert tickets.look_up(box.repo, service.id).warning == ""
    with Forge() as elsewhere:
        service.faults.append((302, {"Location": elsewhere.address}))
        assert "302" in tickets.look_up(box.repo, service.id).warning and not elsewhere.asked


def test_without_a_token_the_copy_kept_here_serves(service, box, monkeypatch):
    ticket = tickets.ticket_as_ask(box.repo, service.id)
    for name in service.variables:
        monkeypatch.delenv(name)
    found = tickets.look_up(box.repo, service.id)
    assert found.ticket == ticket and "in the environment" in found.warning


def test_one_sided_changes_cross_over_and_only_a_conflict_asks(service, box):
    write_plan(box, f"`{HEADER}`.", "Ends with a newline")
    sync(box, service)
    assert [each.text for each in criteria(box, service)] == [HEADER, QUOTES, "Ends with a newline"]
    assert f"- AC3: {QUOTES}\n\n## Units" in box.read(PLAN)

    box.replace(PLAN, "Ends with a newline", "Ends with CRLF")
    service.set_criteria(["Writes a header row first", "Ends with a newline"])
    sync(box, service)
    assert [each.text for each in criteria(box, service)] == ["Writes a header row first", "Ends with CRLF"]
    assert f"- AC1: Writes a header row first\n- AC2: Ends with CRLF\n- ~~AC3: {QUOTES}~~\n" in box.read(PLAN)

    box.replace(PLAN, "CRLF", "one CRLF")
    service.set_criteria(["Writes a header row first", "Ends with LF"])
    assert len(sync(box, service, "Not yet").conflicts) == 1
    assert "one CRLF" in box.read(PLAN) and criteria(box, service)[1].text == "Ends with LF"
    assert not sync(box, service, "Keep the ticket's").conflicts
    assert "- AC2: Ends with LF\n" in box.read(PLAN)


@only(Linear)
def test_an_approved_plan_is_never_written_and_the_difference_stays_in_view(service, box):
    write_plan(box, *CRITERIA)
    before = box.read(PLAN)
    decisions.record(box.repo, decisions.DocumentApproved(PLAN, "digest"))
    sync(box, service)
    service.set_criteria(["Writes a header row first", "Is fast"])

    assert len(sync(box, service).not_taken) == len(sync(box, service).not_taken) == 3
    assert box.read(PLAN) == before
    assert [each.text for each in criteria(box, service)] == ["Writes a header row first", "Is fast"]


@only(Jira)
def test_jira_may_keep_criteria_in_a_field_of_their_own(service, box):
    set_connection(box.repo, replace(service.connection, criteria_field="customfield_1"))
    service.own_field = node("doc", node("bulletList", node("listItem", node("paragraph", "Is fast")))) | {
        "version": 1
    }
    description = service.description
    write_plan(box, "Is fast", "Writes UTF-8")
    sync(box, service)
    assert criteria(box, service) == [("Is fast", None), ("Writes UTF-8", None)]
    assert service.description == description


@only(Linear)
def test_only_a_person_connects_and_sync_sends_what_waited(service, box):
    set_connection(box.repo, None)
    connect = ("tracker", "connect", "linear", "--api", service.address)
    assert box.dw(*connect).returncode == 3
    assert box.dw("tracker", "give", "ABC-7", "--title", "Export", input="Text").returncode == 0
    assert (tickets.ticket_as_ask(box.repo, "ABC-7").title, service.asked) == ("Export", [])

    assert box.person("approve").returncode == box.dw(*connect).returncode == 0
    assert box.dw("tracker", "move", "abc-7", "started", env={"LINEAR_API_KEY": "old"}).returncode == 3
    assert box.dw_json("tracker")["waiting"] == ["ABC-7"]
    assert box.dw_json("tracker", "sync")["exit"] == 0 and service.state == "In Progress"
    assert "https://" in box.dw("tracker", "connect", "jira", "http://acme.invalid").stderr


def test_a_proposal_names_the_branchs_ticket_and_an_outage_loses_nothing(service, box, tmp_path):
    configure(box, lint="true").commit().git("clone", "-q", "--bare", ".", str(tmp_path / "remote.git"))
    box.git("remote", "add", "origin", str(tmp_path / "remote.git"))
    box.git("fetch", "-q")
    box.git("switch", "-qc", f"me/{service.id.lower().lstrip('#')}-export")
    box.commit({"guide.md": "Words\n"}, "docs: U1 add a guide\n\nDeviation (U1): shorter")
    assert service.url in Drafting(box.repo, Wishes()).described().body

    service.faults += [(500, {})] * 9
    assert "answered 500" in Drafting(box.repo, Wishes(issue=service.id)).described().warnings[-1]
    report = run_gate(box.repo, Request())
    of_a_work_item = draft_proposal(box.repo, tree=report.tree, report=report, issue=service.id)
    assert "answered 500" in of_a_work_item.warnings[-1]
    published = publish(box.repo, of_a_work_item)

    assert "Nothing is lost" in published.notes[-1] and not service.comments
    assert tickets.deliver(box.repo, service.id) == "" and "U1: shorter" in str(service.comments)
