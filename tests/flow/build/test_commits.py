"""The commits of a build, the person's own work, the review, and a kill at any moment."""

import os
import pty
import signal
import subprocess
import sys
from collections import Counter

from support import builds
from support.builds import ONE_UNIT, PLAN, PLAN_PATH, approved, code_of, planned, report, review, spec_of
from support.projects import append, configure

TESTS = "tests/test_calc.py"
SOLO = PLAN[: PLAN.index("    ### U3")].replace("    Verify:", "    Agents: one\n\n    Verify:")
HIGH = "## High\n- `calc.py:{}` (confidence: 100) It breaks on text."
# Runs `dw`, and dies just before or just after one of its writes to a journal.
DYING = """
import os, signal, sys
from donewell.cli.main import main
from donewell.project import journal
moments, append = iter(range(int(sys.argv[1]), -1, -1)), journal.append
def dying(*arguments):
    next(moments) or os.kill(os.getpid(), signal.SIGKILL)
    append(*arguments)
    next(moments) or os.kill(os.getpid(), signal.SIGKILL)
journal.append = dying
main(sys.argv[2:])
"""


def alone(box, unit):
    return append(append(box, "calc.py", code_of(unit)), TESTS, spec_of(unit)).dw_json("done")


def subjects(box):
    return box.git("log", "--format=%s", "--reverse", "main..").splitlines()


def test_each_unit_is_one_commit_with_hooks_and_without_the_persons_work(box):
    planned(box, SOLO).write({"mine.txt": "staged", "README.md": "# Mine\n"}).git("add", "mine.txt")
    hook = (
        box.write({".git/hooks/pre-commit": "#!/bin/sh\n! grep -q XXX calc.py\n"}).root
        / ".git/hooks/pre-commit"
    )
    hook.chmod(0o755)
    box.dw("execute")
    box.person("approve")
    box.dw("done")
    assert "git refused the commit" in alone(append(box, "calc.py", "# XXX\n"), "U1")["brief"]
    assert box.replace("calc.py", "# XXX\n", "").dw_json("done")["unit"] == "U2"
    box.git("stash", "-q")
    box.git("revert", "--no-edit", "HEAD")
    box.git("stash", "pop", "-q", "--index")
    assert "U1 is no longer done" in box.dw_json("done")["brief"]
    alone(box, "U1")
    assert subjects(box)[::3] == ["docs(plan): more sums", "feat(calc): U1 add triple"]
    assert box.git("show", "--format=", "--name-only").split() == ["calc.py", TESTS]
    assert box.git("status", "--porcelain").splitlines() == [" M README.md", "A  mine.txt"]


def test_commits_can_wait_for_the_go(box):
    configure(planned(box, SOLO), test="pytest")
    box.write({".dev-workflows.toml": 'commits = "on-approval"\n' + box.read(".dev-workflows.toml")})
    box.git("commit", "-qam", "chore: hold commits")
    box.dw("execute", PLAN_PATH)
    box.person("approve")
    box.dw("done")
    alone(box, "U1")
    alone(box, "U2")
    assert [unit["state"] for unit in box.dw_json("status")["units"]] == ["done", "done"]
    box.dw("done")
    assert (review(box)["step"], subjects(box)) == ("go", [])
    box.person("approve")
    assert subjects(box) == ["feat(calc): U1 add triple", "feat(calc): U2 add negate"]
    assert box.git("status", "--porcelain") == ""


def test_a_rebase_brings_nobody_elses_work_into_the_change(box):
    approved(box, SOLO)
    alone(box, "U1")
    box.git("switch", "-q", "main")
    box.commit({"other.py": "A = 1\n"}, "Their style").git("rebase", "-q", "main", "feat/001-more-sums")
    assert (box.dw_json("next")["step"], box.dw_json("done")["unit"]) == ("survey", "U2")
    alone(box, "U2")
    gate = box.dw_json("done")["gate"]
    assert (gate["files"], "Their style" in str(gate["findings"])) == (3, False)


def test_blocking_findings_are_fixed_and_a_repeat_goes_to_the_person(box):
    approved(box, SOLO[: SOLO.index("    ### U2")])
    alone(box, "U1")
    assert box.dw_json("done")["step"] == "review"
    assert box.person("approve").returncode == 2
    assert "was no review" in review(box, "API Error: overloaded")["brief"]
    assert (review(box, HIGH.format(14))["step"], box.dw_json("done")["exit"]) == ("fix", 1)
    assert box.replace("calc.py", "a * 3", "int(a) * 3").dw_json("done")["step"] == "review"
    box.dw("brief", check=True)
    assert "The earlier round" in box.read(".git/donewell/review/brief.md")
    assert "same kind of fault" in review(box, HIGH.format(13))["dialog"]["question"]
    box.person("approve", "2")
    assert "It breaks on text" in box.dw_json("next")["brief"]
    box.person("approve")
    assert subjects(box)[-1] == "feat: more sums"


def test_after_the_roles_a_frozen_test_cannot_be_dropped(box):
    approved(box, SOLO[: SOLO.index("    ### U2")].replace("-k triple", "-k double"))
    append(
        box, TESTS, spec_of("U1", "assert calc.triple(-1) == -3").replace("test_triple", "test_below_zero")
    )
    alone(box, "U1")
    box.replace(TESTS, "calc.triple(-1) == -3", "calc.triple(-1)").replace("calc.py", "a * 3", "abs(a) * 3")
    refused = box.dw_json("done")
    assert (refused["exit"], "test_below_zero" in refused["brief"]) == (1, True)


def test_a_kill_around_any_write_to_the_journal_loses_and_repeats_nothing(box):
    planned(box, ONE_UNIT).dw("execute")
    work = {
        "red": lambda: append(box, TESTS, spec_of("U1")) and ("test-writer", report(TESTS)),
        "green": lambda: append(box, "calc.py", code_of("U1")) and ("implementer", report("calc.py")),
        "refactor": lambda: ("implementer", report()),
        "audit": lambda: ("reviewer", builds.verdicts("U1")),
        "review": lambda: ("reviewer", builds.LOOKS_GOOD),
    }
    tries, seen, kills = Counter(), [], 0
    _, terminal = pty.openpty()
    while (step := box.dw_json("next"))["step"] != "closed":
        name = step["step"]
        seen += [name] if seen[-1:] != [name] else []
        if name in work and not tries[name]:
            role, text = work[name]()
            for lens in step["lenses"] or [""]:
                box.dw("reply", role, "--lens", lens, input=text, check=True)
        command = [
            sys.executable,
            "-c",
            DYING,
            str(tries[name]),
            "approve" if step["actor"] == "person" else "done",
        ]
        ended = subprocess.run(command, cwd=box.root, stdin=terminal, capture_output=True, text=True)
        assert ended.returncode in (0, -signal.SIGKILL) and not ended.stderr, ended.stderr
        kills += bool(ended.returncode)
        tries[name] += 1
        assert tries[name] < 12, step
    os.close(terminal)
    assert " ".join(seen) == "approval prepare survey red green refactor audit save change review go commit"
    assert subjects(box) == ["docs(plan): more sums", "feat(calc): U1 add triple"]
    assert (box.git("status", "--porcelain"), kills > 25) == ("", True)


def test_the_persons_own_specialist_joins_the_review_as_a_lens(box):
    agent = "---\nname: python-reviewer\ndescription: Reviews Python code\n---\nInsist on type hints.\n"
    approved(box, SOLO[: SOLO.index("    ### U2")], files={".claude/agents/python.md": agent})
    alone(box, "U1")
    assert "python-reviewer" in box.dw_json("done")["lenses"]
    lens = box.dw("brief").stdout.rpartition(" is in ")[2].rstrip(".\n")
    assert "Insist on type hints" in box.read(lens)
    go = review(
        box, "## Low\n- `calc.py:14` (confidence: 100) No hints.\n- `calc.py:14` (confidence: 75) No doc."
    )
    assert (go["step"], "No hints" in go["brief"], "No doc" in go["brief"]) == ("go", True, True)


def test_a_lesser_finding_is_closed_only_by_a_round_that_was_shown_it(box):
    approved(box, SOLO[: SOLO.index("    ### U2")])
    alone(box, "U1")
    box.dw("done", check=True)
    long = f"Floats drift. {'It shows in many ways. ' * 40}Round the product."
    go = review(box, f"## Medium\n- `calc.py:14` (confidence: 100) {long}")
    assert "Floats drift." in go["brief"] and "Round the product." in go["brief"] and long not in go["brief"]
    assert box.replace("calc.py", "a * 3", "3 * a").dw_json("done")["step"] == "review"
    box.dw("brief", check=True)
    assert "Floats drift." in box.read(".git/donewell/review/brief.md")
