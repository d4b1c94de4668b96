"""A work item from the ask to its commit, through the real command line."""

import json
import subprocess

import pytest

from support.projects import append, break_add, calculator, configure, fix_halve
from support.repos import DW, Sandbox

ADDS = "grep -q 'a + b' calc.py"


@pytest.fixture
def started(box):
    calculator(box, test=ADDS).dw("start", "Fix the halving of odd numbers")
    return box


@pytest.fixture
def ready(started):
    assert fix_halve(started).dw_json("done", "-m", "fix(calc): halve odd numbers")["step"] == "go"
    return started


def step(box):
    now = box.dw_json("next")
    return now["step"], now["actor"]


def committed(box):
    return box.git("show", "--format=", "--name-only").split("\n")


def test_an_ask_becomes_one_commit_after_the_go(box):
    calculator(box)
    opened = box.dw_json("start", "Fix the halving of odd numbers")
    assert (opened["item"], opened["tier"], opened["step"]) == ("001-fix-halving-odd-numbers", 1, "change")
    refused = break_add(fix_halve(box)).dw_json("done")
    assert (refused["exit"], refused["step"], "test_add fails" in refused["brief"]) == (1, "gate", True)
    box.replace("calc.py", "a - b", "a + b")
    assert (box.dw_json("done")["exit"], step(box)) == (0, ("go", "person"))
    assert box.dw_json("done")["step"] == "go"
    assert box.git("rev-list", "--count", "HEAD") == "1"
    assert box.person("approve").returncode == 0
    assert box.git("log", "-1", "--format=%B") == "fix: the halving of odd numbers"
    assert (box.git("status", "--porcelain"), step(box)) == ("", ("closed", "none"))
    assert box.git("for-each-ref", "refs/donewell") == ""
    assert box.dw_json("start", "Fix a typo in the README")["item"] == "002-fix-typo-readme"


@pytest.mark.parametrize(
    "command",
    ["approve", "answer yes", "waive a --reason b", "tier 0", "reopen go", "pause", "resume", "abandon"],
)
def test_the_persons_commands_refuse_an_agent_even_with_a_terminal(ready, command):
    for done in (ready.dw(*command.split()), ready.person(*command.split(), env={"CLAUDECODE": "1"})):
        assert (done.returncode, "only a person" in done.stderr) == (2, True)
    assert step(ready) == ("go", "person")


def test_there_is_no_go_before_a_pass_or_after_another_edit(started):
    assert "until the change has passed" in started.person("approve").stderr
    fix_halve(started).dw("done")
    append(started, "calc.py", "SNEAKED = 1\n")
    assert "have changed since" in started.person("approve").stderr
    assert step(started) == ("gate", "agent")


def test_no_change_is_not_done(started):
    started.git("commit", "--allow-empty", "-m", "fix: it")
    result = started.dw_json("done")
    assert (result["exit"], result["step"], "Nothing has changed" in result["remark"]) == (1, "change", True)


def test_committing_a_broken_change_hides_nothing(started):
    assert break_add(started).commit().dw_json("done")["exit"] == 1


def test_three_refusals_end_in_a_question_and_an_answer_renews_the_budget(started):
    break_add(started)
    assert [started.dw_json("done")["step"] for _ in range(4)] == ["gate", "gate", "stuck", "stuck"]
    started.person("answer", "Put", "the", "plus", "back")
    assert "The person answered: Put the plus back" in started.dw_json("next")["brief"]
    assert started.dw_json("done")["step"] == "gate"


def test_a_question_stops_the_line_and_keeps_its_text(started):
    text = 'Is {halve} "exact"? $(true)'
    assert text in started.dw_json("ask", text)["dialog"]["question"]
    assert fix_halve(started).dw_json("done")["exit"] == 1
    assert step(started) == ("question", "person")


def test_a_change_that_outgrows_its_tier_is_raised_and_only_a_person_lowers_it(box):
    calculator(box, test=ADDS)
    assert box.dw_json("start", "Fix a typo in the README")["tier"] == 0
    box.write({"run.py": "import subprocess\n\n\ndef run(text):\n    subprocess.run(text, shell=True)\n"})
    raised = box.dw_json("done")
    assert (raised["tier"], "outgrew tier 0" in raised["remark"]) == (2, True)
    box.person("tier", "1")
    assert box.dw_json("done")["tier"] == 1
    assert box.write({"migrations/0001.sql": "DROP TABLE users;\n"}).dw_json("done")["tier"] == 3


def test_an_incomplete_gate_commits_only_when_the_person_says_so(box):
    calculator(box, test=ADDS, types="no-such-checker").dw("start", "Fix halving")
    result = fix_halve(box).dw_json("done")
    assert (result["exit"], result["step"], result["actor"]) == (3, "unverified", "person")
    assert "--unverified" in box.person("approve").stderr
    box.person("approve", "--unverified")
    assert box.git("log", "-1", "--format=%(trailers:key=Gate,valueonly)") == "incomplete (types)"


def test_the_persons_dirty_work_neither_blocks_nor_is_committed(box):
    calculator(box, test=f"{ADDS} || {{ echo add failed; exit 1; }}")
    break_add(box).write({"notes.txt": "mine", "README.md": "staged\n"}).git("add", "README.md")
    box.write({"README.md": "staged, then edited\n"}).dw("start", "Fix halving")
    assert fix_halve(box).dw_json("done")["step"] == "go"
    box.person("approve")
    assert committed(box) == ["calc.py", "tests/test_calc.py"]
    assert "a + b" in box.git("show", "HEAD:calc.py")
    assert "a / 2" in box.git("show", "HEAD:calc.py")
    assert box.git("status", "--porcelain").split("\n") == ["MM README.md", " M calc.py", "?? notes.txt"]
    assert (box.git("show", ":README.md"), "a - b" in box.read("calc.py")) == ("staged", True)


def test_edits_that_cannot_be_separated_need_consent(box):
    calculator(box, test=ADDS).replace("calc.py", "a // 2", "a // 2  # mine").write({"notes.txt": "mine"})
    box.dw("start", "Fix halving")
    assert "your own uncommitted edits in calc.py" in fix_halve(box).dw_json("done")["dialog"]["question"]
    assert "--include-mine" in box.person("approve").stderr
    box.person("approve", "--include-mine")
    assert box.git("status", "--porcelain") == "?? notes.txt"


def test_a_change_that_leans_on_the_persons_work_needs_consent(box):
    calculator(box, test="python -c 'import calc'").write({"helper.py": "TWO = 2\n", "ideas.md": "mine"})
    box.dw("start", "Refactor double")
    append(box, "calc.py", "import helper\n")
    assert box.dw_json("done")["dialog"]["options"][0] == "Commit with my edits"
    box.person("approve", "--include-mine")
    assert committed(box) == ["calc.py", "helper.py"]


def test_a_config_weakened_before_the_start_does_not_apply(box):
    configure(calculator(box, test=ADDS), test="true").dw("start", "Fix adding")
    assert break_add(box).dw_json("done")["exit"] == 1


def install_hook(box, script):
    box.write({".git/hooks/pre-commit": f"#!/bin/sh\n{script}\n"})
    (box.root / ".git/hooks/pre-commit").chmod(0o755)


def test_the_persons_git_hooks_run_and_may_refuse(ready):
    install_hook(ready, "git diff --cached --name-only; exit 1")
    refused = ready.person("approve")
    assert (refused.returncode, "git refused the commit:\ncalc.py" in refused.stdout) == (1, True)
    install_hook(ready, "exit 0")
    assert ready.dw_json("done")["step"] == "closed"


def test_what_a_git_hook_rewrites_is_not_committed_unseen(ready):
    install_hook(ready, "echo '# formatted' >> calc.py; git add calc.py")
    assert "A git hook rewrote calc.py" in ready.person("approve").stdout
    assert (ready.git("rev-list", "--count", "HEAD"), step(ready)) == ("1", ("gate", "agent"))


@pytest.mark.parametrize("hook", ["pre-commit", "post-commit"])
def test_a_kill_during_the_commit_loses_and_repeats_nothing(ready, hook):
    ready.write({f".git/hooks/{hook}": '#!/bin/sh\nrm "$0"; kill -9 $(ps -o ppid= -p $PPID) $PPID\n'})
    (ready.root / ".git/hooks" / hook).chmod(0o755)
    assert ready.person("approve").returncode == -9
    assert ready.dw_json("done")["step"] == "closed"
    assert (ready.git("rev-list", "--count", "HEAD"), ready.git("status", "--porcelain")) == ("2", "")


def test_a_line_cut_short_in_the_journal_is_passed_over(ready):
    [journal] = (ready.root / ".git/donewell/items").iterdir()
    with journal.open("a") as file:
        file.write('{"version": 1, "event": "appro')
    assert ready.person("approve").returncode == 0
    with journal.open("a") as file:
        file.write(json.dumps({"version": 2, "event": "new"}) + "\n")
    assert "newer Donewell" in ready.dw("next").stderr


def test_the_first_commit_and_a_detached_head(box):
    configure(box, test="true").dw("start", "Write the README")
    box.write({"README.md": "Hello\n"}).dw("done")
    box.person("approve")
    assert (committed(box), box.git("status", "--porcelain")) == (["README.md"], "?? .dev-workflows.toml")
    box.git("switch", "--detach")
    box.dw("start", "Extend the README")
    append(box, "README.md", "More\n").dw("done")
    box.person("approve")
    assert box.git("rev-list", "--count", "HEAD") == "2"


def test_no_item_starts_in_the_middle_of_a_merge(box):
    calculator(box).git("switch", "-c", "topic")
    box.commit({"a.md": "a"}).git("switch", "main")
    box.git("merge", "--no-commit", "--no-ff", "topic")
    assert "a merge is in progress" in box.dw("start", "Fix it").stderr


def test_pause_frees_the_worktree_and_what_the_person_does_meanwhile_stays_theirs(ready):
    ready.person("pause")
    assert ready.dw_json("status")["paused"] == ["001-fix-halving-odd-numbers"]
    ready.write({"mine.md": "while paused"}).person("resume")
    ready.dw("done")
    ready.person("approve")
    assert ready.git("status", "--porcelain") == "?? mine.md"


def test_abandon_keeps_the_work(ready):
    assert "still open" in ready.dw("start", "Something else").stderr
    ready.person("abandon")
    assert "a / 2" in ready.read("calc.py")
    assert "a / 2" in ready.git("show", "refs/donewell/recovery/001-fix-halving-odd-numbers:calc.py")
    assert ready.dw_json("start", "Something else")["step"] == "change"


def test_reopening_sends_the_change_back_with_a_note(ready):
    ready.person("reopen", "change", "--note", "Round up instead")
    assert "Round up instead" in ready.dw_json("next")["brief"]
    assert ready.person("approve").returncode == 2


def test_worktrees_get_different_numbers_at_once(box, tmp_path):
    calculator(box)
    trees = [tmp_path / f"tree{number}" for number in range(4)]
    for tree in trees:
        box.git("worktree", "add", "-q", str(tree))
    for process in [
        subprocess.Popen([*DW, "start", "Fix it"], cwd=tree, stdout=subprocess.DEVNULL) for tree in trees
    ]:
        process.wait()
    assert sorted(Sandbox(tree, create=False).dw_json("next")["item"][:3] for tree in trees) == [
        "001",
        "002",
        "003",
        "004",
    ]
    assert box.dw_json("next")["actor"] == "none"


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (("start", " "), "is empty"),
        (("start", "x" * 20_001), "over 20,000"),
        (("done", "-m", "did stuff"), "fix(scope)"),
        (("stat",), "Did you mean `start`?"),
    ],
)
def test_bad_usage_is_named(started, arguments, said):
    done = started.dw(*arguments)
    assert (done.returncode, said in done.stderr) == (2, True)
