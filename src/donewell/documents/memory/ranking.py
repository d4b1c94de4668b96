"""Ranks learnings by a query's words and by the files in play."""

import heapq
import math
import os
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from donewell.documents.memory.index import FOLDER, Index, consult, learning_files
from donewell.documents.memory.staleness import gone_among
from donewell.documents.memory.words import paths_in, weighted_terms
from donewell.project.repo import Repo

_MOST_TERMS = 60
_MOST_MATCHES = 3_000  # rows that are scored. The commonest terms, which say least, are left out first
_WEAKEST_SHARE = 0.25  # of the best score
_INDIRECT = 0.5  # a file that a trace names, or that is cited by its bare name or its folder
_FILE_BOOST = 0.5


class Recalled(NamedTuple):
    path: str
    score: float
    title: str
    stale: bool  # every file that it rests on is gone
    missing: list[str]  # those of them that are gone


def recall(repo: Repo, query: str, *, files: Sequence[str] = (), limit: int = 5) -> list[Recalled]:
    """The best learnings first. `files` are paths from the repository's root."""
    if not (learnings := learning_files(repo)):
        return []

    def best(index: Index) -> list[tuple[float, str, str, list[str]]]:
        scores = _scores(index, query, files)
        return [
            (scores[key], *index.describe(key)) for key in heapq.nlargest(limit, scores, scores.__getitem__)
        ]

    rows = consult(repo, learnings, best)
    gone = gone_among(repo, {name for *_, rests_on in rows for name in rests_on})
    results = []
    for score, path, title, rests_on in rows:
        missing = [name for name in rests_on if name in gone]
        results.append(Recalled(path, round(score, 3), title, bool(missing) and missing == rests_on, missing))
    return sorted(results, key=lambda found: (-found.score, found.stale, found.path))


def changed_files(repo: Repo) -> list[str]:
    """What differs from HEAD in the working tree, the learnings aside."""
    status = ("status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules")
    return [row[3:] for row in repo.git_list(*status, "--", ".", f":(exclude){FOLDER}")]


def _scores(index: Index, query: str, files: Sequence[str]) -> dict[int, float]:
    scores = _by_text(index, query)
    by_file = _by_file(index, dict.fromkeys(paths_in(query), _INDIRECT) | dict.fromkeys(files, 1.0))
    for number, closeness in by_file.items():
        # By itself, a cited file is worth as much as a word that only this learning has.
        scores[number] = scores[number] * (1 + _FILE_BOOST * closeness) + closeness * _rarity(index, 1)
    weakest = _WEAKEST_SHARE * max(scores.values(), default=0)
    return {
        number: score
        for number, score in scores.items()
        if score >= weakest or by_file.get(number, 0) > _INDIRECT
    }


def _by_text(index: Index, query: str) -> defaultdict[int, float]:
    weights = weighted_terms(query)
    terms = heapq.nlargest(_MOST_TERMS, weights, lambda term: (weights[term], len(term)))
    counts = {term: count for term in terms if (count := index.count(term))}
    worth = {term: weights[term] * _rarity(index, count) for term, count in counts.items()}
    scores: defaultdict[int, float] = defaultdict(float)
    allowance = _MOST_MATCHES
    for term in sorted(worth, key=worth.__getitem__, reverse=True):
        if counts[term] <= allowance or not scores:
            allowance -= counts[term]
            for number, strength in index.matches(term, counts[term]):
                scores[number] += worth[term] * strength
    return scores


def _by_file(index: Index, files: dict[str, float]) -> dict[int, float]:
    """From 0 to 1. A file says less if many learnings cite it, and less about one that cites many."""
    names: dict[str, float] = {}
    for path, weight in files.items():
        for name, share in _names_for(path):
            names[name] = max(names.get(name, 0), weight * share)
    closeness: defaultdict[int, float] = defaultdict(float)
    for name, weight in names.items():
        citing = index.citing(name)
        value = weight * (1 + _rarity(index, len(citing)) / _rarity(index, 1)) / 2
        for number, among in citing:
            closeness[number] = min(1, closeness[number] + value / math.sqrt(among))
    return closeness


def _names_for(path: str) -> list[tuple[str, float]]:
    """The ways to cite a file: in full, from a folder further down, or by a folder that holds it."""
    parts = os.path.normpath(path).replace(os.sep, "/").split("/")
    tails = [("/".join(parts[start:]), 1.0) for start in range(len(parts) - 1)]
    folders = [("/".join(parts[:end]), _INDIRECT * end / (len(parts) - 1)) for end in range(1, len(parts))]
    return [*tails, (parts[-1], _INDIRECT if tails else 1.0), *folders]


def _rarity(index: Index, count: int) -> float:
    return math.log(1 + (index.size - count + 0.5) / (count + 0.5))
