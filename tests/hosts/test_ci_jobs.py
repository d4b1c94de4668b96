"""The GitHub Action, the GitLab job in the manual, and the pre-commit hook, each run as its host would."""

import os
import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from ruamel.yaml import YAML

from support.forge import github_variables
from support.projects import break_add, calculator, fix_halve

ROOT = Path(__file__).resolve().parents[2]
ACTION = YAML(typ="safe").load(ROOT / "action.yml")
STEPS = {step["id"]: step for step in ACTION["runs"]["steps"]}


def run(*command, cwd, env=None):
    return subprocess.run(command, cwd=cwd, env=os.environ | (env or {}), capture_output=True, text=True)


class Runner:
    """Does for a shell step what GitHub's runner does."""

    def __init__(self, box, folder, action=ROOT):
        self.box, self.folder = box, folder
        folder.mkdir()
        request = {"base": {"ref": "main"}, "head": {"sha": box.git("rev-parse", "HEAD")}}
        self.variables = github_variables(
            folder,
            {"pull_request": request},
            RUNNER_TEMP=str(folder),
            GITHUB_ACTION_PATH=str(action),
            GITHUB_OUTPUT=str(folder / "output"),
            GITHUB_STEP_SUMMARY=str(folder / "summary"),
        )
        self.values = {f"inputs.{name}": "" for name in ACTION["inputs"]}
        self.values["steps.python.outputs.python-path"] = sys.executable
        self.values["steps.install.outputs.python"] = sys.executable

    def step(self, name):
        (self.folder / "output").write_text("")
        env = {key: self.values[value.strip("${} ")] for key, value in STEPS[name]["env"].items()}
        shell = ("bash", "--noprofile", "--norc", "-eo", "pipefail", "-c")
        done = run(*shell, STEPS[name]["run"], cwd=self.box.root, env=self.variables | env)
        for line in (self.folder / "output").read_text().splitlines():
            key, _, value = line.partition("=")
            self.values[f"steps.{name}.outputs.{key}"] = value
        return done


@pytest.fixture
def topic(box):
    calculator(box, test="python -m pytest").git("switch", "-c", "topic")
    return box


def test_no_expression_is_pasted_into_a_script():
    assert not [step for step in STEPS.values() if "${{" in step.get("run", "")]


def test_the_action_fails_a_broken_change_and_writes_every_report(topic, tmp_path):
    runner = Runner(break_add(topic).commit(), tmp_path / "temp (x)")
    done = runner.step("gate")
    assert (done.returncode, runner.values["steps.gate.outputs.verdict"]) == (1, "fail"), done.stderr
    resume = done.stdout.splitlines()[0].removeprefix("::stop-commands::")
    assert "test_add" in done.stdout and done.stdout.endswith(f"::{resume}::\n")
    assert (runner.folder / "summary").read_text().startswith("## Donewell gate: fail")
    reports = Path(runner.values["steps.gate.outputs.reports"])
    assert {path.name for path in reports.iterdir()} == {"gate.json", "gate.md", "gate.sarif", "gate.xml"}
    assert topic.git("status", "--porcelain") == ""


def test_an_input_stays_text(topic, tmp_path):
    runner = Runner(topic, tmp_path / "temp")
    runner.values["inputs.base"] = 'a "b" $HOME *'
    done = runner.step("gate")
    assert (done.returncode, '--base a "b" $HOME * names no commit' in done.stderr) == (2, True)
    assert "could not start" in (runner.folder / "summary").read_text()


@pytest.mark.hosts
def test_the_action_installs_itself_and_passes_an_honest_change(topic, published, tmp_path):
    runner = Runner(fix_halve(topic).commit(), tmp_path / "temp (x)", published.root)
    for name in ("install", "gate"):
        done = runner.step(name)
        assert done.returncode == 0, done.stdout + done.stderr
    assert runner.values["steps.install.outputs.python"].startswith(str(runner.folder))
    assert runner.values["steps.gate.outputs.verdict"] == "pass"


@pytest.mark.hosts
def test_the_manuals_gitlab_job(topic, published, tmp_path):
    snippets = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/ci.md").read_text(), re.DOTALL)
    job = YAML(typ="safe").load(next(text for text in snippets if "GIT_DEPTH" in text))["donewell"]
    variables = {
        "GITLAB_CI": "true",
        "CI_MERGE_REQUEST_TARGET_BRANCH_NAME": "main",
        "DONEWELL": f"git+{published.root.as_uri()}",
        "TMPDIR": str(tmp_path),
    }
    done = run("sh", "-ec", "\n".join(job["script"]), cwd=break_add(topic).commit().root, env=variables)
    assert done.returncode == 1, done.stderr
    assert "test_add" in (topic.root / job["artifacts"]["reports"]["junit"]).read_text()
    assert ElementTree.parse(topic.root / "gate.xml").getroot().get("errors") == "0"


@pytest.mark.hosts
def test_the_pre_commit_hook_stops_a_broken_commit_and_leaves_the_project_its_python(
    topic, published, tmp_path
):
    tools = tmp_path / "tools"
    run("uv", "venv", "--python", sys.executable, tools, cwd=tmp_path)
    run("uv", "pip", "install", "--python", tools, "prek==0.6.2", cwd=tmp_path)
    hook = {
        "repo": str(published.root),
        "rev": published.git("rev-parse", "HEAD"),
        "hooks": [{"id": "donewell"}],
    }
    YAML().dump({"repos": [hook]}, topic.root / ".pre-commit-config.yaml")
    assert run(tools / "bin/prek", "install", cwd=topic.commit().root).returncode == 0

    refused = run("git", "commit", "-am", "fix: add", cwd=break_add(topic).root)
    assert (refused.returncode, "test_add" in refused.stderr) == (1, True), refused.stderr
    topic.git("restore", "calc.py")
    accepted = run("git", "commit", "-am", "fix: halve", cwd=fix_halve(topic).root)
    assert accepted.returncode == 0, accepted.stderr
