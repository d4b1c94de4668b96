import json

import pytest

from donewell.models.choosing import SUBSCRIPTION_ALIASES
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
