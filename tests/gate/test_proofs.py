"""The red, coverage and mutation proofs, with the real runners."""

import ast
import json
import shutil
import subprocess
from pathlib import Path

import pytest

import donewell
from donewell.gate.proofs.coverage.marks import MarkedFile
from donewell.gate.syntax.annotations import differ_only_in_types
from support.projects import append, calculator, configure, fix_halve, levels, row, rules

PATIENT = "[gate]\nmutation_seconds = 600\n"  # so that a busy machine tries every mutation
UNTESTED = """

def reduce(size, days):
    if days > 30:
        return 0
    cut = size // 10
    return size - cut
"""


def as_a(box, kind):
    """Commit on a branch, so that the subject says what the change is."""
    box.git("switch", "-c", "topic")
    return box.commit(message=f"{kind}: something").dw_json("gate")


def standings(report):
    return {
        name.rpartition(" ")[2].rpartition(":")[2]: standing
        for name, standing in row(report, "red")["tests"].items()
    }


def test_each_new_test_is_proven_weakly_proven_or_unproven(box):
    append(fix_halve(calculator(box)), "calc.py", "\n\ndef negate(a):\n    return -a\n")
    box.replace("tests/test_calc.py", "double, halve", "double, halve, negate")
    more = "\n\ndef test_negate():\n    assert negate(1) == -1\n\n\ndef test_zero():\n    assert add(0, 1) == 1\n"
    report = as_a(append(box, "tests/test_calc.py", more), "feat")
    assert (report["verdict"], report["findings"]) == ("pass", [])
    assert standings(report) == {
        "test_halve_odd": "proven",
        "test_negate": "weakly proven",
        "test_zero": "unproven",
    }


@pytest.mark.parametrize("command", ["pytest", "python -m unittest"])
def test_a_test_that_classes_inherit_from_another_file_is_a_new_test(box, command):
    mixin = "import calc\n\n\nclass Halving:\n    def test_even(self):\n        self.assertEqual(calc.halve(4), 2)\n"
    user = (
        "import unittest\n\nfrom . import Halving\n\n\nclass Plain(unittest.TestCase, Halving):\n    pass\n"
    )
    calculator(box, test=command, files={"tests/__init__.py": mixin, "tests/test_plain.py": user})
    append(
        box, "tests/__init__.py", "\n    def test_odd(self):\n        self.assertEqual(calc.halve(3), 1.5)\n"
    )
    report = as_a(box.replace("calc.py", "//", "/"), "refactor")
    assert (report["verdict"], [*row(report, "red")["tests"].values()]) == ("pass", ["proven"])


@pytest.mark.parametrize(("kind", "level"), [("fix", ["block"]), ("refactor", []), ("Whatever", ["notice"])])
def test_only_a_fix_or_a_feature_needs_a_test_that_fails_first(box, kind, level):
    calculator(box).replace("calc.py", "a // 2", "a / 2")
    append(box, "tests/test_calc.py", "\n\ndef test_halve_even():\n    assert halve(6) == 3\n")
    assert [item["level"] for item in as_a(box, kind)["findings"]] == level


def test_a_fix_without_any_test_blocks_unless_an_old_test_failed_for_want_of_it(box):
    assert rules(as_a(calculator(box).replace("calc.py", "a // 2", "a / 2"), "fix")) == ["red/unproven"]
    box.git("switch", "main")
    append(box, "tests/test_calc.py", "\n\ndef test_halve_odd():\n    assert halve(3) == 1.5\n").commit()
    box.git("branch", "-D", "topic")
    report = as_a(box.replace("calc.py", "a // 2", "a / 2"), "fix")
    assert (report["verdict"], standings(report)) == ("pass", {"test_halve_odd": "proven"})


@pytest.mark.parametrize(
    ("language", "old", "new", "expected"),
    [
        ("python", "def f(a): return a", "from typing import Any\ndef f(a: Any) -> int: return a", True),
        ("python", "def f(a: int = 1): return a", "def f(a: int = 2): return a", False),
        ("typescript", "const f = (a): A => a;", "export type B = A[];\nconst f = (a: B): B => a;", True),
        ("typescript", "const f = (a: A) => a;", "export const f = (a: A) => a;", False),
    ],
)
def test_a_fix_to_types_alone_is_told_apart(language, old, new, expected):
    assert differ_only_in_types(language, old, new) == expected


def test_a_skipped_test_is_not_called_useless(box):
    skipped = '\n\n@pytest.mark.skipif(sys.platform != "win32", reason="drive")\ndef test_w():\n    assert halve(3) == 1.5\n'
    calculator(box).replace("calc.py", "a // 2", "a / 2").replace(
        "tests/test_calc.py", "from", "import sys, pytest\nfrom"
    )
    assert rules(as_a(append(box, "tests/test_calc.py", skipped), "fix")) == ["red/skipped"]


def test_a_failure_that_comes_from_the_scratch_tree_proves_nothing(box):
    test = '\n\ndef test_built():\n    assert open("build/name").read() == "x"\n'
    calculator(box, files={".gitignore": "__pycache__/\nbuild/\n"}).write({"build/name": "x"})
    report = as_a(append(box.replace("calc.py", "a // 2", "a / 2"), "tests/test_calc.py", test), "fix")
    assert (report["verdict"], standings(report)) == ("incomplete", {"test_built": "not run"})


def test_the_old_source_is_imported_although_the_new_one_is_on_the_path(box):
    calculator(box, files={"src/lib.py": "def size():\n    return 1\n"})
    box.write(
        {
            "src/lib.py": "def size():\n    return 2\n",
            "tests/test_lib.py": "import lib\n\ndef test_size():\n    assert lib.size() == 2\n",
        }
    )
    report = box.dw_json("gate", env={"PYTHONPATH": str(box.root / "src")})
    assert (standings(report), row(report, "coverage")["summary"]) == (
        {"test_size": "proven"},
        "1 of 1 changed line",
    )


def test_untested_lines_block_and_are_listed(box):
    [blocked] = append(calculator(box), "calc.py", UNTESTED).dw_json("gate")["findings"]
    assert (blocked["level"], blocked["message"]) == ("block", "no test executes the changed lines 14-17")


def test_a_line_or_two_are_tolerated_and_a_subprocess_counts(box):
    test = "import subprocess, sys\n\ndef test_it():\n    assert subprocess.call([sys.executable, '-c', 'import calc; assert calc.reduce(10, 1) == 9']) == 0\n"
    report = (
        append(calculator(box), "calc.py", UNTESTED).write({"tests/test_reduce.py": test}).dw_json("gate")
    )
    assert (report["verdict"], [item["line"] for item in levels(report, "notice")]) == ("pass", [15])


def test_a_new_test_of_a_copy_does_not_cover_the_function(box):
    copy = "\n\ndef triple(a):\n    return a * 3\n"
    append(calculator(box), "calc.py", copy)
    append(box, "tests/test_calc.py", copy + "\n\ndef test_triple():\n    assert triple(2) == 6\n")
    assert [item["rule"] for item in levels(box.dw_json("gate"), "block")] == ["coverage/never-called"]


def test_a_new_test_must_reach_an_assertion_and_a_silenced_line_must_run(box):
    source = (
        "\n\ndef evens(n):\n    if n < 0:\n        return 'no'  # type: ignore\n    return range(0, n, 2)\n"
    )
    test = "import calc\n\ndef test_evens():\n    for n in calc.evens(0):\n        assert n % 2 == 0\n"
    append(calculator(box), "calc.py", source).write({"tests/test_evens.py": test})
    blocked = {item["rule"] for item in levels(box.dw_json("gate"), "block")}
    assert blocked == {"coverage/never-asserted", "coverage/silenced"}
    box.replace("tests/test_evens.py", "evens(0)", "evens(3)").replace("calc.py", "  # type: ignore", "")
    assert box.dw_json("gate")["verdict"] == "pass"


@pytest.mark.parametrize(
    ("claim", "blocked"), [("calc.negate(1) == -1", ["red/switched-off"]), ("calc.halve(3) == 1.5", [])]
)
def test_a_switched_off_test_may_record_an_old_bug_but_not_hide_a_new_one(box, claim, blocked):
    tests = "import calc, pytest\ndef test_zero():\n    assert calc.negate(0) == 0\n"
    tests += f"@pytest.mark.xfail\ndef test_one():\n    assert {claim}\n"
    append(calculator(box), "calc.py", "\n\ndef negate(a):\n    return a * a\n")
    report = box.write({"tests/test_new.py": tests}).dw_json("gate")
    assert [item["rule"] for item in levels(report, "block")] == blocked


def test_lines_whose_tests_need_another_platform_are_a_notice(box):
    test = "import calc, pytest, sys\n@pytest.mark.skipif(sys.platform != 'sunos5', reason='zones')\n"
    box = append(calculator(box), "calc.py", UNTESTED)
    report = box.write({"tests/test_z.py": test + "def test_z():\n    assert calc.reduce(1, 1)\n"}).dw_json(
        "gate"
    )
    assert (report["verdict"], rules(report)) == ("pass", ["red/skipped", "coverage/uncovered"])


def test_coverage_spares_other_platforms_other_languages_and_a_project_that_opts_out(box):
    elsewhere = 'import sys\nif sys.platform == "win32":\n    A = 1\n    B = 2\n    C = 3\n'
    append(calculator(box), "calc.py", elsewhere).write({"page.js": "a();\nb();\nc();\nd();\n"})
    assert box.dw_json("gate")["findings"] == []
    configure(box, "[gate]\ncoverage = 0\n", test="pytest").commit()
    assert append(box, "calc.py", UNTESTED).dw_json("gate")["findings"] == []


def test_marks_keep_real_python_files_whole():
    for path in sorted(Path(donewell.__file__).parent.glob("project/*.py")):
        source = path.read_text(encoding="utf-8")
        marked = MarkedFile("python", source, set(range(1, source.count("\n") + 1)))
        if marked.statements:
            assert ast.get_docstring(ast.parse(marked.with_marks(0, "seen"))) == ast.get_docstring(
                ast.parse(source)
            )


@pytest.mark.hosts
def test_marks_need_no_newer_javascript_than_the_project_has():
    marked = MarkedFile("javascript", "function one() {\n  return 1;\n}\n", {2}).with_marks(0, "seen")
    assert "dwSeen" in marked
    subprocess.run(["acorn", "--ecma5", "--silent"], input=marked, text=True, check=True)


def test_from_tier_two_a_mutation_that_no_test_notices_is_a_notice(box):
    append(calculator(box, PATIENT), "calc.py", "\n\ndef is_adult(age):\n    return age >= 18\n")
    box.write(
        {
            "tests/test_age.py": "from calc import is_adult\n\ndef test_age():\n    assert is_adult(19)\n    assert not is_adult(3)\n"
        }
    )
    assert box.dw_json("gate")["findings"] == []
    report = box.dw_json("gate", "--tier", "2")
    assert (report["verdict"], len(report["findings"])) == ("pass", 2)
    assert "`return age >= 18` becomes `return age > 18`" in report["findings"][0]["message"]
    report = box.replace("tests/test_age.py", "(19)", "(18)").dw_json("gate", "--tier", "2")
    assert (report["findings"], row(report, "mutations")["summary"]) == ([], "2 of 2 mutations noticed")


def test_fail_fast_tries_the_tests_that_were_seen_to_call_the_edited_function(box):
    slow = "import time\n\ndef test_slow():\n    time.sleep(1.6)\n    assert time.time()\n"
    far = "import report\n\ndef test_far():\n    assert report.show() == 3\n"
    files = {
        "tests/test_a.py": slow,
        "tests/test_z.py": far,
        "report.py": "import deep\ndef show():\n    return deep.sum_up()\n",
    }
    calculator(box, files=files | {"deep.py": "def sum_up():\n    return 1 + 2\n"}).dw("gate")
    report = box.replace("deep.py", "1 + 2", "1 - 2").dw_json("gate", "--fail-fast")
    assert row(report, "test")["summary"] == "1 new failure, stopped early"


JS_SOURCE = "function grade(n) {\n  if (n > 100) {\n    n = 100\n    n += 0\n    return 'capped'\n  }\n  return [n].map((x) => x * 2)[0]\n}\n"
JS_TEST = 'it("doubles", () => { assert.equal(lib.grade(2), 4); });\n'
COMMON_JS = 'const assert = require("node:assert");\nconst lib = require("../lib.js");\n'
STACKS = {
    "node --test": (
        "lib.js",
        "module.exports = { grade }\n",
        "test/lib.test.js",
        COMMON_JS + 'const { it } = require("node:test");\n',
    ),
    "jest": ("lib.js", "module.exports = { grade }\n", "test/lib.test.js", COMMON_JS),
    "vitest --globals": (
        "lib.ts",
        "export { grade }\n",
        "test/lib.test.ts",
        'import assert from "node:assert";\nimport * as lib from "../lib";\n',
    ),
}


@pytest.mark.hosts
@pytest.mark.parametrize("script", STACKS)
def test_the_proofs_in_node(box, script):
    source, export, test, header = STACKS[script]
    old_test = header + 'it("loads", () => { assert.equal(typeof lib.grade, "function"); });\n'
    files = {
        "package.json": json.dumps({"scripts": {"test": script}}),
        source: "function grade(_) {}\n" + export,
        test: old_test,
    }
    configure(box, PATIENT, test="npm test").commit(files).write(
        {source: JS_SOURCE + export, test: old_test + JS_TEST}
    )
    (box.root / "node_modules").symlink_to(Path(shutil.which("vitest")).parent.parent)
    report = box.dw_json("gate")
    assert standings(report) == {"doubles": "proven"}
    assert [item["message"] for item in report["findings"]] == ["no test executes the changed lines 3-5"]
    box.write({source: "function grade(n) {\n  return n + 2\n}\n" + export})
    assert row(box.dw_json("gate", "--tier", "2"), "mutations")["summary"] == "2 of 2 mutations noticed"


@pytest.mark.hosts
def test_the_proofs_in_go(box, tmp_path_factory, monkeypatch):
    monkeypatch.setenv("GOCACHE", str(tmp_path_factory.getbasetemp() / "go"))
    test = 'package a\n\nimport "testing"\n\nfunc TestOne(t *testing.T) {\n\tif One() != 1 {\n\t\tt.Error("no")\n\t}\n}\n'
    files = {
        "go.mod": "module a\n\ngo 1.19\n",
        "a.go": "package a\n\nfunc One() int { return 1 }\n",
        "a_test.go": test,
    }
    configure(box, test="go test ./...").commit(files)
    append(
        box,
        "a.go",
        "\nfunc Cap(n int) int {\n\tif n > 9 {\n\t\tn--\n\t\tn--\n\t\treturn 9\n\t}\n\treturn n\n}\n",
    )
    report = append(
        box, "a_test.go", '\nfunc TestCap(t *testing.T) {\n\tif Cap(2) != 2 {\n\t\tt.Error("no")\n\t}\n}\n'
    ).dw_json("gate")
    assert standings(report) == {"TestCap": "weakly proven"}
    assert [item["message"] for item in report["findings"]] == ["no test executes the changed lines 7-9"]


@pytest.mark.hosts
def test_the_proofs_in_rust(box):
    tests = "\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn low() { assert_eq!(super::cap(1), 1); }\n}\n"
    files = {
        ".gitignore": "target/\nCargo.lock\n",
        "Cargo.toml": '[package]\nname = "a"\nversion = "0.1.0"\nedition = "2021"\n',
    }
    configure(box, test="cargo test").commit(
        files | {"src/lib.rs": "pub fn cap(n: i32) -> i32 {\n    n\n}\n" + tests}
    )
    box.replace(
        "src/lib.rs",
        "    n\n",
        "    match n {\n        0 => 1,\n        1..=9 => n,\n        _ => 9,\n    }\n",
    )
    report = box.replace(
        "src/lib.rs", "1); }\n", "1); }\n    #[test]\n    fn high() { assert_eq!(super::cap(11), 9); }\n"
    ).dw_json("gate")
    assert standings(report) == {"high": "proven"}
    assert [item["message"] for item in report["findings"]] == ["no test executes the changed line 3"]
