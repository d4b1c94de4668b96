"""The real Claude Code accepts the plugin, loads all of it, and outlives its removal."""

import shlex

import pytest

from donewell import __version__
from donewell.hosts import runtime
from donewell.hosts.claude import plugin
from donewell.hosts.package import write_package
from donewell.selftest.rigs.model import shell
from support.claude import program
from support.repos import DW

pytestmark = pytest.mark.hosts


@pytest.fixture(params=["generated", "repository"])
def package(request, tmp_path):
    if request.param == "repository":
        return request.getfixturevalue("published").root
    return write_package(tmp_path / "plugin (x)", plugin.package()).folder


def loaded(run):
    start = next(event for event in run.events if event.get("subtype") == "init")
    assert not start.get("plugin_errors")
    return {name for name in start["slash_commands"] + start["agents"] if name.startswith("dw:")}


def whole_kit():
    skills = [path.name for path in (runtime.KIT / "skills").iterdir()]
    return {f"dw:{name}" for name in skills + [path.stem for path in runtime.role_files()]}


def test_each_package_is_valid_and_brings_the_whole_kit(claude, package):
    for target in (package, f"{package}/{plugin.MANIFEST_PATH}"):
        run = claude.cli("plugin", "validate", "--strict", target)
        assert run.returncode == 0, run.stdout
    assert loaded(claude.ask("hello", [], "--plugin-dir", package)) == whole_kit()


def test_an_install_loads_with_its_own_dw_and_an_uninstall_blocks_nothing(claude):
    program(claude.bin / "dw", "echo another dw")
    program(claude.bin / "python3", "exit 49")
    program(claude.bin / "remove-it", shlex.join([*DW, "uninstall", "claude"]))  # as from another terminal
    claude.run([*DW, "install", "claude"])
    run = claude.ask("go", [shell("dw --version"), shell("remove-it"), shell("echo works")])
    assert loaded(run) == whole_kit()
    assert run.model.results()[::2] == [f"dw {__version__}", "works"]
    assert loaded(claude.ask("go")) == set()


@pytest.mark.parametrize("gone", ["package", "interpreter"])
def test_the_host_still_works_when_donewell_was_removed_first(claude, gone, monkeypatch, tmp_path):
    command = runtime.hook_command
    position = {"interpreter": 0, "package": -2}[gone]

    def broken(event):
        words = command(event)
        words[position] = str(tmp_path / "gone")
        return words

    monkeypatch.setattr(runtime, "hook_command", broken)
    write_package(claude.config / "skills/dw", plugin.package())
    run = claude.ask("go", [shell("echo works")])
    assert run.model.results() == ["works"]
    assert len(run.model.requests()) == 2
