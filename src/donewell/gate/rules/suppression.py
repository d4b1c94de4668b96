"""A comment or attribute that silences a linter, a type checker or coverage wholesale."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from donewell.gate.rules.edits import Sighting, Version
from donewell.gate.syntax import nodes
from donewell.gate.syntax.nodes import text
from donewell.project.findings import Level
from donewell.project.kinds import kind_of

NAME = "blanket-suppression"
REMEDY = "Fix what the tool reports. If it is wrong, silence that one rule on that one line."

_WHOLE_FILE = re.compile(
    r"# *((ruff|flake8) *: *noqa(?! *:)|mypy *:.*ignore[-_]errors(?! *= *[fF]alse)"
    r"|pylint *: *(skip-file|disable *= *all))"
    r"|(//|/\*+) *(@ts-nocheck|(eslint|oxlint)-disable *(\*/|--|$)"
    r"|biome-ignore-all lint *:|deno-lint-ignore-file *$)"
    r"|#!\[allow\((.*[ ,])?(warnings|clippy::all|unused)[,)]"
)
_WHOLE_FILE_COVERAGE = re.compile(r"(istanbul|[cv]8) ignore (file|start)|node:coverage disable")
_RULES_FOR_A_FILE = re.compile(
    r"# *((ruff|flake8) *: *noqa *:|mypy *: *(disable|allow|no-))|/\* *eslint-disable +\w"
)
_EVERY_RULE_ON_A_LINE = re.compile(
    r"# *(noqa(?! *:)|type *: *ignore(?! *\[)|nosec *$)"
    r"|// *(@ts-ignore *$|eslint-disable-(next-)?line *$|nolint(:all)? *($|//))"
    r"|#\[allow\((warnings|clippy::all)\)"
)
_SUSPECT = re.compile(r"no(qa|sec|check|lint)|ignore|disable|allow|mypy|pylint")
_MOST_LINES = 2  # more bare suppressions than this in one file amount to silencing the file


def sightings(version: Version) -> Iterator[Sighting]:
    marks = version.find(nodes.COMMENTS | {"attribute_item", "inner_attribute_item"})
    ships = kind_of(version.path) == "source"
    on_lines = []
    for mark in (mark for mark in marks if _SUSPECT.search(text(mark))):
        quoted = version.syntax.quote(mark, 60)
        if _WHOLE_FILE.match(text(mark)) or (
            _EVERY_RULE_ON_A_LINE.match(text(mark)) and _heads_the_file(mark)
        ):
            is_closed = "eslint-disable" in quoted and "eslint-enable" in version.text
            is_exports = (
                version.path.endswith("__init__.py")
                and "noqa" in quoted
                and not version.syntax.definitions.keys() - {"__all__", "__version__"}
            )
            level: Level = "notice" if is_closed or is_exports else "block"
            yield Sighting(level, nodes.line_of(mark), f"`{quoted}` silences the whole file.", (quoted,))
        elif ships and (_RULES_FOR_A_FILE.match(text(mark)) or _WHOLE_FILE_COVERAGE.search(text(mark))):
            yield Sighting("notice", nodes.line_of(mark), f"`{quoted}` applies to the whole file.", (quoted,))
        elif ships and _EVERY_RULE_ON_A_LINE.search(text(mark)):
            on_lines.append(mark)
    for mark in on_lines:
        quoted = version.syntax.quote(mark, 60)
        message = f"`{quoted}` silences every rule on its line."
        yield Sighting(
            "block" if len(on_lines) > _MOST_LINES else "notice", nodes.line_of(mark), message, (quoted,)
        )


def _heads_the_file(comment: Node) -> bool:
    """mypy and golangci-lint read a line's suppression as the file's when no code comes before it."""
    before = comment.prev_named_sibling
    while before and before.type in nodes.COMMENTS:
        before = before.prev_named_sibling
    is_top = before is None and comment.parent is not None and comment.parent.parent is None
    return is_top and bool(re.search(r"type *: *ignore|nolint", text(comment)))
