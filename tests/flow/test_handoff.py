import os
import stat
import tempfile
from pathlib import Path

import pytest

from donewell.flow import work
from donewell.flow.handoff import write_handoff
from donewell.flow.starting import start
from donewell.project.errors import DwError
from support.secrets import github_token

PLAN = "docs/plans/2020-01-01-feat-export-plan.md"
UNITS = "---\nplan_schema: 2\n---\n\n# Export\n\n" + "".join(
    f"### U{number} — Part {number}\n\nVerify: `touch verified`\n\n" for number in (1, 2, 3, 10)
)


@pytest.fixture(autouse=True)
def temporary(tmp_path, monkeypatch):
    folder = tmp_path / "tmp"
    folder.mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setattr(tempfile, "tempdir", None)
    return folder


def handoff(box, *arguments, **options):
    return Path(write_handoff(box.repo, *arguments, **options).path).read_text()


def test_the_file_is_private_and_holds_the_notes_without_their_secrets(box, temporary):
    box.commit({"src/a.py": ""}).commit(message=f"chore: use {github_token(1)}")
    notes = f"\ufeffChose CSV.\r\nTried src/a.py and src/invented.py with {github_token()}."
    path = Path(box.dw_json("handoff", "finish", "export", input=notes)["path"])
    text = path.read_text()
    assert (path.parent, stat.S_IMODE(os.stat(path).st_mode)) == (temporary, 0o600)
    assert "\nChose CSV.\nTried src/a.py and src/invented.py with [REDACTED]." in text
    assert "not in the repository: src/invented.py." in text
    assert "/dw:feature finish export" in text
    assert box.git("status", "--porcelain") == ""


def test_an_empty_repository_and_a_detached_head_are_described(box):
    assert "`main`, with no commits yet" in handoff(box)
    box.commit().git("switch", "-q", "--detach")
    assert "detached HEAD" in handoff(box)


def test_dirty_and_pushed_state(box, tmp_path):
    assert "Pushed: no, there is no remote" in handoff(box.commit({"a": "1"}))
    box.git("init", "-q", "--bare", str(tmp_path / "remote"))
    box.git("remote", "add", "origin", str(tmp_path / "remote"))
    box.git("push", "-qu", "origin", "main")
    text = handoff(box)
    assert "Pushed: yes" in text and "the tree is clean" in text
    box.git("switch", "-qc", "topic")
    text = handoff(box.commit(message=f"chore: use {github_token()}").write({"a": "2", "new file": ""}))
    assert "no, 1 commit unpushed; the branch has no upstream" in text
    assert "Uncommitted: 2 files\n  - `a`\n  - `new file`" in text
    assert "chore: use [REDACTED]" in text


def test_progress_comes_from_commits_and_receipts_and_nothing_is_run(box):
    box.commit({PLAN: UNITS}).commit({"a": ""}, "feat(export): U10 ten")
    text = handoff(box, plan_path=PLAN)
    assert "U1 Part 1: pending\n" in text and f"/dw:execute {PLAN}" in text
    assert "U10 Part 10: pending, commit" in text and "its checks have not run" in text
    assert not (box.root / "verified").exists()


def test_only_this_works_documents_are_listed_and_by_path(box):
    box.commit({PLAN: UNITS, "docs/brainstorms/2020-01-01-old-brainstorm.md": "# Old\n"})
    research = box.dw("new", "research", "Queues").stdout.strip()
    text = handoff(box)
    assert f"## Documents\n\n- `{research}`\n\n" in text and f"/dw:brainstorm {research}" in text
    assert "Part 1" not in text
    assert "U1 Part 1: pending" in handoff(box, plan_path=PLAN)
    with pytest.raises(DwError, match="not a plan"):
        handoff(box, plan_path=research)


def test_the_open_item_comes_from_its_journal(box):
    box.commit({".dev-workflows.toml": '[commands]\nlint = "touch checked"\n'})
    start(box.repo, "Fix the typo")
    text = handoff(box)
    assert "Ask: Fix the typo" in text and "Last gate: none yet" in text and "    /dw:resume\n" in text
    work.ask(box.repo, "Which one?")
    text = handoff(box)
    assert "Open question: Which one?" in text and "/dw:approve answer TEXT" in text
    box.person("pause")
    assert "/dw:resume 001" in handoff(box)
    assert not (box.root / "checked").exists()


@pytest.mark.parametrize("notes", ["x" * 200_001, "t\0e\0x\0t\0"], ids=["long", "utf-16"])
def test_notes_that_cannot_be_taken_are_refused(box, notes, temporary):
    assert box.dw("handoff", input=notes).returncode == 2
    assert list(temporary.iterdir()) == []
