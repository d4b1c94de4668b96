"""Exits with 0 if this report of the gate settles the test suite, which then need not run again.

A pass with debt settles nothing: the gate excuses what the base fails too, and this project's CI does not.
"""

import json
import sys
from pathlib import Path

report = json.loads(Path(sys.argv[1]).read_bytes())
status = {check["name"]: check["status"] for check in report.get("checks", [])}.get("test")
has_debt = any(finding["level"] == "debt" for finding in report.get("findings", []))
sys.exit(0 if status == "fail" or (status == "pass" and not has_debt) else 1)
