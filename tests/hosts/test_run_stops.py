"""Every way in which a run stops, and how it goes on."""

import os
import signal
import subprocess
import sys
import time
from contextlib import closing
from decimal import Decimal
from pathlib import Path

import pytest

from donewell.models import accounts
from donewell.models.money import Price
from donewell.selftest.rigs.model import fail, say, shell
from support.repos import Sandbox
from support.runs import ASK, DONE, FIX, MEND, host_for, run, worktree_of
from support.servers import serving
from support.terminal import Terminal

pytestmark = pytest.mark.hosts
DW_RUN = [sys.executable, "-m", "donewell", "run"]
TICK = shell("setsid sh -c 'while :; do echo >> ticks.log; sleep 0.05; done' & sleep 200")


@pytest.fixture
def claude(box, tmp_path):
    return host_for("claude", box, tmp_path, files={".gitignore": "__pycache__/\n*.log\n"})


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def is_still(path):
    size = path.stat().st_size
    time.sleep(0.5)
    return path.stat().st_size == size


def person(host, *arguments):
    return Sandbox(worktree_of(host), create=False).person(*arguments, env={"HOME": str(host.home)})


def paying(name, account, box, tmp_path, monkeypatch):
    """Each turn costs about $0.0005, and the estimate of a call is less."""
    host = host_for(name, box, tmp_path, "\n[models.tokens]\ninput = 10\noutput = 1\n")
    monkeypatch.setenv("HOME", str(host.home))
    accounts.confirm(account, balance=Decimal(5), price=Price(input=Decimal(3), output=Decimal(15)))
    return host


def test_a_question_stops_the_run_and_its_answer_reaches_a_fresh_process(claude):
    asked = run(claude, ASK, "--approve", "clarify", script=[say("QUESTION: Round or not?")])
    assert (asked["exit"], asked["ending"], asked["step"]) == (3, "waiting", "question")
    assert "Round or not?" in claude.dw("run", "--resume").stdout
    person(claude, "answer", "Never round")

    verified = run(claude, "--resume", script=[FIX, DONE])

    assert (verified["exit"], verified["step"]) == (3, "go")
    assert verified["model"].saw("Never round") and verified["model"].saw(ASK)
    assert run(claude, "--resume", asked["run"], "--approve", "go")["ending"] == "committed"


def test_at_a_terminal_it_asks_there_and_then(claude):
    model = claude.model([say("QUESTION: Round or not?"), FIX, DONE])
    with closing(Terminal()) as terminal:
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal.device)
        with claude.start([*DW_RUN, ASK], model, **streams) as process:
            terminal.wait_for("Round or not?")
            terminal.submit("Never round")
            terminal.wait_for("1. Commit")
            terminal.press("1\r")
            terminal.wait_for("git merge dw/fix-halve")
            assert process.wait(60) == 0
    assert "330 tokens" in terminal.screen and "Tell the" not in terminal.screen


def test_the_agents_word_counts_for_nothing(claude):
    ended = run(claude, ASK, "--approve", "go", script=[shell(MEND), DONE, DONE, DONE])

    assert (ended["exit"], ended["ending"], ended["usage"]["calls"]) == (1, "stuck", 3)
    assert ended["model"].saw("Step: gate")


def test_an_agent_that_does_nothing_ends_in_a_question(claude):
    ended = run(claude, ASK)

    assert (ended["ending"], ended["usage"]["calls"]) == ("waiting", 2)
    assert "Nothing has changed yet" in ended["dialog"]["question"]


@pytest.mark.parametrize("name", ["claude", "codex"])
def test_a_rate_limit_keeps_the_work(name, box, tmp_path):
    host = host_for(name, box, tmp_path)

    limited = run(host, ASK, "--approve", "go", script=[FIX, fail(429)])

    assert (limited["exit"], limited["ending"], limited["step"]) == (3, "rate-limit", "change")
    assert run(host, "--resume", script=[DONE])["ending"] == "committed"


@pytest.mark.parametrize("name", ["claude", "codex"])  # one keeps the limit itself
def test_the_limit_of_turns(name, box, tmp_path):
    ended = run(host_for(name, box, tmp_path), ASK, "--turns", "2", script=[shell("sleep 0.3")] * 30)

    assert (ended["exit"], ended["ending"]) == (3, "turns") and len(ended["model"].requests()) < 10


@pytest.mark.parametrize("walls", [[], ["--no-sandbox"]])
def test_the_limit_of_time_ends_every_process(claude, walls):
    for minutes in ("0.05", "0.2", "0.8"):  # a busy machine needs longer to start the host
        ended = run(
            claude,
            *(["--resume"] if minutes != "0.05" else [ASK]),
            "--minutes",
            minutes,
            *walls,
            script=[TICK],
        )
        if (ticks := Path(ended["worktree"], "ticks.log")).exists():
            break

    assert (ended["exit"], ended["ending"], ended["usage"]["tokens_are_whole"]) == (3, "time", False)
    wait_until(lambda: is_still(ticks))


def test_a_paid_call_needs_a_cap_and_a_yes_and_stops_at_the_cap(box, tmp_path, monkeypatch):
    host = paying("claude", "anthropic", box, tmp_path, monkeypatch)
    uncapped, unasked = run(host, ASK), run(host, "--resume", "--max-usd", "0.001")
    assert (uncapped["exit"], unasked["exit"]) == (2, 3) and "Pay for a call" in unasked["reason"]
    assert not uncapped["model"].requests() and not unasked["model"].requests()
    person(host, "approve", "2")

    ended = run(host, "--resume", script=[shell("true")] * 30)

    assert (ended["ending"], len(ended["model"].requests())) == ("spending", 2)
    assert Decimal(ended["usage"]["usd"]) == pytest.approx(Decimal("0.0012"))


def test_a_paid_call_that_was_cut_off_has_an_unknown_cost(box, tmp_path, monkeypatch):
    host = paying("codex", "openai", box, tmp_path, monkeypatch)
    run(host, ASK, "--max-usd", "0.001")
    person(host, "approve", "2")

    ended = run(host, "--resume", script=[shell("sleep 0.3")] * 30)

    assert (ended["ending"], ended["usage"]["usd"]) == ("spending", None) and "cost unknown" in ended[
        "progress"
    ]
    again = run(host, "--resume", "--max-usd", "1")
    assert "dw models settle" in again["reason"] and not again["model"].requests()


def test_kill_9_leaves_no_process_and_no_login_and_the_run_goes_on(claude, box):
    quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    with claude.start([*DW_RUN, ASK, "--approve", "go"], claude.model([FIX, TICK]), **quiet) as process:
        wait_until(lambda: list(claude.home.glob(".local/share/donewell/worktrees/*/*/ticks.log")))
        assert "still going" in claude.dw("run", "--resume").stderr
        os.kill(process.pid, signal.SIGKILL)
    wait_until(lambda: is_still(worktree_of(claude) / "ticks.log"))

    ended = run(claude, "--resume", script=[DONE])

    assert (ended["ending"], ended["usage"]["calls"], ended["usage"]["tokens_are_whole"]) == (
        "committed",
        2,
        False,
    )
    assert not list(box.root.glob(".git/worktrees/*/donewell/calls/*/private"))


def test_a_reply_is_not_asked_for_again_after_a_kill_in_the_gate(claude):
    slow_once = "import os, time\nif not os.path.exists('once.log'):\n    open('once.log', 'w')\n    time.sleep(200)\n"
    Sandbox(claude.project, create=False).commit(
        {"conftest.py": slow_once.replace("'once.log'", "os.environ.get('DW_REAL_ROOT', '.') + '/once.log'")}
    )
    quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    with claude.start([*DW_RUN, ASK, "--approve", "go"], claude.model([FIX, DONE]), **quiet) as process:
        wait_until(lambda: list(claude.home.glob(".local/share/donewell/worktrees/*/*/once.log")))
        os.kill(process.pid, signal.SIGKILL)

    ended = run(claude, "--resume")

    assert ended["ending"] == "committed" and not ended["model"].requests()


def test_the_agent_reaches_only_what_is_listed(claude):
    with serving("listed") as listed, serving("unlisted") as unlisted:
        claude.servers = {8002: listed.RequestHandlerClass, 8003: unlisted.RequestHandlerClass}
        both = shell("for port in 8002 8003; do curl -s --noproxy '' http://127.0.0.1:$port/x; done")
        ended = run(claude, ASK, "--allow", "127.0.0.1:8002", script=[both, say("QUESTION: More?")])

    assert (listed.seen, unlisted.seen) == (["/x"], [])
    assert "the sandbox denied 127.0.0.1:8003" in ended["progress"]
