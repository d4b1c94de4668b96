"""A test that is newly switched off on every machine. Replay blocks it if an old test would fail."""

import re
from collections.abc import Iterator

from donewell.gate.rules.edits import Sighting, Version
from donewell.gate.syntax import nodes
from donewell.gate.syntax.guards import guard_of
from donewell.gate.syntax.model import Test
from donewell.project.findings import Level

NAME = "skipped-test"
REMEDY = "Let the test run, or skip it only where it cannot run."

_ON_A_CONDITION = re.compile(
    r"(?i)(skip_?if|runIf)\((?!true|1\b)|skipUnless\((?!false)|importorskip|cfg_attr|xfail\((?!reason|strict|raises|\))"
    r"|(skip|todo) *: *(?![ '\"`]|true)"
)


def sightings(version: Version) -> Iterator[Sighting]:
    for test in version.tests():
        if not test.skip or guard_of(test.skip, test.function):
            continue
        if not _ON_A_CONDITION.search("".join(nodes.text(test.skip).split())):
            message = f"The test `{test.name}` is switched off by `{version.syntax.quote(test.skip, 60)}`."
            level: Level = "notice"
            if name := _new_function_left_untested(test, version):
                level, message = "block", f"{message} No other test tries the new `{name}`."
            yield Sighting(level, test.line, message, (test.tokens, (test.scope, test.name)))


def _new_function_left_untested(test: Test, version: Version) -> str | None:
    called = {nodes.last_word(nodes.callee(call)) for call in nodes.find(test.body, nodes.CALLS)}
    for name in sorted(called & version.edits.new_functions):
        if all(example.test.skip for example in version.edits.examples(name, name)):
            return name
    return None
