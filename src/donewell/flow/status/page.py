"""The status page: what needs the person, then all the work, then each item's evidence."""

import os
import time
from pathlib import Path

from markupsafe import Markup

from donewell.documents.html.shell import Link, page
from donewell.flow import events
from donewell.flow.checkouts import main_checkout
from donewell.flow.status import sections, summary, wording
from donewell.flow.status.board import Board, Standing
from donewell.flow.status.dossier import Dossier
from donewell.flow.status.markup import badge, fill, prose, quiet, row, rows, together, verbatim
from donewell.flow.status.pictures import Gallery
from donewell.project.findings import counted, listing

MARK = '<header class="dw-status">'  # tells a file that may be written again from someone's own
_STYLE = Path(__file__).with_name("status.css")
_SECTION = '<section aria-labelledby="{0}"><h2 id="{0}">{1}</h2>\n{2}</section>'
_DECISIONS = {
    "question": "A question for you",
    "stuck": "The work is stuck",
    "design": "Choose an approach",
    "approval": "The {stage} is ready for your approval",
    "go": "Finished, and ready for your go",
    "unverified": "Finished, but not fully checked",
}


def status_page(board: Board) -> str:
    project = os.path.basename((main_checkout(board.repo) or board.repo).root)
    dossiers, gallery = [Dossier(standing) for standing in board.standings], Gallery()
    parts, nav = [_header(board, project), _decisions(board, dossiers)], []
    if parts[-1]:
        nav.append(Link("needs-you", "Needs you"))
    parts += [fill('<p class="warning">{}</p>', warning) for warning in board.warnings]
    if dossiers[1:]:
        parts.append(fill(_SECTION, "all", "All items", rows([_in_short(each) for each in board.standings])))
        nav.append(Link("all", "All items"))
    for dossier in dossiers:
        parts.append(_article(board, dossier, gallery))
        nav.append(Link(_anchor(dossier.standing), prose(wording.headline(dossier.item.started.ask, 60))))
    if board.queued:
        queue = [row(badge(f"No. {at}", "none"), prose(ask)) for at, ask in enumerate(board.queued, 1)]
        parts.append(fill(_SECTION, "queued", "Queued", rows(queue)))
        nav.append(Link("queued", "Queued"))
    footer = prose(
        "A snapshot, made by `dw status --html`. Donewell ran the tests and took the pictures itself."
    )
    title = fill("{}: {}", project, _headline(board))
    return page(title, together(parts), nav if dossiers[1:] else (), footer, _STYLE.read_text("utf-8"))


def _headline(board: Board) -> str:
    if waiting := len(board.those("needs-you")) + len(board.offers):
        return f"{counted(waiting, 'decision')} {'waits' if waiting == 1 else 'wait'} for you"
    return "Nothing waits for you" if board.standings or board.queued else "No work has started"


def _header(board: Board, project: str) -> Markup:
    counts = {
        "in progress": len(board.those("working")),
        "paused": len(board.those("paused")),
        "queued": len(board.queued),
    }
    facts = [f"{number:,} {name}" for name, number in counts.items() if number]
    facts.append(time.strftime("As of %d %b %Y, %H:%M %Z").replace(" 0", " ", 1))
    header = '<p class="eyebrow">{}</p><h1>{}</h1>{}</header>'
    return fill(MARK + header, project, _headline(board), quiet(" · ".join(facts)))


def _decisions(board: Board, dossiers: list[Dossier]) -> Markup:
    cards = [_decision(board, dossier) for dossier in dossiers if dossier.standing.state == "needs-you"]
    for root, dialog in board.offers.items():
        card = '<div class="decision wait"><h3>Your consent is needed</h3><p class="asked">{}</p>{}</div>'
        cards.insert(
            0, fill(card, wording.untagged(dialog), _choices(wording.choices_in(dialog), board, root))
        )
    section = (
        '<section aria-labelledby="needs-you"><h2 id="needs-you" class="unseen">Needs you</h2>{}</section>'
    )
    return fill(section, together(cards)) if cards else Markup()


def _decision(board: Board, dossier: Dossier) -> Markup:
    standing, item = dossier.standing, dossier.item
    title = _DECISIONS.get(standing.step, "Your decision").format(stage=item.stage)
    about = fill('<a href="#{}">{}</a>', _anchor(standing), prose(wording.headline(item.started.ask)))
    parts = [
        fill("<h3>{}</h3><p>{}</p>", title, about),
        fill('<p class="asked">{}</p>', prose(wording.question_of(standing))),
        _why_stuck(dossier) if standing.step == "stuck" else Markup(),
        _reservations(dossier) if standing.step in ("go", "unverified") else Markup(),
        _choices(wording.choices_for(standing), board, dossier.repo.root),
    ]
    return fill('<div class="decision {}">{}</div>', summary.tone_of(standing), together(parts))


def _why_stuck(dossier: Dossier) -> Markup:
    blocking = dossier.report.blocking if dossier.report else []
    return verbatim(dossier.item.note or "\n".join(f"[{each.id}] {each.message}" for each in blocking[:3]))


def _reservations(dossier: Dossier) -> Markup:
    """What a person who reads only this card must still hear before a go."""
    unproven = [each.trace.criterion for each in dossier.criteria if not each.is_proven]
    said = [f"no test proves {listing(unproven)}"] if unproven else []
    counts = {
        "open defect": len(dossier.open_defects),
        "notice": len(dossier.notices) + sum(found.level == "notice" for found in dossier.findings),
        "review remark": len(dossier.review.remarks) if dossier.review else 0,
    }
    said += [counted(number, noun) for noun, number in counts.items() if number]
    said += ["the designer asked for changes"] * (dossier.is_design_approved is False)
    return fill("<p><strong>Read below first:</strong> {}.</p>", "; ".join(said)) if said else Markup()


def _choices(choices: list[wording.Choice], board: Board, root: str) -> Markup:
    listed = (fill("<div><dt>{}</dt><dd><code>{}</code></dd></div>", *choice) for choice in choices)
    place = "the project" if root == board.repo.root else f"`{root}`"
    return fill(
        '<dl class="choices">{}</dl>{}', together(listed), quiet(f"Type it at a terminal in {place}.")
    )


def _in_short(standing: Standing) -> Markup:
    link = fill('<a href="#{}">{}</a>', _anchor(standing), prose(wording.headline(standing.item.started.ask)))
    return row(
        summary.state_badge(standing), link, quiet(wording.sentence_for(standing)), summary.meter(standing)
    )


def _article(board: Board, dossier: Dossier, gallery: Gallery) -> Markup:
    standing, item, anchor = dossier.standing, dossier.item, _anchor(dossier.standing)
    pictures = gallery.of(dossier)
    bodies = {
        "Criteria": sections.criteria(dossier),
        "New or edited tests": sections.new_tests(dossier),
        "Screenshots": pictures if dossier.looks or dossier.has_ui else Markup(),
        "Defects": sections.defects(dossier),
        "Design check": sections.design(dossier),
        "Findings": sections.findings(dossier),
        "Questions": sections.questions(dossier),
    }
    asides = [Markup() if bodies["Screenshots"] else pictures, sections.particulars(dossier)]
    way_on = wording.choices_for(standing) if standing.state == "paused" else []
    parts = [
        fill('<p class="about">{} {} · tier {}</p>', summary.state_badge(standing), item.id, item.tier),
        fill('<h2 id="{}">{}</h2>', anchor, prose(wording.headline(item.started.ask, 160))),
        fill(
            '<p class="standing">{}. {}</p>', prose(wording.sentence_for(standing)), _request_link(standing)
        ),
        summary.pipeline(standing),
        summary.figures(dossier),
        _choices(way_on, board, dossier.repo.root) if way_on else Markup(),
        *(fill('<p class="warning">Missing from this page: {}</p>', why) for why in dossier.unread),
        *(fill("<h3>{}</h3>\n{}", title, body) for title, body in bodies.items() if body),
        fill('<div class="asides">{}</div>', together(asides)),
    ]
    return fill('<article aria-labelledby="{}">{}</article>', anchor, together(parts))


def _request_link(standing: Standing) -> Markup:
    ending = standing.item.ending
    if isinstance(ending, events.Committed) and ending.url.startswith(("https://", "http://")):
        return fill('<a href="{}" rel="noreferrer">Open the pull request</a>', ending.url)
    return Markup()


def _anchor(standing: Standing) -> str:
    return f"item-{standing.item.id}"
