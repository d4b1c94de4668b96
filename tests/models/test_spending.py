import os
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from datetime import timedelta
from decimal import Decimal

import pytest

from donewell.cli.spending import clear
from donewell.models import accounts, cache
from donewell.models.money import Price
from donewell.models.spending import THIS_CALL, WHOLE_RUN, Ledger, NotAllowed, plan_call
from donewell.project import consent
from donewell.project.config import parse_config
from donewell.project.models_config import Tokens
from donewell.project.repo import Repo
from support.catalogs import GO_KEY

CONFIG = parse_config("[models]\nmax_paid_usd = 2\n")
PRICE = Price(input=Decimal(3), output=Decimal(15))  # $0.45 for the default profile


@pytest.fixture
def repo(box):
    return Repo.around(box.root)


def paid(name):
    return plan_call(CONFIG, name, "implementer", "claude", {"ANTHROPIC_API_KEY": "dummy"})


def allowed(repo, answer=WHOLE_RUN, balance=10, **options):
    accounts.confirm("anthropic", balance=Decimal(balance), price=PRICE)
    ledger = Ledger(repo, "run", CONFIG, **options)
    ledger.authorise(paid("a"), ledger.decide(paid("a")), answer)
    return ledger


def later(monkeypatch, **interval):
    then = cache.utc_now() + timedelta(**interval)
    monkeypatch.setattr(cache, "utc_now", lambda: then)


def test_a_subscription_needs_nothing_and_has_no_dollars(repo):
    ledger, call = Ledger(repo, "run", parse_config("")), plan_call(CONFIG, "a", "qa", "claude", {})
    with ledger.sending(call) as ticket:
        assert ticket.limit_usd is None
        assert ticket.settle(Tokens(input=5), usd=0.25)
    with ledger.sending(plan_call(CONFIG, "b", "qa", "claude", {})):
        pass
    assert (ledger.book().entries["a"].settled.usd, ledger.paused()) == (None, None)
    assert ledger.decide(call).kind == "sent"


def test_a_paid_call_names_each_thing_that_it_lacks(repo):
    uncapped = Ledger(repo, "run", parse_config("")).decide(paid("a"))
    assert "ANTHROPIC_API_KEY is set" in uncapped.reason and "max_paid_usd" in uncapped.reason
    ledger = Ledger(repo, "run", CONFIG)
    assert "price is not known" in ledger.decide(paid("a")).reason
    accounts.confirm("anthropic", price=PRICE)
    assert "balance is not known" in ledger.decide(paid("a")).reason
    accounts.confirm("anthropic", balance=Decimal("0.44"))
    assert "the balance is $0.44" in ledger.decide(paid("a")).reason
    accounts.confirm("anthropic", balance=Decimal(5))
    with pytest.raises(NotAllowed, match=r"estimated at \$0\.45"), ledger.sending(paid("a")):
        pass
    assert not ledger.book().entries


def test_a_yes_comes_from_a_person_and_covers_one_call(repo):
    accounts.confirm("anthropic", balance=Decimal(5), price=PRICE)
    ledger = Ledger(repo, "run", CONFIG)
    assert clear(repo, ledger, paid("a"), "dw run").exit_code == 3
    consent.record_answer(repo, consent.waiting_offer(repo), "only if it is cheap")
    assert clear(repo, ledger, paid("a"), "dw run").kind == "ask"
    clear(repo, ledger, paid("a"), "dw run")
    consent.record_answer(repo, consent.waiting_offer(repo), THIS_CALL)
    assert clear(repo, ledger, paid("a"), "dw run").kind == "go"
    assert ledger.decide(paid("b")).kind == "ask"


def test_a_total_ends_at_its_cap_and_does_not_grow_with_it(repo):
    ledger = allowed(repo)
    with ledger.sending(paid("a")) as ticket:
        ticket.settle(None, usd=1.1000000000000003)
    with ledger.sending(paid("b")) as ticket:
        assert ticket.limit_usd == Decimal("0.9")
        ticket.settle(Tokens(input=100_000, cache_read=100_000), usd=0)
    assert ledger.book().spent == Decimal("1.7")
    assert "$0.30 is left" in ledger.decide(paid("c")).reason
    assert Ledger(repo, "run", CONFIG, cap_usd=Decimal(9)).decide(paid("c")).kind == "ask"


@pytest.mark.parametrize(
    ("answer", "hours", "kind"), [(THIS_CALL, 1, "refused"), (WHOLE_RUN, 1, "go"), (WHOLE_RUN, 25, "refused")]
)
def test_evidence_ages(repo, monkeypatch, answer, hours, kind):
    ledger = allowed(repo, answer)
    later(monkeypatch, hours=hours)
    assert ledger.decide(paid("a")).kind == kind


@pytest.mark.parametrize("usage", [(None, None), (Tokens(), 0), (None, float("nan")), (None, -1)])
def test_unreported_usage_pauses_the_run(repo, usage):
    ledger = allowed(repo)
    with ledger.sending(paid("a")) as ticket:
        assert not ticket.settle(*usage)
    assert "dw models settle run" in ledger.paused()
    assert ledger.decide(plan_call(CONFIG, "b", "qa", "claude", {})).kind == "paused"


def test_calls_in_flight_share_the_cap_and_pause_nothing(repo):
    ledger = allowed(repo, width=4)
    with ExitStack() as flights:
        tickets = [flights.enter_context(ledger.sending(paid(name))) for name in "abcd"]
        assert [ticket.limit_usd for ticket in tickets] == [Decimal("0.5")] * 4
        assert ledger.decide(paid("e")).kind == "refused"


@pytest.mark.parametrize("crash", ["before the request", "after the request", "never"])
def test_racing_and_killed_processes_send_a_call_at_most_once(repo, tmp_path, crash):
    ledger, provider = allowed(repo), tmp_path / "requests"
    provider.touch()

    def die(moment):
        if crash == moment:
            os.kill(os.getpid(), signal.SIGKILL)

    def start():
        if child := os.fork():
            return child
        try:
            with suppress(NotAllowed), ledger.sending(paid("a")) as ticket:
                die("before the request")
                with provider.open("a") as file:
                    file.write("x")
                die("after the request")
                ticket.settle(None, 0.1)
        finally:
            os._exit(0)

    for _ in range(2):
        for child in [start() for _ in range(4)]:
            os.waitpid(child, 0)
    assert provider.read_text() == ("" if crash == "before the request" else "x")
    assert ledger.decide(paid("b")).kind == ("go" if crash == "never" else "paused")


def test_threads_cannot_pass_the_cap_together(repo):
    ledger = allowed(repo, width=3)

    def send(number):
        with suppress(NotAllowed), ledger.sending(paid(str(number))) as ticket:
            ticket.settle(None, ticket.limit_usd)

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(send, range(20)))
    assert 1 < ledger.book().spent <= 2


def test_only_a_person_settles_a_call_and_it_is_still_never_sent_again(repo, box, dw):
    ledger = allowed(repo)
    with ledger.sending(paid("a")):
        assert dw("settle", "run", "--usd", "0").code == 2
    assert dw("settle", "run", "--usd", "0").code == 3
    assert dw("spent", "--json").json["runs"][0]["paused"]
    assert box.person("models", "settle", "run", "--usd", "1.60").returncode == 0
    assert ledger.decide(paid("a")).kind == "sent"
    assert "$0.40 is left" in ledger.decide(paid("b")).reason


def test_an_agent_cannot_state_a_balance(repo, dw):
    words = ("confirm", "anthropic", "--balance", "9")
    assert dw(*words).code == 3
    consent.record_answer(repo, offer := consent.waiting_offer(repo), offer.dialog.options[0])
    assert dw(*words[:-1], "900").code == 3
    assert not accounts.load(cache.default_folder()).balances
    consent.record_answer(repo, offer, offer.dialog.options[0])
    assert dw(*words).code == 0
    assert accounts.load(cache.default_folder()).balances["anthropic"].usd == 9


@pytest.mark.parametrize("window", ["rolling", "weekly", "monthly"])
def test_go_is_asked_before_a_call_and_never_falls_back(repo, dw, services, monkeypatch, window):
    config = parse_config('[models.roles.qa]\nmodel = "opencode-go/big-5-1"')
    ledger, (first, second) = (
        Ledger(repo, "run", config),
        (plan_call(config, name, "qa", "opencode", {}) for name in "ab"),
    )
    dw("sync", "--offline")
    monkeypatch.setenv("OPENCODE_API_KEY", GO_KEY)
    assert "may fall back" in ledger.decide(first).reason
    accounts.confirm("opencode-go", fallback=False)
    with ledger.sending(first) as ticket:
        assert ticket.settle(Tokens(input=1_000_000))
    assert ledger.book().spent == 0
    services.percent[window] = 100
    later(monkeypatch, minutes=1)
    assert "is used up" in ledger.decide(second).reason
