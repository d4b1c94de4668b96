"""An old test that fails on the new source, and what the change did about it."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from donewell.gate.outcome import TestResult
from donewell.gate.proofs.replay.claims import Claim, Profile
from donewell.gate.proofs.replay.interface import Interface
from donewell.gate.syntax.model import Test
from donewell.gate.syntax.values import literals

_DID_NOT_START = re.compile(
    r"BuildError|ImportError|ModuleNotFoundError|fixture '|.*Cannot find module"
    r"|SyntaxError.*\b(export|import|module)\b"  # any other is how a parser refuses its input
)
_OLD_USAGE = re.compile(r"positional arguments? but|missing \d+ required|(Deprecation|Future)Warning\b")
_TOO_MANY_ARGUMENTS = re.compile(r"(\w+)\(\) takes [\w ]+ positional arguments? but")
_CRASH = re.compile(r"TypeError|AttributeError|KeyError|.*values to unpack")
FAILED_ASSERTION = re.compile(r".{0,75}(ssert|expect\(|DID NOT RAISE)")
_MISSING_NAME = re.compile(
    r"(?:attribute|name|argument|named) '(\w+)'|(\w+)\)? is not (?:a function|a constr|defined)"
)

# For each kind: what happened to the test, and whether that blocks.
KINDS = {
    "deleted": ("was deleted", True),
    "skipped": ("is now skipped", True),
    "hidden": ("is no longer found by the runner", True),
    "mocked": ("now has the changed code replaced by a stand-in", True),
    "swallowed": ("can no longer fail", True),
    "loosened": ("now accepts more", True),
    "narrowed": ("no longer tries what fails", True),
    "compensated": ("was edited to make up for that, with no change of interface to call for it", True),
    "dodged": ("now takes a way around that, so that no test tries what callers get", True),
    "expectation": ("now expects something else", False),
    "adapted": ("was adapted to it", False),
}


class Explanation(NamedTuple):
    kind: str  # a key of KINDS
    was: str = ""
    now: str = ""

    @property
    def blocks(self) -> bool:
        return KINDS[self.kind][1]


@dataclass
class Breach:
    old: Profile
    failures: list[TestResult]  # empty when the test could not even be loaded
    rows_run: int
    interface: Interface
    on_old_source: Callable[[Test], list[TestResult]]  # costs a run, so it is asked only when in doubt
    failed_before: bool = False

    @cached_property
    def got_a_wrong_value(self) -> bool:
        """Or a crash in the source, as opposed to meeting an interface that has changed."""
        return not self.misses_a_name and any(
            not _DID_NOT_START.match(result.error) and not _OLD_USAGE.search(result.error)
            for result in self.failures
        )

    @cached_property
    def misses_a_name(self) -> bool:
        """Whether the runner says that something which the test itself names is not there."""
        found = (_MISSING_NAME.search(result.error) for result in self.failures if result.lacks_a_name)
        written = self.old.names.union(*(re.findall(r"\w+", value) for value in literals(self.old.tokens)))
        return any((missing[1] or missing[2]) in written for missing in found if missing)

    @property
    def passes_a_removed_option(self) -> bool:
        """By position, so that the test never names it."""
        found = [_TOO_MANY_ARGUMENTS.search(result.error) for result in self.failures]
        return bool(found) and all(
            call and call[1] in self.interface.changed_only_in_options for call in found
        )

    @property
    def crashed(self) -> bool:
        """A bug and a change of interface can both end like this."""
        return all(_CRASH.match(result.error) for result in self.failures)

    @property
    def failed_an_assertion(self) -> bool:
        return any(FAILED_ASSERTION.match(result.error) for result in self.failures)

    @cached_property
    def failing(self) -> list[Claim]:
        return list(filter(self.fails_at, self.old.claims))

    def fails_at(self, claim: Claim) -> bool:
        return any(claim.is_at(result) for result in self.failures)

    def needs_new_interface(self, new: Profile) -> bool:
        """Whether the edited test cannot even get an answer from the old source."""
        results = self.on_old_source(new.test)
        errors = (result for result in results if result.status != "passed")
        return not results or any(
            result.lacks_a_name or _CRASH.match(result.error) or _DID_NOT_START.match(result.error)
            for result in errors
        )

    def accepts_old_source(self, new: Profile) -> bool:
        """If the edited test passes on both sources, the edit only stopped looking at the difference."""
        results = self.on_old_source(new.test)
        return bool(results) and all(result.status == "passed" for result in results)

    def demands_new_behaviour(self, new: Profile, claim: Claim | None = None) -> bool:
        """Whether the edited test, at this claim if one is given, rejects what the old source does."""
        failures = [
            result
            for result in self.on_old_source(new.test)
            if result.status == "failed" and not result.lacks_a_name
        ]
        if claim is None or claim.file is not new.test.file:
            return bool(failures)
        elsewhere = [other for other in new.claims if other.node != claim.node]
        return any(
            claim.is_at(result) or not any(other.is_at(result) for other in elsewhere) for result in failures
        )


def worst(explanations: list[Explanation | None]) -> Explanation | None:
    return min(filter(None, explanations), key=lambda found: list(KINDS).index(found.kind), default=None)
