"""Writes every form beside the saved output of `dw gate --json`, so that CI runs the gate only once."""

import json
import sys
from pathlib import Path

import msgspec

from donewell.cli.formats import FILE_NAMES, render
from donewell.gate.verdict import Report
from donewell.gate.wording import describe_report, printable

saved = Path(sys.argv[1])
report = msgspec.convert(json.loads(saved.read_bytes()), Report)
for form, name in FILE_NAMES.items():
    saved.with_name(name).write_bytes(render(report, form).encode())
sys.stdout.buffer.write(f"{printable(describe_report(report))}\n".encode())
