"""`dw backlog`."""

import argparse
import os
from collections.abc import Iterator

from donewell.cli.output import print_json
from donewell.flow.parallel import backlog
from donewell.flow.parallel.backlog_view import Overview, headline, overview
from donewell.flow.parallel.numbering import Numbers
from donewell.project.errors import DwError
from donewell.project.findings import counted
from donewell.project.repo import Repo

Answer = tuple[object, str]  # for `--json`, and for a person


def backlog_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "action",
        nargs="?",
        default="list",
        choices=("add", "list", "next", "renumber"),
        help="add ASK; list (the default); next, which numbers the top ask; renumber ITEM",
    )
    parser.add_argument("words", nargs="*", metavar="ASK", help="- reads standard input")


def backlog_command(options: argparse.Namespace) -> int:
    repo = Repo.around(os.getcwd())
    if bool(options.words) != (options.action in ("add", "renumber")):
        raise DwError("write `dw backlog add ASK`, `list`, `next` or `renumber ITEM`.")
    actions = {"add": _add, "list": _list, "next": _next, "renumber": _renumber}
    data, text = actions[options.action](repo, options.words)
    if options.json:
        print_json(data)
    else:
        print(text)
    return 0


def _add(repo: Repo, words: list[str]) -> Answer:
    from donewell.cli.steps import text_of
    from donewell.flow.work import checked_text

    ask = checked_text(text_of(words), "the ask")
    place = backlog.add(repo, ask)
    return {"ask": ask, "place": place}, f"Queued in place {place}: {headline(ask)}"


def _next(repo: Repo, words: list[str]) -> Answer:
    if not (taken := backlog.take_next(repo)):
        return {"item": None, "ask": None}, "Nothing is queued. Add an ask with `dw backlog add ASK`."
    how = f"Start it here with `dw start {taken.item}`. Add --worktree to give it a worktree of its own."
    return {"item": taken.item, "ask": taken.ask}, f"{taken.item}: {headline(taken.ask)}\n{how}"


def _list(repo: Repo, words: list[str]) -> Answer:
    seen = overview(repo)
    clashes = Numbers(repo).clashes({each.item: each.worktree for each in seen.in_flight})
    seen.warnings += [f"Warning: {clash}" for clash in clashes]
    return seen, "\n".join(_describe(repo, seen)).strip()


def _renumber(repo: Repo, words: list[str]) -> Answer:
    from donewell.flow.parallel.renumbering import renumber

    old = " ".join(words)
    new, paths = renumber(repo, old)
    told = f"{old} is now {new}, in {counted(len(paths), 'file')}. Look them over, and commit them."
    return {"item": new, "was": old, "files": paths}, told


def _describe(repo: Repo, seen: Overview) -> Iterator[str]:
    if seen.in_flight:
        yield "In flight"
    for each in seen.in_flight:
        place = "here" if each.worktree == repo.root else f"in {each.worktree}"
        yield f"  {each.item}  {each.state}, {place}"
    if seen.taken:
        yield "\nTaken, and not started in this clone"
    yield from (f"  {ask.item}  {headline(ask.ask)}" for ask in seen.taken)
    yield "\nQueued" if seen.queued else "\nNothing is queued. Add an ask with `dw backlog add ASK`."
    yield from (f"  {number:>2}. {headline(ask.ask)}" for number, ask in enumerate(seen.queued, 1))
    yield from (f"\n{warning}" for warning in seen.warnings)
