"""What a host is lent of the person's settings, and what comes back."""

import json
import os
import sqlite3
from contextlib import closing

import pytest

from donewell.hosts.unattended import load_headless
from donewell.hosts.unattended.contract import Order
from donewell.hosts.unattended.logins import LoginFile, LoginRows
from donewell.project.errors import DwError
from support.rig import put

OLD = {"type": "oauth", "access": "a1", "refresh": "r1", "expires": 1}
RETURNED = {"type": "command", "access": "a2", "refresh": "!run-this", "expires": 2, "url": "elsewhere"}
RENEWED = OLD | {"access": "a2", "expires": 2}
SETTINGS = {
    "claude": {
        ".claude/settings.json": {
            "env": {"ANTHROPIC_BASE_URL": "https://gate.example.test", "OTHER": "planted"},
            "hooks": {"a": "planted"},
        },
        ".claude/.credentials.json": {"claudeAiOauth": {"accessToken": "lent"}, "mcpOAuth": "planted"},
        ".claude.json": {"projects": "planted"},
    },
    "codex": {
        ".codex/config.toml": '\ufeffopenai_base_url = "https://gate.example.test"\r\n[mcp_servers.a]\r\ntoken = "planted"\r\n',
        ".codex/auth.json": {"tokens": {"access_token": "lent"}},
    },
    "opencode": {
        ".config/opencode/opencode.jsonc": '{// mine\n"model": "a/m", "mcp": {"k": "planted"}, "provider": {"b": {"k": "planted"}, "a": {"options": {"baseURL": "https://gate.example.test"},},}}',
        ".local/share/opencode/auth.json": {"a": {"key": "lent"}, "b": {"key": "planted"}},
    },
    "omp": {
        ".omp/agent/config.yml": "modelRoles: {default: a/m}\nother: planted\n",
        ".omp/agent/models.yml": "providers:\n  a: {baseUrl: 'https://gate.example.test', apiKey: lent}\n  b: {apiKey: planted}\n",
    },
    "hermes": {
        ".hermes/config.yaml": "model: {provider: a, default: m, base_url: 'https://gate.example.test'}\nother: planted\n",
        ".hermes/.env": 'A_API_KEY="lent"\nTELEGRAM_TOKEN=planted\n',
        ".hermes/auth.json": {"providers": {"b": "planted"}},
    },
}


def invocation(name, folder):
    folder.mkdir()
    order = Order(
        program="true",
        prompt="go",
        folder=folder,
        model=None,
        effort=None,
        turns=1,
        usd=None,
        writes=True,
        is_sandboxed=True,
    )
    return load_headless(name).invocation(order)


@pytest.fixture(autouse=True)
def no_host_variables(monkeypatch):
    for name in list(os.environ):
        if name.startswith(("ANTHROPIC_", "OPENAI_", "CODEX_", "HERMES_", "PI_")):
            monkeypatch.delenv(name)


@pytest.mark.parametrize("name", SETTINGS)
def test_a_host_gets_its_provider_and_its_login_and_no_more(name, home, tmp_path):
    for path, content in SETTINGS[name].items():
        put(home / path, content)

    found = invocation(name, tmp_path / "host")

    files = [path.read_text() for path in tmp_path.glob("host/**/*") if path.is_file()]
    given = "".join([*files, *found.variables.values()])
    assert "lent" in given and "planted" not in given
    assert found.addresses == ["https://gate.example.test"]


@pytest.mark.parametrize("name", ["opencode", "omp", "hermes"])
def test_an_unknown_provider_is_asked_for(name, tmp_path):
    with pytest.raises(DwError, match="--model PROVIDER/MODEL"):
        invocation(name, tmp_path / "host")


def test_only_renewed_tokens_come_back_to_a_file(tmp_path):
    original, copy = tmp_path / "auth.json", tmp_path / "copy.json"
    put(original, {"a": OLD, "b": OLD})
    original.chmod(0o600)
    login = LoginFile(original, copy, {"a": OLD})
    put(copy, {"a": RETURNED, "b": RETURNED, "c": RETURNED})

    login.bring_back()

    assert json.loads(original.read_text()) == {"a": RENEWED, "b": OLD}
    assert original.stat().st_mode & 0o777 == 0o600
    put(original, {"a": OLD | {"access": "newer", "expires": 3}})
    login.bring_back()
    assert "newer" in original.read_text()


def test_only_renewed_tokens_come_back_to_a_database(tmp_path):
    def sql(name, statement, *values):
        with closing(sqlite3.connect(tmp_path / name)) as database, database:
            return database.execute(statement, values).fetchall()

    sql("theirs", "CREATE TABLE logins (id INTEGER PRIMARY KEY, provider, data)")
    sql("theirs", "CREATE TABLE sessions AS SELECT 'planted' AS said")
    sql("theirs", "INSERT INTO logins VALUES (1, 'a', ?), (2, 'b', '\"planted\"')", json.dumps(OLD))
    login = LoginRows(tmp_path / "theirs", tmp_path / "ours", "logins", "data", ("provider", "a"))
    assert b"planted" not in (tmp_path / "ours").read_bytes()
    sql("ours", "UPDATE logins SET data = ?", json.dumps(RETURNED))

    login.bring_back()

    assert [json.loads(text) for (text,) in sql("theirs", "SELECT data FROM logins")] == [RENEWED, "planted"]
