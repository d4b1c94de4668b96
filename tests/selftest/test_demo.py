import json
import os
import subprocess
import sys

import pytest

from donewell.cli.main import main
from donewell.selftest import demo_script
from donewell.selftest.demo import example_folder


def test_the_demo_is_unaffected_by_the_users_git_and_leaves_nothing(box, home, tmp_path):
    box.commit({"hooks/pre-commit": "#!/bin/sh\nexit 1\n"})
    (box.root / "hooks/pre-commit").chmod(0o755)
    (home / ".gitconfig").write_text(f'[core]\nhooksPath = "{box.root}/hooks"\n[commit]\ngpgSign = true\n')
    scratch = tmp_path / "scratch (1)"
    scratch.mkdir()
    outside = {"TMPDIR": str(scratch), "GIT_DIR": str(box.root / ".git"), "GITHUB_BASE_REF": "trunk"}

    done = box.dw("demo", "--json", env=outside)

    report = json.loads(done.stdout)
    assert (done.returncode, report["ok"]) == (0, True)
    assert [scene["gate"] and scene["gate"]["verdict"] for scene in report["scenes"]] == [
        None,
        "fail",
        "pass",
        None,
    ]
    assert [scene["by"] for scene in report["scenes"]] == ["scripted agent"] * 3 + ["scripted person"]
    assert report["commit"]["subject"] == "feat(status): show days in long uptimes"
    assert "[scripted agent]" in done.stderr
    assert os.listdir(scratch) == []
    assert box.git("rev-list", "--count", "HEAD") == "1"


@pytest.mark.parametrize(
    ("scene", "edits", "fault"),
    [
        ("CARELESS", [demo_script.Edit("README.md", "A small", "A tiny")], "the gate said pass"),
        ("CARELESS", [demo_script.Edit("server/status.py", "}s", "}S")], "did not name test_hours"),
        ("CAREFUL", demo_script.CAREFUL[1:], "the gate said fail"),
    ],
)
def test_the_outcome_comes_from_the_engine(monkeypatch, capsys, scene, edits, fault):
    monkeypatch.setattr(demo_script, scene, edits)
    assert main(["demo", "--json"]) == 1
    report = json.loads(capsys.readouterr().out)
    assert fault in report["fault"]
    assert report["commit"] is None


def test_the_example_passes_its_own_tests():
    done = subprocess.run([sys.executable, "-B", "-m", "unittest"], cwd=example_folder(), capture_output=True)
    assert done.returncode == 0 and b"Ran 0" not in done.stderr, done.stderr
