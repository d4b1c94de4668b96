"""Reads a tier from the words of an ask. The diff is judged again later, so doubt resolves downwards."""

import re
from collections.abc import Iterator

from donewell.gate.tiers import Signal
from donewell.gate.tiers.risks import RISKS

_LONGEST_CLAUSE = 1000
# Pasted output, addresses, ticket numbers and ornaments say nothing of what the work is.
_NOT_WORDS = re.compile(r"```.*?(?:```|\Z)|\bhttps?://\S+|\(#\d+\)|^(?::\w+:|[^\w\[`])+", re.DOTALL)
_TYPE = re.compile(r"\[?(?P<type>[a-z]+)(?:\((?P<scope>[^)]{0,40})\))?(?P<breaking>!)?[:\]] +")
_INERT_TYPES = {"docs", "doc", "test", "tests", "style"}
_COMMIT_TYPES = {"feat", "fix", "chore", "refactor", "perf", "build", "ci"}
_VERBS = (
    "add|allow|build|bump|change|create|delete|disable|document|drop|enable|expose|fix|implement|introduce|let"
    "|make|migrate|move|publish|refactor|release|remove|rename|replace|rewrite|store|support|switch|update"
    "|upgrade|write"
)
_CLAUSE_END = re.compile(rf"[.;!?](?:\s|$)|\n|(?:,|\band|\bthen|\balso|\bbut) (?=(?:{_VERBS})\b)")
_ASIDE = re.compile(
    r"\b(?:without (?:touching|changing|adding|any|an? new|new)|(?:do not|don't) (?:add|touch|change)"
    r"|no new)\b[^,]*"
    r"|^ ?(?:please|can you|could you|thanks|thank you)\b|,? (?:and|then|also|but|please) ?$"
)
_PROSE = (
    r"spelling|grammar|wording|docs?|documentation|docstrings?|[jt]sdocs?|godoc|readme|changelog"
    r"|release notes"
    r"|contributing|[\w/-]+\.(?:md|rst)|(?:code|doc) comments?|tutorial|faq|(?:migration|user|upgrade) guide"
)
# The few words between a verb and its object, and what may follow the object.
_FILLER = r"(?:(?!(?:to|for|when|so|that|with|by|from|in|on|of|as|per|if|and)\b)[\w`'./-]+ ){0,4}"
_ENDS = (
    r"(?=$|[,:(]| \(| (?:for|to|in|of|on|about|with|that|so|at|from|around|covering|explaining|which|where"
    r"|section|file|entry|links?|examples?)\b)"
)
_INERT = {  # compiled on first use
    "documentation": (
        rf"^(?:document|reword|rephrase|proofread|explain|mention) |^{_FILLER}(?:{_PROSE}){_ENDS}"
        rf"|^{_FILLER}typos?\b(?!.*\b(?:breaks?|caus\w+|crash\w*|logic|check|query|condition)\b)"
        rf"|\b(?:in|to|from) (?:the |our )?(?:[\w-]+ ){{0,2}}(?:{_PROSE})$"
        rf"|^(?:fix|correct|update|clarify|improve|remove|add)\w* {_FILLER}comments?"
        rf"(?: (?:in|about|above|explaining)\b)"
    ),
    "formatting": (
        r"^(?:reformat|(?:run|apply) `?(?:black|prettier|gofmt|go fmt|rustfmt|cargo fmt|ruff format"
        r"|the formatter))\b"
        r"|^(?:fix|remove|clean up|tidy) (?:the )?(?:code )?"
        r"(?:formatting|indentation|(?:trailing )?whitespace)$"
    ),
    "tests": (
        rf"^(?:add|write|improve|extend|update|remove|refactor|simplif|more|increase)\w* {_FILLER}"
        rf"(?:tests?|test cases?|coverage){_ENDS}"
    ),
}
_FEATURE = re.compile(
    rf"\b(?:(?:add|create|build|implement|introduce|expose)(?:s|ed)?|an? new) {_FILLER}"
    r"(?:endpoint|route|screen|page|dashboard|(?:sub)?command|module|feature|service|api|integration|plugin"
    rf"|export|wizard)s?(?:{_ENDS}|(?= [/`]| and ))|\bbreaking change\b"
)
_REPAIR = re.compile(r"fix|correct|repair|bug|revert")


def signals_in_ask(ask: str, at_least: int) -> Iterator[Signal]:
    text = re.sub(r"[^\S\n]+", " ", _NOT_WORDS.sub(" ", ask.lower())).strip()
    prefix = _TYPE.match(text)
    if prefix and prefix["type"] in _INERT_TYPES:
        yield Signal(0, f"the ask is marked `{prefix['type']}`")
        return
    if prefix and prefix["type"] in _COMMIT_TYPES:
        if prefix["breaking"]:
            yield Signal(2, "the ask is marked as a breaking change")
        text = f"{'fix ' if prefix['type'] == 'fix' else ''}{text[prefix.end() :]}"
        if prefix["scope"] and not _inert_subject(text[:_LONGEST_CLAUSE]):
            yield from _risks_in(prefix["scope"])
    parts = (_ASIDE.sub("", part[:_LONGEST_CLAUSE]).strip(" ,-*") for part in _CLAUSE_END.split(text))
    for clause in [part for part in parts if part] or [""]:
        yield from _signals_in_clause(clause, at_least)


def _signals_in_clause(clause: str, at_least: int) -> list[Signal]:
    weighty = list(_risks_in(clause))
    if not _REPAIR.match(clause) and (feature := _FEATURE.search(clause)):
        weighty.insert(0, Signal(2, f'the ask is for a feature ("{feature[0]}")'))
    if (weighty or at_least < 2) and (subject := _inert_subject(clause)):
        return [Signal(0, f"the ask is about {subject} only")]
    return [Signal(1, "the ask reads as a local change"), *weighty]


def _risks_in(words: str) -> Iterator[Signal]:
    for risk in RISKS:
        if found := re.search(rf"(?<![\w-])(?:{risk.ask})(?!\w)", words):
            yield risk.signal(f'in the ask ("{found[0]}")')


def _inert_subject(clause: str) -> str | None:
    return next((subject for subject, pattern in _INERT.items() if re.search(pattern, clause)), None)
