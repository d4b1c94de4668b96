"""Each runner outside Python, for real: one test is debt, and the change breaks another."""

import json
import shutil
from pathlib import Path

import pytest

from support.projects import configure, levels, row

pytestmark = pytest.mark.hosts

JS_TESTS = """
    describe("sums", () => {
      it("adds", () => { assert.equal(add(2, 3), 5); });
      it("has an old bug", () => { assert.equal(add(0, 0), 1); });
      it.skip("waits", () => { assert.equal(add(1, 1), 2); });
    });
    """
JS_OTHER = 'it("keeps zero", () => { assert.equal(add(4, 0), 4); });\n'
COMMON = 'const assert = require("node:assert");\nconst { add } = require("../calc.js");\n'
HEADERS = {
    "node --test": COMMON + 'const { describe, it } = require("node:test");\n',
    "node --test --test-reporter=dot": COMMON + 'const { describe, it } = require("node:test");\n',
    "jest --bail": COMMON,
    "mocha --reporter dot": COMMON,
    "vitest --globals": COMMON,
}


def link_node_modules(box):
    (box.root / "node_modules").symlink_to(Path(shutil.which("vitest")).parent.parent)


def assert_one_new_and_one_debt(box, path, line):
    report = box.dw_json("gate")
    [blocked] = levels(report, "block")
    assert (blocked["path"], blocked["line"]) == (path, line)
    assert len(levels(report, "debt")) == 1
    return row(report, "test")["summary"]


@pytest.mark.parametrize("script", HEADERS)
def test_node_runners_behind_a_package_script(box, script):
    header = HEADERS[script]
    files = {
        "package.json": json.dumps({"scripts": {"test": "npm run unit", "unit": script}}),
        "calc.js": "exports.add = (a, b) => a + b;\n",
        "test/calc.test.js": (header + JS_TESTS.strip()).encode(),
        "test/other.test.js": header + JS_OTHER,
    }
    configure(box, test="npm test").commit(files)
    link_node_modules(box)
    box.replace("calc.js", "a + b", "a - b")
    summary = assert_one_new_and_one_debt(box, "test/calc.test.js", header.count("\n") + 2)
    assert summary == "1 passed, 1 skipped, 1 new failure, 1 debt"
    box.write({"calc.js": "exports.add = (;\n"})
    assert box.dw_json("gate")["verdict"] == "fail"


def test_a_workspace_package_on_the_base_is_the_bases(box):
    test = 'require("node:test")("adds", () => require("node:assert").equal(require("@app/lib").add(1, 2), 3));\n'
    configure(box, test="node --test test/").commit(
        {"lib/index.js": "exports.add = (a, b) => a + b;\n", "test/lib.test.js": test}
    )
    (box.root / "node_modules/@app").mkdir(parents=True)
    (box.root / "node_modules/@app/lib").symlink_to("../../lib")
    assert box.replace("lib/index.js", "a + b", "a - b").dw_json("gate")["verdict"] == "fail"


@pytest.mark.parametrize("command", ["go test ./...", "go test -json ./...", "make test"])
def test_go(box, command, tmp_path_factory, monkeypatch):
    monkeypatch.setenv("GOCACHE", str(tmp_path_factory.getbasetemp() / "go"))
    tests = """
        package calc

        import "testing"

        func TestAdd(t *testing.T) {
            t.Run("zero", func(t *testing.T) { if Add(4, 0) != 4 { t.Error("not 4") } })
            t.Run("both", func(t *testing.T) { if Add(2, 3) != 5 { t.Error("not 5") } })
        }

        func TestOldBug(t *testing.T) { if Add(0, 0) != 1 { t.Error("not 1") } }
        """
    files = {
        "go.mod": "module example.invalid/app\n\ngo 1.19\n",
        "Makefile": "test:\n\tgo test ./...\n",
        "calc/calc.go": "package calc\n\nfunc Add(a, b int) int { return a + b }\n",
        "calc/calc_test.go": tests,
    }
    configure(box, test=command).commit(files).replace("calc/calc.go", "a + b", "a - b")
    assert assert_one_new_and_one_debt(box, "calc/calc_test.go", 7) == "1 passed, 1 new failure, 1 debt"
    [blocked] = levels(box.replace("calc/calc.go", "a - b", "a - c").dw_json("gate"), "block")
    assert "undefined: c" in blocked["message"]


def test_cargo(box):
    source = """
        /// ```
        /// assert_eq!(calc::add(4, 0), 4);
        /// ```
        pub fn add(a: i32, b: i32) -> i32 { a + b }

        #[cfg(test)]
        mod tests {
            #[test]
            fn has_an_old_bug() { assert_eq!(super::add(0, 0), 1); }
        }
        """
    files = {
        ".gitignore": "target/\nCargo.lock\n",
        "Cargo.toml": '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n',
        "src/lib.rs": source,
        "tests/sums.rs": "#[test]\nfn adds() {\n    assert_eq!(calc::add(2, 3), 5);\n}\n",
    }
    configure(box, test="cargo test -q").commit(files).replace("src/lib.rs", "a + b", "a - b")
    assert assert_one_new_and_one_debt(box, "tests/sums.rs", 3) == "1 passed, 1 new failure, 1 debt"
    [blocked] = levels(box.replace("src/lib.rs", "a - b", "a - c").dw_json("gate"), "block")
    assert "cannot find value `c`" in blocked["message"]


def test_eslint_and_tsc_are_read_finding_by_finding(box):
    files = {
        "eslint.config.js": 'module.exports = [{ rules: { "no-debugger": "error", "no-empty": "warn" } }];\n',
        "a.js": "debugger;\n",
        "a.ts": 'export const a: number = "one";\n',
    }
    configure(box, lint="eslint a.js", types="tsc --noEmit a.ts").commit(files)
    link_node_modules(box)
    box.write(
        {"a.js": "if (1) {}\nif (2) debugger;\ndebugger;\n", "a.ts": "let b: string = 1;\n" + files["a.ts"]}
    )
    found = [(item["rule"], item["level"], item["line"]) for item in box.dw_json("gate")["findings"]]
    assert sorted(found) == [
        ("lint/no-debugger", "block", 2),
        ("lint/no-debugger", "debt", 3),
        ("types/TS2322", "block", 1),
        ("types/TS2322", "debt", 2),
    ]
