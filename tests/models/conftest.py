import json
import os
import shutil
from types import SimpleNamespace

import pytest

from donewell.cli.main import main
from support.catalogs import serving

# What OpenCode 1 prints, cut down. `test_real_hosts.py` reads the real thing.
LISTED = {
    "opencode/big-5-1": {"input": 2, "output": 10, "cache": {"read": 0.19999999999999998, "write": 0}},
    "opencode/small": {"input": 0.1, "output": 0.5, "cache": {"read": 0, "write": 0}},
    "opencode-go/big-5-1": {"input": 1, "output": 5, "cache": {"read": 0.1, "write": 0}},
    "mine/unpriced": {"input": 0, "output": 0, "cache": {"read": 0, "write": 0}},
}


@pytest.fixture(autouse=True)
def services(home, monkeypatch):
    """No test here can reach a real service, or finds a real key or cache."""
    for name in [
        name for name in os.environ if name.startswith(("ANTHROPIC", "OPEN", "CODEX", "DEV_WORKFLOWS"))
    ]:
        monkeypatch.delenv(name)
    with serving(monkeypatch) as running:
        yield running


@pytest.fixture
def opencode(tmp_path, monkeypatch):
    """The file that a stand-in for `opencode` prints."""
    listing, program = tmp_path / "listing", tmp_path / "bin" / "opencode"
    with listing.open("w") as file:
        for key, cost in LISTED.items():
            provider, model_id = key.split("/")
            model = {
                "id": model_id,
                "providerID": provider,
                "name": model_id,
                "cost": cost,
                "variants": {"high": {}},
            }
            print(
                key,
                json.dumps(model | {"headers": {"Authorization": "hunter2"}}, indent=2),
                sep="\n",
                file=file,
            )
    program.parent.mkdir()
    program.write_text(f"#!/bin/sh\n{shutil.which('cat')} '{listing}'\n")
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(program.parent), prepend=os.pathsep)
    return listing


@pytest.fixture
def dw(box, opencode, tmp_path, monkeypatch, capfd):
    """Runs `dw models` in this process. A dictionary among the arguments becomes a JSON file."""
    monkeypatch.chdir(box.root)

    def saved(number, content):
        path = tmp_path / f"snapshot{number}.json"
        path.write_text(json.dumps(content), encoding="utf-8-sig")
        return str(path)

    def run(*arguments):
        words = [saved(*pair) if isinstance(pair[1], dict) else str(pair[1]) for pair in enumerate(arguments)]
        code = main(["models", *words])
        out, err = capfd.readouterr()
        return SimpleNamespace(
            code=code, out=out, err=err, json=json.loads(out) if "--json" in words else None
        )

    return run
