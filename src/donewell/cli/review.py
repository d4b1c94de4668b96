"""`dw review`: from the ledger to the merged findings. What follows them is in `review_findings`."""

import argparse
import os
from collections.abc import Callable
from typing import TYPE_CHECKING

import msgspec

from donewell.cli.output import print_json
from donewell.cli.paths import from_root
from donewell.project.errors import DwError
from donewell.project.findings import counted, listing
from donewell.project.repo import Repo
from donewell.project.terminal import printable
from donewell.review.wording import describe_ledger, describe_merged, describe_remarks

if TYPE_CHECKING:
    from donewell.flow.reviewing.replies import Result
    from donewell.review.sitting import Sitting

_USAGE = """\
dw review [SCOPE]           show the ledger of reviewers. SCOPE is branch, staged, again, a commit,
                            a range, a branch, or a request's number or URL
dw review plan [FILE]       the same for a plan; the latest if none is given
dw review run [NAME...]     write the brief, and print the subagents to start
dw review merge [FILE...]   merge the replies: those that the hook kept, or one reviewer's a file
dw review fix all|sure|ID...
                            check that the tree is the one reviewed, and accept findings
dw review check [ID=PATH[:LINE]...]
                            match the edits to the findings, run the tests, revert what fails
dw review accept ID... --reason TEXT
                            let a person leave blocking findings as they are
dw review comment [all|sure|ID...]
                            post findings on the request, once a person agrees
"""
_OPTIONS_OF = {"plan": ("merge",), "persist": ("", "plan", "merge"), "gate": ("run",), "reason": ("accept",)}


def review_options(parser: argparse.ArgumentParser) -> None:
    parser.usage, parser.epilog = "%(prog)s [OPTION...] [WORD...]", _USAGE
    add = parser.add_argument
    add("words", nargs="*", metavar="...", help="as below")
    add("--plan", metavar="FILE", help="merge: anchor the findings in this plan")
    add("--persist", action="store_true", help="keep the replies and a summary in docs/reviews/")
    add("--gate", action=argparse.BooleanOptionalAction, help="run: whether the gate runs first")
    add("--reason", metavar="TEXT", help="accept: why the findings may stay")
    # Or an option between two words would end the list of words.
    parser.parse_args = parser.parse_intermixed_args  # type: ignore[method-assign]


def review_command(options: argparse.Namespace) -> int:
    first, *rest = options.words or [""]
    action = first if first in (*_ACTIONS, "fix", "check", "accept", "comment") else ""
    for name, actions in _OPTIONS_OF.items():
        if getattr(options, name) and action not in actions:
            raise DwError(f"--{name} belongs to `dw review {actions[-1]}`. See `dw review --help`.")
    if action in _ACTIONS:
        return _ACTIONS[action](options, rest if action else options.words)
    from donewell.cli.review_findings import ACTIONS

    return ACTIONS[action](Repo.around(os.getcwd()), options, rest)


def show(options: argparse.Namespace, facts: dict[str, object], *parts: str) -> None:
    if options.json:
        print_json(facts)
    else:
        print(printable("\n\n".join(filter(None, parts))))


def _open(options: argparse.Namespace, words: list[str]) -> int:
    from donewell.flow.reviewing.alone import open_review

    repo = Repo.around(os.getcwd())
    sitting = open_review(repo, " ".join(words).strip(), persist=options.persist)
    assert sitting.scope
    files = sitting.files
    heading = f"Scope: {sitting.scope.label}\n{counted(files, 'file')}, tier {sitting.tier}."
    if sitting.scope.is_foreign:
        heading += " It is someone else's: nothing from it runs, and it only gets comments."
    return _show_ledger(
        options, sitting, heading, "No reviewer has work here.", scope=sitting.scope, files=files
    )


def _open_plan(options: argparse.Namespace, words: list[str]) -> int:
    from donewell.flow.reviewing.alone import open_plan_review

    repo = Repo.around(os.getcwd())
    path = from_root(repo, " ".join(words)) if any(words) else None
    sitting = open_plan_review(repo, path, persist=options.persist)
    return _show_ledger(options, sitting, f"Plan: {sitting.plan}", "No weak sections.", plan=sitting.plan)


def _show_ledger(
    options: argparse.Namespace, sitting: "Sitting", heading: str, if_none: str, **facts: object
) -> int:
    ending = "`dw review run` starts the selected reviewers, and `dw review run NAME...` those named."
    if not any(choice.selected for choice in sitting.ledger):
        ending = f"{if_none} `dw review run NAME...` starts reviewers all the same."
    facts |= {"tier": sitting.tier, "ledger": sitting.ledger}
    show(options, facts, heading, describe_ledger(sitting.ledger), ending)
    return 0


def _run(options: argparse.Namespace, names: list[str]) -> int:
    from donewell.flow.reviewing.alone import chosen, gate_request, start_reviewers

    repo = Repo.around(os.getcwd())
    sitting, choices = chosen(repo, [name.strip(",") for name in names])
    scope, report, found = sitting.scope, None, ""
    if scope and options.gate is not False and (gate := gate_request(repo, scope, asked=bool(options.gate))):
        from donewell.cli.progress import gate_display
        from donewell.cli.review_findings import ask
        from donewell.gate.engine import run_gate
        from donewell.gate.wording import describe_findings

        request, commands = gate
        question = f"Run {listing(commands)} on {scope.label}? Its code will run on this machine, as you."
        if scope.is_foreign and (ending := ask(repo, options, [scope.tree, commands], question, "Run them")):
            return ending
        with gate_display() as display:
            report = run_gate(repo, request, display)
        found = describe_findings(report, ("block",)).rstrip()
    starts = start_reviewers(repo, sitting, choices, report.findings if report else None)
    verdict = report.verdict if report else None
    show(
        options,
        {"gate": verdict, "subagents": [start._asdict() for start in starts]},
        "" if not scope else f"Gate: {verdict or 'not run'}.{found}",
        "Start these subagents in one message, each with just its prompt, and wait for them all.",
        *(f"Agent {start.agent}, prompt:\n{start.prompt}" for start in starts),
        "Then run `dw review merge`.",
    )
    return 0


def _merge(options: argparse.Namespace, files: list[str]) -> int:
    from donewell.flow.reviewing.replies import merge_files, merge_stored

    repo, plan = Repo.find(os.getcwd()), options.plan
    if repo and plan:
        plan = from_root(repo, plan)
    if files:
        result = merge_files(repo, files, plan, persist=options.persist)
    else:
        result = merge_stored(Repo.around(os.getcwd()), plan, persist=options.persist)
    merged, still_open = result.merged, list(result.still_open)
    show(
        options,
        msgspec.structs.asdict(merged) | {"still_open": still_open, "folder": result.folder},
        describe_merged(merged),
        f"Still open from the last round:\n{describe_remarks(still_open)}" if still_open else "",
        f"Saved in {result.folder}/." if result.folder else "",
        _after_merge(result, from_files=bool(files)),
    )
    return 3 if merged.unreadable else 0


def _after_merge(result: "Result", *, from_files: bool) -> str:
    if names := result.merged.unreadable:
        way = "Start each again, or hand its reply to `dw reply reviewer --lens NAME`; then merge again."
        why = "The reply is missing, empty or an error message."
        return (
            f"INCOMPLETE: no review came from {listing(names, 10)}. {why} {'' if from_files else way}".strip()
        )
    if not (result.scope and result.merged.findings):
        return ""
    post = "`dw review comment` posts them on the request."
    if result.scope.is_foreign:
        return post
    return (
        f"`dw review fix all|sure|ID...` comes before any edit.{f' {post}' if result.scope.request else ''}"
    )


_ACTIONS: dict[str, Callable[[argparse.Namespace, list[str]], int]] = {
    "": _open,
    "plan": _open_plan,
    "run": _run,
    "merge": _merge,
}
