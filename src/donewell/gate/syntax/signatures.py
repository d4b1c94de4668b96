"""A source file's public face: all that a caller may know, and none of how it works."""

import re

from tree_sitter import Node

from donewell.gate.syntax import READERS, nodes, read_syntax
from donewell.gate.syntax.model import assigned_name, function_name
from donewell.project.change import MAX_TEXT_BYTES, decode
from donewell.project.errors import DwError
from donewell.project.kinds import language_of

_LONGEST_VALUE = 80
_COMPONENTS = (".vue", ".svelte")  # their markup is what a test finds things by, so it stays
_INTERFACES = (".h", ".hpp", ".proto")
_SCRIPT = r"(?s)(<script\b[^<>]*>)(.*?)(?=</script>|\Z)"


def has_signatures(path: str) -> bool:
    is_coded = language_of(path) in (*READERS, "ruby", "c-like") or path.endswith(_COMPONENTS)
    return is_coded and not path.endswith(_INTERFACES)


def signatures_in(path: str, *, with_docs: bool = True) -> str:
    if not has_signatures(path):
        raise DwError(f"{path} is in no language whose signatures can be told apart. Read it as it is.")
    with open(path, "rb") as source:
        return signatures_of(path, decode(source.read(MAX_TEXT_BYTES)), with_docs=with_docs)


def signatures_of(path: str, text: str, *, with_docs: bool = True) -> str:
    if (language := language_of(path)) in READERS:
        face = _by_its_grammar(path, text, with_docs)
    elif path.endswith(_COMPONENTS):
        face = re.sub(_SCRIPT, lambda part: f"{part[1]}{_by_its_grammar('a.ts', part[2], with_docs)}", text)
    else:
        from donewell.gate.syntax.bodies import without_braced_bodies, without_ruby_bodies

        face = (without_ruby_bodies if language == "ruby" else without_braced_bodies)(
            text, with_docs=with_docs
        )
    return "\n".join(filter(None, (line.rstrip() for line in face.splitlines())))


def _by_its_grammar(path: str, text: str, with_docs: bool) -> str:
    if not (file := read_syntax(path, text)):
        return ""
    outermost = nodes.walk(file.root, lambda node: node.type not in nodes.FUNCTIONS and not _is_long(node))
    edits = [edit for node in outermost if (edit := _hiding(node, file.language, with_docs))]
    return nodes.splice(text, edits)


def _hiding(node: Node, language: str, with_docs: bool) -> tuple[int, int, str] | None:
    is_prose = node.type in nodes.COMMENTS or (
        node.type == "expression_statement" and nodes.unwrap(node).type == "string"
    )
    if is_prose and not with_docs:
        return node.start_byte, node.end_byte, ""
    if _is_long(node):
        return node.start_byte, node.end_byte, f"{assigned_name(node)} = ..."
    if node.type not in nodes.FUNCTIONS or not (body := nodes.field(node, "body")):
        return None
    if re.fullmatch(r"[_#]\w*(?<!__)", function_name(node)):
        whole = node.parent if node.parent and node.parent.type == "decorated_definition" else node
        return whole.start_byte, whole.end_byte, ""
    if language != "python":
        return _after_the_head(node, body), body.end_byte, " { ... }"
    docstring = [part for part in nodes.parts(body)[:1] if nodes.unwrap(part).type == "string"]
    kept = f"\n{' ' * body.start_point[1]}{nodes.text(docstring[0])}" if docstring and with_docs else " ..."
    return _after_the_head(node, body), node.end_byte, kept


def _after_the_head(function: Node, body: Node) -> int:
    """A comment before the first statement belongs to the body."""
    head = [part for part in function.children if part.end_byte <= body.start_byte]
    return max((part.end_byte for part in head if part.type not in nodes.COMMENTS), default=body.start_byte)


def _is_long(node: Node) -> bool:
    """A table or a pattern is as much an implementation as a function's body."""
    if node.type not in nodes.ASSIGNMENTS or not assigned_name(node):
        return False
    value = nodes.assigned(node)[1]
    is_code = value and (value.type in nodes.FUNCTIONS | nodes.CLASSES)
    return bool(value and not is_code and value.end_byte - value.start_byte > _LONGEST_VALUE)
