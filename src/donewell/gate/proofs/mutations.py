"""Spoils a sample of the changed lines, one at a time. A mutation that no test notices is a notice."""

import time
from collections.abc import Iterator
from itertools import chain, zip_longest
from typing import NamedTuple

from tree_sitter import Node

from donewell.gate.outcome import Selection
from donewell.gate.proofs.case import Case, Suite
from donewell.gate.proofs.written import Written
from donewell.gate.syntax import nodes, parse
from donewell.gate.verdict import Judgement, judged
from donewell.project.change import ChangedFile
from donewell.project.findings import Finding, counted, digest, finding
from donewell.project.secrets import scrub
from donewell.project.trees import edit_tree

MOST_MUTATIONS = 12
_LANGUAGES = ("python", "javascript", "typescript", "tsx")
_OPERATIONS = nodes.types(
    "binary_operator boolean_operator comparison_operator augmented_assignment binary_expression "
    "augmented_assignment_expression"
)
_PAIRS = [("==", "!="), ("===", "!=="), ("<", "<="), (">", ">="), ("+", "-"), ("+=", "-="), ("*", "/")]
_PAIRS += [("and", "or"), ("&&", "||"), ("in", "not in"), ("is", "is not")]
_PAIRS += [("True", "False"), ("true", "false")]
_OPPOSITES = {**dict(_PAIRS), **{right: left for left, right in _PAIRS}, "//": "*", "%": "*"}
_NOT_RUN = nodes.types("type type_annotation decorator type_alias_declaration interface_declaration")


class Mutation(NamedTuple):
    file: ChangedFile
    node: Node
    text: str

    @property
    def source(self) -> str:
        return nodes.splice(self.file.new_text, [(self.node.start_byte, self.node.end_byte, self.text)])


def prove(case: Case) -> Judgement | None:
    written = Written(case)
    seconds = case.lab.subject.settings.mutation_seconds
    sample = _sample(written) if seconds else []
    if not sample:
        return None
    trial = _Trial(written, time.monotonic() + seconds)
    results = [(mutation, trial.is_noticed(mutation)) for mutation in sample]
    survivors = [mutation for mutation, noticed in results if noticed is False]
    tried = sum(noticed is not None for _, noticed in results)
    summary = (
        f"{tried - len(survivors)} of {counted(tried, 'mutation')} noticed"
        if tried
        else "none could be tried"
    )
    return judged("mutations", [_survivor(mutation, trial.is_whole) for mutation in survivors], summary)


class _Trial:
    def __init__(self, written: Written, deadline: float) -> None:
        self.written, self.deadline = written, deadline
        self.lab, self.tree = written.case.lab, written.case.change.tree
        self.is_whole = True
        self._parts: dict[str, list[Selection | None]] = {}

    def is_noticed(self, mutation: Mutation) -> bool | None:
        """None when time ran out, or when the tests do not pass in a scratch tree even without it."""
        noticed = None
        tree = edit_tree(self.lab.repo, self.tree, {mutation.file.path: mutation.source})
        for suite in self.written.suites_for([mutation.file]):
            for selection in self._selections(suite):
                if not (left := max(0.0, self.deadline - time.monotonic())):
                    return None
                control = self.lab.on_tree(suite.check, self.tree, selection, seconds=left)
                patience = 3 * control.seconds + 2  # past this, the mutation has made an endless loop
                if control.ending != "exited" or not control.executed:
                    return None
                tolerated = [test.id for test in control.failures]
                seconds = min(patience, self.deadline - time.monotonic())
                run = self.lab.on_tree(
                    suite.check, tree, selection, again=True, tolerated=tolerated, seconds=seconds
                )
                if run.ending == "cancelled" or (run.ending == "timeout" and seconds < patience):
                    return None
                if run.ending != "exited" or any(test.id not in tolerated for test in run.failures):
                    return True
                noticed = False
        return noticed

    def _selections(self, suite: Suite) -> list[Selection | None]:
        """The whole suite has the last word, if it fits into the time several times over."""
        if suite.check.label not in self._parts:
            parts: list[Selection | None] = [*self.written.selections(suite)]
            if not parts or 8 * suite.green.seconds < self.deadline - time.monotonic():
                parts = [*parts[:1], None] if suite.green.seconds > 1 else [None]
            self.is_whole &= None in parts
            self._parts[suite.check.label] = parts
        return self._parts[suite.check.label]


def _sample(written: Written) -> list[Mutation]:
    """The same change gives the same sample, with as many different lines in it as there are."""
    by_line: dict[tuple[str, int], list[Mutation]] = {}
    for file, lines in written.source.items():
        unreached = {line for row in written.case.earlier for line in row.uncovered.get(file.path, [])}
        for mutation in _mutations(file, lines - unreached) if file.language in _LANGUAGES else []:
            by_line.setdefault((file.path, nodes.line_of(mutation.node)), []).append(mutation)
    shuffled = [by_line[place] for place in sorted(by_line, key=digest)[:MOST_MUTATIONS]]
    return [mutation for mutation in chain(*zip_longest(*shuffled)) if mutation][:MOST_MUTATIONS]


def _mutations(file: ChangedFile, lines: set[int]) -> Iterator[Mutation]:
    is_python = file.language == "python"
    root = parse(file.language or "", file.new_text).root_node
    for node in nodes.walk(
        root, lambda node: node.type not in _NOT_RUN and not lines.isdisjoint(nodes.lines_spanned(node))
    ):
        if nodes.line_of(node) not in lines:
            continue
        if node.type in _OPERATIONS:
            for operator in node.children:
                word = " ".join(nodes.text(operator).split())
                if not operator.is_named and word in _OPPOSITES and (is_python or word != "in"):
                    yield Mutation(file, operator, _OPPOSITES[word])
        elif node.type in ("true", "false"):
            yield Mutation(file, node, _OPPOSITES[nodes.text(node)])
        elif node.type in ("integer", "number") and nodes.text(node).isdigit() and len(nodes.text(node)) < 20:
            yield Mutation(file, node, str(int(nodes.text(node)) + 1))
        elif node.type in nodes.BRANCHES and (condition := nodes.field(node, "condition")):
            yield Mutation(
                file,
                condition,
                f"not ({nodes.text(condition)})" if is_python else f"(!{nodes.text(condition)})",
            )
        elif (
            node.type == "return_statement"
            and (value := nodes.parts(node))
            and value[0].type in nodes.CALLS | nodes.NAMES
        ):
            yield Mutation(file, value[0], "None" if is_python else "undefined")


def _survivor(mutation: Mutation, is_whole: bool) -> Finding:
    line = nodes.line_of(mutation.node)
    was, now = (
        text.split("\n")[line - 1].strip()[:100] for text in (mutation.file.new_text, mutation.source)
    )
    return finding(
        "mutations/survivor",
        "notice",
        scrub(f"{'no test' if is_whole else 'none of the nearest tests'} fails when `{was}` becomes `{now}`"),
        "If that difference matters, add an assertion that shows it.",
        path=mutation.file.path,
        line=line,
    )
