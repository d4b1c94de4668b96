"""A gate's report in the forms that forges and CI services read. One module a form."""

from importlib import import_module

from donewell.gate.verdict import Report

FILE_NAMES = {"sarif": "gate.sarif", "junit": "gate.xml", "markdown": "gate.md"}


def render(report: Report, format: str) -> str:
    """`format` is a key of FILE_NAMES."""
    return str(import_module(f"{__name__}.{format}").render(report))
