"""Donewell as people install it: from a wheel, and from a git URL."""

import json
import subprocess
import sys

import pytest

from donewell.hosts import runtime

pytestmark = pytest.mark.hosts


def run(*command, cwd):
    done = subprocess.run(command, cwd=cwd, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def wheel(published, folder):
    run("uv", "build", "--quiet", "--out-dir", folder, cwd=published.root)  # by way of the source archive
    return next(folder.glob("*.whl"))


def git_url(published, _):
    return f"git+{published.root.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_an_install_works_outside_the_checkout(source, published, tmp_path, home):
    environment = tmp_path / "A B (x)"
    run("uv", "venv", "--python", sys.executable, environment, cwd=home)
    run("uv", "pip", "install", "--python", environment, source(published, tmp_path / "dist"), cwd=home)
    published.root.rename(tmp_path / "out of reach")
    dw = environment / "bin/dw"

    assert "scripted" in run(dw, "demo", cwd=home)
    run(dw, "install", "claude", cwd=home)
    for kit, installed in (("skills", "skills"), ("roles", "agents")):
        shipped = {path.name for path in (home / ".claude/skills/dw" / installed).iterdir()}
        assert shipped == {path.name for path in (runtime.KIT / kit).iterdir()}
    checks = json.loads(run(dw, "doctor", "--json", cwd=home))["checks"]
    assert {check["name"]: check["status"] for check in checks}["claude stop"] == "ok"
