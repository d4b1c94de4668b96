import pytest

from support.projects import append, calculator, configure


@pytest.fixture
def runs(tmp_path):
    """A check that counts its runs, and a function that gates and returns the count."""
    log = tmp_path / "runs"

    def gate(box, *options, env=None):
        assert box.dw("gate", *options, env=env).returncode == 0
        return len(log.read_text())

    gate.command = f"printf x >> {log}"
    return gate


def test_a_receipt_follows_the_tree_and_returns_with_it(box, runs):
    calculator(box, test=runs.command)
    assert [runs(box), runs(box), runs(box, "--no-cache")] == [1, 1, 2]
    assert runs(box.write({"notes.md": "a"})) == 3
    assert runs(box.write({"notes.md": "b"})) == 4
    assert runs(box.write({"notes.md": "a"})) == 4
    box.git("add", "notes.md")
    assert runs(box) == 4


def test_declared_variables_and_ignored_files_are_inputs(box, runs):
    more = '[checks.test]\ninputs = ["data", "$MODE"]\n'
    calculator(box, more, {".gitignore": "data/\nother/\n.env\n"}, test=runs.command)
    assert [runs(box), runs(box.write({"other/a": ""}), env={"OTHER": "1"})] == [1, 1]
    assert runs(box.write({"data/deep/a": ""})) == 2
    assert runs(box.write({".env": "A=1"})) == 3
    assert runs(box, env={"MODE": "1"}) == 4


def test_a_failure_is_tried_again_after_a_build(box):
    configure(box, test="! test -e app.txt || cmp app.txt dist/app.txt").commit({".gitignore": "dist/\n"})
    box.write({"app.txt": "new", "dist/app.txt": "old"})
    assert box.dw_json("gate")["verdict"] == "fail"
    again = box.dw_json("gate")
    assert (again["verdict"], again["checks"][0]["cached"]) == ("fail", True)
    assert box.write({"dist/app.txt": "new"}).dw_json("gate")["verdict"] == "pass"
    assert box.dw_json("gate")["verdict"] == "pass"


def test_tools_and_dependencies_are_inputs(box, runs):
    files = {".venv/pyvenv.cfg": "", ".venv/bin/tool": f"#!/bin/sh\n{runs.command}\n"}
    calculator(box, files={".gitignore": ".venv/\n"}, test="tool").write(files)
    (box.root / ".venv/bin/tool").chmod(0o755)
    assert [runs(box), runs(box)] == [1, 1]
    assert runs(append(box, ".venv/bin/tool", "# a new release\n")) == 2
    assert runs(box.write({".venv/lib/python3.11/site-packages/six-1.0.dist-info/METADATA": ""})) == 3
    assert runs(box.write({"node_modules/.package-lock.json": "{}"})) == 4


def test_work_inside_a_submodule_is_an_input(box, runs, tmp_path):
    inner = type(box)(tmp_path / "inner").commit({"lib.txt": "one"})
    configure(box, test=runs.command).git(
        "-c", "protocol.file.allow=always", "submodule", "add", str(inner.root), "lib"
    )
    box.commit()
    assert [runs(box), runs(box.write({"lib/lib.txt": "two"})), runs(box)] == [1, 2, 2]
    assert runs(box.write({"lib/lib.txt": "three"})) == 3


def test_ci_reads_no_receipt(box, runs):
    calculator(box, test=runs.command)
    assert [runs(box), runs(box, "--ci")] == [1, 2]
