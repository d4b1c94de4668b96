"""Finds where a test that a class inherits is written."""

from __future__ import annotations

import os
import sys


def file_that_defines(suite: type | None, name: str) -> str | None:
    owner = next((base for base in getattr(suite, "__mro__", ()) if name in vars(base)), None)
    path = owner and getattr(sys.modules.get(owner.__module__), "__file__", None)
    return os.path.abspath(path) if path else None
