"""The agent hosts that Donewell installs into."""

import importlib
from typing import cast

from donewell.hosts.contract import Host

# Each is a module or package here that satisfies `Host`.
HOSTS = ("claude", "opencode", "omp", "hermes", "codex")


def load_host(name: str) -> Host:
    return cast(Host, importlib.import_module(f"donewell.hosts.{name}"))
