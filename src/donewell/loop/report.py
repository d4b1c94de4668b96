"""A run as one page: the curve, the command that applies the winner, and each attempt's diff and evidence."""

import base64
import hashlib
from pathlib import Path

from markupsafe import Markup

from donewell.documents.html.shell import Link, chip, lines, page
from donewell.loop import summary
from donewell.loop.chart import score_chart
from donewell.loop.evaluator import Evidence
from donewell.loop.state import Attempt, Run
from donewell.loop.wording import amount
from donewell.project.files import write_atomic
from donewell.project.secrets import scrub
from donewell.project.terminal import printable
from donewell.run.usage import describe_usage

_MOST_DIFF_BYTES = 60_000
_MOST_TEXT_BYTES = 4000
_MOST_PICTURE_BYTES = 500_000
_MOST_FILES = 5
_LINE_KINDS = {"+++": "head", "---": "head", "diff ": "head", "@@": "head", "+": "added", "-": "removed"}


def write_report(run: Run) -> Path:
    attempts = list(run.attempts.values())
    title = f"{run.loop.goal.direction.capitalize()} {run.loop.goal.name}"
    body = [
        Markup('<p class="eyebrow">Goal loop</p><h1>{}</h1>').format(title),
        _facts(run),
        Markup('<h2 id="score">Score</h2>'),
        score_chart(run) or Markup("<p>The baseline has not been measured.</p>"),
        Markup('<h2 id="winner">Winner</h2>'),
        _winner(run),
        Markup('<h2 id="attempts">Attempts</h2>'),
        *(_card(run, attempt) for attempt in attempts),
    ]
    each = [Link(f"attempt-{attempt.number}", _label(attempt)) for attempt in attempts]
    nav = [Link("score", "Score"), Link("winner", "Winner"), Link("attempts", "Attempts", each)]
    style = Path(__file__).with_name("report.css").read_text(encoding="utf-8")
    html = page(title, lines(body), nav, f"Run {run.id}, from {run.base[:10]}.", css=style)
    write_atomic(path := run.folder / "report.html", html.encode(errors="replace"))
    return path


def _facts(run: Run) -> Markup:
    goal, best = run.loop.goal, run.best
    accepted = sum(attempt.result == "accepted" for attempt in run.tried)
    facts = {
        "Status": run.status(),
        "Baseline": f"{summary.describe_score(run, run.attempts[0])} {goal.unit}" if best else "",
        "Best": f"{summary.describe_score(run, best)} {goal.unit}" if best else "",
        "Target": f"{amount(goal.target)} {goal.unit}",
        "Accepted": f"{accepted} of {len(run.tried)}",
        "Time": f"{run.stood.seconds:,.0f} s",
        "Used": describe_usage(summary.usage_of(run)) if run.calls else "",
    }
    rows = (Markup("<div><dt>{}</dt><dd>{}</dd></div>").format(*fact) for fact in facts.items() if fact[1])
    reason = Markup("<p>It ended because {}</p>").format(run.stood.reason) if run.stood.reason else ""
    return Markup('<dl class="facts">{}</dl>{}').format(lines(rows), reason)


def _winner(run: Run) -> Markup:
    if not run.best or not (command := summary.apply_command(run)):
        return Markup("<p>No attempt has beaten the baseline, so there is nothing to apply.</p>")
    return Markup(
        "<p>Attempt {0}, with those that it builds on. This stages the change in your checkout, "
        'and commits nothing:</p><pre class="command">{1}</pre><p>To try it first, it is checked out in '
        '<code>{2}</code>.</p><section class="card"><details><summary><h3>The whole change</h3></summary>{3}'
        "</details></section>"
    ).format(run.best.number, command, run.worktree_of(run.best), _diff(run, run.base, run.best.commit))


def _label(attempt: Attempt) -> str:
    return f"{attempt.number}: {attempt.result or 'open'}" if attempt.number else "Baseline"


def _card(run: Run, attempt: Attempt) -> Markup:
    parts = [Markup("<p>{}.</p>").format(_sentence(attempt.reason))] if attempt.reason else []
    if attempt.gate and attempt.gate.verdict:
        checks = ", ".join(f"{name} {status}" for name, status in attempt.gate.checks.items())
        parts.append(Markup('<p class="gate">Gate at tier {}: {}</p>').format(attempt.gate.tier, checks))
        for found in (found for found in attempt.gate.findings if found.level != "debt"):
            said = f"{found.level} {found.anchor} {found.message}\n{found.detail}".strip()
            parts.append(Markup('<pre class="verbatim">{}</pre>').format(printable(said)))
    if attempt.number and attempt.commit:
        parts += [Markup("<h4>Change</h4>"), _diff(run, attempt.parent, attempt.commit)]
    if first := run.first_measurement(attempt):
        scores = ", ".join(map(amount, attempt.comparison.scores if attempt.comparison else [first.value]))
        parts.append(Markup("<h4>Evidence</h4><p>Measured: {}</p>").format(scores))
        parts += map(_evidence, first.evidence[:_MOST_FILES])
        if more := first.evidence[_MOST_FILES:]:
            parts.append(Markup("<p>And {} more, in the run's folder.</p>").format(len(more)))
    return Markup(
        '<section class="card" id="attempt-{}"><details{}><summary><h3>{} {}</h3><span class="note">{}</span>'
        "</summary>\n{}\n</details></section>"
    ).format(
        attempt.number,
        " open" if attempt is run.best else "",
        Markup('<span class="{}">{}</span>').format(attempt.result or "", chip(_label(attempt))),
        printable(attempt.idea),
        summary.describe_score(run, attempt),
        lines(parts),
    )


def _sentence(text: str) -> str:
    return printable(text[:1].upper() + text[1:].rstrip("."))


def _diff(run: Run, before: str, after: str | None) -> Markup:
    done = run.repo.run("diff-tree", "-p", "--find-renames", "--no-ext-diff", before, after or before)
    if done.returncode:
        return Markup("<p>Its commit is no longer in the repository.</p>")
    rows = []
    for line in _shown(done.stdout, _MOST_DIFF_BYTES).splitlines():
        kind = next((kind for start, kind in _LINE_KINDS.items() if line.startswith(start)), "same")
        rows.append(Markup('<span class="{}">{}\n</span>').format(kind, line))
    return Markup('<pre class="diff" tabindex="0"><code>{}</code></pre>').format(Markup().join(rows))


def _evidence(evidence: Evidence) -> Markup:
    path = Path(evidence.file)
    caption = Markup("<figcaption>{}, SHA-256 {}</figcaption>").format(
        printable(path.name), evidence.sha256[:16]
    )
    if not path.is_file() or path.stat().st_size > _MOST_PICTURE_BYTES:
        shown = Markup("<p>Not shown here: <code>{}</code></p>").format(printable(str(path)))
    elif hashlib.sha256(content := path.read_bytes()).hexdigest() != evidence.sha256:
        shown = Markup("<p>This file has changed since it was measured.</p>")
    elif content.startswith(b"\x89PNG"):
        picture = base64.b64encode(content).decode()
        shown = Markup('<img alt="{}" src="data:image/png;base64,{}">').format(path.name, picture)
    elif b"\0" in content:
        shown = Markup("<p>Not text: <code>{}</code></p>").format(printable(str(path)))
    else:
        shown = Markup('<pre class="verbatim">{}</pre>').format(_shown(content, _MOST_TEXT_BYTES))
    return Markup("<figure>{}{}</figure>").format(shown, caption)


def _shown(content: bytes, most: int) -> str:
    # More is scrubbed than is shown, so that the cut cannot leave half a secret.
    text = scrub(content[: most + 10_000].decode(errors="replace").replace("\r\n", "\n"))
    rest = f"\n[cut here; the whole has {len(content):,} bytes]" if len(content) > most else ""
    return printable(text[:most]) + rest
