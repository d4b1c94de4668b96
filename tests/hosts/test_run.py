"""`dw run` on the real hosts, against the scripted model, in the real sandbox."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest

from support.model import say, shell
from support.projects import calculator
from support.rigs import RIGS

pytestmark = pytest.mark.hosts

ASK = "Fix halve for odd numbers"
FIX = shell(
    "sed -i 's|a // 2|a / 2|' calc.py; printf '\\n\\ndef test_odd():\\n    assert halve(3) == 1.5\\n' >> tests/test_calc.py"
)
DONE = say("Halving now keeps the fraction.\n\nDONE: fix(calc): keep the fraction when halving")
LOCAL = '\n[models.roles.default]\nbilling_mode = "local"\n'


def host_for(name, box, tmp_path, more=LOCAL):
    calculator(box, more)
    host = RIGS[name](tmp_path / "host", box.root)
    host.env["PATH"] += os.pathsep + os.pathsep.join(
        [str(Path(sys.executable).parent), os.path.dirname(shutil.which("bwrap"))]
    )
    return host


def run(host, *arguments, script=()):
    done = host.dw("run", *arguments, "--host", host.host, "--json", script=script)
    assert "Traceback" not in done.stderr and done.stdout, done.stderr
    return json.loads(done.stdout) | {"exit": done.returncode, "model": done.model, "progress": done.stderr}


@pytest.mark.parametrize("name", RIGS)
def test_an_ask_becomes_a_verified_commit(name, box, tmp_path):
    host = host_for(name, box, tmp_path)
    (host.home / "planted").write_text("planted")
    look = shell(f"cat '{host.home}/planted' | tr a-z A-Z; dw signatures calc.py; dw done")

    ended = run(host, ASK, "--approve", "go", script=[look, FIX, DONE])

    assert (ended["exit"], ended["ending"], ended["sandboxed"]) == (0, "committed", True), (
        ended["progress"] + ended["reason"]
    )
    assert box.git("log", "-1", "--format=%s", ended["branch"]) == "fix(calc): keep the fraction when halving"
    assert "a / 2" in box.git("show", f"{ended['branch']}:calc.py")
    assert "a // 2" in box.read("calc.py") and box.git("status", "--porcelain") == ""
    seen = ended["model"].results()[0]
    assert "def halve(a): ..." in seen and "End your reply" in seen and "PLANTED" not in seen
    tokens = ended["usage"]["tokens"]
    assert (tokens["input"] + tokens.get("cache_read", 0), tokens["output"], ended["usage"]["usd"]) == (
        300,
        30,
        None,
    )
