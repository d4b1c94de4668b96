"""Reads a tier from the words of an ask. The diff is judged again later, so doubt resolves downwards."""

import re
from collections.abc import Iterator

from donewell.gate.tiers import Signal
from donewell.gate.tiers.risks import RISKS

# Pasted output, addresses and file names say where the work is, not what it is.
_NOT_WORDS = re.compile(r"```.*?(?:```|\Z)|\bhttps?://\S+", re.DOTALL)
_TYPE = re.compile(r"^(?P<type>[a-z]+)(?:\((?P<scope>[^)]{0,40})\))?(?P<breaking>!)?: +")
_INERT_TYPES = {"docs", "doc", "test", "tests", "style"}
_VERBS = (
    "add|allow|build|bump|change|create|delete|disable|drop|enable|expose|fix|implement|introduce|let|make"
    "|migrate|move|publish|refactor|release|remove|rename|replace|rewrite|store|support|switch|update|upgrade"
)
_CLAUSE_END = re.compile(rf"[.;!?](?:\s|$)|\n|(?:,|\band|\bthen|\balso) (?=(?:{_VERBS}|document|write)\b)")
_RULED_OUT = re.compile(
    r"\b(?:without (?:\w+ing|any|an? new|new)|(?:do not|don't|never) (?:add|touch|change)|no new)\b[^,]*"
)
_PROSE = (
    r"typos?|spelling|misspell\w*|grammar|wording|docs?|documentation|docstrings?|[jt]sdocs?|godoc|readme"
    r"|changelog|release notes|contributing|[\w/-]+\.(?:md|rst)|(?:code|doc) comments?|badges?|tutorial"
)
_FILLER = r"(?:(?!(?:to|for|when|so|that|with|by|from|in|on|of|as|per|if)\b)[\w`'./-]+ ){0,4}"
_ENDS = r"(?=$|[,:(]| (?:for|to|in|of|on|about|with|and|that|so|at|from|around|covering|explaining|section)\b| \()"
_INERT = {
    "documentation": re.compile(
        rf"^(?:document|reword|rephrase|proofread|explain|mention)\b|^{_FILLER}(?:{_PROSE}){_ENDS}"
        rf"|\b(?:in|to|from) (?:the |our )?(?:[\w-]+ ){{0,2}}(?:{_PROSE})$"
        rf"|^(?:fix|correct|update|clarify|improve|remove|add)\w* {_FILLER}comment"
        rf"(?=$| (?:in|about|above|explaining)\b)"
    ),
    "formatting": re.compile(
        r"^(?:reformat|(?:run|apply) (?:black|prettier|gofmt|go fmt|rustfmt|cargo fmt|ruff format"
        r"|the formatter))\b"
        r"|^(?:fix|remove|clean up|tidy) (?:the )?(?:code )?"
        r"(?:formatting|indentation|(?:trailing )?whitespace)$"
    ),
    "tests": re.compile(
        rf"^(?:add|write|improve|extend|update|remove|refactor|more|increase)\w* {_FILLER}"
        rf"(?:tests?|test cases?|coverage){_ENDS}"
    ),
}
_FEATURE = re.compile(
    rf"\b(?:(?:add|create|build|implement|introduce|expose)(?:s|ed)?|new) {_FILLER}"
    r"(?:endpoint|route|screen|page|dashboard|(?:sub)?command|module|feature|service|api|integration|plugin"
    r"|export|wizard)s?"
    rf"{_ENDS}|\bbreaking change\b"
)
_REPAIR = re.compile(r"^(?:fix|correct|repair|bug|revert)")


def signals_in_ask(ask: str) -> Iterator[Signal]:
    text = re.sub(r"[^\S\n]+", " ", _NOT_WORDS.sub(" ", ask.lower())).strip()
    if prefix := _TYPE.match(text):
        if prefix["breaking"]:
            yield Signal(2, "the ask is marked as a breaking change")
        if prefix["type"] in _INERT_TYPES:
            yield Signal(0, f"the ask is marked `{prefix['type']}`")
            return
        text = f"{'fix ' if prefix['type'] == 'fix' else ''}{text[prefix.end() :]}"
        text += f"\n{prefix['scope']}" if prefix["scope"] and not _inert_subject(text) else ""
    clauses = [
        clause for part in _CLAUSE_END.split(text) if (clause := _RULED_OUT.sub("", part).strip(" ,-*"))
    ]
    for clause in clauses or [""]:
        yield from _signals_in_clause(re.sub(r"^(?:please|can you|could you) ", "", clause))


def _signals_in_clause(clause: str) -> Iterator[Signal]:
    if subject := _inert_subject(clause):
        yield Signal(0, f"the ask is about {subject} only")
        return
    yield Signal(1, "the ask reads as a local change")
    if not _REPAIR.match(clause) and (feature := _FEATURE.search(clause)):
        yield Signal(2, f'the ask is for a feature ("{feature[0]}")')
    for risk in RISKS:
        if found := re.search(rf"(?<![\w-])(?:{risk.ask})(?!\w)", clause):
            yield risk.signal(f'in the ask ("{found[0]}")')


def _inert_subject(clause: str) -> str | None:
    return next((subject for subject, pattern in _INERT.items() if pattern.search(clause)), None)
