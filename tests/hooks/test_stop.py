"""The conversation's hooks, fired as the host fires them."""

import pytest

from support.projects import LINT, append, break_add, calculator, configure, fire, fix_halve
from support.repos import Sandbox

ADDS = "grep -q 'a + b' calc.py || { echo add failed; exit 1; }"


def converse(box, more="", **commands):
    calculator(box, more, **(commands or {"test": ADDS})).dw("init", "--yes")
    box.git("checkout", ".")
    assert fire(box, "session-start", source="startup") == {}
    fire(box, "prompt")
    return box


def stops(box, count):
    answers = [fire(box, "stop", stop_hook_active=number > 0) for number in range(count)]
    return ["block" if "decision" in answer else "tell" if answer else "" for answer in answers]


def test_nothing_runs_when_the_conversation_changed_nothing(box, tmp_path):
    converse(box, test=f"touch {tmp_path / 'ran'}")
    assert fire(box, "stop") == {}
    assert not (tmp_path / "ran").exists()


def test_nothing_is_written_in_a_repository_that_does_not_use_donewell(box):
    box.commit({"a.py": ""})
    assert [fire(box, event) for event in ("session-start", "prompt", "stop")] == [{}] * 3
    assert not (box.root / ".git/donewell").exists()


def test_a_broken_test_blocks_also_when_committed_on_a_branch(box):
    converse(box, test="pytest").git("switch", "-c", "topic")
    reason = fire(break_add(box).commit(), "stop")["reason"]
    assert ("test_add fails" in reason, "dw ask" in reason) == (True, True)
    assert fire(box.replace("calc.py", "a - b", "b + a"), "stop", stop_hook_active=True) == {}


def test_one_failure_blocks_twice_and_then_the_person_is_told_once(box):
    assert stops(break_add(converse(box)), 3) == ["block", "block", "tell"]
    fire(box, "prompt")
    assert stops(append(box, "README.md", "More.\n"), 1) == [""]


def test_a_turn_is_blocked_three_times_at_most(box):
    converse(box, lint=LINT)
    answers = [
        fire(box.write({"new.py": f"import {name}\n"}), "stop", stop_hook_active=name != "os")
        for name in ("os", "re", "sys", "io")
    ]
    assert ["decision" in answer for answer in answers] == [True, True, True, False]
    assert "unverified" in answers[-1]["systemMessage"]
    assert "decision" in fire(box.write({"new.py": "import abc\n"}), "stop")


def test_the_time_budget_ends_the_turn(box):
    converse(box, "[gate]\nstop_seconds = 1\n", test="sleep 60")
    assert "stop_seconds" in fire(break_add(box), "stop")["systemMessage"]


def test_a_missing_tool_is_said_once(box):
    converse(box, test="no-such-runner")
    assert "no-such-runner" in fire(break_add(box), "stop")["systemMessage"]
    assert stops(append(box, "calc.py", "A = 1\n"), 1) == [""]


def test_a_test_written_before_its_code_does_not_block_until_the_code_changes(box):
    append(
        converse(box, test="pytest"),
        "tests/test_calc.py",
        "\n\ndef test_odd():\n    assert halve(3) == 1.5\n",
    )
    assert stops(box, 1) == ["tell"]
    assert stops(box.replace("calc.py", "a // 2", "a >> 1"), 1) == ["block"]


def test_a_test_file_that_does_not_parse_is_not_deliberate(box):
    assert stops(append(converse(box, test="pytest"), "tests/test_calc.py", "def (:\n"), 1) == ["block"]


def test_outside_an_item_untested_code_does_not_block(box):
    converse(box, test="pytest").write({"new.py": "def f(a):\n" + "    a += 1\n" * 10 + "    return a\n"})
    assert stops(box, 1) == [""]


def test_background_tasks_a_question_and_the_switch_do_not_block(box):
    break_add(converse(box))
    assert fire(box, "stop", background_tasks=[{"id": "a", "status": "running"}]) == {}
    assert fire(box, "stop", env={"DW_GATE": "off"}) == {}
    assert box.dw("gate", env={"DW_GATE": "off"}).returncode == 1
    box.dw("ask", "Is the test wrong?")
    assert "unverified. The agent asks: Is the test wrong?" in fire(box, "stop")["systemMessage"]
    fire(box, "prompt")
    assert stops(box, 1) == ["block"]


def test_the_persons_edits_before_and_between_turns_are_not_blamed(box):
    converse(box)
    assert stops(append(box, "README.md", "By the agent.\n"), 1) == [""]
    fire(break_add(box), "prompt")
    assert stops(append(box, "calc.py", "BY_AGENT = 1\n"), 1) == [""]
    fire(box, "session-start", session="two", source="startup")
    assert fire(append(box, "calc.py", "MORE = 1\n"), "stop", session="two") == {}


def test_a_prompt_in_the_middle_of_a_turn_and_compaction_excuse_nothing(box):
    break_add(converse(box))
    fire(box, "prompt")
    fire(box, "session-start", source="compact")
    assert stops(box, 1) == ["block"]


def test_the_project_is_the_one_at_the_payloads_cwd(box, tmp_path):
    converse(box).git("worktree", "add", "-q", str(tmp_path / "other"))
    other = break_add(Sandbox(tmp_path / "other", create=False))
    assert "decision" in fire(other, "stop", env={"CLAUDE_PROJECT_DIR": str(box.root)})


def test_commands_that_were_not_trusted_do_not_run(box, tmp_path):
    calculator(box, test=f"touch {tmp_path / 'ran'}")
    fire(box, "session-start")
    assert "dw init" in fire(break_add(box), "stop")["systemMessage"]
    assert (stops(box, 1), (tmp_path / "ran").exists()) == ([""], False)


@pytest.mark.parametrize("config", ['[commands]\ntest = "true"\n', "[broken", None])
def test_editing_the_config_is_no_way_out(box, config):
    assert stops(break_add(converse(box)).write({".dev-workflows.toml": config}), 1) == ["block"]


def test_session_start_gives_the_next_step_also_after_compaction(box, tmp_path):
    converse(box).dw("start", "Fix halving")
    answer = fire(box, "session-start", source="compact", env={"CLAUDE_ENV_FILE": str(tmp_path / "env")})
    assert "Step: change\n\nThe ask: Fix halving" in answer["hookSpecificOutput"]["additionalContext"]
    assert (tmp_path / "env").read_text() == "export DW_AGENT_SESSION=one\n"


def test_in_an_item_what_the_person_adds_between_turns_is_not_committed(box):
    converse(box).dw("start", "Fix halving")
    fire(fix_halve(box), "stop")
    fire(box.write({"mine.md": "mine"}), "prompt")
    box.dw("done")
    box.person("approve")
    assert box.git("status", "--porcelain") == "?? mine.md"


def test_another_conversations_work_is_not_credited_to_the_person(box):
    converse(box).dw("start", "Fix adding")
    fire(box, "session-start", session="two", source="startup")
    fire(break_add(box), "prompt", session="two")
    assert fire(box, "stop", session="two") == {}
    assert box.dw_json("done")["step"] == "gate"


def test_a_fault_is_told_and_does_not_block(box):
    configure(box, test="true").write({".git/index": "damaged"})
    assert "verified nothing" in fire(box, "stop")["systemMessage"]
