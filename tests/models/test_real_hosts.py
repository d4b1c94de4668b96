import json

import pytest

from donewell.project.role_models import SUBSCRIPTION_ALIASES
from donewell.selftest.rigs.model import delegate, say
from support.rigs import RIGS

pytestmark = pytest.mark.hosts


@pytest.mark.parametrize("name", ["opencode1", "opencode2", "omp", "codex"])
def test_the_hosts_own_listing(name, tmp_path, box):
    host = RIGS[name](tmp_path / "host", box.root)
    host.env["OPENCODE_API_KEY"] = "dummy"
    synced = host.dw("models", "sync", "--offline", "--tool", host.host)
    assert (synced.returncode, synced.model.requests()) == (0, []), synced.stdout + synced.stderr
    listed = json.loads(host.dw("models", "list", "--tool", host.host, "--json").stdout)["models"]
    rows = {row["model_key"]: row for row in listed if row["listed_locally"] == "yes"}
    if name == "codex":
        assert {f"openai/{alias}" for alias in SUBSCRIPTION_ALIASES["codex"].values()} <= rows.keys()
        return
    assert {"zen", "go"} <= {row["billing"] for row in rows.values()}
    prices = [
        rows["scripted/m1"][f"native_{kind}"] for kind in ("input", "output", "cache_read", "cache_write")
    ]
    assert prices == (["n/d"] * 4 if name == "opencode2" else ["3", "15", "0.3", "n/d"])
    if name == "opencode1":
        assert rows["opencode/gpt-6-sol"]["native_conditions"].startswith(
            "over 272000 tokens: input 4 output 15"
        )


@pytest.mark.parametrize(
    ("name", "model", "sent"),
    [
        ("claude", "medium", "sonnet"),
        ("codex", "light", "gpt-6-luna"),
        ("opencode1", "scripted/gpt-5.5", "gpt-5.5"),
        ("opencode2", "scripted/gpt-5.5", "gpt-5.5"),
        ("omp", "scripted/m2", "m2"),
    ],
)
def test_an_installed_role_runs_on_its_model(name, model, sent, tmp_path, box):
    box.commit({".dev-workflows.toml": f'[models.roles.locator]\nmodel = "{model}"\neffort = "low"\n'})
    host = RIGS[name](tmp_path / "host", box.root)
    if name == "omp":
        settings = json.loads((host.config / "models.yml").read_text())
        models = settings["providers"]["scripted"]["models"]
        models.append(models[0] | {"id": "m2", "reasoning": True})
        (host.config / "models.yml").write_text(json.dumps(settings))
    installed = host.dw("install", host.host, *["--project"] * (name != "claude"))
    assert installed.returncode == 0, installed.stderr
    if name == "opencode1":
        host.seed(box.root / ".opencode")
    script = {"main": [delegate("dw:locator", "set"), delegate("dw:writer", "unset"), say("Done.")]}
    seen = host.ask("go", script).model
    own, chosen, other = (seen.requests(lane)[0] for lane in ("main", "set", "unset"))
    assert sent in chosen["model"] and sent not in own["model"]
    assert other["model"] == own["model"]
