"""A Markdown summary, for a job's page or a comment on a pull request."""

import re
import textwrap
from collections.abc import Iterator

from donewell.gate.verdict import Report
from donewell.gate.wording import printable, timing
from donewell.project.findings import Finding, counted

MOST_BYTES = 60_000  # the tightest of the forges' limits is GitHub's 65,536 characters for a comment
_LONGEST_TEXT = 1_000
_MOST_DEBT = 20
_HEADLINES = {"pass": "pass", "fail": "fail", "incomplete": "incomplete, so the change is not verified"}
_CODE_SPAN = re.compile(r"((?<!`)`[^`|]+`(?!`))")
_MARKUP = re.compile(r"[\\`*_\[\]<>|~&$#!]|:(?=//|\w+:)|(?<=www)\.|^[-+=]|(?<=\d)[.)](?= )")


def render(report: Report) -> str:
    parts, room = [], MOST_BYTES - 200
    for part in _parts(report):
        room -= len(part.encode()) + 1
        if room < 0:
            parts.append("\nThe rest does not fit here. `dw gate --json` lists everything.")
            break
        parts.append(part)
    return "\n".join(parts) + "\n"


def _parts(report: Report) -> Iterator[str]:
    yield f"## Donewell gate: {_HEADLINES[report.verdict]}\n"
    yield f"- Base: {_text(report.base)}; {counted(report.files, 'file')} changed"
    yield f"- Tier {report.tier}: {_text('; '.join(report.tier_reasons))}"
    if report.checks:
        yield "\n| Check | Result | Time | Summary |\n|---|---|--:|---|"
    for row in report.checks:
        status = row.status if row.status == "pass" else f"**{row.status}**"
        yield f"| {_text(row.name)} | {status} | {timing(row)} | {_text(row.summary)} |"
    gaps = {item.id for item in report.gaps}
    notices = [item for item in report.findings if item.level == "notice" and item.id not in gaps]
    for title, findings in (("To fix", report.blocking), ("Not checked", report.gaps), ("Notices", notices)):
        if findings:
            yield f"\n### {title} ({len(findings):,})\n"
            yield from map(_finding, findings)
    if debt := [item for item in report.findings if item.level == "debt"]:
        yield f"\n### Already on the base ({len(debt):,})\n"
        yield from map(_headline, debt[:_MOST_DEBT])
        if len(debt) > _MOST_DEBT:
            yield f"- and {len(debt) - _MOST_DEBT:,} more"


def _finding(item: Finding) -> str:
    lines = [_headline(item)]
    if item.detail:
        detail = printable(textwrap.dedent(item.detail[-2 * _LONGEST_TEXT :]).strip("\n"))
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall(r"`+", detail))])
        lines.append(textwrap.indent(f"{fence}text\n{detail}\n{fence}", "  "))
    if item.remedy:
        lines.append(f"\n  {_text(item.remedy)}\n")
    return "\n".join(lines)


def _headline(item: Finding) -> str:
    place = f"**{_text(item.anchor)}** " if item.anchor else ""
    return f"- `{item.id}` {place}{_text(item.message)}"


def _text(text: str) -> str:
    """One line that shows as it reads. Code spans stay; links, markup and mentions are disarmed."""
    line = printable(" ".join(text.split()))
    pieces = _CODE_SPAN.split(line if len(line) <= _LONGEST_TEXT else f"{line[:_LONGEST_TEXT]}...")
    pieces[::2] = [_MARKUP.sub(r"\\\g<0>", piece).replace("@", "@&#8288;") for piece in pieces[::2]]
    return "".join(pieces)
