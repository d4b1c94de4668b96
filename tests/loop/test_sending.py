"""Calls on a Dask cluster, and paid calls."""

import os
import re
import signal
from decimal import Decimal

import pytest

from donewell.loop.cluster import checked_address
from donewell.models import accounts
from donewell.models.ledger import Authorised, Record
from donewell.models.money import Price
from donewell.project.errors import DwError
from support.cluster import cluster_for, worker_with
from support.loops import UNINDENT, app_with_a_loop, by_prompt, checkout_of, claude_in, dw, results, stand_in

EDITS = [UNINDENT.format(name) for name in ("styles.css", "app.js", "app.js")]


@pytest.fixture
def host(box, tmp_path):
    return claude_in(box, tmp_path)


def killing_the_first_worker(host, folder, seen):
    """A script. `seen` gets the attempt of each conversation that reaches the model."""

    def act(prompt):
        number = int(re.search(r"Attempt (\d+)\.", prompt)[1])
        if number == 1 and number not in seen:
            os.kill(worker_with(folder, "001-implementer-1"), signal.SIGKILL)
        seen.append(number)
        return EDITS[number - 1], "IDEA: fewer spaces"

    return by_prompt(host, act)


def allow_paying(box, host, monkeypatch):
    """Starts a run, which waits for a yes. Then records one, as a person's answer does."""
    monkeypatch.setenv("HOME", str(host.home))
    accounts.confirm("anthropic", balance=Decimal(50), price=Price(input=Decimal(3), output=Decimal(15)))
    run = dw(host, "loop", "run")
    assert (run["status"], run["usage"]["calls"]) == ("paused", 0) and "Pay for a call" in run["reason"]
    record = Record(box.repo, run["run_id"])
    record.append(Authorised("anthropic", Decimal(1)))
    return record


@pytest.mark.parametrize(
    "address", ["127.0.0.1:8786", "tcp://localhost:1", "tcp://[::1]:1", "tls://a.invalid:1"]
)
def test_loopback_or_tls_will_do(address):
    assert checked_address(address).endswith(address)


@pytest.mark.parametrize(
    "address",
    [
        "a.invalid:1",
        "tcp://127.0.0.1.invalid:1",
        "tcp://127.0.0.1:1@a.invalid:1",
        "ws://localhost:1",
        "localhost",
    ],
)
def test_any_other_address_is_refused_unseen(address):
    with pytest.raises(DwError, match="tls://"):
        checked_address(address)


@pytest.mark.hosts
def test_a_cluster_finishes_the_run_with_a_worker_killed(box, host, tmp_path):
    app_with_a_loop(box, tmp_path, width=2)
    before, (cluster, address) = checkout_of(box), cluster_for(host, tmp_path / "dask")
    script = killing_the_first_worker(host, tmp_path / "dask", [])
    run = dw(host, "loop", "run", "--scheduler", address, script=script, before=cluster)
    assert results(run) == ["accepted", "rejected", "accepted"], run["reason"]
    assert "001-implementer-1 was lost: its worker died" in run["progress"]
    assert run["usage"]["calls"] == 4 and checkout_of(box) == before
    assert box.git("diff", "--name-only", "HEAD", run["best_commit"]).split() == [
        "ui/app.js",
        "ui/styles.css",
    ]


@pytest.mark.hosts
def test_a_paid_call_is_not_made_again_when_its_worker_dies(box, host, tmp_path, monkeypatch):
    app_with_a_loop(box, tmp_path, billing="paid", max_paid_usd=1, max_iterations=1)
    record, seen = allow_paying(box, host, monkeypatch), []
    cluster, address = cluster_for(host, tmp_path / "dask", "tls")
    script = killing_the_first_worker(host, tmp_path / "dask", seen)
    run = dw(host, "loop", "resume", "--scheduler", address, script=script, before=cluster)
    assert seen == [1] and run["status"] == "paused" and "dw models settle" in run["reason"], run["reason"]
    assert dw(host, "loop", "resume", script=script)["status"] == "paused" and seen == [1]
    record.settle_unknown("001-implementer-1", Decimal("0.25"))
    assert results(dw(host, "loop", "resume", script=script)) == ["accepted"]


@pytest.mark.hosts
def test_a_run_ends_at_its_cap(box, host, tmp_path, monkeypatch):
    app_with_a_loop(box, tmp_path, billing="paid", max_paid_usd=1)
    stand_in(host, {"Attempt": EDITS[0]}, usd=0.6)
    allow_paying(box, host, monkeypatch)
    run = dw(host, "loop", "resume")
    assert (run["status"], run["limit"], Decimal(run["usage"]["usd"])) == (
        "exhausted",
        "spending",
        Decimal("0.6"),
    )
    assert run["apply"]
