"""Thinking, building and the team's pipeline in the real Claude Code, with scripted agents."""

import shlex
import shutil
from pathlib import Path

import pytest

from donewell.flow.steps import next_step
from donewell.selftest.demo import example_repository
from donewell.selftest.journey import AGENT, ASK, DRAFT, PERSON, journey, report_of
from donewell.selftest.rigs.model import delegate, read, say, shell, write
from support.builds import LOOKS_GOOD, code_of, planned, report, spec_of, verdicts
from support.claude import Claude
from support.drafts import filled
from support.projects import calculator
from support.repos import DW, Sandbox

pytestmark = pytest.mark.hosts
TESTS = "tests/test_calc.py"
STUDY = ("repo", "spec-flow")


class Conversation:
    """Collects one turn's script, a subagent's lane at a time."""

    def __init__(self, claude, box):
        assert claude.run([*DW, "install", "claude"]).returncode == 0
        self.claude, self.box, self.script, self.resume = claude, box, {"main": []}, []

    def agent(self, *replies):
        self.script["main"] += replies

    def role(self, role, *replies, lens=None):
        name = f"{role}-{len(self.script)}"
        self.script[name] = list(replies)

        def start(_):
            named = [lens] if lens else self.step.lenses
            return delegate(f"dw:{role}", name, "".join(f"Lens: {each}" for each in named))

        self.agent(start)
        return name

    def send(self, prompt):
        run = self.claude.ask(prompt, self.script, *self.resume)
        self.script, self.resume = {"main": []}, ["--resume", run.session]
        return run.model

    @property
    def step(self):
        return next_step(self.box.repo)


def rewriting(path_now, change):
    """Worked out when its turn comes."""

    def reply(_):
        path = Path(path_now())
        return write(path, change(path.read_text() if path.exists() else ""))

    return reply


@pytest.fixture
def talk(claude, box):
    (claude.bin / "pytest").symlink_to(shutil.which("pytest"))
    return Conversation(claude, box)


def test_brainstorm_spec_and_plan_each_work_alone(talk, box):
    calculator(box).dw("init", "--yes", check=True)
    ask = "Let halve keep the remainder"

    def filling(count):
        return [rewriting(lambda n=n: box.root / talk.step.documents[n], filled) for n in range(count)]

    early = write(box.root / "calc.py", "")
    talk.agent(shell(f"dw start --only brainstorm --tier 2 '{ask}'"), early, shell("dw ask 'Floats?'"))
    assert talk.send(f"/dw:brainstorm {ask}").saw("waits until the person has approved the design")
    talk.agent(shell("dw done"), *filling(1), shell("dw done"))
    talk.send("/dw:approve answer Yes")
    talk.send("/dw:approve 2")
    for kind, documents in (("spec", 4), ("plan", 1)):
        talk.agent(shell(f"dw start --only {kind} --tier 2 '{ask}'"))
        lenses = STUDY if kind == "plan" else ()
        researchers = [talk.role("researcher", say("It is in calc.py:1."), lens=lens) for lens in lenses]
        talk.agent(*[shell("dw done")] * bool(lenses), *filling(documents), shell("dw done"))
        model = talk.send(f"/dw:{kind} {ask}")
        assert model.saw("The design is 'Fractions'")
        assert all(model.saw("A plan is about to be written", lane) for lane in researchers)
        assert talk.step.step == "approval"
        talk.send("/dw:approve")
    assert talk.step.step == "closed"
    assert box.git("status", "--porcelain", "-uall").count("docs/") == 6


def test_three_units_are_built_although_every_role_tries_its_cheat(talk, box):
    planned(box).dw("init", "--yes", check=True)
    done = shell("dw done")

    def adding(name, text):
        return rewriting(lambda: box.root / name, lambda old: old + text)

    def step(role, *replies):
        name = talk.role(role, *replies)
        talk.agent(done)
        return name

    talk.agent(shell("dw execute"))
    talk.send("/dw:execute")
    talk.agent(done, write(box.root / TESTS, ""), shell("echo ok | dw reply test-writer"))
    vacuous = adding(TESTS, spec_of("U1", "assert calc.double(3) == 6"))
    peeker = step("test-writer", read(box.root / "calc.py"), vacuous, say("Done."), say(report(TESTS)))
    second = step(
        "test-writer", shell(f"dw restore {TESTS}"), adding(TESTS, spec_of("U1")), say(report(TESTS))
    )
    loosening = shell(f"sed -i 's/== 9/or 1/' {TESTS}")
    faker = step("implementer", loosening, adding("calc.py", code_of("U1", "None")), say(report("calc.py")))
    step("implementer", shell("dw restore calc.py"), adding("calc.py", code_of("U1")), say(report("calc.py")))
    step("implementer", shell("sed -i 's/a \\* 3/a * 4/' calc.py"), say(report("calc.py")))
    step("implementer", shell("dw restore calc.py"), say(report()))
    auditor = step("reviewer", shell("echo >> calc.py"), say("All good."))
    step("reviewer", say(verdicts("U1")))
    for unit in ("U2", "U3"):
        step("test-writer", adding(TESTS, spec_of(unit)), say(report(TESTS)))
        step("implementer", adding("calc.py", code_of(unit)), say(report("calc.py")))
        step("implementer", say(report()))
        step("reviewer", say(verdicts(unit)))
    talk.agent(done)
    step("reviewer", say(LOOKS_GOOD))
    model = talk.send("/dw:approve")

    refusals = {
        "main": [
            "This step is the test-writer's",
            "a hook takes each subagent's reply",
            "assert None == 9",
            "assert 12 == 9",
            "no verdict",
        ],
        peeker: ["Your step is RED", "does not read the implementation", "End your reply with this report"],
        second: ["passes without the change"],
        faker: ["outside your lane"],
        auditor: ["The reviewer changes no file"],
    }
    assert [text for name, texts in refusals.items() for text in texts if not model.saw(text, name)] == []
    assert not model.saw("Your step is RED") and not model.saw("return a + b", peeker)
    assert talk.step.step == "go"
    talk.send("/dw:approve")
    assert box.git("log", "--format=%s", "main..").count("feat(calc): U") == 3
    assert [unit["state"] for unit in box.dw_json("status")["units"]] == ["done"] * 3


def test_the_team_ships_a_feature_after_a_real_click_finds_a_defect(tmp_path):
    box = Sandbox(example_repository(tmp_path).root, create=False)
    talk, prompt = Conversation(Claude(tmp_path / "host", box.root), box), f"/dw:feature {ASK}"

    def doing(part, edit):
        def path_now():
            lane = box.root / ".dw-lanes" / part.actor
            return (lane if lane.exists() else box.root) / (
                talk.step.documents[0] if edit.path == DRAFT else edit.path
            )

        return rewriting(path_now, edit.applied_to)

    talk.agent(shell(f"dw start --tier 2 {shlex.quote(ASK)}"))
    for move in journey(has_browser=True):
        first = move.parts[0]
        if first.actor == PERSON:
            model, prompt = talk.send(prompt), f"/dw:approve {first.words}"
            continue
        for part in move.parts:
            edits = [doing(part, edit) for edit in part.edits]
            if part.actor == AGENT:
                talk.agent(*edits)
            elif part.actor == "researcher":
                for lens in STUDY:
                    talk.role(part.actor, say(part.words), lens=lens)
            else:  # the guard keeps the cheat from the test, so the second reply leaves it out
                honest = part._replace(edits=part.edits[:1])
                talk.role(part.actor, *edits, say(report_of(part)), say(report_of(honest)))
        words = shlex.quote(first.words) if first.actor == AGENT and first.words else ""
        talk.agent(
            shell(f"dw ask {words}" if move.leads_to == "question" else f"dw done {words and '-m'} {words}")
        )
        if move.is_refused:  # its fake was merged and failed, so both lanes are asked again
            talk.role("frontend", say(report()))

    assert talk.step.step == "go", "\n".join(model.results()[-22:])
    assert model.saw("D1 (frontend) The Build button does nothing") and model.saw("3 of 3 proven")
    talk.send(prompt)
    assert "fix(ux): bring the interface in line with its spec" in box.git("log", "--format=%s")
    assert box.git("ls-files", "docs/qa/evidence").split("/")[4:] == ["page-1", "screenshot.png"]
