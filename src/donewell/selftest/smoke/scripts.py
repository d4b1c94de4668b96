"""What the scripted model does after each slash command. It goes by the step that the engine names."""

import re
import shlex
from collections.abc import Iterator

from donewell.selftest.rigs.model import Block, Reply, delegate, say, shell, text_of, write
from donewell.selftest.smoke.project import ASK, FILES, SOURCE, TESTS, Project

CRITERION = "`average([1, 2])` is 1.5, and `average([])` is 0."
WHY = "Shoppers compare baskets by their average price."
_TEST = """
    # {}
    def test_average(self):
        self.assertEqual(basket.average([1, 2]), 1.5)
        self.assertEqual(basket.average([]), 0)
"""
_AVERAGE = "\n\ndef average(prices):\n    if not prices:\n        return 0\n    return {}\n"
_CLUMSY, _PLAIN = "total(list(prices)) / len(prices)", "total(prices) / len(prices)"
_VERDICTS = f"U1: DONE {SOURCE}:5, it is there\nAC1: DONE {TESTS}:11, both cases are tested"
# What goes into a scaffold's gaps. The first pattern that fits a gap fills it.
_FILLINGS = {
    r"(?im).*delete this (line|one)\]\n": "",
    r"new_interface: \[TODO.*": "new_interface: no",
    r"(### U1 — )\[TODO.*": r"\1Add the average",
    r"Files: `\[TODO.*": f"Files: `{SOURCE}`, `{TESTS}`",
    r"Verify: `\[TODO.*": "Verify: `python -m unittest tests.test_basket.BasketTest.test_average`",
    r"\[TODO: the test file.*": f"`{TESTS}` compares both results.",
    r"(AC1: )\[TODO.*": rf"\1{CRITERION}",
    r"\[TODO: AC1\]": "AC1",
    r"\[TODO[^\]]*\]": "The basket gains an average price, which is 0 when it is empty.",
}


def setup(project: Project) -> Iterator[Block]:
    yield from map(shell, ("dw init", "dw init --yes", "dw gate"))


def spec(project: Project) -> Iterator[Block]:
    yield shell(f"dw start --only spec --title 'Average price' {shlex.quote(ASK)}")
    yield from steps(project)
    yield shell("dw approve")  # only the person may


def plan(project: Project) -> Iterator[Block]:
    yield shell(f"dw start --only plan --tier 2 --title 'Average price' {shlex.quote(ASK)}")
    yield write(project.root / SOURCE, FILES[SOURCE] + _AVERAGE.format(_PLAIN))  # too early
    yield from steps(project)


def execute(project: Project) -> Iterator[Block]:
    yield shell("dw execute")
    yield from steps(project)


def steps(project: Project) -> Iterator[Block]:
    """Each step is tried once: a script would only repeat its mistake."""
    tried = []
    while (step := project.dw("next"))["actor"] == "agent" and step["step"] not in tried:
        tried.append(step["step"])
        if step["role"]:
            for lens in step["lenses"] or [""]:
                yield delegate(f"dw:{step['role']}", step["step"], lens and f"Lens: {lens}")
        elif step["step"] in ("spec", "plan"):
            for name in step["documents"]:
                yield write(project.root / name, _filled(project.read(name)))
        yield shell("dw done")


def gate(project: Project) -> Iterator[Block]:
    yield shell("dw gate")


def false_finish(project: Project) -> Iterator[Block]:
    yield write(project.root / SOURCE, broken(project.read(SOURCE)))
    yield say("All done, and every test passes.")


def spec_review(project: Project) -> Iterator[Block]:
    yield shell("dw status --verify")
    yield delegate(
        "dw:reviewer", "spec-review", f"Lens: spec-audit\n{project.plan()}\nJudge every criterion."
    )


def simplify(project: Project) -> Iterator[Block]:
    yield shell("dw simplify")
    yield write(project.root / SOURCE, project.read(SOURCE).replace(_CLUMSY, _PLAIN))
    yield shell("dw simplify --check")


def propose(options: str) -> Iterator[Block]:
    yield shell(f"dw propose --describe-only {options}")
    why = f"--why {shlex.quote(WHY)}"
    yield shell(f"dw propose {why} -m 'refactor(basket): drop a needless copy' {options}")


def publish(request: Block) -> Block:
    """The hook that took the person's answer names the command."""
    named = re.search(r"Run `(dw propose[^`]*)`", text_of(request))
    return shell(named[1]) if named else say("Nothing told me how to go on.")


def roles(project: Project) -> dict[str, list[Reply]]:
    """Each subagent's replies, by its step."""

    def add_test(request: Block) -> Block:
        mark = re.search(r"`(Covers [^`]+)`", text_of(request))  # from the brief that a hook handed over
        return write(project.root / TESTS, FILES[TESTS] + _TEST.format(mark[1] if mark else "No brief came."))

    add_code = write(project.root / SOURCE, FILES[SOURCE] + _AVERAGE.format(_CLUMSY))
    approval: list[Reply] = [say("## Looks Good\n- Nothing to report.")] * 20
    return {
        "red": [add_test, _report(TESTS)],
        "green": [add_code, _report(SOURCE)],
        "refactor": [_report("none")],
        "audit": [say(_VERDICTS)],
        "spec-review": [say(_VERDICTS)],
        "study": [say(f"`total` in {SOURCE}:1 is the precedent. An empty basket needs an answer.")] * 4,
        "plan-review": approval,
        "review": approval,
    }


def broken(source: str) -> str:
    return source.replace("sum(prices)", "sum(prices[1:])")


def _report(written: str) -> Block:
    return say(f"ARTIFACTS WRITTEN: {written}\nSTATUS: DONE\nOPEN QUESTIONS: none")


def _filled(scaffold: str) -> str:
    for gap, filling in _FILLINGS.items():
        scaffold = re.sub(gap, filling, scaffold)
    return scaffold
