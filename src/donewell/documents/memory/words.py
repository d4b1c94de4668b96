"""Turns a learning or a query into the words that are compared, and finds the files that it names."""

import re
import unicodedata
from itertools import pairwise

_WORD = re.compile(r"[^\W_]+")
_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_UNSPACED = r"[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]+"  # Chinese, Japanese, Korean; slow to compile
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_FILLER = """
    a about after all also am an and any are as at be because been before but by can could did do does for
    from get gets got had has have how i if in into is it its me my no not of on or our s should so some t
    than that the their them then there these they this to us was we were what when where which while who
    why will with would you your"""
_COMMON = frozenset(_FILLER.split())

# Where a program was, in the stack traces of Python, pytest, JavaScript, Java, Go and Rust.
_FRAME = re.compile(
    r'\s*(?:File ".*", line \d|at \S.*[:(]\d*\)?\d*\)?$|\S+\.\w+:\d+(?::\d+)?(?::? in \S+|:| \+0x\w+)?$'
    r"|Traceback \(|During handling of|The above exception|goroutine \d|stack backtrace|\d+: \S+::)"
)
_COMPLAINT = re.compile(r"error|exception|panic|fatal|fail|warning|denied|refused|^E  ", re.IGNORECASE)
_VOLATILE = re.compile(r"\b(?:0x[0-9a-f]+|(?=[a-f]*\d)[0-9a-f]{7,}|line \d+)\b|:\d+:\d+|\d\d:\d\d:\d\d")
_PATH = re.compile(r"(?<![\w.@~$/\\-])(?:[\w.@/\\-]{1,200}\.[A-Za-z]\w{0,9})(?![\w/\\])")
_FRAME_WEIGHT, _PLAIN_WEIGHT, _PART_WEIGHT = 0.2, 0.5, 0.5


def searchable(text: str) -> str:
    """The text as it is indexed: `parseDate` is found by its whole name, and by each part."""
    return " ".join(term for word in _words(text) for term in (word.lower(), *_parts(word)))


def key_words(text: str) -> set[str]:
    return {word.lower() for word in _words(_VOLATILE.sub(" ", text))} - _COMMON


def weighted_terms(query: str) -> dict[str, float]:
    """The query's words and pairs of words. In a pasted trace, the error counts for more than the frames."""
    lines = [line[:500].rstrip() for line in _COLOUR.sub("", query).splitlines()]
    is_trace = len(lines) > 2 and any(map(_FRAME.match, lines))
    terms: dict[str, float] = {}
    for line in dict.fromkeys(lines):
        weight = _line_weight(line) if is_trace else 1.0
        for term, share in _terms_in(_VOLATILE.sub(" ", line)):
            terms[term] = max(terms.get(term, 0), weight * share)
    return terms


def paths_in(text: str) -> list[str]:
    """Whatever is shaped like a file's name, with forward slashes."""
    return list(dict.fromkeys(found.replace("\\", "/") for found in _PATH.findall(_COLOUR.sub("", text))))


def _line_weight(line: str) -> float:
    if _FRAME.match(line):
        return _FRAME_WEIGHT
    if _COMPLAINT.search(line):
        return 1.0
    return _FRAME_WEIGHT if line.startswith(("    ", "\t")) else _PLAIN_WEIGHT


def _terms_in(line: str) -> list[tuple[str, float]]:
    words = _words(line)
    terms = [(word.lower(), 1.0) for word in words]
    terms += [(part, _PART_WEIGHT) for word in words for part in _parts(word)]
    terms += [(f"{first} {second}".lower(), _PART_WEIGHT) for first, second in pairwise(words)]
    return [(term, share) for term, share in terms if _COMMON.isdisjoint(term.split())]


def _words(text: str) -> list[str]:
    if not text.isascii():
        text = re.sub(_UNSPACED, _in_pairs, unicodedata.normalize("NFKC", text))
    return _WORD.findall(text)


def _in_pairs(run: re.Match[str]) -> str:
    """Scripts that do not space their words are matched two characters at a time."""
    return f" {' '.join(map(''.join, pairwise(run[0]))) or run[0]} "


def _parts(word: str) -> list[str]:
    parts = [] if word.islower() else _HUMP.split(word)
    return [part.lower() for part in parts] if len(parts) > 1 else []
