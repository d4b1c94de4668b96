import json
import os
import subprocess
import sys

from donewell.cli.main import main
from donewell.selftest import journey
from donewell.selftest.example import example_folder


def test_the_demo_is_unaffected_by_the_users_git_and_leaves_nothing(box, home, tmp_path):
    box.commit({"hooks/pre-commit": "#!/bin/sh\nexit 1\n"})
    (box.root / "hooks/pre-commit").chmod(0o755)
    (home / ".gitconfig").write_text(f'[core]\nhooksPath = "{box.root}/hooks"\n[commit]\ngpgSign = true\n')
    scratch = tmp_path / "scratch (1)"
    scratch.mkdir()
    outside = {
        "TMPDIR": str(scratch),
        "GIT_DIR": str(box.root / ".git"),
        "GITHUB_BASE_REF": "trunk",
        "DW_BROWSER": "none",
    }

    done = box.dw("demo", "--json", env=outside)

    report = json.loads(done.stdout)
    assert (done.returncode, report["ok"]) == (0, True)
    assert [scene["by"] for scene in report["scenes"] if scene["refused"]] == [
        ["scripted frontend", "scripted backend"]
    ]
    assert report["commits"][2].endswith("feat(status): U1 report and show the Python version")
    assert "| AC3" in done.stderr and "**no test**" not in done.stderr
    assert "[scripted agent]" in done.stderr
    assert os.listdir(scratch) == []
    assert box.git("rev-list", "--count", "HEAD") == "1"


def test_the_outcome_comes_from_the_engine(monkeypatch, capsys):
    moves = journey.journey(has_browser=False)
    cheat = next(index for index, move in enumerate(moves) if move.is_refused)
    moves[cheat] = moves[cheat]._replace(is_refused=False)
    monkeypatch.setattr(journey, "journey", lambda has_browser: moves)
    assert main(["demo", "--json"]) == 1
    report = json.loads(capsys.readouterr().out)
    assert (report["fault"], len(report["scenes"])) == ("that should not have been refused", cheat + 1)


def test_the_example_passes_its_own_tests():
    done = subprocess.run([sys.executable, "-B", "-m", "unittest"], cwd=example_folder(), capture_output=True)
    assert done.returncode == 0 and b"Ran 0" not in done.stderr, done.stderr
