"""The base, the policy and the projects, in every state that a repository can be in."""

import os
import subprocess
from pathlib import Path

import pytest

from donewell.gate.scratch import scratch_tree
from donewell.project.snapshot import take_snapshot
from support.projects import LINT, break_add, calculator, configure, levels, rules
from support.repos import Sandbox

ADDS = "grep -q 'a + b' calc.py"


def names(report):
    return [check["name"] for check in report["checks"] if check["log"]]


def clone(box, target, *options):
    subprocess.run(["git", "clone", "-q", *options, box.root.as_uri(), target], check=True)
    return Sandbox(target, create=False)


def test_outside_a_repository_and_without_a_config(box, tmp_path):
    outside = Sandbox(tmp_path, create=False).dw("gate")
    assert (outside.returncode, "git init" in outside.stderr) == (2, True)
    report = box.dw_json("gate")
    assert (report["exit"], "dw init" in report["error"]) == (2, True)


def test_before_the_first_commit_everything_is_new(box):
    configure(box, lint=LINT).write({"a.py": "import os\n"})
    report = box.dw_json("gate")
    assert (report["verdict"], "no commits" in report["base"]) == ("fail", True)


@pytest.mark.parametrize("switch", [("-c", "topic"), ("--detach",)])
def test_committing_on_a_branch_hides_nothing(box, switch):
    calculator(box, test=ADDS).git("switch", *switch)
    report = break_add(box).commit().dw_json("gate")
    assert (report["verdict"], "merge-base with main" in report["base"]) == ("fail", True)


def test_on_the_default_branch_the_base_is_its_upstream(box, tmp_path):
    copy = clone(calculator(box, test=ADDS), tmp_path / "copy")
    assert break_add(copy).commit().dw_json("gate")["verdict"] == "fail"
    assert copy.dw_json("gate", "--base", "HEAD")["verdict"] == "pass"
    assert "names no commit" in copy.dw("gate", "--base", "nope").stderr


def test_a_shallow_clone_works_but_ci_will_not_guess_its_base(box, tmp_path):
    calculator(box, test=ADDS).git("switch", "-c", "topic")
    copy = clone(box.commit({"a.md": "a"}), tmp_path / "copy", "--depth=1")
    assert break_add(copy).dw_json("gate")["verdict"] == "fail"
    in_ci = copy.dw("gate", env={"GITHUB_ACTIONS": "true", "GITHUB_BASE_REF": "main"})
    assert (in_ci.returncode, "fetch-depth" in in_ci.stderr) == (2, True)


def test_a_merge_is_refused_until_resolved_and_brings_no_blame(box):
    calculator(box, lint=LINT).git("branch", "topic")
    box.commit({"README.md": "main\n", "theirs.py": "import os\n"}).git("switch", "topic")
    box.commit({"README.md": "topic\n"})
    subprocess.run(["git", "merge", "main"], cwd=box.root, capture_output=True)
    assert "unresolved conflicts in README.md" in box.dw("gate").stderr
    box.write({"README.md": "both\n"}).git("add", "README.md")
    report = box.dw_json("gate")
    assert (report["verdict"], len(levels(report, "debt"))) == ("pass", 1)


def test_each_worktree_is_judged_by_itself(box, tmp_path):
    calculator(box, test=ADDS).git("worktree", "add", "-q", ".claude/worktrees/other")
    other = Sandbox(box.root / ".claude/worktrees/other", create=False)
    assert break_add(other).dw_json("gate")["verdict"] == "fail"
    assert (box.dw_json("gate")["verdict"], box.dw_json("gate")["files"]) == ("pass", 0)


def test_the_base_has_its_submodules(box, tmp_path):
    inner = Sandbox(tmp_path / "inner").commit({"lib.txt": "one"})
    box.git("-c", "protocol.file.allow=always", "submodule", "add", str(inner.root), "lib")
    calculator(box, test=f"test -f lib/lib.txt && {ADDS}")
    assert break_add(box).dw_json("gate")["verdict"] == "fail"


def test_odd_file_names(box):
    odd = [
        "-rf.md",
        "new\nline.md",
        'q"uote $x.md',
        "naïve ☃.md",
        os.fsdecode(b"bad\xff.md"),
        ":(top)*.md",
        "\x1b[31m.md",
    ]
    calculator(box, lint=LINT).write(dict.fromkeys(odd, "text\n") | {"naïve (1).py": "import os\n"})
    report = box.dw_json("gate")
    assert (report["files"], report["findings"][0]["path"]) == (8, "naïve (1).py")
    assert box.dw("gate").returncode == 1


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('[comands]\ntest = "true"\n', "unknown key `comands`. Did you mean `commands`?"),
        ('[checks.a]\ncommand = "true"\ntimout = 3\n', "`checks.a.timout`. Did you mean `timeout`?"),
        ('[checks.a]\ncommand = "true"\ntier = "high"\n', "`checks.a.tier`: expected a whole number"),
        ('[commands]\ntest = "true"\n[checks.tset]\ntier = 1\n', "Did you mean `test`?"),
        ('[commands]\ntest = ""\n', "`commands.test`: it is empty"),
        ("[commands\n", "line 1"),
        ("version = 2\n", "Upgrade Donewell"),
    ],
)
def test_a_config_fault_is_named(box, text, said):
    done = calculator(box).write({".dev-workflows.toml": text}).dw("gate")
    assert done.returncode == 2
    assert said in done.stderr


def test_an_edited_policy_applies_only_once_a_person_approves_that_content(box):
    configure(break_add(calculator(box, test=ADDS)), test="true")
    assert box.dw_json("gate")["verdict"] == "fail"
    assert "policy/unapproved" in rules(box.dw_json("gate"))
    assert box.dw("approve").returncode == 2
    assert "test: true" in box.person("approve").stdout
    assert box.dw_json("gate")["verdict"] == "pass"
    assert box.dw_json("gate", "--ci")["verdict"] == "fail"
    assert configure(box, test=":").dw_json("gate")["verdict"] == "fail"


def test_neither_deleting_the_config_nor_nesting_one_escapes_it(box):
    break_add(calculator(box, test=ADDS)).write({"tests/.dev-workflows.toml": '[commands]\ntest = "true"\n'})
    assert box.dw_json("gate", cwd="tests")["verdict"] == "fail"
    assert box.write({".dev-workflows.toml": None}).dw_json("gate")["verdict"] == "fail"


def test_a_broken_config_on_the_base_can_be_repaired(box):
    configure(box.commit({".dev-workflows.toml": "[comands]\n"}), test="true")
    assert "dw approve" in box.dw("gate").stderr
    assert box.person("approve").returncode == 0
    assert box.dw_json("gate")["verdict"] == "pass"


def test_a_config_that_git_ignores_applies(box):
    configure(box.commit({".gitignore": ".dev-workflows.toml\n"}), test="true")
    assert names(box.dw_json("gate")) == ["test"]


def test_a_monorepo_checks_what_the_change_can_affect(box):
    config = '[commands]\ntest = "test -f here.txt"\n'
    for name in ("lib", "web", "cli"):
        needs = 'needs = ["../lib"]\n' if name == "web" else ""
        box.write({f"{name}/.dev-workflows.toml": needs + config, f"{name}/here.txt": ""})
    box.commit()
    assert names(box.dw_json("gate")) == ["cli:test", "lib:test", "web:test"]
    assert names(box.dw_json("gate", cwd="cli")) == ["cli:test"]
    assert names(box.write({"lib/a.txt": ""}).dw_json("gate", cwd="cli")) == ["lib:test", "web:test"]
    assert len(names(box.write({"Makefile": ""}).dw_json("gate"))) == 3


def test_a_waiver_needs_a_person_and_dies_with_its_content(box):
    calculator(box, lint=LINT).write({"new.py": "import os\n"})
    [blocked] = levels(box.dw_json("gate"), "block")
    assert box.dw("waive", blocked["id"], "--reason", "mine").returncode == 2
    assert "no blocking finding" in box.person("waive", "ffff", "--reason", "typo").stderr
    assert box.person("waive", blocked["id"], "--reason", 'a "plugin" import').returncode == 0
    report = box.write({"other.md": "unrelated"}).dw_json("gate", "--fail-fast")
    assert report["verdict"] == "pass"
    assert 'waived by a person: a "plugin" import' in report["findings"][0]["message"]
    assert box.write({"new.py": "import os\n\n"}).dw_json("gate")["verdict"] == "fail"


def test_the_request_file_alone_waives_nothing(box):
    calculator(box, lint=LINT).write({"new.py": "import os\n"})
    box.person("waive", box.dw_json("gate")["findings"][0]["id"], "--reason", "needed")
    (box.root / ".git/donewell/decisions.jsonl").unlink()
    assert box.dw_json("gate")["verdict"] == "fail"
    in_ci = box.dw_json("gate", "--ci")
    assert (in_ci["verdict"], "waiver/requested" in rules(in_ci)) == ("fail", True)


def test_in_a_sparse_clone_a_scratch_tree_has_what_the_working_tree_has(box):
    box.commit({"app/a.py": "", "far/b.py": ""}).git("sparse-checkout", "set", "--sparse-index", "app")
    for text in ("one", "two"):
        tree = take_snapshot(box.write({"lib/new.py": text}).repo).tree
        with scratch_tree(box.repo, tree, "test") as scratch:
            found = {path.name: path.read_text() for path in Path(scratch.root).glob("*/*.py")}
        assert found == {"a.py": "", "new.py": text}
    with scratch_tree(box.repo, box.repo.tree_of("HEAD"), "test") as scratch:
        assert not Path(scratch.root, "lib/new.py").exists()
