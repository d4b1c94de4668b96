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
from donewell.flow.status.markup import badge, fill, folded, prose, quiet, row, rows, together, verbatim
from donewell.flow.status.pictures import Gallery
from donewell.project.findings import counted

MARK = '<header class="dw-status">'  # tells a file that may be written again from someone's own
_STYLE = Path(__file__).with_name("status.css")
_SECTION = '<section aria-labelledby="{0}"><h2 id="{0}">{1}</h2>\n{2}</section>'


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
        article, link = _article(dossier, gallery)
        parts.append(article)
        nav.append(link)
    if board.queued:
        queue = [row(badge(f"No. {at}", "none"), prose(ask)) for at, ask in enumerate(board.queued, 1)]
        parts.append(fill(_SECTION, "queued", "Queued", rows(queue)))
        nav.append(Link("queued", "Queued"))
    footer = prose(
        "A snapshot, made by `dw status --html`. Results come from checks that Donewell ran itself."
    )
    title = fill("{}: {}", project, _headline(board))
    return page(title, together(parts), nav if dossiers[1:] else (), footer, _STYLE.read_text("utf-8"))


def _headline(board: Board) -> str:
    if waiting := len(board.those("needs-you")) + bool(board.offer):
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
    if offer := board.offer:
        asked = fill('<h3>Your consent</h3><p class="asked">{}</p>', wording.untagged(offer.dialog))
        cards.insert(
            0,
            fill('<div class="decision wait">{}{}</div>', asked, _choices(wording.choices_in(offer.dialog))),
        )
    section = (
        '<section aria-labelledby="needs-you"><h2 id="needs-you" class="unseen">Needs you</h2>{}</section>'
    )
    return fill(section, together(cards)) if cards else Markup()


def _decision(board: Board, dossier: Dossier) -> Markup:
    standing, item = dossier.standing, dossier.item
    title = wording.waits_for(standing)
    about = fill('<a href="#{}">{}</a>', _anchor(standing), prose(wording.headline(item.started.ask)))
    blocking = [found.message for found in dossier.report.blocking] if dossier.report else []
    reason = item.note or "\n".join(blocking[:3]) if standing.step == "stuck" else ""
    by_hand = [each.trace.criterion for each in dossier.criteria if not each.is_proven]
    is_the_go = standing.step in ("go", "unverified")
    parts = [
        fill("<h3>{}</h3><p>{}</p>", title[0].upper() + title[1:], about),
        fill('<p class="asked">{}</p>', prose(wording.question_of(standing))),
        verbatim(reason),
        quiet(f"No test proves {', '.join(by_hand)}. Look before you accept.")
        if by_hand and is_the_go
        else Markup(),
        _choices(wording.choices_for(standing)),
        quiet(f"Type it in `{dossier.repo.root}`.") if dossier.repo.root != board.repo.root else Markup(),
    ]
    return fill('<div class="decision {}">{}</div>', summary.tone_of(standing), together(parts))


def _choices(choices: list[wording.Choice]) -> Markup:
    listed = (fill("<div><dt>{}</dt><dd><code>{}</code></dd></div>", *choice) for choice in choices)
    return fill('<dl class="choices">{}</dl>', together(listed)) if choices else Markup()


def _in_short(standing: Standing) -> Markup:
    link = fill('<a href="#{}">{}</a>', _anchor(standing), prose(wording.headline(standing.item.started.ask)))
    return row(
        summary.state_badge(standing), link, quiet(wording.sentence_for(standing)), summary.meter(standing)
    )


def _article(dossier: Dossier, gallery: Gallery) -> tuple[Markup, Link]:
    standing, item, anchor = dossier.standing, dossier.item, _anchor(dossier.standing)
    bodies = {
        "Criteria": sections.criteria(dossier),
        "Screenshots": gallery.of(dossier),
        "Defects": sections.defects(dossier),
        "Design check": sections.design(dossier),
        "Findings": sections.findings(dossier),
        "Questions": sections.questions(dossier),
        "Details": sections.particulars(dossier),
    }
    links = [Link(f"{anchor}-{name.split()[0].lower()}", name) for name, body in bodies.items() if body]
    title = wording.headline(item.started.ask, 160)
    parts = [
        fill('<p class="about">{} {} · tier {}</p>', summary.state_badge(standing), item.id, item.tier),
        fill('<h2 id="{}">{}</h2>', anchor, prose(title)),
        fill('<p class="standing">{}. {}</p>', wording.sentence_for(standing), _way_on(standing)),
        summary.pipeline(standing),
        summary.figures(dossier),
        folded("Why the last attempt was refused", verbatim(item.note)) if item.failed_attempts else Markup(),
        *(fill('<p class="warning">{}</p>', f"Missing from this page: {why}") for why in dossier.unread),
        *(fill('<h3 id="{}">{}</h3>\n{}', link.anchor, link.label, bodies[link.label]) for link in links),
    ]
    article = fill('<article aria-labelledby="{}">{}</article>', anchor, together(parts))
    return article, Link(anchor, fill("{}", wording.headline(title, 60)))


def _way_on(standing: Standing) -> Markup:
    ending = standing.item.ending
    if isinstance(ending, events.Committed) and ending.url.startswith(("https://", "http://")):
        return fill('<a href="{}" rel="noreferrer">Open the pull request</a>', ending.url)
    return (
        prose(f"Type `{wording.choices_for(standing)[0].command}`.")
        if standing.state == "paused"
        else Markup()
    )


def _anchor(standing: Standing) -> str:
    return f"item-{standing.item.id}"
