"""`dw recall`. It does without msgspec, whose import would take a sixth of what the command may cost."""

import argparse
import json
import os
import sys

from donewell.cli.paths import from_root
from donewell.documents.memory.ranking import Recalled, changed_files, recall
from donewell.project.errors import DwError
from donewell.project.repo import Repo
from donewell.project.terminal import printable

MAX_QUERY_BYTES = 200_000


def recall_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("query", nargs="*", metavar="QUERY", help="words, an error or a trace; - reads standard input")
    add("--file", action="append", metavar="PATH", help="a file in play (default: those that have changed)")
    add("--limit", type=int, default=5, metavar="N", help="how many to show (default: 5)")


def recall_command(options: argparse.Namespace) -> int:
    if options.limit < 1:
        raise DwError("--limit must be 1 or more.")
    repo, query = Repo.around(os.getcwd()), _query(options.query)
    files = [from_root(repo, path) for path in options.file] if options.file else changed_files(repo)
    if not query.strip() and not files:
        raise DwError("there is nothing to look for. Give some words, an error message or --file PATH.")
    results = recall(repo, query, files=files, limit=options.limit)
    if options.json:
        print(json.dumps({"results": [found._asdict() for found in results]}, indent=2))
    else:
        print(printable("\n".join(map(_describe, results)) or "No learning matches."))
    return 0


def _query(words: list[str]) -> str:
    given = sys.stdin.buffer.read(MAX_QUERY_BYTES + 1) if words == ["-"] else os.fsencode(" ".join(words))
    if len(given) > MAX_QUERY_BYTES:
        raise DwError(f"the query is over {MAX_QUERY_BYTES:,} bytes. Pass just the error and its trace.")
    return given.decode("utf-8-sig", errors="replace")


def _describe(found: Recalled) -> str:
    lines = [f"{found.path}  ({found.score:.1f})", found.title]
    if found.missing:
        label = "STALE, its files are gone" if found.stale else "Cites, but not here"
        lines.append(f"{label}: {', '.join(found.missing[:5])}")
    return "\n    ".join(lines)
