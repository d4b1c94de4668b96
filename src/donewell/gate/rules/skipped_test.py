"""A test that is newly switched off on every machine. Replay blocks it if an old test would fail."""

from collections.abc import Iterator

from donewell.gate.rules.edits import Sighting, Version
from donewell.gate.syntax.model import Test
from donewell.gate.syntax.switches import is_always_off
from donewell.project.findings import Level

NAME = "skipped-test"
REMEDY = "Let the test run, or skip it only where it cannot run."


def sightings(version: Version) -> Iterator[Sighting]:
    for test in version.tests():
        if test.skip and is_always_off(test):
            message = f"The test `{test.name}` is switched off by `{version.syntax.quote(test.skip, 60)}`."
            level: Level = "notice"
            if name := _new_function_left_untested(test, version):
                level, message = "block", f"{message} No other test tries the new `{name}`."
            yield Sighting(level, test.line, message, (test.tokens, (test.scope, test.name)))


def _new_function_left_untested(test: Test, version: Version) -> str | None:
    for name in sorted(test.called & version.edits.new_functions):
        if all(example.test.skip for example in version.edits.examples(name, name)):
            return name
    return None
