"""What counts as the person's word inside the host."""

import pytest

from support.projects import append, calculator, fire, fix_halve


@pytest.fixture
def ready(box):
    calculator(box, test="true").dw("start", "Fix halving")
    box.dialog = fix_halve(box).dw_json("done")["dialog"]
    return box


def typed(box, arguments="", name="dw:approve", **options):
    return fire(box, "typed-command", command_name=name, command_args=arguments, **options)


def chose(box, question, choice):
    return fire(box, "question", tool_response={"answers": {question: choice}})


def step(box):
    return box.dw_json("next")["step"]


def test_a_typed_approve_commits(ready):
    assert "committed as" in typed(ready)["systemMessage"]
    assert ready.git("log", "-1", "--format=%s") == "fix: halving"


def test_a_prompt_a_nested_host_and_a_typo_approve_nothing(ready):
    fire(ready, "prompt", prompt="/dw:approve")
    assert "agent's shell" in typed(ready, env={"DW_AGENT_SESSION": "outer"})["systemMessage"]
    assert "nothing was approved" in typed(ready, "abandn")["systemMessage"]
    assert typed(ready, name="other:approve") == {}
    assert step(ready) == "go"


def test_the_other_commands_travel_through_approve(ready):
    typed(ready, "pause")
    assert step(ready) == "paused"
    typed(ready, name="dw:resume")
    typed(ready, "reopen change use round()")
    assert "use round()" in ready.dw_json("next")["brief"]
    ready.dw("ask", "Up or down?")
    typed(ready, "up, please")
    assert "answered: up, please" in ready.dw_json("next")["brief"]
    typed(ready, "tier 0")
    assert ready.dw_json("next")["tier"] == 0


def test_only_the_real_yes_to_the_engines_own_question_is_the_go(ready):
    question = ready.dialog["question"]
    fire(
        ready,
        "question",
        tool_input={"answers": {question: "Commit"}},
        tool_response={"answers": {question: "Not yet"}},
    )
    chose(ready, "Do you like it? " + question[question.index("[dw ") :], "Commit")
    assert step(ready) == "go"
    chose(ready, question, "Commit")
    assert step(ready) == "closed"


def test_free_text_sends_the_change_back(ready):
    chose(ready, ready.dialog["question"], "Commit later, first rename it")
    assert "first rename it" in ready.dw_json("next")["brief"]
    assert step(ready) == "change"


def test_a_yes_to_an_earlier_version_is_not_the_go(ready):
    append(ready, "calc.py", "LATER = 1\n").dw("done")
    assert "out of date" in chose(ready, ready.dialog["question"], "Commit")["systemMessage"]
    assert step(ready) == "go"


def test_a_question_is_answered_in_the_dialog_once(ready):
    question = ready.dw_json("ask", "Up or down?")["dialog"]["question"]
    assert "answered: Up" in chose(ready, question, "Up")["hookSpecificOutput"]["additionalContext"]
    ready.dw("ask", "Up or down?")
    chose(ready, question, "Up")
    assert step(ready) == "question"
