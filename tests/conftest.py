import os
import signal
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from support.repos import Sandbox

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# A suite that runs in the background ignores Ctrl-C, and so would each program that it starts.
signal.signal(signal.SIGINT, signal.default_int_handler)

OUTSIDE_INFLUENCE = (
    "GIT_",
    "DW_",
    "XDG_",
    "CLAUDE",
    "CODEX_",
    "OPENCODE",
    "HERMES_",
    "PI_",
    "OMPCODE",
    "GITHUB_",
    "GITLAB_",
    "CI_",
    "PYTEST_XDIST",
    "PYTEST_ADDOPTS",
)


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """Give every test its own home, and hide the caller's git, CI and agent settings."""
    folder = tmp_path_factory.mktemp("home")
    (folder / ".gitconfig").write_text("[user]\nname = Test\nemail = test@example.invalid\n")
    for name in list(os.environ):
        if name.startswith(OUTSIDE_INFLUENCE) and name != "GIT_SSL_CAINFO":
            monkeypatch.delenv(name)
    for name in ("CI", "VIRTUAL_ENV", "PYTHONDONTWRITEBYTECODE"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("RUSTUP_HOME", os.environ.get("RUSTUP_HOME", str(Path.home() / ".rustup")))
    monkeypatch.setenv("DW_TRACEBACK", "1")
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    return folder


@pytest.fixture
def box(tmp_path):
    """An empty repository, under a name that breaks careless quoting."""
    return Sandbox(tmp_path / "my repo (x) [1]")
