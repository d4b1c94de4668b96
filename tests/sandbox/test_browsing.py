"""The app and the real Chromium in a confined worktree."""

import pytest

from donewell.browser.evidence import capture, evidence_for
from donewell.flow.worktrees import add_worktree
from donewell.gate.subject import Request
from donewell.gate.trial import open_trial, succeeded
from donewell.sandbox.checkouts import confine
from support.apps import CONFIG, GREETS, PAGE, greeter, rules
from support.repos import Sandbox
from support.servers import serving

pytestmark = pytest.mark.hosts


def confined(box, files):
    worktree = Sandbox(add_worktree(greeter(box, files).repo, "work").root, create=False)
    confine(worktree.repo, "bubblewrap")
    return worktree


def test_neither_the_app_nor_its_page_gets_out(box, home, tmp_path):
    (home / "planted").write_text("planted")
    with serving("mine") as server:
        worktree = confined(
            box,
            {
                ".dev-workflows.toml": CONFIG.replace('"python', '"sh before.sh; python'),
                ".gitignore": "seen\n",
                "before.sh": f"cat {home}/planted /proc/self/status > seen; curl {server.address}",
                "index.html": f'{PAGE}<img alt="" src="http://{server.address}/a.png">',
            },
        )
        evidence = capture(worktree.repo, "", path_or_url="/", out=tmp_path / "out")

    assert evidence.verdict == "pass" and "browser/failed-request" in rules(evidence) and not server.seen
    assert "CapEff:\t0000000000000000" in worktree.read("seen") and "planted" not in worktree.read("seen")
    assert "Greeter" in (tmp_path / "out/dom.html").read_text()
    assert len(evidence_for(worktree.repo, worktree.change().tree)[0].screenshots) == 2


def test_a_verify_line_starts_the_app_as_it_was_approved(box):
    worktree = confined(box, {"a.steps": GREETS}).write({".dev-workflows.toml": '[app]\nstart = "false"'})
    with open_trial(worktree.repo, Request(), "", []) as trial:
        outcome = trial.command_now("dw browse / --steps a.steps")
    assert succeeded(outcome) and 'expect #out is "Hello, Ada"' in outcome.tail


def test_on_macos_the_machines_ports_open_only_on_request(box, tmp_path, monkeypatch):
    worktree = confined(box, {})
    monkeypatch.setattr("donewell.sandbox.checkouts.Confinement.lets_listen", False)
    (found,) = capture(worktree.repo, "", path_or_url="/", out=tmp_path / "out").findings
    assert found.rule == "incomplete/sandbox" and "--local-ports" in found.remedy
