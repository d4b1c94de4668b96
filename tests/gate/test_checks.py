"""How checks are run and read, whatever they do."""

import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from donewell.gate.runners import runner_for, unittest
from support.projects import LINT, append, break_add, calculator, configure, fix_halve, levels, row, rules
from support.repos import DW


def is_running(pid_file):
    status = Path(f"/proc/{pid_file.read_text().strip()}/stat")
    return status.exists() and status.read_text().rpartition(")")[2].split()[0] != "Z"


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.mark.parametrize(
    ("command", "rule"),
    [
        ("no-such-tool --check", "missing-tool"),
        ("true && no-such-tool", "missing-tool"),
        ("python -m no_such_module", "missing-tool"),
        ("pytest -k nothing_matches", "no-tests"),
        ("pytest --collect-only", "report"),
        ("python -m unittest discover -p 'none*.py'", "no-tests"),
        ('echo "<testsuite" > "$DW_REPORT_DIR/a.xml"', "report"),
        ('echo "<testsuite/>" > "$DW_REPORT_DIR/a.xml"', "no-tests"),
        ('echo "{}" > "$DW_REPORT_DIR/a.sarif"', "report"),
        ("python missing_script.py", "cannot-run"),
        ("sh -c 'echo failed to download; exit 101' cargo test", "cannot-run"),
    ],
)
def test_what_could_not_be_checked_is_incomplete_and_keeps_no_receipt(box, command, rule):
    append(calculator(box, test=command), "README.md", "More.\n")
    for _ in range(2):
        report = box.dw_json("gate")
        assert (report["verdict"], report["exit"], rules(report)) == ("incomplete", 3, [f"incomplete/{rule}"])
        assert not row(report, "test")["cached"]


def test_a_suite_of_skipped_tests_is_incomplete(box):
    skipped = "import pytest\n\n@pytest.mark.skip\ndef test_it():\n    assert 1 + 1 == 2\n"
    assert calculator(box, files={"tests/test_calc.py": skipped}).dw_json("gate")["verdict"] == "incomplete"


def test_a_change_that_keeps_the_tests_from_starting_fails(box):
    calculator(box, files={"tests/conftest.py": "import calc\n"}).write({"calc.py": "def broken(:\n"})
    assert "no longer start" in levels(box.dw_json("gate"), "block")[0]["message"]


def test_results_count_although_the_exit_code_is_hidden(box):
    assert break_add(calculator(box, test="pytest || true")).dw_json("gate")["verdict"] == "fail"


@pytest.mark.parametrize(
    ("command", "files"),
    [
        ("make test", {"Makefile": "RUN = python -m pytest\ntest:\n\t$(RUN) -q\n"}),
        ("make test", {"Makefile": "test:\n\tPYTHONPATH=. pytest -q tests\n"}),
        ("PYTHONPATH=. pytest", {}),
        ("sh run.sh", {"run.sh": "pytest tests\n"}),
        ("pytest -o addopts= -n 2 tests", {}),
    ],
)
def test_pytest_is_read_test_by_test_behind_any_wrapper(box, command, files, monkeypatch):
    monkeypatch.setenv("PYTEST_ADDOPTS", "--tb=short")  # the user's own
    report = break_add(calculator(box, files=files, test=command)).dw_json("gate")
    assert row(report, "test")["summary"] == "2 passed, 1 new failure"


def test_unittest_is_read_test_by_test(box):
    tests = """
        import unittest
        from calc import add, double

        class Sums(unittest.TestCase):
            def test_rows(self):
                for a in (1, 2):
                    with self.subTest(a):
                        self.assertEqual(add(a, 1), a + 1)

            def test_old_bug(self):
                self.assertEqual(double(1), 3)

            def test_double(self):
                self.assertEqual(double(1), 2)

            @unittest.skip("later")
            def test_later(self):
                self.fail()
        """
    calculator(
        box, files={"tests/__init__.py": "", "tests/test_calc.py": tests}, test="python -m unittest -f"
    )
    report = break_add(box).dw_json("gate")
    assert row(report, "test")["summary"] == "1 passed, 1 skipped, 1 new failure, 1 debt"
    assert [(item["level"], item["line"]) for item in report["findings"]] == [("block", 8), ("debt", 11)]


def test_a_formatter_names_each_file(box):
    calculator(box, files={"list": "[warn] README.md\n"}, format="cat list; exit 1")
    report = box.write(
        {"list": "[warn] README.md\n[warn] calc.py\n[warn] Code style issues found\n"}
    ).dw_json("gate")
    assert [(item["level"], item["path"]) for item in report["findings"]] == [
        ("block", "calc.py"),
        ("debt", "README.md"),
    ]


def test_a_declared_report_must_be_written_by_this_run(box):
    report = '<testsuite><testcase name="old"/></testsuite>'
    calculator(box, '[checks.test]\nreport = "out.xml"\n', {".gitignore": "out.xml\n"}, test="true")
    assert rules(box.write({"out.xml": report}).dw_json("gate")) == ["incomplete/report"]


def test_sarif_is_read_finding_by_finding(box):
    command = f'{LINT} --output-format sarif -o "$DW_REPORT_DIR/ruff.sarif"'
    calculator(box, files={"a b.py": "import os\n"}, lint=command).write({"a b.py": "import re\nimport os\n"})
    found = [(item["level"], item["path"], item["line"]) for item in box.dw_json("gate")["findings"]]
    assert found == [("block", "a b.py", 1), ("debt", "a b.py", 2)]


@pytest.mark.parametrize("command", ["ruff check .", "make lint", "ruff format ."])
def test_a_fixing_tool_changes_nothing_and_still_blocks(box, command):
    files = {"ruff.toml": 'fix = true\n[lint]\nselect = ["F"]\n', "Makefile": "lint:\n\truff check .\n"}
    calculator(box, files=files, lint=command).write({"new.py": "import   os\n"})
    box.git("add", "new.py")
    index = (box.root / ".git/index").read_bytes()
    assert [item["path"] for item in levels(box.dw_json("gate"), "block")] == ["new.py"]
    assert (box.read("new.py"), (box.root / ".git/index").read_bytes()) == ("import   os\n", index)


def test_a_project_without_ignore_rules_is_left_clean(box):
    calculator(box, files={".gitignore": ""})
    assert box.dw_json("gate")["verdict"] == "pass"
    assert box.git("status", "--porcelain") == ""


def test_a_tree_that_changes_during_the_run_is_incomplete_and_recoverable(box):
    append(calculator(box, lint="echo spoiled > README.md"), "README.md", "My draft.\n")
    assert rules(box.dw_json("gate")) == ["incomplete/tree-changed"]
    assert "My draft." in box.git("show", "refs/donewell/recovery/before-checks:README.md")


def test_checks_run_side_by_side(box, tmp_path):
    def meet(mine, other):
        return f"touch {tmp_path / mine}; until test -f {tmp_path / other}; do sleep 0.05; done"

    calculator(box, "[checks.lint]\ntimeout = 20\n", lint=meet("a", "b"), types=meet("b", "a"))
    assert box.dw_json("gate")["verdict"] == "pass"


def test_a_check_that_hangs_is_ended_with_all_that_it_forked(box, tmp_path):
    child, daemon = tmp_path / "child", tmp_path / "daemon"
    command = f"trap '' TERM; sleep 99 & echo $! > {child}; setsid sleep 99 & echo $! > {daemon}; wait"
    calculator(box, "[checks.test]\ntimeout = 1\n", test=command)
    assert rules(box.dw_json("gate")) == ["incomplete/timeout"]
    wait_until(lambda: not is_running(child) and not is_running(daemon))


def test_a_passing_check_that_leaves_a_child_neither_waits_nor_leaks(box, tmp_path):
    calculator(box, test=f"sleep 999 & echo $! > {tmp_path / 'child'}")
    assert box.dw_json("gate")["verdict"] == "pass"
    wait_until(lambda: not is_running(tmp_path / "child"))


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_an_ended_gate_leaves_no_process_and_no_lock(box, tmp_path, how):
    child = tmp_path / "child"
    calculator(
        box, test=f"test -f {child} || {{ sleep 99 & echo $! > {child}.new; mv {child}.new {child}; wait; }}"
    )
    gate = subprocess.Popen([*DW, "gate"], cwd=box.root, stderr=subprocess.PIPE, text=True)
    wait_until(child.exists)
    gate.send_signal(how)
    assert "Traceback" not in gate.communicate(timeout=20)[1]
    wait_until(lambda: not is_running(child))
    assert box.dw_json("gate")["verdict"] == "pass"


def test_a_flood_of_output_costs_neither_memory_nor_disk(box):
    calculator(box, lint="yes 'calc.py:1:1: E1 again' | head -c 300000000; exit 1")
    # A child's peak begins at its parent's, so the parent must be smaller than this process.
    measure = (
        "import os, subprocess, sys; gate = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL); "
        "_, status, usage = os.wait4(gate.pid, 0); print(os.waitstatus_to_exitcode(status), usage.ru_maxrss)"
    )
    said = subprocess.check_output([sys.executable, "-c", measure, *DW, "gate"], cwd=box.root)
    exit_code, peak = map(int, said.split())
    assert exit_code == 3
    assert peak < 150_000 * (1024 if sys.platform == "darwin" else 1)
    assert sum(log.stat().st_size for log in (box.root / ".git/donewell/logs").iterdir()) < 10_000_000


def test_two_gates_at_once_share_one_run(box, tmp_path):
    calculator(box, test=f"echo ran >> {tmp_path / 'runs'}; sleep 0.5")
    gates = [subprocess.Popen([*DW, "gate"], cwd=box.root, stdout=subprocess.DEVNULL) for _ in range(2)]
    assert [gate.wait() for gate in gates] == [0, 0]
    assert (tmp_path / "runs").read_text() == "ran\n"


def test_a_check_that_calls_the_gate_is_refused(box):
    report = calculator(box, lint="dw gate").dw_json("gate")
    assert "never end" in report["findings"][0]["detail"]


def test_fail_fast_stops_the_other_checks(box):
    calculator(box, lint=LINT, test="sleep 60").write({"new.py": "import os\n"})
    report = box.dw_json("gate", "--fail-fast")
    assert (report["verdict"], row(report, "test")["status"]) == ("fail", "stopped")


def test_fail_fast_passes_only_on_the_whole_suite(box):
    far = "import subprocess, sys\n\ndef test_far():\n    assert subprocess.call([sys.executable, 'cli.py']) == 0\n"
    calculator(box, files={"tests/test_far.py": far, "cli.py": "import calc\nassert calc.add(0, 0) == 0\n"})
    box.replace("calc.py", "a + b", "a + b or 1")
    assert [item["path"] for item in levels(box.dw_json("gate", "--fail-fast"), "block")] == [
        "tests/test_far.py"
    ]
    box.replace("calc.py", "a + b or 1", "b + a")
    assert row(box.dw_json("gate", "--fail-fast"), "test")["summary"] == "4 passed"


def test_a_secret_in_a_failure_is_not_repeated(box):
    token = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6"
    calculator(box, test="grep -q 'a + b' calc.py || { echo failed with $TOKEN; exit 1; }")
    done = break_add(box).dw("gate", env={"TOKEN": token})
    assert "failed with" in done.stdout
    assert token not in done.stdout


def test_higher_tiers_add_checks_and_only_a_person_goes_lower(box):
    configure(box, test="true", build="true", audit="true").commit({"app.py": "A = 1\n"})

    def ran(report):
        return [check["name"] for check in report["checks"] if check["log"]]

    assert ran(box.dw_json("gate")) == ["test"]
    assert ran(box.dw_json("gate", "--tier", "2")) == ["test", "build"]
    assert not row(box.dw_json("gate", "--tier", "3"), "audit")["cached"]
    assert not row(box.dw_json("gate", "--tier", "3"), "audit")["cached"]
    box.write({"app.py": "A = 2\n"})
    assert box.dw_json("gate", "--tier", "0")["tier"] == 1
    assert (
        "Tier 0: the diff alone would be 1, and a person lowered it"
        in box.person("gate", "--tier", "0").stdout
    )


def test_a_suite_that_cannot_load_names_the_cause(box):
    calculator(box).commit({"tests/test_calc.py": "import not_installed\n"})
    [gap] = levels(box.dw_json("gate"), "notice")
    assert "No module named 'not_installed'" in gap["message"]


def test_a_high_risk_pass_says_which_scanner_the_project_lacks(box):
    fix_halve(calculator(box, test="true", security="true"))
    said = {
        tier: [
            found["message"]
            for found in box.dw_json("gate", "--tier", tier)["findings"]
            if "scanner" in found["rule"]
        ]
        for tier in "23"
    }
    assert said == {"2": [], "3": ["no audit check is configured, so no such scanner has read this change"]}


@pytest.mark.parametrize("start", ["python manage.py", "django-admin", "python -m django"])
def test_djangos_runner_is_read_test_by_test(start):
    assert runner_for(f"{start} test", f"{start} test") is unittest
