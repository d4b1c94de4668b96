"""What a release wrote opens whole in every later one. A new format gets a new file."""

import json
import shutil
from pathlib import Path

import msgspec

from donewell.flow.events import ItemEvent
from donewell.flow.items import load_item
from donewell.project import journal

JOURNAL = Path(__file__).with_name("stored") / "journal-1.jsonl"


def test_a_journal_of_format_one_loses_nothing(box):
    stored = [json.loads(line) for line in JOURNAL.read_text().splitlines()]
    read = json.loads(msgspec.json.encode(journal.read(str(JOURNAL), ItemEvent)))
    assert [row.keys() - event.keys() for row, event in zip(stored, read, strict=True)] == [
        {"version"}
    ] * len(stored)

    (folder := box.root / ".git/donewell/items").mkdir(parents=True)
    shutil.copy(JOURNAL, folder / "001-old.jsonl")
    item = load_item(box.repo, "001-old")
    assert (item.build.finished, item.gated.verdict, bool(item.ending)) == (
        {"UX", "U1", "QA", "Design", "Docs"},
        "pass",
        True,
    )
