"""The test runners whose results the gate reads test by test. A new one is a module and a line here."""

from donewell.gate.launch import Runner
from donewell.gate.runners import bun, cargo, go, node, pytest, unittest, unknown

RUNNERS: tuple[Runner, ...] = (pytest, unittest, node, bun, go, cargo)


def runner_for(command: str, expanded: str) -> Runner:
    """A command that chains the runners of two stacks is judged as a whole, by its exit code."""
    found = [runner for runner in RUNNERS if runner.recognises(command, expanded)]
    return found[0] if len(found) == 1 else unknown
