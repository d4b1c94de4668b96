"""Where a run stands, as data and as text."""

import shlex
from statistics import stdev
from typing import Any

from donewell.loop.noise import varies
from donewell.loop.state import Attempt, Run
from donewell.loop.wording import amount, roughly
from donewell.models.ledger import Record
from donewell.project.config import CONFIG_NAME
from donewell.run.usage import Usage, describe_usage, usage_with_ledger


def apply_command(run: Run) -> str | None:
    """It stages the winner's changes, and leaves the commit to the person."""
    return f"git merge --squash {run.best.commit}" if run.best and run.best.number else None


def resume_command(run: Run) -> str:
    path = run.started.config_path
    return f"dw loop resume --run {run.id}" + (
        "" if path == CONFIG_NAME else f" --config {shlex.quote(path)}"
    )


def usage_of(run: Run) -> Usage:
    return usage_with_ledger(run.calls, Record(run.repo, run.id))


def spread_of(attempt: Attempt) -> float:
    scores = attempt.comparison.scores if attempt.comparison else []
    return stdev(scores) if varies(scores) else 0


def facts_of(run: Run) -> dict[str, Any]:
    goal, best, baseline = run.loop.goal, run.best, run.attempts.get(0)
    return {
        "run_id": run.id,
        "status": run.status(),
        "reason": run.stood.reason,
        "limit": run.stood.limit or None,
        "stop_requested": run.stop_request.exists(),
        "metric": goal.name,
        "unit": goal.unit,
        "direction": goal.direction,
        "target": goal.target,
        "base": run.base,
        "baseline": run.score_of(baseline) if baseline else None,
        "baseline_spread": spread_of(baseline) if baseline else None,
        "baseline_evidence": _facts_of_attempt(run, baseline)["evidence"] if baseline else [],
        "best_score": run.score_of(best) if best else None,
        "best_commit": best.commit if best else None,
        "best_worktree": str(run.worktree_of(best)) if best and best.number else None,
        "apply": apply_command(run),
        "attempts": [_facts_of_attempt(run, attempt) for attempt in run.tried],
        "routes": run.started.inputs.routes,
        "usage": usage_of(run),
        "seconds": round(run.stood.seconds, 1),
        "report": str(run.folder / "report.html"),
    }


def _facts_of_attempt(run: Run, attempt: Attempt) -> dict[str, Any]:
    first, comparison = run.first_measurement(attempt), attempt.comparison
    return {
        "iteration": attempt.number,
        "round": attempt.round,
        "result": attempt.result or "open",
        "reason": attempt.reason,
        "idea": attempt.idea,
        "from": attempt.parent,
        "commit": attempt.commit,
        "files": attempt.files,
        "score": run.score_of(attempt),
        "gain": comparison and comparison.gain,
        "interval": comparison and comparison.interval,
        "pairs": comparison.pairs if comparison else 0,
        "gate": attempt.gate,
        "evidence": first.evidence if first else [],
    }


def describe_score(run: Run, attempt: Attempt) -> str:
    if (score := run.score_of(attempt)) is None:
        return ""
    spread = spread_of(attempt)
    return amount(score) + (f" ± {roughly(spread)}" if spread else "")


def describe_attempt(run: Run, attempt: Attempt) -> str:
    score = describe_score(run, attempt)
    head = f"{attempt.number or '':>3}  {attempt.result or 'open':<12}  "
    words = [f"{score} {run.loop.goal.unit}" if score else "", attempt.idea]
    lines = list(filter(None, [": ".join(filter(None, words)), attempt.reason]))
    return (head + f"\n{' ' * len(head)}".join(lines)).rstrip()


def describe_standing(run: Run) -> str:
    goal, best = run.loop.goal, run.best
    if not best:
        return f"{goal.name}: no baseline yet."
    start = amount(run.score_of(run.attempts[0]))
    way = f"from {start} to {amount(run.score_of(best))}" if best.number else f"still {start}"
    return f"{goal.name}: {way} {goal.unit}. The target is {amount(goal.target)}."


def describe_ending(run: Run) -> str:
    status, best = run.status(), run.best
    reason = run.stood.reason or ("its process is gone." if status == "interrupted" else "")
    if status == "running" and run.stop_request.exists():
        reason = "it stops once the calls in flight have finished."
    rows = {
        "Run": f"{run.id}, {run.stood.seconds:,.0f} s"
        + (f", {describe_usage(usage_of(run))}" if run.calls else ""),
        "Report": str(run.folder / "report.html"),
        "Winner": str(run.worktree_of(best)) if best and best.number else None,
        "Apply": apply_command(run),
        "Resume": resume_command(run) if status in ("paused", "cancelled", "interrupted") else None,
    }
    lines = [f"{status.upper()}{': ' if reason else ''}{reason}", describe_standing(run), ""]
    return "\n".join([*lines, *(f"{name:<8}{text}" for name, text in rows.items() if text)])
