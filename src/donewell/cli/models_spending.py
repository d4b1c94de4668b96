"""`dw models confirm`, `spent` and `settle`."""

import argparse
import os
import re
import shlex
from decimal import Decimal

from donewell.cli.asking import answer_to, waiting_for
from donewell.cli.models import RATES
from donewell.cli.models_output import say, table, write_json
from donewell.flow.presence import at_terminal
from donewell.models import accounts
from donewell.models.billing import GO
from donewell.models.ledger import Book, Entry, Record, records
from donewell.models.money import Price, dollars, plain
from donewell.project.consent import offer_for
from donewell.project.errors import DwError
from donewell.project.findings import listing
from donewell.project.repo import Repo

_YES = "Yes, that is right"


def confirm_action(options: argparse.Namespace) -> int:
    key, rates = options.key, {rate: getattr(options, rate) for rate in RATES}
    given = {name: usd for name, usd in ({"balance": options.balance} | rates).items() if usd is not None}
    has_price = bool(given.keys() & RATES)
    if not re.fullmatch(r"[\w.-]+(/[!-~]+)?", key):
        raise DwError(
            f"{key!r} is not a provider or PROVIDER/MODEL. `dw models roles --json` names the account."
        )
    if not given and not options.fallback:
        raise DwError("there is nothing to confirm. Give --balance, --input and --output, or --fallback.")
    if has_price and not {"input", "output"} <= given.keys():
        raise DwError("a price needs both --input and --output.")
    if options.fallback and key != GO:
        raise DwError(
            f"--fallback is a setting of Go. Run `dw models confirm {GO} --fallback {options.fallback}`."
        )
    facts = [
        f"{name.replace('_', ' ')} {dollars(usd)}{' a million tokens' * (name in RATES)}"
        for name, usd in given.items()
    ]
    flags = [f"--{name.replace('_', '-')}={plain(usd)}" for name, usd in given.items()]
    if options.fallback:
        facts.append(f"`Use balance` is {options.fallback}")
        flags.append(f"--fallback={options.fallback}")
    statement = f"{key}: {', '.join(facts)}"
    if code := _ask(options, f"Is this true of your account now? {statement}.", ["confirm", key, *flags]):
        return code
    fallback = options.fallback == "on" if options.fallback else None
    accounts.confirm(
        key, balance=options.balance, price=Price(**rates) if has_price else None, fallback=fallback
    )
    return _done(options, f"Recorded for {statement}.")


def spent_action(options: argparse.Namespace) -> int:
    repo = Repo.around(os.getcwd())
    books = {
        one.run: one.book() for one in ([_record(repo, options.run_id)] if options.run_id else records(repo))
    }
    books = {run: book for run, book in books.items() if book.entries}
    if options.json:
        write_json({"runs": [_summary(run, book) for run, book in books.items()]})
    elif not books:
        say("No call has been sent.")
    elif options.run_id:
        calls = [(*_call(entry).values(),) for entry in books[options.run_id].entries.values()]
        table(("Call", "Account", "Model", "Billing", "State", ">Tokens", ">Dollars"), calls, spare=(2, 1))
    else:
        runs = [
            (run, str(len(book.entries)), dollars(book.spent), str(len(book.unknown)))
            for run, book in books.items()
        ]
        table(("Run", ">Calls", ">Paid", ">Unknown"), runs)
    return 0


def settle_action(options: argparse.Namespace) -> int:
    record = _record(Repo.around(os.getcwd()), options.run_id)
    unknown = [entry.sent.call for entry in record.book().unknown]
    if not unknown:
        raise DwError(f"{record.run} has no call whose usage is unknown.")
    call = options.call or (unknown[0] if len(unknown) == 1 else None)
    if call not in unknown:
        raise DwError(f"name the call after the run. Those whose usage is unknown: {listing(unknown, 20)}.")
    question = f"Did the call {call} of {record.run} cost {dollars(options.usd)}?"
    if code := _ask(options, question, ["settle", record.run, call, f"--usd={plain(options.usd)}"]):
        return code
    record.settle_unknown(call, options.usd)
    more = f"{len(unknown) - 1} more to settle." if unknown[1:] else "The run can be resumed."
    return _done(options, f"Settled {call} at {dollars(options.usd)}. {more}")


def _record(repo: Repo, run: str) -> Record:
    record = Record(repo, run)
    if not os.path.isdir(record.folder):
        raise DwError(f"there is no run `{run}` in this repository. `dw models spent` lists them.")
    return record


def _ask(options: argparse.Namespace, question: str, words: list[str]) -> int:
    """0 when a person typed the command, or has said yes to it. Anything else is the exit code."""
    if at_terminal():
        return 0
    repo = Repo.find(os.getcwd())
    if repo is None:
        raise DwError(
            "only a person states this. Run it at a terminal, or in a repository to have them asked."
        )
    offer = offer_for(words, question, [_YES], shlex.join(["dw", "models", *words]))
    answer = answer_to(repo, offer)
    if answer == _YES:
        return 0
    if options.json:
        write_json({"ok": False, "answer": answer, "waiting": None if answer else offer.dialog})
    else:
        print(f"Nothing was recorded. The person answered: {answer}" if answer else waiting_for(offer))
    return 1 if answer else 3


def _done(options: argparse.Namespace, message: str) -> int:
    if options.json:
        write_json({"ok": True, "message": message})
    else:
        say(message)
    return 0


def _summary(run: str, book: Book) -> dict[str, object]:
    calls = [_call(entry) for entry in book.entries.values()]
    return {"run": run, "paid_usd": plain(book.spent), "paused": bool(book.unknown), "calls": calls}


def _call(entry: Entry) -> dict[str, str]:
    sent, settled = entry.sent, entry.settled
    usd: Decimal | None = settled.usd if settled and sent.kind == "paid" else None
    return {
        "call": sent.call,
        "account": sent.account,
        "model": sent.model or "the host's own",
        "billing": sent.kind,
        "state": entry.state,
        "tokens": plain(Decimal(settled.tokens.total) if settled and settled.tokens else None),
        "usd": plain(usd),
    }
