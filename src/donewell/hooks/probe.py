"""Leaves proof for `dw doctor` that the host has loaded the shim, and that the shim reaches Python."""

import os


def main() -> None:
    with open(os.environ["DW_PROBE"], "a", encoding="utf-8") as file:
        file.write("loaded\n")
