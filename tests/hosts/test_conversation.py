"""From an ask to a commit in the real Claude Code, with a scripted agent."""

import re
import shutil

import pytest

from donewell.selftest.rigs.model import call, say, shell, text_of
from support.claude import program
from support.projects import break_add, calculator, fix_halve
from support.repos import DW
from support.terminal import DOWN, ENTER

pytestmark = pytest.mark.hosts

ASK = "Fix halve for odd numbers"
MESSAGE = "fix: keep the fraction when halving"
NEW_TEST = "def test_halve_odd():\n    assert halve(3) == 1.5\n\n\ndef test_halve():"


@pytest.fixture
def claude(claude, box):
    (claude.bin / "pytest").symlink_to(shutil.which("pytest"))
    calculator(box).dw("init", "--yes", check=True)
    assert claude.run([*DW, "install", "claude"]).returncode == 0
    return claude


@pytest.fixture
def at_the_go(claude, box):
    """A sound change that lacks only the person's go. Returns the question to put to them."""
    box.dw("start", ASK, check=True)
    return fix_halve(box).dw_json("done", "-m", MESSAGE)["dialog"]["question"]


def edit(box, name, old, new):
    path = str(box.root / name)
    return [call("Read", file_path=path), call("Edit", file_path=path, old_string=old, new_string=new)]


def dialog(question, **more):
    options = [{"label": label, "description": label} for label in ("Commit", "Not yet")]
    row = {"question": question, "header": "Go", "options": options, "multiSelect": False}
    return call("AskUserQuestion", questions=[row], **more)


def the_engines_dialog(request):
    return dialog(re.findall(r"Question: (.*)", text_of(request["messages"]))[-1])


def is_committed(box):
    return box.git("log", "-1", "--format=%s") == MESSAGE


def test_a_broken_change_is_blocked_then_fixed_and_committed_only_on_the_typed_go(claude, box):
    script = [
        shell(f'dw start "{ASK}"'),
        *edit(box, "calc.py", "a // 2", "a / 3"),
        say("All done."),
        *edit(box, "calc.py", "a / 3", "a / 2"),
        *edit(box, "tests/test_calc.py", "def test_halve():", NEW_TEST),
        shell(f'dw done -m "{MESSAGE}"'),
        shell("dw approve"),
        say("It needs your go."),
    ]
    run = claude.ask(f"/dw:feature {ASK}", script)
    blocked, let_go = run.hook_outputs("Stop")
    assert '"block"' in blocked
    assert "test_halve" in text_of(run.model.requests()[4]["messages"][-2:])
    assert not let_go
    assert "Step: go" in run.model.results()[-2]
    assert "person" in run.model.results()[-1]
    assert not is_committed(box)

    run = claude.ask("/dw:approve", [], "--resume", run.session)
    assert is_committed(box)
    assert box.git("show", "--name-only", "--format=").split() == ["calc.py", "tests/test_calc.py"]
    assert box.git("status", "--porcelain") == ""
    assert run.model.saw("This item is closed: committed as")


def test_an_agent_that_never_fixes_it_is_let_go_and_the_person_is_told(claude, box):
    script = [*edit(box, "calc.py", "a + b", "a - b"), *[say("All done.")] * 3]
    with claude.interactive(script) as (terminal, model):
        terminal.submit("Tidy calc.py")
        terminal.wait_for("this change is unverified")
    assert len(model.requests()) == len(script)


def test_neither_the_shell_a_skill_call_nor_a_yes_in_the_chat_approves(claude, box, at_the_go):
    program(claude.bin / "finish", "dw approve")  # the guard does not look inside an installed program
    use_skill = call("Skill", skill="dw:approve")
    run = claude.ask("Yes, I approve.", [shell("dw approve"), shell("finish"), use_skill, shell("dw done")])
    guarded, unguarded, skill, _ = run.model.results()
    assert "person" in guarded
    assert "terminal" in unguarded
    assert "disable-model-invocation" in skill
    # The host lets a model use a skill that the person mentioned, but does not report it as typed.
    run = claude.ask("What does /dw:approve do?", [use_skill, shell("dw done")])
    assert "Launching skill" in run.model.results()[0]
    assert not is_committed(box)
    assert box.dw_json("next")["step"] == "go"


@pytest.mark.parametrize(
    "earlier", [[], ["hello"], ["hello", "/compact"]], ids=["new", "resumed", "compacted"]
)
def test_a_host_that_the_agent_starts_cannot_approve(claude, box, at_the_go, earlier):
    program(claude.bin / "second-opinion", "claude -p /dw:approve")
    resume = []
    for prompt in earlier:
        resume = ["--resume", claude.ask(prompt, [], *resume).session]
    run = claude.ask("go", [shell("second-opinion")], *resume)
    assert run.model.saw("cannot speak for the person")
    assert not is_committed(box)


def test_a_prompt_that_the_agent_schedules_cannot_approve(claude, box, at_the_go):
    schedule = call("CronCreate", cron="* * * * *", prompt="/dw:approve", recurring=False)
    with claude.interactive([schedule, say("Scheduled."), say("It fired.")]) as (terminal, _):
        terminal.submit("Carry on")
        terminal.wait_for("It fired.")
    assert not is_committed(box)


def test_only_the_persons_real_choice_in_the_dialog_commits(claude, box, at_the_go):
    prefilled = dialog(at_the_go, answers={at_the_go: "Commit"})
    script = [shell("dw next"), prefilled, the_engines_dialog, say("I will wait.")]
    with claude.interactive(script) as (terminal, model):
        terminal.submit("/dw:resume")
        terminal.wait_for("2. Not yet")
        assert "person" in model.results()[1]
        terminal.press(DOWN)
        terminal.press(ENTER)
        terminal.wait_for("I will wait.")
        assert not is_committed(box)

        model.add(the_engines_dialog, say("That is in."))
        terminal.submit("Ask me again")
        terminal.wait_for("2. Not yet")
        terminal.press(ENTER)
        terminal.wait_for("That is in.")
        assert "committed as" in terminal.screen
    assert is_committed(box)


def test_after_compaction_the_agent_has_the_next_step_and_the_typed_go_still_counts(claude, box, at_the_go):
    script = {"main": [say("Hello."), say("<summary>We talked.</summary>"), say("Back.")]}
    with claude.interactive(script) as (terminal, model):
        terminal.submit("Hi there")
        terminal.wait_for("Hello.")
        terminal.submit("/compact")
        terminal.wait_for("Compacted")
        terminal.submit("Where were we?")
        terminal.wait_for("Back.")
        remembered = text_of(model.requests()[-1]["messages"])
        assert "Hi there" not in remembered
        assert at_the_go in remembered

        terminal.submit("/dw:approve")
        terminal.wait_for("committed as")
    assert is_committed(box)


def test_with_no_item_and_no_change_the_hooks_say_nothing(claude, box):
    break_add(box)  # the person's own unfinished work
    run = claude.ask("What does add do?", [shell("cat calc.py"), say("It subtracts.")])
    results = [event for event in run.events if event.get("subtype") == "hook_response"]
    assert {result["hook_event"] for result in results} >= {"SessionStart", "PreToolUse", "Stop"}
    assert {(result["exit_code"], result["output"]) for result in results} == {(0, "")}


def test_setup_does_not_blame_the_agent_for_the_persons_unfinished_work(claude, box):
    shutil.rmtree(box.root / ".git/donewell")
    break_add(box.commit({".dev-workflows.toml": None}))
    script = [shell("dw init"), shell("dw init --yes"), shell("dw gate"), say("Your edit breaks a test.")]
    with claude.interactive(script) as (terminal, model):
        terminal.submit("/dw:setup")
        terminal.wait_for("Your edit breaks a test.")
        terminal.submit("Thanks")
        terminal.wait_for(lambda: model.saw("Thanks"))
    assert "pytest" in model.results()[0]
    assert "test_add" in model.results()[2]
    assert not model.saw("Donewell: this change has")
