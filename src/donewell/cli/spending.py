"""Asks the person before a paid call, for every command that dispatches."""

from donewell.cli.asking import answer_to, waiting_for
from donewell.models.spending import Call, Decision, Ledger
from donewell.project.repo import Repo


def clear(repo: Repo, ledger: Ledger, call: Call, command: str) -> Decision:
    """The ledger's decision, after asking where that is all that it needs.

    `ask` comes back when there is no yes yet, with what to do next as its reason. `command` resumes the run.
    """
    decision = ledger.decide(call)
    if decision.kind != "ask":
        return decision
    offer = ledger.offer(call, decision, command)
    answer = answer_to(repo, offer)
    if answer is None:
        return Decision("ask", waiting_for(offer), decision.estimate_usd)
    ledger.authorise(call, decision, answer)
    decision = ledger.decide(call)
    if decision.kind == "ask":
        return Decision("ask", f"Nothing was sent. The person answered: {answer}", decision.estimate_usd)
    return decision
