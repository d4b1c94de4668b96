import json
import subprocess
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from donewell.flow.parallel import backlog
from donewell.flow.parallel.asks import key_of
from donewell.flow.parallel.backlog_file import BacklogFile
from donewell.flow.parallel.numbering import Numbers
from donewell.flow.parallel.renumbering import renumber
from donewell.flow.starting import start
from donewell.flow.steps import next_step
from donewell.flow.worktrees import items_in_flight
from donewell.project.errors import DwError
from donewell.project.snapshot import BACKLOG, take_snapshot
from support.builds import ONE_UNIT, PLAN_PATH
from support.projects import append, calculator, fire
from support.repos import DW, Sandbox

BY_HAND = (
    "\ufeffOur plans\r\n=====\r\n\r\n<!--\r\n- an example\r\n-->\r\n"
    "* [x] Shipped\r\n* [ ] Export as CSV  \r\n    - with a header\r\n* ~~Dropped~~\r\n* [ ]\tDark mode\r\n\r\n"
    "```\r\n- code\r\n```\r\n## Done\r\n### March\r\n1. Sign in"
).encode()


def waiting(content):
    return [key_of(entry.ask) for entry in BacklogFile(content).entries if entry.is_waiting]


def project(box, files=None):
    return calculator(box, files=files, test="true")


def worktree(box, path):
    box.git("worktree", "add", "-q", str(path))
    return Sandbox(path, create=False)


def test_a_persons_file_is_read_and_kept_byte_for_byte(box):
    assert waiting(BY_HAND) == ["export as csv - with a header", "dark mode"]
    box.write({BACKLOG: BY_HAND})
    assert backlog.add(box.repo, "Print it") == 3 == backlog.add(box.repo, "print it.")
    item = backlog.take_next(box.repo).item
    expected = BY_HAND.replace(b"CSV", f"CSV (item {item})".encode()).replace(
        b"mode\r\n", b"mode\r\n* [ ] Print it\r\n"
    )
    assert (box.root / BACKLOG).read_bytes() == expected


def test_a_table_is_a_queue_too():
    file = BacklogFile(
        "| # | Ask | Status |\n|---|---|---|\n| 1 | Old | done |\n|| Café \\| bar | queued |\n".encode()
    )
    (entry,) = [entry for entry in file.entries if entry.is_waiting]
    assert entry.ask == "Café | bar"
    assert file.marked(entry, "002-x").endswith(b"bar (item 002-x) | queued |\n")


@given(
    st.sampled_from([b"", BY_HAND, b"## Done\n- a", b"9. a\nb", b"- a\n\nProse."]),
    st.text("ab -#*`|\n\t[]x<!", max_size=25),
)
def test_an_added_ask_is_read_back_and_disturbs_no_other(content, rest):
    ask = f"New {rest}".strip()
    assert waiting(BacklogFile(content).extended(ask)) == [*waiting(content), key_of(ask)]


def test_twenty_calls_at_once_get_twenty_items(box, tmp_path):
    box.commit({BACKLOG: "".join(f"- Ask {number}\n" for number in range(20))})
    places = [box, *(worktree(box, tmp_path / name) for name in "abc")]
    calls = [
        subprocess.Popen([*DW, "backlog", "next", "--json"], cwd=place.root, stdout=subprocess.PIPE)
        for place in places * 5
    ]
    taken = [json.loads(call.communicate()[0]) for call in calls]
    assert sorted(each["item"] for each in taken) == [f"{n + 1:03}-ask-{n}" for n in range(20)]
    assert places[1].dw_json("backlog", "next")["item"] is None


def test_a_taken_ask_is_not_handed_out_again_until_it_is_added_again(box, tmp_path):
    box.commit({BACKLOG: "- One\n- Two\n- Struck\n"})
    other = worktree(box, tmp_path / "other")
    append(other, BACKLOG, "- Written there\n")
    assert backlog.take_next(box.repo).item == "001-one"
    box.write({BACKLOG: "- One\n- Two\n"})  # the mark is lost, and a person removes an ask
    assert [backlog.take_next(other.repo).ask for _ in range(2)] == ["Two", "Written there"]
    assert backlog.take_next(other.repo) is None
    backlog.add(box.repo, "One")
    assert backlog.take_next(box.repo).item == "004-one"


def test_numbers_come_after_those_on_every_known_branch(box):
    project(box, {"docs/specs/2026-roadmap.md": "", "docs/specs/004-old/requirements.md": ""})
    assert Numbers(box.repo).next_number() == 5
    box.git("switch", "-qc", "theirs")
    box.commit({"docs/plans/2027-01-04-feat-x-plan.md": "---\nitem: 011-x\n---\n"})
    box.git("update-ref", "refs/remotes/origin/theirs", "HEAD")
    box.git("switch", "-q", "main")
    box.git("branch", "-qD", "theirs")
    box.git("branch", "fix/4711-an-issue")
    assert start(box.repo, "fix a typo").item == "012-fix-typo"
    assert box.dw("new", "spec", "Exports").stdout.count("docs/specs/013-exports/")


def test_a_clash_between_two_clones_is_seen_and_renumbered(box, tmp_path):
    project(box).git("clone", "-q", ".", str(tmp_path / "clone"))
    clone = Sandbox(tmp_path / "clone", create=False)
    box.commit({"docs/specs/001-export-csv/requirements.md": "Theirs"})
    clone.commit(
        {
            "docs/specs/001-export/requirements.md": "001-export, unlike 001-export-csv",
            "tests/a.py": b"# Covers 001-export AC1\r\n",
        }
    )
    assert clone.dw_json("backlog", "list")["warnings"] == []
    clone.git("fetch", "-q")
    assert "001-export (main) and 001-export-csv (origin/main)" in clone.dw("backlog", "list").stdout
    assert renumber(clone.repo, "001-export")[0] == "002-export"
    assert clone.read("docs/specs/002-export/requirements.md") == "002-export, unlike 001-export-csv"
    assert (clone.root / "tests/a.py").read_bytes() == b"# Covers 002-export AC1\r\n"
    assert clone.dw_json("backlog", "list")["warnings"] == []


@pytest.mark.parametrize("files", [{}, {BACKLOG: "- Earlier\n"}])
def test_queueing_during_an_item_outdates_no_verdict_and_is_not_committed(box, files):
    start(project(box, files).repo, "fix a typo in the readme")
    assert box.write({"README.md": "Right."}).dw_json("done")["step"] == "go"
    judged = take_snapshot(box.repo).tree
    backlog.add(box.repo, "Later")
    backlog.take_next(box.repo)
    assert (take_snapshot(box.repo).tree, next_step(box.repo).step) == (judged, "go")
    box.person("approve", check=True)
    assert box.git("show", "--format=", "--name-only") == "README.md" and "Later" in box.read(BACKLOG)
    assert BACKLOG in append(box, BACKLOG, "- By hand\n").change().paths


def test_an_ask_is_started_by_its_number_or_in_its_own_words(box, tmp_path):
    project(box, {BACKLOG: "- Fix a typo\n- Fix the readme\n"})
    other = worktree(box, tmp_path / "other")
    backlog.take_next(box.repo)
    assert start(box.repo, "1").ask == "Fix a typo"
    with pytest.raises(DwError, match="has been started before"):
        start(other.repo, "001-fix-typo")
    assert start(other.repo, "fix the readme").item == "002-fix-readme"
    assert backlog.take_next(box.repo) is None


def test_items_run_side_by_side_and_plans_that_overlap_are_named(box):
    project(box).write({PLAN_PATH: ONE_UNIT}).dw("execute", check=True)
    aside = box.dw_json("start", "--worktree", "fix a typo")
    other = Sandbox(aside["worktree"], create=False)
    assert other.git("branch", "--show-current") == "docs/002-fix-typo"
    assert box.dw_json("start", "--worktree", "fix a typo")["worktree"] == aside["worktree"]
    assert [(Path(root), item.id) for root, item in items_in_flight(other.repo)] == [
        (box.root, "001-more-sums"),
        (other.root, "002-fix-typo"),
    ]
    assert "Warning" not in box.dw("next").stdout

    other.person("abandon", check=True)
    said = other.write({PLAN_PATH: ONE_UNIT.replace("001-", "003-")}).dw("execute").stdout
    assert "001-more-sums and 003-more-sums both touch calc.py, tests/test_calc.py" in said


def test_a_worktree_that_cannot_start_leaves_nothing_behind(box):
    box.commit({"a.py": ""}).write({".dev-workflows.toml": '[commands]\ntest = "true"'})
    assert "Commit the one" in box.dw("start", "--worktree", "fix a typo").stderr
    assert (len(box.git("worktree", "list").splitlines()), box.git("branch")) == (1, "* main")


def test_a_session_hears_of_other_work_in_a_few_lines_and_only_if_there_is_any(box, tmp_path):
    assert fire(project(box, {BACKLOG: "- [x] Shipped\n"}), "session-start") == {}
    start(worktree(box, tmp_path / "other").repo, "fix a typo")
    append(box, BACKLOG, "".join(f"- Ask {number} {'long ' * 50}\n" for number in range(50)))
    flight, queue = fire(box, "session-start")["hookSpecificOutput"]["additionalContext"].split("\n")
    assert f"001-fix-typo (change, in {tmp_path / 'other'})" in flight
    assert queue.endswith("and 47 more.") and len(queue) < 300
