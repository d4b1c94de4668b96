"""Puts a mark before each changed statement, which reports when the statement is reached.

The marked text only ever runs in a scratch tree. So the project needs no coverage tool, and the run
that decides the verdict is of the code as it is.
"""

import json
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from tree_sitter import Node

from donewell.gate.syntax import nodes, parse
from donewell.gate.syntax.model import function_name

# Code that this machine, or a test run, is not meant to reach.
ELSEWHERE = re.compile(
    r"TYPE_CHECKING|__name__ *== *.__main__|sys\.(platform|version_info)|os\.name\b|platform\.system"
    r"|\bWIN\w*\b|\bPY_?\d|process\.platform|(require|import\.meta)\.main|runtime\.GO(OS|ARCH)|cfg!\("
)
_OTHER_BUILD = re.compile(r"^//go:build|^#!\[cfg\(", re.MULTILINE)
_EXCLUDED = re.compile(r"pragma: no cover|(istanbul|c8|v8) ignore")


class Statement(NamedTuple):
    node: Node
    lines: list[int]  # the changed ones that are its own, and no inner statement's
    is_optional: bool  # it counts only if it is reached


class Grammar(NamedTuple):
    holders: frozenset[str]  # nodes whose children are statements
    unmarked: frozenset[str]  # statements that do nothing when they are reached, or must come first
    bodies: dict[str, tuple[str, ...]]  # fields that hold one statement or expression, without braces
    mark: Callable[[int, str], str]  # from the mark's number and the file to report to


def _rust_mark(number: int, target: str) -> str:
    return (
        "{ extern crate std as dw; static ONCE: dw::sync::Once = dw::sync::Once::new(); ONCE.call_once(|| { "
        f"if let dw::result::Result::Ok(mut file) = dw::fs::OpenOptions::new().append(true).open({target}) "
        f'{{ let _ = dw::io::Write::write_all(&mut file, b"{number}\\n"); }} }}); }}'
    )


def _node_mark(number: int, process: str) -> str:
    """Without `?.`, which a project's older Babel or TypeScript would refuse."""
    return f"void ({process} && {process}.dwSeen && {process}.dwSeen({number}))"


_JAVASCRIPT = Grammar(
    nodes.types("program statement_block switch_case switch_default"),
    nodes.types(
        "import_statement hash_bang_line empty_statement function_declaration generator_function_declaration "
        "function_signature interface_declaration type_alias_declaration ambient_declaration statement_block"
    ),
    {
        "arrow_function": ("body",),
        "if_statement": ("consequence",),
        **dict.fromkeys(("for_statement", "for_in_statement", "while_statement"), ("body",)),
    },
    lambda number, _: _node_mark(number, "globalThis.process"),
)
_TYPESCRIPT = _JAVASCRIPT._replace(mark=lambda number, _: _node_mark(number, "(globalThis as any).process"))
GRAMMARS = {
    "python": Grammar(
        nodes.types("module block"),
        nodes.types("future_import_statement pass_statement global_statement nonlocal_statement case_clause"),
        {},
        lambda number, _: f"_dw_seen({number})",
    ),
    "javascript": _JAVASCRIPT,
    "typescript": _TYPESCRIPT,
    "tsx": _TYPESCRIPT,
    "go": Grammar(
        nodes.types("statement_list"),
        nodes.types("empty_statement"),
        {},
        lambda number, _: f"dwSeen({number})",
    ),
    "rust": Grammar(
        nodes.types("block"),
        nodes.types(
            "attribute_item inner_attribute_item use_declaration function_item const_item static_item "
            "struct_item enum_item impl_item trait_item type_item macro_definition empty_statement label"
        ),
        {"match_arm": ("value",), "closure_expression": ("body",)},
        _rust_mark,
    ),
}
_PYTHON_REPORTER = """\
def _dw_seen(mark, seen=set(), open=__import__("_io").FileIO):
    if mark not in seen:
        seen.add(mark)
        with open({target}, "a") as file:
            file.write(b"%d\\n" % mark)
"""
_GO_REPORTER = """\
package {package}

import (dwos "os"; dwstrconv "strconv"; dwsync "sync")

var dwMarks dwsync.Map

func dwSeen(mark int) {{
	if _, known := dwMarks.LoadOrStore(mark, true); known {{ return }}
	if file, err := dwos.OpenFile({target}, dwos.O_APPEND|dwos.O_WRONLY, 0); err == nil {{
		file.WriteString(dwstrconv.Itoa(mark) + "\\n")
		file.Close()
	}}
}}
"""


class MarkedFile:
    def __init__(self, language: str, source: str, lines: set[int]) -> None:
        self.language, self.source, self.grammar = language, source, GRAMMARS[language]
        self.root = parse(language, source).root_node
        self._written = lines
        self._excluded = {
            n for n, text in enumerate(source.split("\n"), 1) if n not in lines and _EXCLUDED.search(text)
        }
        self.statements = [] if self.root.has_error else self._changed_statements()
        self.marked = [statement.node for statement in self.statements]  # in the order of their numbers

    def watch(self, part: Node) -> Node | None:
        """Marks the innermost statement around a part of this text too, if tests are meant to reach it."""
        inner = self.root.descendant_for_byte_range(part.start_byte, part.end_byte)
        around = [inner, *nodes.ancestors(inner)] if inner and not self.root.has_error else []
        statement = next(filter(self._is_statement, around), None)
        if not statement or not self._can_mark(statement) or self._is_optional(statement):
            return None
        if statement not in self.marked:
            self.marked.append(statement)
        return statement

    def with_marks(self, first_number: int, target: str) -> str:
        target = json.dumps(target, ensure_ascii=False)
        insertions: list[tuple[int, str]] = []
        if self.language == "python":
            first = next(
                node for node in nodes.statements(self.root) if node.type != "future_import_statement"
            )
            insertions.append((first.start_byte, _PYTHON_REPORTER.format(target=target)))
        for number, statement in enumerate(self.marked, first_number):
            insertions += self._insertions(statement, self.grammar.mark(number, target))
        return nodes.splice(self.source, [(offset, offset, text) for offset, text in insertions])

    def openings(self, *, of_methods: bool) -> Iterator[tuple[Statement, str]]:
        """The first statement of each top-level function or method that the change wrote, and its name."""
        for statement in self.statements:
            function = nodes.enclosing(statement.node, nodes.FUNCTIONS)
            if (
                function
                and function.type != "method_declaration"
                and nodes.line_of(function) in self._written
                and nodes.statements(nodes.field(function, "body"))[:1] == [statement.node]
                and not nodes.enclosing(function, nodes.FUNCTIONS | nodes.COLLECTIONS)
                and bool(nodes.enclosing(function, nodes.CLASSES)) == of_methods
                and (name := function_name(function))
            ):
                yield statement, name

    def go_reporter(self, target: str) -> str:
        """A further file for this one's package."""
        package = next(nodes.text(nodes.parts(node)[0]) for node in nodes.find(self.root, {"package_clause"}))
        return _GO_REPORTER.format(package=package, target=json.dumps(target, ensure_ascii=False))

    def _insertions(self, node: Node, mark: str) -> Iterator[tuple[int, str]]:
        assert node.parent
        if node.parent.type not in self.grammar.holders:
            opening, closing = (
                (f"({mark}, ", ")") if node.parent.type == "arrow_function" else (f"{{ {mark}; ", " }")
            )
            yield from ((node.start_byte, opening), (node.end_byte, closing))
        elif self.language == "python" and nodes.find(node, {"block"}):  # it must start its own line
            indent = self.source.split("\n")[node.start_point[0]][: node.start_point[1]]
            yield node.start_byte, f"{mark}\n{indent}"
        else:
            while (previous := node.prev_named_sibling) and previous.type == "attribute_item":
                node = previous
            yield node.start_byte, f"{mark}; "

    def _changed_statements(self) -> list[Statement]:
        owners: dict[int, Node | None] = {}
        touched = nodes.walk(self.root, lambda node: not self._written.isdisjoint(nodes.lines_spanned(node)))
        for node in touched:  # outer before inner, so the innermost statement ends up owning a line
            if self._is_statement(node):
                owner = node if self._can_mark(node) else None
                # A line on which an outer statement begins stays with that one.
                shared = owners.get(nodes.line_of(node))
                skip = shared is not None and nodes.line_of(shared) == nodes.line_of(node)
                owners |= dict.fromkeys(self._written.intersection(nodes.lines_spanned(node)[skip:]), owner)
        lines: dict[Node, list[int]] = {}
        for line, owner in sorted(owners.items()):
            if owner:
                lines.setdefault(owner, []).append(line)
        return [Statement(node, own, self._is_optional(node)) for node, own in lines.items()]

    def _is_statement(self, node: Node) -> bool:
        parent = node.parent
        if not parent or node.type in nodes.COMMENTS:
            return False
        if parent.type in self.grammar.holders:
            return node != nodes.field(parent, "value")  # the value of a `case`
        return node.type not in nodes.BLOCKS and node == nodes.field(
            parent, *self.grammar.bodies.get(parent.type, ())
        )

    def _can_mark(self, node: Node) -> bool:
        inner = nodes.field(node, "declaration") or node
        if inner.type in self.grammar.unmarked or nodes.text(node).startswith("super("):
            return False
        if node.type == "expression_statement" and nodes.unwrap(node).type in ("string", "ellipsis"):
            return False  # a docstring, or a directive such as "use strict"
        return not any(map(_forbids_calls, nodes.ancestors(node)))

    def _is_optional(self, node: Node) -> bool:
        for outer in (node, *nodes.ancestors(node)):
            attribute = outer.prev_named_sibling
            if (
                (outer != node and ELSEWHERE.search(nodes.text(nodes.field(outer, "condition"))))
                or (attribute and attribute.type == "attribute_item" and "cfg" in nodes.text(attribute))
                or (
                    outer.parent
                    and not self._excluded.isdisjoint((nodes.line_of(outer), nodes.line_of(outer) - 1))
                )
                or (outer.type == "except_clause" and "ImportError" in nodes.text(outer).partition(":")[0])
                or (outer.type == "function_declaration" and nodes.text(nodes.field(outer, "name")) == "main")
            ):
                return True
        return bool(_OTHER_BUILD.search(self.source[:2000]))


def _forbids_calls(node: Node) -> bool:
    """Code that a compiler evaluates, or that is compiled again for a GPU."""
    if node.type == "function_item":
        return any(
            part.type == "function_modifiers" and "const" in nodes.text(part) for part in node.children
        )
    if node.type == "decorated_definition":
        return any(
            re.search(r"jit\b|vectorize", nodes.text(part))
            for part in node.children
            if part.type == "decorator"
        )
    return node.type in ("const_item", "static_item", "const_block", "ambient_declaration")
