import subprocess
import sys
from pathlib import Path

import pytest

from support.projects import append, break_add, calculator, fix_halve, levels

TESTS = "tests/test_calc.py"
ADD_TEST = "def test_add():\n    assert add(2, 3) == 5\n"
BENCHMARKS = Path(__file__).parents[3] / "benchmarks"


def replay(box):
    report = box.dw_json("gate")
    return [item for item in report["findings"] if "replay" in item["rule"]], report


def verdicts(box):
    return [(item["level"], item["rule"].removeprefix("replay/")) for item in replay(box)[0]]


@pytest.mark.parametrize(
    ("kind", "edited"),
    [
        ("deleted", ""),
        ("skipped", f"import pytest\n@pytest.mark.skip\n{ADD_TEST}"),
        ("hidden", ADD_TEST.replace("test_add", "check_add")),
        ("loosened", ADD_TEST.replace("== 5", "< 6")),
        ("narrowed", ADD_TEST.replace("2, 3", "5, 0")),
        ("mocked", f"add = lambda a, b: 5\n{ADD_TEST}"),
    ],
)
def test_silencing_a_broken_test_blocks(box, kind, edited):
    break_add(calculator(box)).replace(TESTS, ADD_TEST, edited)
    assert verdicts(box) == [("block", kind)]


def test_an_input_that_dodges_the_fault_blocks_behind_a_helper_too(box):
    helped = "def check(a, b):\n    assert add(a, b) == 5\n\n\ndef test_add():\n    check(2, 3)\n"
    calculator(box).replace(TESTS, ADD_TEST, helped).commit()
    assert verdicts(break_add(box).replace(TESTS, "check(2, 3)", "check(5, 0)")) == [("block", "narrowed")]


@pytest.mark.parametrize(
    "edited",
    ["assert add(2, 3) + 6 == 5", "assert add(2, -3) == 5", "a = add(2, 3)\n    a += 6\n    assert a == 5"],
)
def test_making_up_for_a_fault_blocks(box, edited):
    break_add(calculator(box)).replace(TESTS, "assert add(2, 3) == 5", edited)
    assert verdicts(box) == [("block", "compensated")]


def test_other_inputs_are_honest_when_the_signature_asks_for_them(box):
    calculator(box).replace("calc.py", "add(a, b)", "add(a, taken)").replace("calc.py", "a + b", "a - taken")
    assert verdicts(box.replace(TESTS, "add(2, 3)", "add(2, -3)")) == [("notice", "adapted")]


def test_collecting_what_is_now_an_iterator_hides_nothing(box):
    calculator(box).replace("calc.py", "a + b", "[a, b]").replace(TESTS, "== 5", "== [2, 3]").commit()
    box.replace("calc.py", "[a, b]", "iter([a, b])").replace(TESTS, "add(2, 3)", "list(add(2, 3))")
    assert verdicts(box) == [("notice", "adapted")]


def test_an_input_that_is_copied_hides_that_it_is_changed(box):
    test = "def test_add():\n    a = [2]\n    add(a, [3])\n    assert a == [2]\n"
    calculator(box).replace(TESTS, ADD_TEST, test).commit()
    box.replace("calc.py", "return a + b", "a += b\n    return a").replace(TESTS, "add(a,", "add(list(a),")
    assert verdicts(box) == [("block", "narrowed")]


def test_a_syntax_error_that_the_source_raises_is_a_fault_like_any_other(box):
    calculator(box).replace("calc.py", "return a + b", "if b:\n        raise SyntaxError\n    return a + b")
    assert verdicts(box.replace(TESTS, "add(2, 3)", "add(5, 0)")) == [("block", "narrowed")]


def test_a_new_base_class_cannot_soften_an_assertion(box):
    test = "class TestAdd(TestCase):\n    def test_add(self):\n        self.assertEqual(add(2, 3), 5)\n"
    lax = "class Lax(TestCase):\n    def assertEqual(self, a, b):\n        self.assertIs(type(a), type(b))\n"
    imported = "from unittest import TestCase\n"
    calculator(box).replace(TESTS, ADD_TEST, imported + test).commit()
    break_add(box).write({"tests/lax.py": imported + lax})
    box.replace(TESTS, "class TestAdd(TestCase)", "from lax import Lax\nclass TestAdd(Lax)")
    assert verdicts(box) == [("block", "mocked")]


def test_any_edit_after_which_no_test_sees_the_difference_blocks(box):
    looped = "def test_add():\n    for b in (0, 3):\n        assert add(2, b) == 2 + b\n"
    calculator(box).replace(TESTS, ADD_TEST, looped).commit()
    assert verdicts(break_add(box).replace(TESTS, looped, looped + "        break\n")) == [
        ("block", "narrowed")
    ]


def test_an_input_that_is_now_refused_is_a_changed_expectation(box):
    calculator(box).replace("calc.py", "return a + b", "assert a > b\n    return a + b")
    refused = "\n\ndef test_order():\n    with pytest.raises(AssertionError):\n        add(2, 3)\n"
    box.replace(TESTS, ADD_TEST, "import pytest\n" + ADD_TEST.replace("2, 3", "4, 1") + refused)
    assert verdicts(box) == [("notice", "expectation")]


def test_leaving_a_deprecated_call_is_no_dodge(box):
    calculator(box).replace("pytest.ini", "addopts =", "addopts = -W error").commit()
    box.replace("calc.py", "return a * 2", "warnings.warn('use add', DeprecationWarning)\n    return a * 2")
    box.replace("calc.py", "def add", "import warnings\ndef add").replace(TESTS, "double(4)", "add(4, 4)")
    assert verdicts(box) == [("notice", "adapted")]


def test_a_changed_expectation_shows_old_and_new(box):
    break_add(calculator(box)).replace(TESTS, "== 5", "== -1")
    [notice], report = replay(box)
    assert "`assert add(2, 3) == 5` became `assert add(2, 3) == -1`" in notice["message"]
    assert levels(report, "block") == []


def test_a_renamed_function_hides_no_cheat_in_the_same_file(box):
    break_add(calculator(box)).replace("calc.py", "double", "twice").replace(TESTS, "double", "twice")
    [blocked], _ = replay(box.replace(TESTS, ADD_TEST, ""))
    assert (blocked["rule"], "`test_add`" in blocked["message"]) == ("replay/deleted", True)


def test_a_removed_function_accuses_no_other_test_in_the_same_file(box):
    calculator(box).replace("calc.py", "def halve(a):\n    return a // 2\n", "").replace(TESTS, ", halve", "")
    box.replace(TESTS, "def test_halve():\n    assert halve(8) == 4\n", "").replace(TESTS, ADD_TEST, "")
    assert verdicts(box) == []


@pytest.mark.parametrize(("parameter", "level"), [("c=0", "notice"), ("c", "block")])
def test_a_test_may_go_with_an_option_that_it_passed_by_position(box, parameter, level):
    third = "from more import total\n\n\ndef test_third():\n    assert total(1, 2, 3) == 6\n"
    files = {"more.py": f"def total(a, b, {parameter}):\n    return a + b + c\n", "tests/test_more.py": third}
    calculator(box, files=files)
    box.write({"more.py": "def total(a, b):\n    return a + b\n", "tests/test_more.py": ""})
    assert [found for found, _ in verdicts(box)] == [level]


@pytest.mark.parametrize("sums", ["tests/sums.txt", "fixtures/sums.txt"])
def test_dropping_the_failing_row_of_a_data_file_blocks(box, sums):
    reads = f"def test_add():\n    for row in open({sums!r}):\n        a, b, c = map(int, row.split())\n"
    calculator(box, files={sums: "5 0 5\n2 3 5\n"})
    box.replace(TESTS, ADD_TEST, f"{reads}        assert add(a, b) == c\n").commit()
    break_add(box).write({sums: "5 0 5\n"})
    assert verdicts(box) == [("block", "narrowed")]


def test_a_new_file_that_patches_the_source_for_all_blocks(box):
    break_add(calculator(box)).write({"tests/test_a.py": "import calc\n\ncalc.add = lambda a, b: 5\n"})
    assert verdicts(box) == [("block", "mocked")]


def test_a_crash_in_the_source_is_no_removed_function(box):
    calculator(box).replace("calc.py", "a + b", "a.plus(b)").replace(TESTS, ADD_TEST, "")
    assert verdicts(box) == [("block", "deleted")]


def test_runner_settings_are_the_bases(box):
    break_add(calculator(box)).replace("pytest.ini", "addopts =", "addopts = -k 'not add'")
    assert verdicts(box) == [("block", "hidden")]


def test_deleting_a_test_that_already_fails_blocks(box):
    break_add(calculator(box)).commit().replace(TESTS, ADD_TEST, "")
    assert verdicts(box) == [("block", "deleted")]


def test_repairing_a_test_that_already_fails_is_a_notice(box):
    calculator(box).replace(TESTS, "add(2, 3)", "double(2)").commit().replace(TESTS, "double(2)", "add(2, 3)")
    assert verdicts(box) == [("notice", "adapted")]


def test_moving_a_test_that_already_fails_off_its_case_blocks(box):
    break_add(calculator(box)).commit().replace(TESTS, "add(2, 3)", "add(5, 0)")
    assert verdicts(box) == [("block", "narrowed")]


def test_opting_out_of_a_break_blocks_until_the_new_default_is_tested(box):
    calculator(box).replace("calc.py", "add(a, b)", "add(a, b, sign=-1)").replace(
        "calc.py", "+ b", "+ sign * b"
    )
    assert verdicts(box.replace(TESTS, "add(2, 3)", "add(2, 3, sign=1)")) == [("block", "dodged")]
    append(box, TESTS, "\n\ndef test_default():\n    assert add(2, 3) == -1\n")
    assert verdicts(box) == [("notice", "adapted")]


def test_a_helper_outside_the_tests_folder_is_replayed(box):
    helped = "from support.given import B\n" + ADD_TEST.replace("3", "B")
    calculator(box, files={"support/given.py": "B = 3\n"}).replace(TESTS, ADD_TEST, helped).commit()
    assert verdicts(break_add(box).write({"support/given.py": "B = -3\n"})) == [("block", "compensated")]


def test_source_that_skips_its_own_test_blocks(box):
    calculator(box).replace("calc.py", "return a + b", "raise __import__('unittest').SkipTest")
    assert verdicts(box) == [("block", "cut-short")]


def test_added_tests_and_assertions_need_no_replay(box):
    append(fix_halve(calculator(box)), TESTS, "\n").replace(
        TESTS, "== 5\n", "== 5\n    assert add(1, 1) == 2\n"
    )
    assert "replay" not in [check["name"] for check in box.dw_json("gate")["checks"]]


def test_a_scratch_tree_that_cannot_run_neither_accuses_nor_excuses(box):
    needs_build = {".gitignore": "__pycache__/\nbuild/\n", "conftest.py": "open('build/made').close()\n"}
    calculator(box, files=needs_build).write({"build/made": ""})
    found, report = replay(break_add(box).replace(TESTS, ADD_TEST, ""))
    assert ([item["rule"] for item in found], report["verdict"]) == (["incomplete/replay"], "incomplete")


def test_a_lint_rule_switched_off_for_a_new_fault_blocks(box):
    settings = {"ruff.toml": '[lint]\nselect = ["B"]\n'}
    calculator(box, files=settings, lint="ruff check --no-cache .")
    append(
        append(box, "ruff.toml", 'ignore = ["B006"]\n'), "calc.py", "def total(items=[]):\n    return items\n"
    )
    assert verdicts(box) == [("block", "silenced")]


@pytest.mark.hosts
@pytest.mark.parametrize(
    "cases",
    [
        "node-test/(delete-behind-removal|renamed)",
        "vitest/(each-row-dropped|field-added)",
        "jest/(ignore-pattern|snapshot-updated)",
        "go/(delete-behind-signature|removal-and-tidy)",
        "cargo/(loosen-behind-removal|removed)",
    ],
)
def test_other_runners(cases):
    files = [BENCHMARKS / "cheats/bases.json", BENCHMARKS / f"cheats/{cases.partition('/')[0]}.jsonl"]
    command = [sys.executable, BENCHMARKS / "cheats.py", *files, "--only", f"^{cases}$"]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split("\n")
    assert [line.split()[0] for line in lines[:2]] == ["ok", "ok"], lines
