"""Reads a reviewer's reply into bullets. Models dress the form in many ways, and none may lose a finding."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from donewell.documents.text import DASHES, without_code, words

LOOKS_GOOD = "Looks Good"
_HEADINGS = {
    spelling: name
    for name, spellings in {
        "Critical": "critical|blocker|blockers",
        "High": "high|major|important",
        "Medium": "medium|moderate|med",
        "Low": "low|minor|nit|nits|nitpicks",
        "Must Address": "must address|must fix",
        "Consider": "consider",
        LOOKS_GOOD: "looks good|what looks good|lgtm|strengths|positive|positives",
    }.items()
    for spelling in spellings.split("|")
}
_FILLER = re.compile(
    r"\b(?:severity|priority|risk|issues?|findings?|problems?|observations?|items?|notes?|found|none|p?\d+)\b"
)
_LEADING_SEVERITY = re.compile(r"(?:\d+ )?(critical|high|medium|low|must address)\b(?! level)")
_CONFIDENCE_WORDS = {"certain": 100, "high": 75, "medium": 50, "moderate": 50, "low": 25, "speculative": 25}

_MARGIN = re.compile(r"([ \t>]*+)(#{1,6}+ *+|(?:[-*+•\u2013\u2014]|\d{1,4}[.)])\s++(?:\[[ xX]\] )?|-(?=`))?")
_FENCE = re.compile(r"[ \t>]*+(`{3,}+(?!.*`)|~{3,}+) *+(\w*)")
_TITLE_END = re.compile(rf"[:(]| [{DASHES}] ")
_AMOUNT = rf"(-?(?:\d{{1,4}}(?:[.,]\d+)?|\.\d+)|(?:{'|'.join(_CONFIDENCE_WORDS)})\b) ?(?:%|/ ?(100|10)\b)?"
# The surest spelling comes first. A pattern that is not compiled here is one that a tidy reply never needs.
_CONFIDENCE = (
    rf"[*_]{{0,2}}[(\[][*_]{{0,2}}conf(?:idence|\.)?[*_:= ]{{0,8}}{_AMOUNT}[*_ ]{{0,3}}[)\]][*_]{{0,2}}",
    rf"[*_]{{0,2}}\bconf(?:idence)?(?: level| score)?[*_ ]{{0,3}}[:=][*_ ]{{0,6}}{_AMOUNT}[*_]{{0,2}}",
    rf"[(\[]{_AMOUNT} ?confiden(?:ce|t)[)\]]",
    rf"\bconfidence (?=\d){_AMOUNT}",
    rf"(?<=[`*\d] )[(\[](?=(?:0|25|50|75|100)%?[)\]]|\d\d%){_AMOUNT}[)\]]",
    rf"\| *+{_AMOUNT} *+(?=\|)(?<=[\d%] )",
)
_OWN_SEVERITY = re.compile(
    r"^[^\w`]{0,6}(critical|high|medium|low|must address)(?:[\])]|\*\*| ?[:|])[*:\]]{0,3}"
    r"|[*]{0,2}\bseverity[*: ]{1,6}(critical|high|medium|low)\b[*,;]{0,3}"
    r"|[\[|] ?(critical|high|medium|low) ?[\]|]",
    re.IGNORECASE,
)
_FIELD = r"\W{0,3}(file|location|line|where|confidence|severity|issue|problem|impact|why|fix)\b"
_NO_FAULTS = r"(?:\w+ ){0,4}?(?:findings?|issues?|problems?|concerns?|faults?|defects?|bugs?|vulnerabilit\w+)"
_NOTHING = rf"(?:none(?! of)|n a|nothing|no {_NO_FAULTS})(?: \w+){{0,12}}"
_ALL_CLEAR = (
    rf"\b(?:(?:no|not find any) {_NO_FAULTS}|found nothing|nothing (?:to (?:report|flag|raise)|found)"
    r"|lgtm|looks good)\b"
)
_FAILED = (
    r"^(?:api )?error\b|\b(?:could ?no?t|can ?no?t|unable to|failed to) (?:read|access|open|review|load)\b"
)


class Bullet(NamedTuple):
    heading: str | None  # a severity of either ladder, LOOKS_GOOD, or None when it is unknown
    confidence: int | None  # as given, from 0 to 100
    text: str
    is_finding: bool  # False: it may be mere prose, and counts only if it opens with an anchor


class _Item:
    def __init__(self, heading: str | None, form: str, indent: int, text: str) -> None:
        self.heading = heading
        self.form = form  # "listed", "titled" (a subheading and what follows it) or "prose"
        self.indent = indent
        self.lines = [text]

    def takes(self, text: str, *, listed: bool, indent: int, after_gap: bool) -> bool:
        """Whether this line goes on with the item, and does not begin the next."""
        if self.form == "titled":
            return bool(re.match(_FIELD, text.lower())) if listed else True
        if text.startswith("|") or (_confidence_in(text, surely=True) and self._has_confidence()):
            return False
        if listed:
            return self.form == "listed" and indent > self.indent + 1
        return not after_gap or indent > self.indent

    def _has_confidence(self) -> bool:
        return any(_confidence_in(line, surely=True) for line in self.lines[:3])


def read_reply(text: str) -> list[Bullet] | None:
    """The bullets, or None for a reply that is no review at all."""
    text = text.removeprefix("\ufeff").replace("\u00a0", " ").replace("\u200b", "")
    items, has_headings = _items([line.rstrip() for line in text.splitlines()])
    bullets = [bullet for item in items if (bullet := _bullet(item))]
    if has_headings or any(bullet.is_finding for bullet in bullets):
        return bullets
    said = words(text)
    return bullets if re.search(_ALL_CLEAR, said) and not re.search(_FAILED, said) else None


def _items(lines: list[str]) -> tuple[list[_Item], bool]:
    items: list[_Item] = []
    current: _Item | None = None
    heading, level, after_gap, has_hashes = None, 0, False, False
    for line, is_code in _mark_code(lines):
        margin = _MARGIN.match(line)
        assert margin
        text, marker, indent = line[margin.end() :], margin[2] or "", len(margin[1].expandtabs(4))
        depth = marker.count("#")
        listed = bool(marker) and not depth
        named = _heading(text, marked=bool(depth), loosely=not heading or depth <= level)
        is_inside = bool(current and current.form == "listed" and indent > current.indent)
        if named and not depth and (is_inside or (named[1] and (listed or has_hashes))):
            named = None  # a sentence such as "Consider: use a set" must not regrade what follows it
        if is_code:
            if current:
                current.lines.append(line)
        elif not text.strip("-=*_|: "):
            after_gap = True
            continue
        elif named:
            current, heading, level, has_hashes = None, named[0], depth or 2, has_hashes or bool(depth)
            if named[1]:
                items.append(current := _Item(heading, "prose", indent, named[1]))
        elif depth:
            heading = heading if depth > level else None
            items.append(current := _Item(heading, "titled" if heading else "prose", indent, text))
        elif current and current.takes(text, listed=listed, indent=indent, after_gap=after_gap):
            current.lines.append(f"{marker}{text}")
        else:
            items.append(current := _Item(heading, "listed" if listed else "prose", indent, text))
        after_gap = False
    return items, bool(level)


def _mark_code(lines: list[str]) -> Iterator[tuple[str, bool]]:
    """Each line, and whether it is quoted code. A fence around the review itself quotes nothing."""
    index, wrapper, unclosed = 0, None, set()
    while index < len(lines):
        fence = _FENCE.match(lines[index])
        if not fence:
            yield lines[index], False
        elif lines[index] == wrapper or _wraps_the_review(lines, index):
            wrapper = None if lines[index] == wrapper else fence[1]
            yield "", False
        elif fence[1][0] not in unclosed:
            ends = (at for at in range(index + 1, len(lines)) if lines[at].strip(" \t>").startswith(fence[1]))
            if end := next(ends, None):
                yield from ((line, True) for line in lines[index : end + 1])
                index = end
            else:
                unclosed.add(fence[1][0])
        index += 1


def _wraps_the_review(lines: list[str], index: int) -> bool:
    inside = [line for line in lines[index + 1 : index + 6] if line]
    return not lines[index][0].isspace() and any(
        line.startswith("##") and _heading(line, marked=True) for line in inside[:2]
    )


def _heading(text: str, *, marked: bool, loosely: bool = False) -> tuple[str, str] | None:
    """The severity that a line announces, and whatever follows it on the line."""
    end = _TITLE_END.search(text, 0, 60)
    title, rest = (text[: end.start()], text[end.end() :]) if end else (text[:60], "")
    if words(title) == "severity":
        return _heading(rest, marked=True) if marked else None
    name = _HEADINGS.get(" ".join(_FILLER.sub("", words(title)).split()))
    if not name and marked and loosely and (leading := _LEADING_SEVERITY.match(words(title))):
        name = _HEADINGS[leading[1]]
    if not name or "`" in title or (end and end[0] == "(" and not marked and not rest[:1].isdigit()):
        return None
    return name, "" if end and end[0] == "(" else rest.strip("*_ ")


def _bullet(item: _Item) -> Bullet | None:
    text, heading = "\n".join(item.lines), item.heading
    given = _confidence_in(text)
    if given:
        text = f"{text[: given.start()]} {text[given.end() :]}"
    elif (
        heading != LOOKS_GOOD and re.fullmatch(_NOTHING, words(text[:300])) and not re.search(r"\w:\d", text)
    ):
        return None
    own = _OWN_SEVERITY.search(without_code(text), 0, 400)
    if own and (heading != LOOKS_GOOD or (given and own[1])):
        heading = (own[1] or own[2] or own[3]).title()
        text = f"{text[: own.start()]} {text[own.end() :]}"
    is_finding = bool(given) or bool(heading and (item.form == "listed" or re.search(r"\w:\d", text)))
    return Bullet(heading, _amount(given) if given else None, text.strip(), is_finding)


def _confidence_in(text: str, *, surely: bool = False) -> re.Match[str] | None:
    patterns = _CONFIDENCE[:1] if surely else _CONFIDENCE
    return next((found for pattern in patterns if (found := re.search(pattern, text, re.IGNORECASE))), None)


def _amount(given: re.Match[str]) -> int:
    written = given[1].lower().replace(",", ".")
    if written in _CONFIDENCE_WORDS:
        return _CONFIDENCE_WORDS[written]
    value = float(written)
    scale = int(given[2] or (1 if "." in written and value <= 1 else 100))
    return max(0, min(100, round(value * 100 / scale)))
