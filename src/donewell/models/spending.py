"""The one door for every call to a model.

    ledger = Ledger(repo, run_id, config)
    call = plan_call(config, "U1-implement-2", role, host, environment)  # call.choice is `model_for`'s
    decision = cli.spending.clear(repo, ledger, call, "dw run --resume")  # `decide`, and ask if need be
    if decision.kind != "go":
        ...  # show decision.reason and stop, with decision.exit_code
    with ledger.sending(call) as ticket:
        result = run_the_host(call.choice, budget=ticket.limit_usd)
        ticket.settle(result.tokens, result.usd)

A call is on disk as pending before the `with` body starts, and its id can never be sent again: a retry takes
a new id. A paid call that leaves the body unsettled, by a crash or for want of usage, is *unknown*. From then
on every decision is `paused`, in any process, until a person runs `dw models settle`. A subscription's call
needs no cap, no yes and no usage, and has no dollars.
"""

import os
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime, timedelta
from decimal import ROUND_DOWN, Decimal
from typing import Literal

import msgspec
from msgspec.structs import replace

from donewell.models import accounts, cache, catalog
from donewell.models.accounts import Tariff
from donewell.models.billing import Billing, billing_for
from donewell.models.choosing import ModelChoice, model_for
from donewell.models.funds import Funds, Lacking
from donewell.models.ledger import Authorised, Book, Pending, Record, Settled
from donewell.models.money import dollars
from donewell.project import consent
from donewell.project.config import Config
from donewell.project.errors import DwError
from donewell.project.findings import digest
from donewell.project.models_config import Tokens
from donewell.project.repo import Repo
from donewell.project.role_models import table_for, tokens_for

THIS_CALL = "Allow this call"
WHOLE_RUN = "Allow the run, up to its cap"
_QUOTA_REUSED = timedelta(seconds=10)


class Call(msgspec.Struct, frozen=True):
    id: str  # unique in its run, and the same when a crashed step is taken up again
    host: str
    choice: ModelChoice | None
    billing: Billing
    tokens: Tokens  # the profile behind the estimate

    @property
    def model(self) -> str | None:
        return self.choice.model if self.choice else None

    @property
    def effort(self) -> str | None:
        return self.choice.effort if self.choice else None

    @property
    def key(self) -> str:
        """PROVIDER/MODEL, or the account alone when the host picks the model."""
        model, account = self.model, self.billing.account
        return f"{account}/{model.removeprefix(f'{account}/')}" if model else account


class Decision(msgspec.Struct, frozen=True):
    # ask: all is in order but a person's yes. sent: this id has gone out before. paused: a call is unknown.
    kind: Literal["go", "ask", "refused", "sent", "paused"]
    reason: str
    estimate_usd: Decimal | None = None
    limit_usd: Decimal | None = None

    @property
    def exit_code(self) -> int:
        return {"go": 0, "refused": 2}.get(self.kind, 3)


class NotAllowed(DwError):
    def __init__(self, decision: Decision) -> None:
        super().__init__(decision.reason)
        self.decision = decision


def plan_call(
    config: Config,
    call_id: str,
    role: str,
    host: str,
    environment: Mapping[str, str] = os.environ,
    *,
    cap_usd: Decimal | None = None,
) -> Call:
    """`environment` is the one that the host will get, with `PWD`: a key in it makes the call a paid one.

    Give `cap_usd` where the ledger has its own. Raises `DwError` when a routed role has no eligible model.
    """
    table = table_for(config.models, role)
    choice = model_for(config, role, host, environment, cap_usd=cap_usd)
    billing = choice.billing if choice else billing_for(host, None, table.billing_mode, environment)
    return Call(call_id, host, choice, billing, tokens_for(config.models, role))


class Ticket:
    """A call in flight. `limit_usd` is what it may cost: give it to the host, or end the host there."""

    def __init__(
        self, record: Record | None, call: Call, limit_usd: Decimal | None, tariff: Tariff | None
    ) -> None:
        self.limit_usd = limit_usd
        self._record = record
        self._call = call
        self._tariff = tariff
        self._settled: Settled | None = None

    def cost(self, tokens: Tokens | None, usd: Decimal | float | None = None) -> Decimal | None:
        """The dollars for this usage, or None: they are unknown, or this is a subscription."""
        if self._tariff is None:
            return None
        # A host adds floats, and reports 0.0006000000000000001 for 0.0006.
        reported = None if usd is None else Decimal(f"{usd:.12f}")
        if reported is not None and reported.is_finite() and reported > 0:
            return reported
        if tokens is None or not tokens.total:
            return None  # hosts report zero for what they cannot count or price
        price = self._tariff.price
        if price.cache_read is None:
            price = replace(price, cache_read=price.input)  # reading the cache never costs more
        return price.cost(tokens, cache.utc_now())

    def settle(self, tokens: Tokens | None, usd: Decimal | float | None = None) -> bool:
        """Record what the host reported. False: that gives no cost, so the call is left unknown."""
        cost = self.cost(tokens, usd)
        if cost is None and self._tariff is not None:
            return False
        self._write(Settled(self._call.id, cost, tokens))
        return True

    def never_ran(self) -> None:
        """Only when it is certain: the host did not start, or the provider refused its first request."""
        self._write(Settled(self._call.id, None if self._tariff is None else Decimal(0)))

    def travelling_copy(self) -> "Ticket":
        """For another machine. It writes nothing, so hand it to `take_back` afterwards."""
        return Ticket(None, self._call, self.limit_usd, self._tariff)

    def take_back(self, copy: "Ticket") -> None:
        if copy._settled:
            self._write(copy._settled)

    def _write(self, settled: Settled) -> None:
        assert not self._settled, "a call is settled once"
        if self._record:
            with self._record.locked():
                self._record.append(settled)
        self._settled = settled


class Ledger:
    """One run's spending. Any number of processes and threads may use the same run at once.

    `cap_usd` replaces `max_paid_usd` of [models]. `width` is how many calls may be in flight together: they
    share what is left of the cap, so that their limits never add up to more.
    """

    def __init__(
        self, repo: Repo, run: str, config: Config, *, cap_usd: Decimal | None = None, width: int = 1
    ) -> None:
        self.cap_usd = config.models.max_paid_usd if cap_usd is None else cap_usd
        self._record = Record(repo, run)
        self._settings = config.models
        self._width = width

    def book(self) -> Book:
        """For progress and reports: `.spent`, `.unknown`, and `.entries` by call id."""
        return self._record.book()

    def paused(self) -> str | None:
        """Why the run must not go on or be resumed, if a call is unknown."""
        return self._pause(self.book())

    def decide(self, call: Call) -> Decision:
        """Whether the call could go now. It records nothing, so it also serves a plan or a preflight."""
        funds = self._funds(call)
        return self._decide(call, self.book(), funds, self._tariff(call, funds))

    def offer(self, call: Call, decision: Decision, command: str) -> consent.Offer:
        """The question for a decision of `ask`. `command` is what takes up the run again."""
        content = [self._record.run, self._fingerprint(call, decision.estimate_usd), self.cap_usd]
        return consent.offer_for(content, decision.reason, [THIS_CALL, WHOLE_RUN], command)

    def authorise(self, call: Call, decision: Decision, answer: str) -> None:
        """Record a person's answer to `offer`. Whoever calls this has established that it is a person's."""
        if decision.kind == "ask" and answer in (THIS_CALL, WHOLE_RUN):
            only = self._fingerprint(call, decision.estimate_usd) if answer == THIS_CALL else None
            with self._record.locked():
                self._record.append(Authorised(call.billing.account, self.cap_usd, only))

    @contextmanager
    def sending(self, call: Call) -> Iterator[Ticket]:
        """Decide again and record the call as pending, as one act. Raises `NotAllowed` unless it may go."""
        funds = self._funds(call)
        tariff = self._tariff(call, funds)
        with ExitStack() as flight:
            with self._record.locked():
                decision = self._decide(call, self._record.read(), funds, tariff)
                if decision.kind != "go":
                    raise NotAllowed(decision)
                flight.enter_context(self._record.flying(call.id))
                billing, model = call.billing, call.model
                self._record.append(
                    Pending(call.id, billing.kind, billing.account, model, decision.limit_usd)
                )
            yield Ticket(self._record, call, decision.limit_usd, tariff)

    def _decide(self, call: Call, book: Book, funds: Funds, tariff: Tariff | None) -> Decision:
        if pause := self._pause(book):
            return Decision("paused", pause)
        if call.id in book.entries:
            return Decision("sent", f"the call {call.id} was sent before, and is never sent again.")
        try:
            if call.billing.kind == "paid":
                return self._decide_paid(call, book, funds, tariff)
            if call.billing.kind == "quota":
                _check_quota(call, book, funds, tariff)
        except Lacking as lack:
            return Decision("refused", f"{call.key} was not called ({call.billing.why}): {lack}")
        return Decision("go", call.billing.why)

    def _decide_paid(self, call: Call, book: Book, funds: Funds, tariff: Tariff | None) -> Decision:
        account, cap = call.billing.account, self.cap_usd
        if not cap > 0:
            raise Lacking("the cap on paid calls is 0. To pay, set `max_paid_usd`.")
        estimate = funds.estimate(call.key, tariff, call.tokens)
        room = cap - book.paid_or_reserved
        if estimate > room or room <= 0:
            raise Lacking(
                f"it is estimated at {dollars(estimate)}, and {dollars(max(room, Decimal(0)))} is left "
                f"of the cap of {dollars(cap)}. To go on, raise `max_paid_usd`."
            )
        # A yes covers the cap that the person saw, so a cap that was raised since is asked about again.
        given = [yes for yes in book.authorised if yes.account == account and yes.usd >= cap]
        totals = [yes for yes in given if yes.call is None]
        balance = funds.balance(
            account, vouched_at=datetime.fromtimestamp(totals[-1].at, UTC) if totals else None
        )
        left = balance.usd - book.committed(account, since=balance.at.timestamp())
        if estimate > left or left <= 0:
            raise Lacking(f"it is estimated at {dollars(estimate)}, and the balance is {dollars(left)}.")
        free_places = max(1, self._width - sum(entry.in_flight for entry in book.entries.values()))
        share = (min(room, left) / free_places).quantize(Decimal("0.000001"), ROUND_DOWN)
        limit = max(estimate, share) or min(room, left)
        if totals or self._fingerprint(call, estimate) in [yes.call for yes in given]:
            return Decision("go", call.billing.why, estimate, limit)
        question = (
            f"Pay for a call to {call.key}? It is estimated at {dollars(estimate)}, and may cost more. "
            f"This run has spent {dollars(book.spent)} of its cap of {dollars(cap)}; "
            f"the balance is {dollars(left)}. It is paid because {call.billing.why}."
        )
        return Decision("ask", question, estimate, limit)

    def _pause(self, book: Book) -> str | None:
        if not book.unknown:
            return None
        sent = book.unknown[0].sent
        return (
            f"the call {sent.call} was sent to {sent.account}, and what it used is not known, so the run is "
            f"paused. A person looks it up there, then runs `dw models settle {self._record.run} --usd USD`."
        )

    def _funds(self, call: Call) -> Funds:
        if call.billing.kind == "quota":
            _refresh_quota()
        return Funds(accounts.load(cache.default_folder()), self._settings, cache.utc_now())

    def _tariff(self, call: Call, funds: Funds) -> Tariff | None:
        if call.billing.kind not in ("paid", "quota"):
            return None
        return funds.tariff(call.key, call.effort, catalog.listed_tariff(call.host, call.key))

    def _fingerprint(self, call: Call, estimate: Decimal | None) -> str:
        return digest(call.id, call.host, call.key, call.effort, estimate)


def _check_quota(call: Call, book: Book, funds: Funds, tariff: Tariff | None) -> None:
    quota = funds.accounts.quota
    if quota is None or not quota.usd_left:
        funds.check_quota({})  # percentages need no estimate
    else:
        taken = book.committed(call.billing.account, since=quota.at.timestamp())
        funds.check_quota(funds.debits(call.key, call.effort, tariff, call.tokens), taken)


def _refresh_quota() -> None:
    """Where Go cannot be asked, the last reading counts for as long as it is fresh."""
    from donewell.models import remote

    known, key = accounts.load(cache.default_folder()), os.environ.get(remote.GO_KEY)
    if (
        not key
        or known.fallback is None
        or (known.quota and known.quota.is_fresh(cache.utc_now(), _QUOTA_REUSED))
    ):
        return
    with suppress(DwError):
        quota = remote.go_quota(key)
        with accounts.editing(cache.default_folder()) as known:
            known.quota = quota
