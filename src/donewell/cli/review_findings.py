"""`dw review fix`, `check`, `accept` and `comment`: what becomes of the findings."""

import argparse
import os
import re
import shlex
import sys
from typing import TYPE_CHECKING

import msgspec

from donewell.cli.asking import answer_to, waiting_for
from donewell.cli.paths import from_root
from donewell.cli.review import show
from donewell.project.consent import offer_for
from donewell.project.errors import DwError
from donewell.project.findings import counted, listing
from donewell.project.repo import Repo
from donewell.project.snapshot import take_snapshot
from donewell.project.terminal import printable
from donewell.review.reconciling import KEEP, Claim
from donewell.review.remarks import by_id, pick
from donewell.review.sitting import latest_with_findings
from donewell.review.wording import describe_remarks, in_full

if TYPE_CHECKING:
    from donewell.review.fixing import Outcome

_CLAIM = re.compile(r"(\w+)=(.+?)(?::(\d{1,9}))?")
_MOST_EDITS_SHOWN = 20


def ask(repo: Repo, options: argparse.Namespace, content: object, question: str, yes: str) -> int:
    """0 once the person has said yes. Anything else is the exit code, and its reason has been printed."""
    given = [*["--gate"] * bool(options.gate), *(["--reason", options.reason] if options.reason else [])]
    offer = offer_for(content, question, [yes], shlex.join(["dw", "review", *options.words, *given]))
    answer = answer_to(repo, offer)
    if answer is None:
        show(options, {"waiting": offer.dialog}, waiting_for(offer))
        return 3
    if answer != yes:
        show(options, {"answer": answer}, f"Nothing was done. The person answered: {answer}")
    return int(answer != yes)


def _fix(repo: Repo, options: argparse.Namespace, choice: list[str]) -> int:
    from donewell.review.fixing import accept_fixes

    if not choice:
        raise DwError("say which findings: `all`, `sure` (Critical, High and certain Medium), or their ids.")
    accepted = accept_fixes(repo, choice)
    show(
        options,
        {"accepted": accepted},
        f"The tree is the one that was reviewed. Fix {counted(len(accepted), 'finding')}, and nothing else:",
        "\n".join(map(in_full, accepted)),
        "Then run `dw review check`. Name each edit that is far from its finding, such as a test or an "
        f"import: `dw review check {accepted[0].id}=PATH`.",
    )
    return 0


def _check(repo: Repo, options: argparse.Namespace, words: list[str]) -> int:
    from donewell.gate.verdict import EXIT_CODES
    from donewell.review.fixing import check_fixes

    outcome = check_fixes(repo, [_claim(repo, word) for word in words], repo.relative(os.getcwd()))
    show(options, msgspec.structs.asdict(outcome), *_describe(outcome))
    if outcome.unexplained or outcome.unapplied or outcome.reverted:
        return 1
    return EXIT_CODES[outcome.gate.verdict if outcome.gate else "incomplete"]


def _claim(repo: Repo, word: str) -> Claim:
    if not (found := _CLAIM.fullmatch(word)):
        raise DwError(f"`{word}` is not ID=PATH, ID=PATH:LINE or {KEEP}=PATH.")
    return Claim(found[1], from_root(repo, found[2]), int(found[3]) if found[3] else None)


def _describe(outcome: "Outcome") -> list[str]:
    from donewell.gate.wording import describe_findings, describe_verdict

    if edits := outcome.unexplained:
        rows = [
            f"- {edit.anchor}" + (f", on [{edit.skipped}], which was not accepted" if edit.skipped else "")
            for edit in edits[:_MOST_EDITS_SHOWN]
        ]
        return [
            "\n".join([f"No accepted finding accounts for {counted(len(edits), 'edit')}:", *rows]),
            "Nothing was run or reverted. Undo what you should not have changed, and name the rest: "
            f"`dw review check ID=PATH[:LINE]` for part of a fix, `{KEEP}=PATH[:LINE]` for the person's own.",
        ]
    parts = [
        f"Applied:\n{describe_remarks(outcome.kept)}" if outcome.kept else "",
        f"Accepted, but not applied:\n{describe_remarks(outcome.unapplied)}" if outcome.unapplied else "",
        *(
            f"Reverted, and open again, as {fix.failure}\n{describe_remarks(fix.remarks)}"
            for fix in outcome.reverted
        ),
    ]
    if outcome.recovery:
        parts.append(f"`git restore --source={outcome.recovery} -- FILE` brings back a file with every fix.")
    if outcome.gate:
        parts += [describe_findings(outcome.gate).strip(), f"Gate: {describe_verdict(outcome.gate)}"]
    elif outcome.kept:
        parts.append("INCOMPLETE: no test was run, as this project has no config. `dw init` writes one.")
    return [*parts, "`dw review again` reads only these fixes." if outcome.kept else ""]


def _accept(repo: Repo, options: argparse.Namespace, ids: list[str]) -> int:
    from donewell.review.record import settle, standing_review

    reason = " ".join((options.reason or "").split())
    if not (ids and reason):
        raise DwError("give the findings and why they may stay: `dw review accept ID... --reason TEXT`.")
    if not (standing := standing_review(repo, take_snapshot(repo).identity)):
        raise DwError("no review of this tree is on record, so nothing blocks it yet. See /dw:review.")
    remarks = by_id(standing.remarks, ids)
    named = listing([f"{remark.severity} at {remark.anchor}" for remark in remarks], len(remarks))
    question = f"Leave these review findings unfixed: {named}? The reason on record: {reason}"
    if ending := ask(repo, options, remarks, question, "Accept"):
        return ending
    settle(repo, [remark.id for remark in remarks], reason)
    left = [remark for remark in standing.open_blocking if remark not in remarks]
    still = f"Still blocking:\n{describe_remarks(left)}" if left else "No finding blocks this tree."
    show(options, {"accepted": remarks, "open_blocking": left}, f"Accepted. {still}")
    return 0


def _comment(repo: Repo, options: argparse.Namespace, choice: list[str]) -> int:
    from donewell.flow.reviewing.requests import comment_for, forge_of

    _, scope, merged = latest_with_findings(repo)
    if not scope.request:
        raise DwError("the last review was not of a request. Review one with `dw review NUMBER`.")
    if not (remarks := pick(merged, choice)):
        raise DwError("there is no finding to post.")
    forge, body = forge_of(repo), comment_for(scope, remarks)
    request = forge.request(str(scope.request))
    print(printable(f"{body}\n"), file=sys.stderr if options.json else sys.stdout, flush=True)
    moved = "" if request.head == scope.head else " It has newer commits than those reviewed."
    question = f"Post this comment, with {counted(len(remarks), 'finding')}, on {request.url} as you?{moved}"
    if ending := ask(repo, options, body, question, "Post"):
        return ending
    forge.comment(request, body)
    show(options, {"url": request.url, "body": body}, f"Posted on {request.url}")
    return 0


ACTIONS = {"fix": _fix, "check": _check, "accept": _accept, "comment": _comment}
