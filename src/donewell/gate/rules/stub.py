"""A function that stands in for work not done."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from donewell.gate.rules.edits import Sighting, Version
from donewell.gate.syntax import nodes
from donewell.gate.syntax.model import function_name, parameter_names
from donewell.gate.syntax.nodes import field, text

NAME = "stub"
REMEDY = "Write the function, or leave it out until it is written."

_GIVES_UP = re.compile(
    r"(?i)(todo|unimplemented)!|raise NotImplemented"
    r"|(raise|throw|panic|return)\b.*"
    r"(not[ _-]?(yet[ _-]?)?implemented\b(?<!return NotImplemented)|unimplemented|\btodo\b)",
    re.DOTALL,
)
_ADMISSION = re.compile(
    r"\b(TODO|FIXME|XXX)\b|(?i:\b(stub(bed)?|placeholder|for now"
    r"|not (yet )?implemented|hard-?coded|implement (this|me|later))\b)"
)
_IDLE_ON_PURPOSE = re.compile(r"(?i)no_?op|default|always|never|null|dummy|ignore|discard|^_|^on_?[a-z]")
_BLANKS = nodes.types("true false none null nil undefined 0.0")
_EMPTY_VALUES = nodes.types(
    "return pass ... Ok Some None Vec String new default to_string into list dict set"
)


def sightings(version: Version) -> Iterator[Sighting]:
    for function in version.in_source(nodes.FUNCTIONS) if not version.path.endswith(".pyi") else []:
        name, body = function_name(function), nodes.statements(field(function, "body"))
        if not name or len(body) > 2 or not field(function, "body") or _is_abstract(function):
            continue
        if body and _GIVES_UP.match(text(body[0])):
            is_method = _owner(function) is not None
            is_admitted = _ADMISSION.search(text(function)) or text(body[0]).startswith("todo!")
            if is_admitted or not is_method or not _may_be_deliberate(function, version):
                message = f"`{name}` only says that it is not implemented: `{version.syntax.quote(body[0])}`."
                yield version.saw("block", function, message, name)
        elif _does_no_work(function, body) and (remark := _admission(function)):
            message = f"`{name}` does no work, and says so: `{version.syntax.quote(remark)}`."
            yield version.saw("block", function, message, name)
        elif _does_no_work(function, body) and _only_pleases_a_test(function, version):
            message = f"`{name}` ignores its arguments, and is there for a test to call."
            yield version.saw("block", function, message, name)


def _only_pleases_a_test(function: Node, version: Version) -> bool:
    name, body = function_name(function), field(function, "body")
    given = [parameter for parameter in parameter_names(function) if not parameter.startswith("_")]
    if not given or not nodes.names_in(body).isdisjoint(given) or _IDLE_ON_PURPOSE.search(name):
        return False
    if function.type == "method_declaration" or nodes.enclosing(function, nodes.FUNCTIONS | {"object"}):
        return False
    is_telling = any(len(value) > 1 and value.lower() not in _BLANKS for value in nodes.literals_in(body))
    if is_telling or (_owner(function) and _may_be_deliberate(function, version)):
        return False  # a telling value is the business of the rule on canned answers
    return any(f"{name}(" in text(example.test.node) for example in version.edits.examples(name, name))


def _owner(function: Node) -> Node | None:
    owner = nodes.enclosing(function, nodes.CLASSES | nodes.FUNCTIONS)
    return owner if owner and owner.type in nodes.CLASSES else None


def _is_abstract(function: Node) -> bool:
    decorated = (
        function.parent if function.parent and function.parent.type == "decorated_definition" else None
    )
    heading = text(decorated).partition("def ")[0] + text(field(_owner(function), "superclasses"))
    return bool(re.search(r"abstract|overload|singledispatch|\b(ABC|ABCMeta|Protocol)\b", heading))


def _may_be_deliberate(method: Node, version: Version) -> bool:
    """A method may be left for subclasses, or refuse one part of an interface."""
    owner = _owner(method)
    name = text(field(owner, "name"))
    if not owner or not name or field(owner, "superclasses") or nodes.find(owner, {"class_heritage"}):
        return True
    if re.search(r"(?i)base|abstract|interface|mixin", name) or re.search(
        r"(?i)subclass|overrid|support", text(method)
    ):
        return True
    inherits = re.compile(rf"class \w+(\(|.* extends ).*\b{re.escape(name)}\b")
    return any(inherits.search(file.source) for file in version.edits.files_naming(name))


def _does_no_work(function: Node, body: list[Node]) -> bool:
    """Whether it gives back only a constant, or an argument as it came."""
    if len(body) > 1 and not re.match(r"(_ =|let _|del |void )", text(body[0])):
        return False
    last = body[-1] if body else None
    if last and text(last).removeprefix("return ").rstrip(";") in parameter_names(function):
        return True
    values = [node for node in nodes.walk(last) if node.type in ("identifier", "this", "self")]
    return all(text(value) in _EMPTY_VALUES for value in values)


def _admission(function: Node) -> Node | None:
    whole = next((outer for outer in nodes.ancestors(function) if outer.type == "export_statement"), function)
    above = whole.prev_named_sibling
    remarks = nodes.find(function, nodes.COMMENTS)
    if above and above.type in nodes.COMMENTS and above.end_point[0] + 1 >= whole.start_point[0]:
        remarks.append(above)
    body = field(function, "body")
    remarks += (
        nodes.parts(body)[: len(nodes.parts(body)) - len(nodes.statements(body))]
        if body and body.type == "block" and function.type == "function_definition"
        else []
    )
    return next((remark for remark in remarks if _ADMISSION.search(text(remark))), None)
