"""The script that a host runs for every hook: `python -I -S entry.py EVENT`, payload on standard input.

`-S` skips the set-up of installed packages, which the common case never needs. Python compiles this
file on every call, so it stays tiny.
"""

import os
import sys

if __name__ == "__main__":
    package = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
    sys.path.append(os.path.dirname(package))
    if not os.access(package, os.W_OK) and not os.path.isdir(os.path.join(package, "guard", "__pycache__")):
        # A read-only install without bytecode would be compiled anew on every tool call.
        sys.pycache_prefix = os.path.join(os.path.expanduser("~"), ".cache", "donewell", "bytecode")
    __import__(f"donewell.hooks.{sys.argv[1].replace('-', '_')}", fromlist=["main"]).main()
