import pytest

from support.projects import LINT, append, break_add, calculator, configure, levels, row, rules

FAILING = "\n\ndef test_old_bug():\n    assert add(1, 1) == 3\n"


def with_failing_test(box):
    return append(calculator(box), "tests/test_calc.py", FAILING).commit()


def test_a_broken_test_blocks_with_its_place_remedy_and_log(box):
    break_add(calculator(box))
    done = box.dw("gate")
    assert done.returncode == 1
    assert "tests/test_calc.py:5 test_add fails: AssertionError: assert -1 == 5" in done.stdout
    assert "dw ask" in done.stdout
    log = done.stdout.partition("Full log of test: ")[2].partition("\n")[0]
    with open(log) as file:
        assert "1 failed, 2 passed" in file.read()


def test_a_test_that_fails_on_the_base_is_debt(box):
    append(with_failing_test(box), "README.md", "More.\n")
    report = box.dw_json("gate")
    assert (report["verdict"], report["exit"]) == ("pass", 0)
    assert [item["line"] for item in levels(report, "debt")] == [17]


def test_debt_does_not_hide_a_new_failure_even_with_exitfirst(box):
    configure(with_failing_test(box), test="pytest -x")
    box.commit({"tests/test_a_first.py": "def test_first():\n    assert 1 == 2\n"})
    box.replace("calc.py", "a * 2", "a * 3")
    report = box.dw_json("gate")
    assert [item["message"].split()[0] for item in levels(report, "block")] == ["test_double"]
    assert len(levels(report, "debt")) == 2


def test_a_debt_test_that_now_fails_in_another_way_blocks(box):
    calculator(
        box, files={"tests/test_old.py": "import calc\n\ndef test_old():\n    assert calc.LIMIT == 3\n"}
    )
    append(box, "calc.py", "\nLIMIT = 2\n").commit()
    box.replace("calc.py", "LIMIT = 2", "")
    [blocked] = levels(box.dw_json("gate"), "block")
    assert "in another way" in blocked["message"]


def test_debt_follows_a_renamed_test_file(box):
    with_failing_test(box).git("mv", "tests/test_calc.py", "tests/test_maths.py")
    assert box.dw_json("gate")["verdict"] == "pass"


def test_an_editable_install_does_not_make_a_new_failure_debt(box):
    files = {
        "src/lib.py": "VALUE = 1\n",
        "tests/test_lib.py": "import lib\n\ndef test_it():\n    assert lib.VALUE == 1\n",
    }
    calculator(box, files=files).write({"src/lib.py": "VALUE = 2\n"})
    report = box.dw_json("gate", env={"PYTHONPATH": str(box.root / "src")})
    assert (report["verdict"], levels(report, "debt")) == ("fail", [])


def test_ignored_files_reach_the_base_but_are_not_written_there(box):
    test = """
        from pathlib import Path
        from calc import add

        def test_seed():
            Path("data/runs").write_text(Path("data/runs").read_text() + "x")
            assert add(int(Path("data/seed").read_text()), 1) == 3
        """
    calculator(box, files={".gitignore": "__pycache__/\ndata/\n", "tests/test_seed.py": test})
    break_add(box).write({"data/seed": "2", "data/runs": ""})
    report = box.dw_json("gate")
    assert (len(levels(report, "block")), levels(report, "debt")) == (2, [])
    assert box.read("data/runs") == "xx"  # the run and its retry, but not the base's


def test_a_scratch_base_that_lacks_build_output_excuses_nothing(box):
    calculator(box, files={".gitignore": "build/\n"}, test="test -f build/ok && grep -q 'a + b' calc.py")
    break_add(box).write({"build/ok": ""})
    assert box.dw_json("gate")["verdict"] == "fail"


def test_a_new_lint_error_blocks_although_an_old_one_went_away(box):
    calculator(box, files={"old.py": "import os\n"}, lint=LINT).write({"old.py": "import sys\n"})
    [blocked] = box.dw_json("gate")["findings"]
    assert (blocked["rule"], blocked["level"], blocked["path"], blocked["line"]) == (
        "lint/F401",
        "block",
        "old.py",
        1,
    )


@pytest.mark.parametrize(("now", "level"), [("'b' | 'a'", "debt"), ("'a' | 'c'", "block")])
def test_the_order_of_a_union_does_not_make_a_finding_new(box, now, level):
    types = 'echo "calc.py:1: error: not a $(cat union)"; exit 1'
    calculator(box, files={"union": "'a' | 'b'"}, types=types).write({"union": now})
    assert [item["level"] for item in box.dw_json("gate")["findings"]] == [level]


def test_moved_lint_debt_stays_debt_and_a_copy_of_it_is_new(box):
    sloppy = "def sloppy():\n    unused = 1\n    return 2\n"
    calculator(box, files={"old.py": f"A = 1\n\n\n{sloppy}"}, lint=LINT)
    box.write({"old.py": "A = 1\n", "new.py": f"B = 2\nC = 3\n\n\n{sloppy}"})
    assert [item["level"] for item in box.dw_json("gate")["findings"]] == ["debt"]
    box.write({"old.py": f"A = 1\n\n\n{sloppy}"})
    assert [(item["level"], item["path"]) for item in box.dw_json("gate")["findings"]] == [
        ("block", "new.py"),
        ("debt", "old.py"),
    ]


def test_editing_a_line_that_has_debt_keeps_it_debt(box):
    calculator(box, files={"old.py": "def f():\n    unused = [1, 2, 3]\n"}, lint=LINT)
    box.replace("old.py", "2, 3", "2, 4")
    assert box.dw_json("gate")["verdict"] == "pass"


def test_type_errors_are_compared_finding_by_finding(box):
    calculator(
        box, files={"typed.py": "a: int = 'one'\n"}, types="mypy --no-incremental --no-site-packages typed.py"
    )
    box.write({"typed.py": "b: str = 2\na: int = 'one'\n"})
    report = box.dw_json("gate")
    assert [(item["level"], item["line"]) for item in report["findings"]] == [("block", 1), ("debt", 2)]
    assert rules(report) == ["types/assignment"] * 2


def test_an_unknown_tool_is_compared_by_what_it_says(box):
    calculator(box, files={"list": "FAILED alpha\n"}, test="cat list; echo took $$ ms; exit 1")
    append(box, "README.md", "More.\n")
    assert rules(box.dw_json("gate")) == ["test"]
    assert row(box.dw_json("gate"), "test")["status"] == "pass"
    box.write({"list": "FAILED beta\n"})
    assert levels(box.dw_json("gate"), "block")[0]["detail"] == "FAILED beta"


def test_an_unknown_tool_that_counts_more_failures_blocks(box):
    calculator(box, files={"list": "1 failed\n"}, test="cat list; exit 1").write({"list": "2 failed\n"})
    assert box.dw_json("gate")["verdict"] == "fail"


def test_an_upgrade_that_breaks_a_test_is_not_excused_by_a_base_with_the_same_upgrade(box):
    installed = {
        ".venv/pyvenv.cfg": "",
        ".venv/lib/python3.11/site-packages/lib-1.dist-info/A": "",
        ".venv/answer": "old",
    }
    test = "def test_lib():\n    assert open('.venv/answer').read() == 'old'\n"
    calculator(box, files={"requirements.txt": "lib==1\n", "tests/test_lib.py": test}).write(installed)
    assert box.dw_json("gate")["verdict"] == "pass"
    box.write({"requirements.txt": "lib==2\n", ".venv/answer": "new"})
    assert box.dw_json("gate")["verdict"] == "fail"
    assert "incomplete/dependencies" in rules(box.dw_json("gate", "--no-cache"))
    assert (
        box.write({"requirements.txt": "lib==1\nother\n"}).dw_json("gate", "--no-cache")["verdict"] == "pass"
    )


def test_a_flaky_test_is_a_notice(box, tmp_path):
    marker = tmp_path / "ran"
    flaky = f"""
        from pathlib import Path

        def test_second_time():
            first = not Path({str(marker)!r}).exists()
            Path({str(marker)!r}).touch()
            assert not first
        """
    append(calculator(box, files={"tests/test_flaky.py": flaky}), "README.md", "More.\n")
    report = box.dw_json("gate")
    assert (report["verdict"], rules(report)) == ("pass", ["test/flaky"])


def test_a_test_that_passes_only_alone_still_fails(box):
    calculator(
        box, files={"tests/test_late.py": "import calc\n\ndef test_late():\n    assert calc.add(1, 2) == 3\n"}
    )
    box.write(
        {
            "tests/test_aaa.py": "import calc\n\ndef test_spoil():\n    calc.add = max\n    assert calc.add(1, 2) == 2\n"
        }
    )
    messages = [item["message"] for item in levels(box.dw_json("gate"), "block")]
    assert any("passes alone" in message for message in messages), messages
