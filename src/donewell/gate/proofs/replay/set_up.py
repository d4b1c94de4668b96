"""Compares what surrounds the assertions of two versions of a test: mocks, imports, inputs and fixtures."""

import re
from collections import Counter

from donewell.gate.proofs.replay.breach import Breach, Explanation
from donewell.gate.proofs.replay.claims import Profile
from donewell.gate.proofs.replay.compare import differing
from donewell.gate.proofs.replay.helpers import kind_in
from donewell.gate.proofs.replay.tree import runner_settings
from donewell.gate.syntax import nodes
from donewell.gate.syntax.model import SyntaxFile, Test, excerpt
from donewell.gate.syntax.values import Tokens, identifiers
from donewell.project.change import Change, lines_of

_EXPECTED = re.compile(r"(?i)want|expected")
_REDIRECTS_IMPORTS = re.compile(r"alias|moduleNameMapper|modulePaths|pythonpath|mock|fixture|stub|fake")


def stand_in(breach: Breach, new: Profile, changed: list[SyntaxFile]) -> Explanation | None:
    """Something that now takes the place of what the test calls, or of code that the change edited."""
    found = _mock(breach, new, changed) or _shadow(breach, new) or _redirection(breach, new)
    return Explanation("mocked", now=found) if found and not breach.demands_new_behaviour(new) else None


def _mock(breach: Breach, new: Profile, changed: list[SyntaxFile]) -> str | None:
    old, file = breach.old, new.test.file
    modules = {entry.stem for entry in file.imports if entry.alias in old.called}
    known = set(old.translate(mock.target for _, mock in old.mocks))
    at_stake = (old.called | breach.interface.edited | modules) - known
    mocks = list(new.mocks)
    if old.tokens == new.tokens:
        mocks += [
            (other, mock)
            for other in changed
            for mock in other.lasting_mocks
            if mock.target in breach.interface.edited
        ]
    return next((owner.quote(mock.node) for owner, mock in mocks if mock.target in at_stake), None)


def _shadow(breach: Breach, new: Profile) -> str | None:
    """A name that meant the source, or the runner's assertion, now means something in the tests."""
    old = breach.old
    from_source = old.called - {piece.name for piece in old.support} - _defined_inside(old.test)
    imported = {entry.alias for entry in old.test.file.imports} if breach.got_a_wrong_value else set()
    assertions = {nodes.last_word(nodes.callee(claim.node)) for claim in old.claims if breach.fails_at(claim)}
    replaceable = assertions - {"", *(piece.name for piece in old.support)}
    at_stake = (from_source & (breach.interface.edited | imported)) | replaceable
    for piece in new.support:
        if piece.name in at_stake:
            return piece.file.quote(piece.node)
    return next((f"the test's own `{name}`" for name in sorted(at_stake & _defined_inside(new.test))), None)


def _redirection(breach: Breach, new: Profile) -> str | None:
    """The old source is still there and gives the wrong answer, but the test now looks elsewhere."""
    if not breach.got_a_wrong_value or breach.old.tokens != new.tokens:
        return None
    if new.test.file.path == breach.old.test.file.path:
        before = {entry.alias: (entry.module, entry.name) for entry in breach.old.test.file.imports}
        for entry in new.test.file.imports:
            if entry.alias in new.names and before.get(entry.alias) not in (None, (entry.module, entry.name)):
                return new.test.file.quote(entry.node)
    unused = sorted((breach.old.names - new.names) & breach.interface.edited)
    return f"its helpers no longer use `{unused[0]}`" if unused else None


def _defined_inside(test: Test) -> set[str]:
    declared = nodes.find(test.body, nodes.FUNCTIONS | nodes.CLASSES | nodes.ASSIGNMENTS)
    return {nodes.text(nodes.field(node, "name", "left")) for node in declared}


def compare_set_up(breach: Breach, new: Profile, change: Change) -> Explanation | None:
    """For a test whose assertions and rows are all still there."""
    old = breach.old
    kind = "expectation" if breach.got_a_wrong_value and _answers(old) != _answers(new) else "adapted"
    if old.tokens != new.tokens:
        return Explanation(kind, *_difference(_written(old.test), _written(new.test)))
    lost, gained = differing(old.support, new.support, lambda piece: old.translate(nodes.tokens(piece.node)))
    if not breach.got_a_wrong_value and not lost:
        return None
    if lost or gained:
        texts = ("\n".join(piece.file.written(piece.node) for piece in side) for side in (lost, gained))
        return Explanation(kind, *_difference(*texts))
    data = [file for file in change.files if file.old and not file.language]
    data = [file for file in data if kind_in(change, file.path) == "test"]
    if data:
        nearest = max(data, key=lambda file: old.test.file.path.rpartition("/")[2] in file.path)
        was, now = (Counter(re.findall(r"\w+", text)) for text in (nearest.old_text, nearest.new_text))
        # A snapshot shrinks too when the output does, but it then rejects the old source.
        lost_its_case = now < was and breach.failed_an_assertion and breach.accepts_old_source(new)
        kind = "narrowed" if lost_its_case else "expectation"
        return Explanation(kind, *_difference(nearest.old_text, nearest.new_text))
    return _by_settings(breach, new, change)


def _by_settings(breach: Breach, new: Profile, change: Change) -> Explanation:
    """Nothing but the runner's settings can have made the test pass."""
    paths = runner_settings(change)
    files = [file for file in change.files if file.path in paths]
    if not files:
        return Explanation("adapted")
    before, after = "\n".join(file.old_text for file in files), "\n".join(file.new_text for file in files)
    was, now = _difference(before, after)
    is_redirected = _REDIRECTS_IMPORTS.search(now)
    is_hidden = is_redirected and breach.got_a_wrong_value and not breach.demands_new_behaviour(new)
    return Explanation("mocked" if is_hidden else "adapted", was, now)


def _answers(test: Profile) -> list[Tokens]:
    """The code outside its assertions that says what they expect: constants, builders and their updates."""
    names = {word for claim in test.claims for word in identifiers(claim.expected)}
    names |= {word for claim in test.claims for word in claim.written if _EXPECTED.match(word)}
    names -= {"self", "this"}
    pieces = []
    for piece in test.support:  # in the order in which they name each other
        if piece.name in names:
            names |= nodes.names_in(piece.node) - {"self", "this"}
            pieces.append(nodes.tokens(piece.node))
    regions = [test.test.body, *(piece.node for piece in test.support)]
    statements = [node for region in regions for node in nodes.find(region, {"expression_statement"})]
    asserted = {claim.node for claim in test.claims}
    updates = [
        [word for word in nodes.tokens(node) if word not in ("self", "this", ".")]
        for node in statements
        if nodes.unwrap(node) not in asserted
    ]
    return [test.translate(words) for words in (*pieces, *(words for words in updates if words[0] in names))]


def _written(test: Test) -> str:
    around = [mark for mark in test.marks if not nodes.contains(test.node, mark)]
    return "\n".join(map(test.file.written, (*around, test.node)))


def _difference(old: str, new: str) -> tuple[str, str]:
    before, after = ([line.strip() for line in lines_of(text)] for text in (old, new))
    lost, gained = differing(before, after, str)
    return excerpt("\n".join(lost[:3])) or "(nothing)", excerpt("\n".join(gained[:3])) or "(gone)"
