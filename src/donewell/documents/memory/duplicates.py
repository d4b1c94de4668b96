"""Finds the learnings that say what a new one says."""

import re

from donewell.documents.memory.learning import Learning, learning_in, listed
from donewell.documents.memory.ranking import recall
from donewell.documents.memory.words import key_words
from donewell.documents.model import Document
from donewell.documents.reading import read_document
from donewell.project.errors import DwError
from donewell.project.repo import Repo

_CANDIDATES = 8
_FEWEST_WORDS = 3  # "Build fails" is the symptom of many causes


def near_duplicates(repo: Repo, document: Document) -> list[str]:
    """The likeliest first. Two are distinct if either lists the other under `distinct_from`."""
    learning = learning_in(document)
    query = "\n".join([learning.title, learning.symptom, learning.keywords, _prose(learning)[:500]])
    found = []
    for candidate in recall(repo, query, files=learning.rests_on, limit=_CANDIDATES):
        if candidate.path in (document.path, *listed(document, "distinct_from")):
            continue
        try:
            other = read_document(repo, candidate.path)
        except DwError:
            continue
        if document.path not in listed(other, "distinct_from") and _are_alike(learning, learning_in(other)):
            found.append(candidate.path)
    return found


def _are_alike(one: Learning, other: Learning) -> bool:
    """One part that is nearly the same, or all parts alike. Less will do when they rest on the same file."""
    title, symptom = _overlap(one.title, other.title), _overlap(one.symptom, other.symptom)
    headline = _overlap(f"{one.title} {one.symptom}", f"{other.title} {other.symptom}")
    prose = _overlap(_prose(one), _prose(other))
    same_file = not set(one.rests_on).isdisjoint(other.rests_on)
    return max(title, symptom, prose) >= 0.75 or (headline + prose) / 2 >= (0.4 if same_file else 0.5)


def _overlap(one: str, other: str) -> float:
    first, second = ({word.rstrip("s")[:5] for word in key_words(text)} for text in (one, other))
    shared = len(first & second)
    return 2 * shared / (len(first) + len(second)) if shared >= _FEWEST_WORDS else 0


def _prose(learning: Learning) -> str:
    return re.sub(r"(?m)^#.*", "", learning.body)  # all learnings have the same headings
