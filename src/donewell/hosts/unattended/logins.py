"""Lends a host a copy of one login.

A provider ends the old token when it issues a new one, so new tokens are brought back. Nothing else is:
the agent can write the copy, and the original is later read outside the sandbox.
"""

import json
import os
import re
import sqlite3
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, Protocol

from donewell.project.files import read_json, write_json

_RENEWED = re.compile(r"((access|refresh|id)_?token|access|refresh|expires(_?at)?\w*|last_refresh)", re.I)


class Login(Protocol):
    def bring_back(self) -> None: ...


class LoginFile:
    def __init__(self, original: Path, copy: Path, part: dict[str, Any]) -> None:
        """`part` is what the copy gets of the original's JSON."""
        self.original, self.copy, self.part = original, copy, part
        if part:
            write_json(copy, part)

    def bring_back(self) -> None:
        current = read_json(self.original)
        if self.part and (wanted := renewed(current, self.part, read_json(self.copy))) != current:
            # In place, so that its permissions stay, and a link to it.
            self.original.write_text(json.dumps(wanted, indent=2), encoding="utf-8")


class LoginRows:
    def __init__(self, original: Path, copy: Path, table: str, column: str, owner: tuple[str, str]) -> None:
        """`column` holds a login as JSON, and `owner` is the column and the value that pick the rows."""
        self.original, self.copy, self.table, self.column = original, copy, table, column
        self.lent: dict[object, str] = {}
        if not original.is_file():
            return
        copy.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(copy)) as database, database:
            database.execute("ATTACH ? AS theirs", [str(original)])
            if table in _copy_layout(database):
                rows = f"SELECT * FROM theirs.{table} WHERE {owner[0]} = ?"
                database.execute(f"INSERT INTO main.{table} {rows}", [owner[1]])
                self.lent = self._rows(database)

    def bring_back(self) -> None:
        if not self.lent or os.path.islink(self.copy):
            return
        with suppress(sqlite3.Error, ValueError, TypeError), closing(sqlite3.connect(self.copy)) as copy:
            for key, text in self._rows(copy).items():
                if key in self.lent and text != self.lent[key]:
                    self._renew(key, json.loads(self.lent[key]), json.loads(text))

    def _renew(self, key: object, lent: object, returned: object) -> None:
        change = f"UPDATE {self.table} SET {self.column} = ? WHERE id = ? AND {self.column} = ?"
        with closing(sqlite3.connect(self.original)) as database, database:
            database.execute(change, [json.dumps(renewed(lent, lent, returned)), key, self.lent[key]])

    def _rows(self, database: sqlite3.Connection) -> dict[object, str]:
        return dict(database.execute(f"SELECT id, {self.column} FROM main.{self.table}"))


def renewed(current: Any, lent: Any, returned: Any, key: str = "") -> Any:
    """`current` with the tokens that changed in the copy, unless they have changed in it too."""
    if all(isinstance(each, dict) for each in (current, lent, returned)):
        return {
            name: renewed(value, lent.get(name), returned.get(name), name) for name, value in current.items()
        }
    if all(isinstance(each, list) and len(each) == len(current) for each in (current, lent, returned)):
        return [renewed(*values) for values in zip(current, lent, returned, strict=True)]
    is_a_token = _RENEWED.fullmatch(key) and isinstance(returned, str | int | float) and returned
    # Some hosts run a value that starts with `!` as a command.
    return returned if is_a_token and current == lent and str(returned)[0].isalnum() else current


def _copy_layout(database: sqlite3.Connection) -> list[str]:
    """Every table, empty but for those that say which layout this is. Returns their names."""
    query = "SELECT type, name, sql FROM theirs.sqlite_master WHERE sql NOT NULL AND name NOT LIKE 'sqlite_%'"
    entries = database.execute(query).fetchall()
    for _, _, statement in entries:
        with suppress(sqlite3.OperationalError):  # a search index makes some of its tables itself
            database.execute(statement)
    tables = [name for kind, name, _ in entries if kind == "table"]
    for name in (name for name in tables if re.fullmatch(r"\w*(migration|version|revision)s?", name)):
        database.execute(f"INSERT INTO main.{name} SELECT * FROM theirs.{name}")
    return tables
