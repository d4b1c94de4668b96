"""Decides whether an agent may end its turn with the tree as it is, within budgets that always let it go."""

import time
from typing import NamedTuple

from msgspec.structs import replace

from donewell.flow.conversation import Conversation
from donewell.flow.events import Abandoned, Paused
from donewell.flow.gating import item_request
from donewell.flow.item import Item
from donewell.flow.items import current_item, one_at_a_time
from donewell.flow.steps import row_for
from donewell.gate.engine import run_gate
from donewell.gate.subject import NotSetUp, Request, Subject
from donewell.gate.verdict import Report
from donewell.gate.wording import WAY_OUT, describe_findings, printable
from donewell.project.base import Base
from donewell.project.change import Change
from donewell.project.config import CONFIG_NAME
from donewell.project.errors import DwError
from donewell.project.files import read_json
from donewell.project.findings import Finding, counted, digest, listing
from donewell.project.policy import untrusted_commands
from donewell.project.repo import Repo
from donewell.project.snapshot import Snapshot

BLOCKS_PER_FAILURE = 2
BLOCKS_PER_TURN = 3


class Ruling(NamedTuple):
    block: str | None = None  # for the agent, who goes on
    tell: str | None = None  # for the person, as the turn ends
    is_final: bool = True  # the same tree need not be looked at again


def rule_on_stop(repo: Repo, folder: str, conversation: Conversation, snapshot: Snapshot) -> Ruling:
    item = current_item(repo)
    if item and item.is_open and (item.stashes or (item.head != snapshot.head and not item.build)):
        item = _caught_up(repo, snapshot)
    step = row_for(item, snapshot).step if item else None
    if item and item.gated and item.gated.tree == snapshot.identity and item.gated.verdict != "fail":
        conversation.clean_tree = snapshot.tree  # `dw done` has judged this very tree
        return Ruling()
    if item and _is_set_aside(item, snapshot):
        conversation.begin(snapshot)
        return Ruling()
    if item and item.is_open and item.stage != "change" and not _touches_code(repo, item, snapshot):
        return Ruling()
    asked = item.asked if item and item.is_open else None
    question = asked.text if asked else read_json(repo.local_state("question.json"))
    if question or step == "stuck":
        said = (
            f"The agent asks: {question}" if question else "The gate has refused it too often; see `dw next`."
        )
        return Ruling(tell=conversation.once(digest(said), _unverified(said)), is_final=False)
    if item and item.is_open and item.build and item.build.unit:  # its tests may be red on purpose
        said = f"{item.build.unit.id} of item {item.id} is not finished. /dw:resume goes on with it."
        return Ruling(tell=conversation.once(digest(said), _unverified(said)))
    request = _request(repo, folder, conversation, item if item and item.is_open else None)
    try:
        return _judge(repo, conversation, request)
    except NotSetUp:
        return Ruling()
    except DwError as error:
        return _on_error(repo, conversation, snapshot, str(error))


def _caught_up(repo: Repo, snapshot: Snapshot) -> Item | None:
    from donewell.flow.work import catch_up

    with one_at_a_time(repo):
        if (item := current_item(repo)) and item.is_open:
            catch_up(repo, item, snapshot)
        return item


def _is_set_aside(item: Item, snapshot: Snapshot) -> bool:
    """What the person has just paused or abandoned is no longer the agent's to finish."""
    event = item.paused or item.ending
    return isinstance(event, Paused | Abandoned) and event.tree == snapshot.tree


def _touches_code(repo: Repo, item: Item, snapshot: Snapshot) -> bool:
    return any(not path.startswith("docs/") for path in Change(repo, item.base.tree, snapshot.tree).paths)


def _request(repo: Repo, folder: str, conversation: Conversation, item: Item | None) -> Request:
    if item:
        return item_request(item, item.message)
    base = None
    if conversation.found_tree:
        base = Base(
            conversation.found_tree,
            "the tree as this conversation found it",
            repo.tree_of(conversation.found_head),
        )
    return Request(folder=folder, pinned_base=base, tier=0, lowered_from=3)


def _judge(repo: Repo, conversation: Conversation, request: Request) -> Ruling:
    subject = Subject(repo, request)
    if not subject.change.files and not subject.snapshot.dirty_submodules:
        return Ruling()
    if commands := untrusted_commands(repo, subject.policy):
        said = (
            f"Hooks run `{commands[0]}` only once it is trusted on this machine: run `dw init` or /dw:setup."
        )
        return Ruling(tell=conversation.once("untrusted", _unverified(said)), is_final=False)
    seconds = subject.settings.stop_seconds - conversation.turn_seconds
    out_of_time = (
        f"The checks need more than `stop_seconds` ({subject.settings.stop_seconds:g}). Run `dw gate`."
    )
    if seconds <= 0:
        return Ruling(tell=conversation.once("time", _unverified(out_of_time)))

    edited = Change(repo, conversation.clean_tree or subject.base.tree, subject.change.tree).files
    only_tests = bool(edited) and all(file.kind in ("test", "docs") for file in edited)
    started = time.monotonic()
    report = run_gate(repo, replace(request, fail_fast=not only_tests, seconds=seconds))
    conversation.turn_seconds += time.monotonic() - started

    red = _deliberately_red(report, {file.path for file in subject.change.files}) if only_tests else []
    if failures := [item for item in report.blocking if item not in red]:
        return _on_failures(conversation, replace(report, findings=failures))
    conversation.blocks, conversation.clean_tree = {}, subject.change.tree
    if conversation.turn_seconds >= subject.settings.stop_seconds and report.gaps:
        return Ruling(tell=conversation.once("time", _unverified(out_of_time)))
    news = [conversation.once(item.id, _unverified(f"{item.message}. {item.remedy}")) for item in report.gaps]
    if red:
        places = listing(sorted({item.anchor or item.message for item in red}), 3)
        said = f"Donewell: only tests changed, and they are red: {places}."
        news.append(conversation.once(digest([item.id for item in red]), said))
    for item in report.findings:
        if item.rule.startswith(("replay/", "policy/")) and item.level == "notice":
            news.append(conversation.once(item.id, f"Donewell: {item.anchor} {item.message}"))
    return Ruling(tell=printable("\n".join(list(filter(None, news))[:5])) or None)


def _deliberately_red(report: Report, changed: set[str]) -> list[Finding]:
    """A test that is written before its code fails on purpose, and a type checker may say so too."""
    in_new_tests = [item for item in report.blocking if item.path is None or item.path in changed]
    red = [item for item in in_new_tests if item.rule.endswith("/failed")]
    return red and red + [item for item in in_new_tests if item.path and item.rule.startswith("type")]


def _on_failures(conversation: Conversation, report: Report) -> Ruling:
    first = report.blocking[0]
    reason = (
        f"Donewell: this change has {counted(len(report.blocking), 'new failure')}.\n"
        f"{describe_findings(report, ('block',))}\n{WAY_OUT}"
    )
    summary = f"It still fails: {first.anchor} {first.message}. `dw gate` shows it all."
    return _block_or_give_up(conversation, [item.id for item in report.blocking], reason, summary)


def _on_error(repo: Repo, conversation: Conversation, snapshot: Snapshot, error: str) -> Ruling:
    """Breaking the config must not be a way past the gate. Any other error is not the agent's to fix."""
    paths = Change(repo, conversation.found_tree or snapshot.tree, snapshot.tree).paths
    if CONFIG_NAME in error and any(path.endswith(CONFIG_NAME) for path in paths):
        return _block_or_give_up(conversation, [digest(error)], f"Donewell: {error} Repair your edit.", error)
    return Ruling(
        tell=conversation.once(digest(error), _unverified(error[0].upper() + error[1:])), is_final=False
    )


def _block_or_give_up(conversation: Conversation, failures: list[str], reason: str, summary: str) -> Ruling:
    has_room = any(conversation.blocks.get(failure, 0) < BLOCKS_PER_FAILURE for failure in failures)
    if not has_room or conversation.turn_blocks >= BLOCKS_PER_TURN:
        return Ruling(tell=conversation.once(digest(sorted(failures)), _unverified(summary)))
    conversation.turn_blocks += 1
    conversation.blocks |= {failure: conversation.blocks.get(failure, 0) + 1 for failure in failures}
    return Ruling(block=reason, is_final=False)


def _unverified(why: str) -> str:
    return printable(f"Donewell: this change is unverified. {why}")
