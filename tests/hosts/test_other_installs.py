"""Installing into OpenCode, OMP, Hermes and Codex, judged by what is left on disk. No host runs here."""

import json
import re
import tomllib
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from donewell.hosts import HOSTS, load_host
from donewell.hosts.placement import folder_for
from donewell.project.errors import DwError
from donewell.selftest import doctor_hooks
from donewell.selftest.doctor import diagnose
from support.claude import program
from support.repos import Sandbox

OTHERS = [name for name in HOSTS if name != "claude"]
THEIR_HOOK = {"hooks": [{"type": "command", "command": "say done"}]}
FOREIGN = {
    "skills/mine/SKILL.md": "Mine.",
    "plugins/mine.js": "// mine",
    "config.yaml": "# Mine\nmodel:\n  default: 'm1'  # the best\nplugins:\n  enabled:\n    - theirs\n",
    "config.toml": '# Mine\nmodel = "m1"\n',
    "hooks.json": json.dumps({"hooks": {"Stop": [THEIR_HOOK]}}, indent=2) + "\n",
}


@pytest.fixture(autouse=True)
def no_hosts(monkeypatch):
    monkeypatch.setenv("PATH", "/usr/bin:/bin")


def contents(folder):
    return {path.relative_to(folder): path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def settings_of(name):
    return Sandbox(folder_for(name, None), create=False)


@pytest.mark.parametrize("name", OTHERS)
@pytest.mark.parametrize("existing", [{}, FOREIGN])
def test_installing_twice_and_uninstalling_leaves_the_home_as_it_was(name, existing, home):
    settings_of(name).write(existing)
    before, host = contents(home), load_host(name)
    host.install()
    installed = contents(home)
    host.install()
    assert contents(home) == installed != before
    assert [found for found in host.inspect(None).diagnoses if found.status == "problem"] == []
    assert host.uninstall().kept == []
    assert contents(home) == before


@pytest.mark.parametrize("name", OTHERS)
def test_a_projects_copy_is_no_part_of_the_change_and_leaves_nothing(name, box, home):
    box.commit({"sub/a.txt": "a"})
    before = contents(box.root), contents(home)
    assert box.dw("install", name, "--project", cwd="sub").returncode == 0
    assert box.git("status", "--short") == ""
    assert load_host(name).inspect(box.root).hooks
    assert load_host(name).inspect(home).hooks is None or name != "hermes"
    assert box.dw("uninstall", name, "--project").returncode == 0
    assert (contents(box.root), contents(home)) == before


@pytest.mark.parametrize("name", OTHERS)
def test_a_second_copy_is_refused_or_reported(name, box):
    host = load_host(name)
    host.install(box.root)
    host.install()
    assert name == "hermes" or any("doubled" in found.message for found in host.inspect(box.root).diagnoses)
    with pytest.raises(DwError, match="all your projects"):
        host.install(box.root)


def test_hermes_serves_each_project_until_its_own_uninstall(box, tmp_path):
    hermes, other = load_host("hermes"), Sandbox(tmp_path / "other")
    hermes.install(box.root)
    hermes.install(other.root)
    hermes.uninstall(box.root)
    assert not hermes.inspect(box.root).hooks
    assert hermes.inspect(other.root).hooks


def test_a_committed_hook_table_is_not_written(box):
    before = contents(box.commit({".codex/hooks.json": FOREIGN["hooks.json"]}).root / ".codex")
    with pytest.raises(DwError, match="is committed"):
        load_host("codex").install(box.root)
    assert contents(box.root / ".codex") == before


def test_an_edit_is_kept_and_a_linked_folder_is_followed(home):
    (dotfiles := home / "dotfiles").mkdir()
    user, host = settings_of("opencode").write({"opencode.json": "{}"}), load_host("opencode")
    (user.root / "agents").symlink_to(dotfiles)
    host.install()
    user.write({"agents/dw-qa.md": "Mine now."})
    assert "stale" in host.inspect(None).diagnoses[0].message
    (kept,) = host.uninstall().kept
    assert Path(kept).read_text() == "Mine now."
    assert [path.name for path in dotfiles.iterdir()] == ["dw-qa.md.edited-1"]


@pytest.mark.parametrize(
    ("name", "file", "text"),
    [
        ("hermes", "config.yaml", "plugins: [a"),
        ("hermes", "config.yaml", "plugins: {enabled: all}"),
        ("codex", "config.toml", "[broken"),
        ("codex", "hooks.json", '{"hooks": []}'),
    ],
)
def test_broken_settings_are_refused_before_anything_is_written(name, file, text, home):
    settings_of(name).write({file: text})
    before = contents(home)
    with pytest.raises(DwError, match=f"{file} cannot be parsed"):
        load_host(name).install()
    assert contents(home) == before


@pytest.mark.parametrize(
    "text",
    [
        b"# Only a comment",
        b"\xef\xbb\xbfmodel: m1\r\nyes_or_no: no\r\n",
        b"plugins:\n",
        b"plugins: {enabled: [a], disabled: [donewell]}\n",
        b"a:\n    b: 1\ntoolsets:\n- web\n",
    ],
)
def test_hermes_settings_as_people_save_them(text):
    user = settings_of("hermes").write({"config.yaml": text})
    load_host("hermes").install()
    before, after = (
        YAML(typ="safe").load(raw) or {} for raw in (text, (user.root / "config.yaml").read_bytes())
    )
    assert "donewell" in after["plugins"]["enabled"]
    assert "donewell" not in after.pop("plugins").get("disabled", [])
    assert after == {key: value for key, value in before.items() if key != "plugins"}
    assert (b"# Only" in text) == ("# Only" in user.read("config.yaml"))


def test_codex_keeps_trusting_a_hook_that_moves_up_when_ours_go():
    codex, user = load_host("codex"), settings_of("codex")
    codex.install()
    table = json.loads(user.read("hooks.json"))
    table["hooks"]["Stop"].append(THEIR_HOOK)
    key = f"{user.root / 'hooks.json'}:stop"
    trusted = "".join(f'[hooks.state."{key}:{at}:0"]\ntrusted_hash = "{at}"\n' for at in (0, 1))
    user.write({"hooks.json": json.dumps(table), "config.toml": trusted})
    codex.uninstall()
    assert json.loads(user.read("hooks.json")) == {"hooks": {"Stop": [THEIR_HOOK]}}
    assert tomllib.loads(user.read("config.toml")) == {
        "hooks": {"state": {f"{key}:0:0": {"trusted_hash": "1"}}}
    }


@pytest.mark.parametrize("name", OTHERS)
def test_a_package_registers_nothing_and_holds_none_of_claudes_words(name, box, home):
    before = contents(home)
    assert box.dw("install", name, "--to", "out").returncode == 0
    assert contents(home) == before
    texts = {
        path: path.read_text() for path in (box.root / "out").rglob("*") if path.suffix in (".md", ".toml")
    }
    assert len(texts) > 10
    for path, text in texts.items():
        assert not re.search(r"dw:|CLAUDE_|AskUser|dialog", text), path
        assert "$ARGUMENTS" not in text or path.parent.name == "commands", path
        if path.suffix == ".toml":
            assert tomllib.loads(text)["developer_instructions"]
        else:
            assert YAML(typ="safe").load(text.split("---\n")[1])["description"]


def test_the_doctor_runs_nothing_that_a_strange_repository_brings(box, home, monkeypatch):
    ran = home / "ran"
    load_host("omp").install()
    load_host("codex").install(box.root)
    lookalike = {
        "hooks": [{"type": "command", "command": f"touch {ran} # donewell/hooks/entry.py stop codex"}]
    }
    box.write({".codex/hooks.json": json.dumps({"hooks": {"Stop": [lookalike]}})})
    program(home / "omp", f"touch {ran}")
    monkeypatch.setenv("PATH", str(home), prepend=":")
    monkeypatch.setattr(doctor_hooks, "_TRIALS", [t for t in doctor_hooks._TRIALS if t.name == "stop"])
    assert any("no hook is listed" in found.message for found in diagnose(box.root))
    assert not ran.exists()
