"""Research, compound, debug and handoff in the real Claude Code, with a scripted agent."""

import json
import shutil
from pathlib import Path

import pytest

from donewell import kit
from donewell.selftest.rigs.model import call, lane, say, shell
from support.learnings import LOCK, SHOP, learning
from support.projects import calculator
from support.repos import DW
from support.secrets import github_token

pytestmark = pytest.mark.hosts

EARLIER = "docs/research/2026-01-01-rounding-research.md"
RESEARCH_LENSES = ("locator", "research-locator", "analyser", "pattern-finder", "research-analyser")
COMPOUND_LENSES = (
    "context-analyser",
    "solution-extractor",
    "related-docs-finder",
    "prevention-strategist",
    "category-classifier",
)


@pytest.fixture
def claude(claude, box):
    (claude.bin / "pytest").symlink_to(shutil.which("pytest"))
    calculator(box).dw("init", "--yes", check=True)
    assert claude.run([*DW, "install", "claude"]).returncode == 0
    return claude


def through(lens):
    role = "dw:locator" if lens.endswith("locator") else "dw:researcher"
    prompt = f"Lens: {lens}\n{lane(lens)}"
    return call("Agent", subagent_type=role, description=lens, prompt=prompt, run_in_background=False)


def with_input(command, text):
    return shell(f"{command} <<'EOF'\n{text}\nEOF")


def only_the_roles_saw(model, lenses):
    openings = {name: kit.lens_text(name).partition("\n")[0] for name in lenses}
    everything_in_main = json.dumps(model.requests())
    return all(model.saw(text, name) and text not in everything_in_main for name, text in openings.items())


def test_research_hands_out_its_lenses_and_ends_in_a_checked_and_linked_document(claude, box):
    box.git("remote", "add", "origin", "git@gitlab.com:acme/calc.git")
    box.git("update-ref", "refs/remotes/origin/main", "HEAD")
    box.write({EARLIER: "# Rounding\n\nhalve floors.\n"})
    document = "docs/research/*-halving-research.md"
    main = [
        shell("dw new research Halving --ask 'How does halve round?'"),
        *map(through, RESEARCH_LENSES),
        shell(f"sed -i 's/\\[TODO:.*/It floors, at `calc.py:99`./' {document}"),
        shell(f"dw research link {document}"),
        shell(f"sed -i s/calc.py:99/calc.py:10/ {document} && dw research link {document}"),
        shell(f"dw research follow-up {document} 'And for negative numbers?'"),
    ]
    script = {"main": main, "research-locator": [call("Grep", pattern="floors", path="docs/research")]}
    model = claude.ask("/dw:research How does halve round?", script).model
    assert model.saw("The question: How does halve round?")
    assert only_the_roles_saw(model, RESEARCH_LENSES)
    assert EARLIER in model.results("research-locator")[0]
    assert "the file has 10 lines" in model.results()[-3]
    assert "PASS" in model.results()[-2]
    (text,) = [path.read_text() for path in box.root.glob(document)]
    assert f"https://gitlab.com/acme/calc/-/blob/{box.git('rev-parse', 'HEAD')}/calc.py#L10" in text
    assert "## Follow-up, " in text
    assert box.git("status", "--porcelain") == ""


def test_the_model_may_offer_compound_which_updates_what_is_known(claude, box):
    box.commit(SHOP)
    draft = "docs/solutions/general/*.md"
    again = learning(
        "The export blocks workers", "sqlite3.OperationalError: database is locked", "It read for a minute."
    )
    script = [
        call("Skill", skill="dw:compound"),
        say("Save the fix for the locked database as a learning?"),
        shell("dw new solution 'The export blocks workers'"),
        with_input(f"tee {draft}", again),
        *map(through, COMPOUND_LENSES),
        shell(f"dw learn {draft}"),
        shell(f"dw learn {draft} --update {LOCK}"),
    ]
    offer = claude.ask("That worked!", script[:2])
    assert offer.model.saw("Write nothing until they agree")
    assert not any(offer.model.saw(f"dw:{name}:") for name in ("research", "debug", "handoff"))
    model = claude.ask("Yes", script[2:], "--resume", offer.session).model
    assert only_the_roles_saw(model, COMPOUND_LENSES)
    assert f"{LOCK} says much the same" in model.results()[-2]
    assert box.git("status", "--porcelain") == f" M {LOCK}"
    assert "It read for a minute." in box.read(LOCK)


def test_debug_recalls_the_fault_and_fixes_it_through_a_work_item(claude, box):
    known = "docs/solutions/logic-errors/floor.md"
    box.commit(SHOP | {known: learning("Floor division drops halves", "assert 1 == 1.5", files=["calc.py"])})
    script = [
        with_input("dw recall -", "E   assert 1 == 1.5\nE    +  where 1 = halve(3)"),
        shell('dw start "Fix halve for odd numbers: it uses floor division"'),
        with_input("cat >> tests/test_calc.py", "\n\ndef test_odd():\n    assert halve(3) == 1.5"),
        shell("sed -i 's|a // 2|a / 2|' calc.py"),
        shell('dw done -m "fix(calc): keep the fraction"'),
    ]
    model = claude.ask("/dw:debug halve(3) gives 1", script).model
    assert model.saw("The fault: halve(3) gives 1")
    assert model.results()[0].startswith(known)
    assert "Step: go" in model.results()[-1]


def test_handoff_needs_no_permission_and_leaves_a_file_without_secrets(claude, box):
    box.dw("start", "Fix halve for odd numbers", check=True)
    script = [
        with_input("dw handoff 'finish the fix'", f"### Dead ends\n- round() failed, with {github_token()}")
    ]
    model = claude.cli("-p", "/dw:handoff finish the fix", script=script).model
    text = Path(model.results()[0].partition("\n")[0]).read_text()
    assert "round() failed, with [REDACTED]" in text
    assert "001-fix-halve-odd-numbers" in text and "/dw:resume" in text
