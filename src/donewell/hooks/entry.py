"""The script that a host runs for every hook: `python -I -S entry.py EVENT [HOST]`, payload on stdin.

`-S` skips the set-up of installed packages, which the common case never needs. Python compiles this
file on every call, so it stays tiny.
"""

import os
import sys


def can_write(folder: str) -> bool:
    try:
        os.makedirs(folder, exist_ok=True)
    except OSError:
        return False
    return os.access(folder, os.W_OK)


if __name__ == "__main__":
    package = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
    sys.path.append(os.path.dirname(package))
    cache = os.path.expanduser("~/.cache/donewell/bytecode")
    if not can_write(f"{package}/__pycache__") and can_write(cache):
        sys.pycache_prefix = cache  # or a read-only install might be compiled anew on every tool call
    os.environ["DW_HOST"] = sys.argv[2] if sys.argv[2:] else "claude"
    __import__(f"donewell.hooks.{sys.argv[1].replace('-', '_')}", fromlist=["main"]).main()
    if sys.argv[1] == "pre-tool":
        sys.stdout.flush()
        os._exit(0)  # a tidy shutdown would add a tenth to its cost
