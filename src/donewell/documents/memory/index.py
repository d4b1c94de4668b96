"""A full-text index of the learnings. It is only a cache: each use first compares it with the files."""

import json
import math
import os
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from typing import TYPE_CHECKING, TypeVar

from donewell.documents.memory.words import searchable
from donewell.project.errors import DwError
from donewell.project.repo import Repo
from donewell.project.snapshot import file_signature

if TYPE_CHECKING:
    import sqlite3

T = TypeVar("T")

FOLDER = "docs/solutions"
_FILE = "learnings-1.sqlite"  # the number is the format's version
_WAIT_SECONDS = 120  # for another process that is building it
_SCHEMA = """
    CREATE TABLE IF NOT EXISTS state (fingerprint);
    CREATE TABLE IF NOT EXISTS learnings (id INTEGER PRIMARY KEY, path UNIQUE, signature, title, rests_on);
    CREATE TABLE IF NOT EXISTS cites (path, id, among, PRIMARY KEY (path, id)) WITHOUT ROWID;
    CREATE INDEX IF NOT EXISTS cites_by_learning ON cites (id);
    CREATE VIRTUAL TABLE IF NOT EXISTS words
        USING fts5(title, symptom, keywords, body, tokenize = 'porter unicode61 remove_diacritics 2');
"""
_COLUMN_WEIGHTS = "4, 4, 3, 1"


class Index:
    def __init__(self, database: "sqlite3.Connection", size: int) -> None:
        self.database = database
        self.size = size

    def count(self, term: str) -> int:
        query = "SELECT count(*) FROM words WHERE words MATCH ?"
        return int(self.database.execute(query, [_as_text(term)]).fetchone()[0])

    def matches(self, term: str, count: int) -> Iterator[tuple[int, float]]:
        """Each of the `count` learnings with this term, and how much of it is about the term."""
        # FTS5 rates a term that half of the rows have at nothing, and with two learnings that is every
        # term. So its measure of rarity is divided out, and the caller applies its own.
        rarity = math.log((self.size - count + 0.5) / (count + 0.5))
        query = f"SELECT rowid, -bm25(words, {_COLUMN_WEIGHTS}) / ? FROM words WHERE words MATCH ?"
        return self.database.execute(query, [rarity if rarity > 0 else 1e-6, _as_text(term)])

    def citing(self, path: str) -> list[tuple[int, int]]:
        """Each learning that cites this path, and how many paths it cites in all."""
        return self.database.execute("SELECT id, among FROM cites WHERE path = ?", [_key(path)]).fetchall()

    def describe(self, number: int) -> tuple[str, str, list[str]]:
        """A learning's path, its title, and the files that it rests on."""
        query = "SELECT path, title, rests_on FROM learnings WHERE id = ?"
        path, title, rests_on = self.database.execute(query, [number]).fetchone()
        return os.fsdecode(path), title, json.loads(rests_on)


def learning_files(repo: Repo) -> dict[str, str]:
    """Each learning's path, with a signature that any edit changes."""
    found, folders = {}, [FOLDER]
    while folders:
        folder = folders.pop()
        with suppress(OSError), os.scandir(os.path.join(repo.root, folder)) as entries:
            for entry in entries:
                name = entry.name.lower()
                if name.endswith((".md", ".markdown")) and entry.is_file(follow_symlinks=False):
                    if name != "readme.md" and not name.startswith("."):
                        found[f"{folder}/{entry.name}"] = file_signature(entry.path)
                elif entry.is_dir(follow_symlinks=False) and not name.startswith("."):
                    folders.append(f"{folder}/{entry.name}")
    return found


def consult(repo: Repo, files: dict[str, str], question: Callable[[Index], T]) -> T:
    """Bring the index in line with `files`, and put a question to it."""
    import sqlite3

    path = repo.local_state(_FILE)
    try:
        os.makedirs(os.path.dirname(path), exist_ok=True)
        return _consult_at(path, repo, files, question)
    except (OSError, sqlite3.DatabaseError) as error:
        if "fts5" in str(error) and "no such module" in str(error):
            raise DwError("this Python's SQLite lacks FTS5. Install Donewell with another Python.") from None
        with suppress(OSError):
            os.remove(path)  # if it is damaged; on a read-only disk, this fails too
    return _consult_at(":memory:", repo, files, question)


def _consult_at(path: str, repo: Repo, files: dict[str, str], question: Callable[[Index], T]) -> T:
    import hashlib
    import sqlite3

    fingerprint = hashlib.sha256(os.fsencode("\0".join([*files, *files.values()]))).hexdigest()
    with closing(sqlite3.connect(path, timeout=_WAIT_SECONDS, isolation_level=None)) as database:
        database.executescript(f"{_SCHEMA} BEGIN IMMEDIATE;")
        if database.execute("SELECT fingerprint FROM state").fetchall() != [(fingerprint,)]:
            _update(database, repo, files)
            database.execute("DELETE FROM state")
            database.execute("INSERT INTO state VALUES (?)", [fingerprint])
        answer = question(Index(database, len(files)))
        database.execute("COMMIT")
        return answer


def _update(database: "sqlite3.Connection", repo: Repo, files: dict[str, str]) -> None:
    unread = dict(files)
    for number, stored, signature in database.execute("SELECT id, path, signature FROM learnings").fetchall():
        if files.get(path := os.fsdecode(stored)) == signature:
            del unread[path]
        else:
            for rows in ("learnings WHERE id", "cites WHERE id", "words WHERE rowid"):
                database.execute(f"DELETE FROM {rows} = ?", [number])
    for path in sorted(unread):
        _add(database, repo, path, unread[path])


def _add(database: "sqlite3.Connection", repo: Repo, path: str, signature: str) -> None:
    from donewell.documents.memory.learning import learning_or_name

    learning = learning_or_name(repo, path)
    row = [_key(path), signature, learning.title, json.dumps(learning.rests_on)]
    number = database.execute("INSERT INTO learnings VALUES (NULL, ?, ?, ?, ?)", row).lastrowid
    columns = [learning.title, learning.symptom, learning.keywords, learning.body]
    database.execute(
        "INSERT INTO words (rowid, title, symptom, keywords, body) VALUES (?, ?, ?, ?, ?)",
        [number, *map(searchable, columns)],
    )
    cited = [(_key(name), number, len(learning.cites)) for name in learning.cites]
    database.executemany("INSERT INTO cites VALUES (?, ?, ?)", cited)


def _key(path: str) -> bytes:
    return os.fsencode(path)  # a file's name need not be valid text


def _as_text(term: str) -> str:
    """Quoted, so that FTS5 reads none of it as an operator."""
    return '"{}"'.format(term.replace('"', '""'))
