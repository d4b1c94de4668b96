"""Loaded into every Python that a check starts in a scratch tree, or that may run unittest.

It runs under the project's Python, which may be older than Donewell's.
"""

from __future__ import annotations

import importlib.machinery
import importlib.util
import os
import sys


def _follow_into_scratch(real: str, scratch: str) -> None:
    """An editable install points at the working tree. Left so, every tree would import the same source."""

    def moved(path: str) -> str:
        resolved = os.path.realpath(path)
        inside = resolved == real or resolved.startswith(real + os.sep)
        if (
            not inside
            or "site-packages" in resolved
            or resolved.startswith(os.path.realpath(sys.base_prefix) + os.sep)
        ):
            return path
        return scratch + resolved[len(real) :]

    sys.path[:] = [moved(path) if path else path for path in sys.path]
    for name, module in list(sys.modules.items()):
        if name.startswith("__editable__"):  # setuptools
            for package, path in getattr(module, "MAPPING", {}).items():
                module.MAPPING[package] = moved(path)
            for paths in getattr(module, "NAMESPACES", {}).values():
                paths[:] = map(moved, paths)
        elif name == "editables.redirector":  # hatch and pdm
            redirections = module.RedirectingFinder._redirections
            redirections.update({package: moved(path) for package, path in redirections.items()})


def _run_the_hidden_sitecustomize() -> None:
    others = [path for path in sys.path if not path.endswith(os.path.join("gate", "probes", "site"))]
    spec = importlib.machinery.PathFinder.find_spec("sitecustomize", others)
    if spec and spec.loader:
        spec.loader.exec_module(importlib.util.module_from_spec(spec))


if "DW_SCRATCH_ROOT" in os.environ:
    _follow_into_scratch(os.environ["DW_REAL_ROOT"], os.environ["DW_SCRATCH_ROOT"])
_run_the_hidden_sitecustomize()
if "DW_UNITTEST_ORDERS" in os.environ:
    __import__("dw_unittest")
