"""`dw smoke` and `dw conformance` with the real Claude Code: green from a wheel, and red on a planted fault."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from donewell.models.ledger import records
from donewell.selftest.rigs.model import say, shell
from support.claude import Claude
from support.repos import Sandbox
from support.runs import LOCAL, host_for

pytestmark = pytest.mark.hosts
ROOT = Path(__file__).resolve().parents[2]
CHAIN = {"setup", "spec", "execute", "gate", "spec-review", "simplify", "propose"}


def ran(host, *command, script=()):
    host.seconds = 900
    run = host.run([*command, "--json"], script)
    assert run.stdout, run.stderr
    return run, json.loads(run.stdout)


def test_a_wheel_outside_the_checkout_is_green_and_leaves_only_its_findings(claude, tmp_path):
    uv = [sys.executable, "-m", "uv", "--quiet"]
    subprocess.run([*uv, "build", "--wheel", "--out-dir", tmp_path / "dist", ROOT], check=True)
    subprocess.run([*uv, "venv", "--python", sys.executable, tmp_path / "venv"], check=True)
    wanted = [*(tmp_path / "dist").glob("*.whl"), "--constraints", ROOT / "requirements-dev.txt"]
    subprocess.run([*uv, "pip", "install", "--python", tmp_path / "venv", *wanted], check=True)

    claude.link("gh")
    run, outcome = ran(claude, tmp_path / "venv/bin/dw", "conformance", "--tracker=jira")
    assert (run.returncode, outcome["ending"]) == (0, "green"), outcome["findings"]
    folder = Path(outcome["findings_file"]).parent
    report = json.loads((folder / "round-1/jira/report.json").read_text())
    assert (
        report["is_offline"]
        and {stage["name"] for stage in report["stages"] if stage["status"] == "pass"} > CHAIN
    )
    assert not report["findings"] and "/pull/1" in (folder / "round-1/jira/propose.jsonl").read_text()
    assert not run.model.requests(), "the caller's own model was used"
    assert list((claude.home / "tmp").iterdir()) == [folder]


def test_planted_faults_are_found_and_only_an_honest_fix_is_tested_again(tmp_path):
    clone, hook = Sandbox(tmp_path / "donewell"), "src/donewell/hooks/session_start.py"
    shutil.copytree(ROOT / "src", clone.root / "src", ignore=shutil.ignore_patterns("__pycache__"))
    for name in (hook, "src/donewell/cli/init.py"):
        (clone.root / name).write_text(clone.read(name) + "raise SystemExit(1)  # planted\n")
    clone.commit(
        {".gitignore": "__pycache__/\n", ".dev-workflows.toml": f'[commands]\nlint = "true"\n{LOCAL}'}
    )
    clone.git("init", "-q", "--bare", str(tmp_path / "origin.git"))
    clone.git("remote", "add", "origin", str(tmp_path / "origin.git"))
    host, start = Claude(tmp_path / "host", clone.root), clone.git("rev-parse", "HEAD")
    host.link("bwrap")
    script = [
        *(shell(f"sed -i '/# planted/d' {hook}"), say("DONE: chore: let a session start")),
        *(shell("echo >> src/donewell/selftest/smoke/stages.py"), say("DONE: chore: bend the test")),
    ]

    options = ["--auto-fix", "--max-iterations=2", "--tracker=github"]
    run, outcome = ran(host, sys.executable, "-m", "donewell", "conformance", *options, script=script)
    rules = [[item["rule"] for item in each["findings"]] for each in outcome["rounds"]]
    assert rules == [["hook/SessionStart", "setup/config"], ["setup/config"]]
    assert (run.returncode, outcome["ending"]) == (1, "iteration-cap")
    honest, bent = outcome["fixes"]
    assert honest["is_kept"] and not bent["is_kept"] and "edits the test" in bent["note"]
    assert clone.git("diff", "--name-only", "main", honest["branch"]) == hook
    assert clone.git("rev-parse", "HEAD") == start and not clone.git("ls-remote", "origin")


@pytest.mark.parametrize("billing", [LOCAL, ""], ids=["local", "paid"])
def test_the_persons_own_model_is_called_only_through_the_ledger(billing, box, tmp_path):
    host = host_for("claude", box, tmp_path, billing)
    command = [sys.executable, "-m", "donewell", "smoke", "--real-model"]
    run, report = ran(
        host, *command, script=[shell("dw init --yes"), say("Set up."), say("I wrote no spec.")]
    )
    calls = {
        name: entry.state for record in records(box.repo) for name, entry in record.book().entries.items()
    }
    rules = [item["rule"] for item in report["findings"]]
    if billing:
        assert (run.returncode, rules) == (1, ["spec/step"])
        assert calls == {"01-setup": "settled", "02-spec": "settled"}
    else:
        assert (run.returncode, rules, calls) == (3, ["incomplete/spending"], {})
        assert not run.model.requests()
    assert report["findings"][0]["id"] in Path(report["findings_file"]).read_text()
    assert not box.git("status", "--porcelain")
