"""What the `headless.py` of each host shares: how it is started without a person, and how it is read."""

import importlib
from typing import cast

from donewell.hosts.unattended.contract import Headless

NAMES = ("claude", "codex", "hermes", "omp", "opencode")  # each is also the name of its program


def load_headless(name: str) -> Headless:
    return cast(Headless, importlib.import_module(f"donewell.hosts.{name}.headless"))
