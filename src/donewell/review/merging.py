"""Merges the replies of several reviewers. The result does not depend on their order."""

from donewell.project.findings import digest
from donewell.review.anchors import Anchors, Place
from donewell.review.reading import LOOKS_GOOD, Bullet, read_reply
from donewell.review.remarks import Ladder, Merged, Remark, Stray, Vote

STEP = 25  # between two confidence anchors, and what each further reviewer adds


def merge(replies: dict[str, str], anchors: Anchors) -> Merged:
    """Every finding ends up shown, suppressed or counted as dropped."""
    ladder = anchors.ladder
    read = {reviewer: read_reply(replies[reviewer]) for reviewer in sorted(replies)}
    said = [(reviewer, bullet) for reviewer, bullets in read.items() for bullet in bullets or []]
    claims = [(reviewer, bullet) for reviewer, bullet in said if bullet.heading != LOOKS_GOOD]
    readings = anchors.locate([bullet.text for _, bullet in claims])

    votes: dict[Place, list[Vote]] = {}
    strays = []
    for (reviewer, bullet), reading in zip(claims, readings, strict=True):
        if not (bullet.is_finding or reading.opens_with_anchor):
            continue
        vote = _vote(reviewer, bullet, reading.text, ladder)
        if isinstance(reading.place, Place):
            votes.setdefault(reading.place, []).append(vote)
        else:
            strays.append(Stray(reading.place, vote))

    remarks = sorted(
        (_remark(place, cast, ladder) for place, cast in votes.items()),
        key=lambda remark: (ladder.rank(remark.severity), -remark.confidence, remark.path, remark.line),
    )
    return Merged(
        findings=[remark for remark in remarks if remark.confidence >= ladder.floors[remark.severity]],
        suppressed=[remark for remark in remarks if remark.confidence < ladder.floors[remark.severity]],
        dropped=len(strays),
        strays=sorted(strays, key=lambda stray: _weight(stray.vote, ladder)),
        looks_good=sorted({b.text for _, b in said if b.heading == LOOKS_GOOD and b.is_finding}),
        reviewers=[reviewer for reviewer, bullets in read.items() if bullets is not None],
        unreadable=[reviewer for reviewer, bullets in read.items() if bullets is None],
    )


def _vote(reviewer: str, bullet: Bullet, text: str, ladder: Ladder) -> Vote:
    severity = ladder.severity(bullet.heading)
    given = ladder.floors[severity] if bullet.confidence is None else bullet.confidence
    return Vote(reviewer, severity, (given + STEP // 2) // STEP * STEP, text)


def _remark(place: Place, cast: list[Vote], ladder: Ladder) -> Remark:
    votes = sorted(set(cast), key=lambda vote: _weight(vote, ladder))
    backers = {vote.reviewer for vote in votes if vote.confidence}
    highest = max(vote.confidence for vote in votes)
    return Remark(
        id=digest(place.path, place.anchor, sorted({vote.text for vote in votes}))[:8],
        path=place.path,
        line=place.line,
        severity=votes[0].severity,
        confidence=min(100, highest + STEP * max(0, len(backers) - 1)),
        reviewers=sorted({vote.reviewer for vote in votes}),
        text=votes[0].text,
        anchor=place.anchor,
        off_diff=place.off_diff,
        votes=votes,
    )


def _weight(vote: Vote, ladder: Ladder) -> tuple[int, int, str, str]:
    return ladder.rank(vote.severity), -vote.confidence, vote.reviewer, vote.text
