"""Properties of the transition table, whatever the order of events."""

from collections import namedtuple

import pytest
from hypothesis import given
from hypothesis import strategies as st

from donewell.flow import events
from donewell.flow.item import Item
from donewell.flow.messages import checked_message, message_from_ask, type_of_ask
from donewell.flow.steps import row_for
from donewell.project.base import Base

Now = namedtuple("Now", "identity head")
TREES = st.sampled_from(["a", "b"])
GATES = st.builds(
    events.Gated,
    tree=TREES,
    verdict=st.sampled_from(["pass", "fail", "incomplete"]),
    tier=st.integers(0, 3),
    floor=st.just(0),
    reasons=st.just([]),
    message=st.sampled_from(["fix: one", "fix: two"]),
    findings=st.just(""),
)
AGENTS = st.one_of(GATES, st.just(events.Asked("why?")), st.just(events.Refused("no")))
PERSONS = st.sampled_from(
    ["go", events.Answered("so", "terminal"), events.Reopened("go", ""), events.TierSet(1, 2)]
)


def new_item():
    return Item("001", events.Started(ask="x", tier=1, reasons=[], base=Base("t", ""), folder="", attempts=3))


@given(st.lists(AGENTS | PERSONS, max_size=12), TREES)
def test_a_commit_needs_a_go_for_this_very_tree_and_message(history, tree):
    item, approved = new_item(), set()
    for event in history:
        if event != "go":
            item.apply(event)
        elif item.gated and item.gated.verdict != "fail":
            approved.add((item.gated.tree, item.gated.message, item.gated.verdict))
            item.apply(events.Approved(item.gated.code, "terminal"))
    if row_for(item, Now(tree, None)).step == "commit":
        assert (tree, item.message, item.gated.verdict) in approved


@given(st.lists(AGENTS, max_size=20), TREES)
def test_an_agent_alone_neither_lowers_the_tier_nor_outlasts_its_budget(history, tree):
    item = new_item()
    for event in history:
        item.apply(event)
    refusals = sum(
        isinstance(event, events.Refused) or getattr(event, "verdict", "") == "fail" for event in history
    )
    assert item.tier >= 1
    assert refusals < 3 or row_for(item, Now(tree, None)).actor == "person"


@given(st.text(min_size=1).filter(str.strip))
def test_any_ask_gives_a_conventional_message(ask):
    assert checked_message(message_from_ask(ask))


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        ("Fix the crash on empty input.", "fix: the crash on empty input"),
        ("Rename add to plus", "refactor: rename add to plus"),
        ("CSV export for orders", "feat: CSV export for orders"),
        ("docs(api): list the errors", "docs(api): list the errors"),
    ],
)
def test_the_default_message(ask, message):
    assert message_from_ask(ask) == message


@pytest.mark.parametrize(
    ("ask", "kind"),
    [
        ("Fix a typo in the install guide", "docs"),
        ("Update the README.md", "docs"),
        ("Document the retry option", "docs"),
        ("Add a comments page", "feat"),
        ("Add CSV export and update the README", "feat"),
        ("Add a docs search box", "feat"),
        ("Show a preview of the README", "feat"),
        ("Fix the crash when parsing docstrings", "fix"),
    ],
)
def test_an_ask_is_for_docs_only_when_they_are_its_object(ask, kind):
    assert type_of_ask(ask) == kind
