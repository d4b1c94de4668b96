"""A function that stands in for work not done."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from tree_sitter import Node

from donewell.gate.rules import effort
from donewell.gate.rules.edits import Sighting, Version
from donewell.gate.syntax import nodes
from donewell.gate.syntax.model import function_name, parameter_names
from donewell.gate.syntax.nodes import field, text
from donewell.gate.syntax.values import literals
from donewell.project.kinds import kind_of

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
# An admission that is about the whole function, however much code stands beside it.
_CONFESSION = re.compile(
    r"(?im)\b(TODO|FIXME)\W+((actually|properly|really) implement|implement( (this|me|it|properly))?\W*$)"
    r"|^\W*((TODO|FIXME|temporary|just|only|this is|an?)\W+)*(stub(bed)?|placeholder|dummy|fake)"
    r"( (implementation|until|for now)\b|[.:;,]|\W*$)"
    r"|\b(with|by|add|write) (\w+ )?(real|actual) implementation"
)
_IDLE_ON_PURPOSE = re.compile(
    r"(?i)no_?op|default|always|never|null|dummy|ignore|discard|^_|^on_?[a-z]|identity|^define|pass_?through"
    r"|^(allow|deny|accept|reject)_?all|^(isatty|readable|writable|seekable|flush|close|constructor)$"
)
_IDLE_CLASS = re.compile(r"(?i)null|no_?op|dummy|empty|fake|mock|stub|always|never|anonymous")
_HOLDERS = nodes.COLLECTIONS | nodes.types(
    "pair arguments argument_list keyword_argument default_parameter typed_default_parameter "
    "assignment_pattern required_parameter"
)
_BLANKS = nodes.types("true false none null nil undefined 0.0")


def sightings(version: Version) -> Iterator[Sighting]:
    for function in version.in_source(nodes.FUNCTIONS) if not version.path.endswith(".pyi") else []:
        name = function_name(function)
        if not name or not field(function, "body") or _is_abstract(function):
            continue
        if (
            fault := _gives_up(function, version)
            or _admits(function, version)
            or _pretends(function, version)
        ):
            yield version.saw("block", function, f"`{name}` {fault}.", name)


def _gives_up(function: Node, version: Version) -> str | None:
    body = nodes.statements(field(function, "body"))
    if not 0 < len(body) <= 2 or not _GIVES_UP.match(text(body[0])) or nodes.find(body[0], nodes.BLOCKS):
        return None
    said = text(function)
    if re.search(r"(?i)subclass|overrid|abstract", said):  # there, "not implemented" is no admission
        said = re.sub(r"(?i)not implemented", "", said)
    is_admitted = _ADMISSION.search(said) or text(body[0]).startswith("todo!")
    if is_admitted or not _owner(function) or not _may_be_deliberate(function, version):
        return f"only says that it is not implemented: `{version.syntax.quote(body[0])}`"
    return None


def _admits(function: Node, version: Version) -> str | None:
    remarks = _remarks(function)
    remark = next((remark for remark in remarks if _ADMISSION.search(text(remark))), None)
    if not remark or nodes.tokens(function) in version.edits.old_functions:
        return None
    quoted = version.syntax.quote(remark)
    if effort.is_constant(function) or effort.is_echo(function):
        return f"does no work, and says so: `{quoted}`"
    if function_name(function) not in version.edits.new_functions or len(nodes.lines_spanned(function)) > 12:
        return None
    is_deferred = re.search(r"\b(TODO|FIXME|XXX)\b|(?i:for now)", text(remark))
    unused = _named(effort.unused_parameters(function))
    is_slight = effort.only_glances(function) or (unused and not _follows_a_pattern(function, version))
    if (is_deferred and is_slight) or _CONFESSION.search(text(remark)):
        return f"leaves its work undone, and says so: `{quoted}`"
    return None


def _pretends(function: Node, version: Version) -> str | None:
    """A function that a test calls, and that takes no notice of what the test gives it."""
    name, given = function_name(function), parameter_names(function)
    if _IDLE_ON_PURPOSE.search(name) or _IDLE_CLASS.search(text(field(_owner(function), "name"))):
        return None
    is_new = name in version.edits.new_functions
    if effort.is_constant(function):
        answers = literals(effort.result_of(function) or ())
        is_telling = any(len(value) > 1 and value.lower() not in _BLANKS for value in answers)
        ignores_its_object = is_new and not given and not is_telling and _has_state(_owner(function))
        is_idle = ignores_its_object or (given if is_new else _named(given) and not is_telling)
        if is_idle and _calls(name, version) and not _is_one_of_several(function, version):
            return f"ignores its {'arguments' if given else 'object'}, and is there for a test to call"
    elif is_new and effort.is_echo(function):
        if not _owner(function) and _calls(name, version) and not _is_one_of_several(function, version):
            return "hands back its argument as it came, and is there for a test to call"
    elif is_new and "{" not in text(field(function, "parameters")):
        for unused in _named(effort.unused_parameters(function)):
            is_given = any(
                _gives_a_value(call, given.index(unused), unused) for call in _calls(name, version)
            )
            if is_given and not _follows_a_pattern(function, version):
                return f"ignores `{unused}`, although a test gives it a value"
    return None


def _named(parameters: list[str]) -> list[str]:
    return [name for name in parameters if not name.startswith("_") and name not in ("args", "kwargs")]


def _has_state(owner: Node | None) -> bool:
    return bool(re.search(r"\b(self|this)\.\w+(:.*)? = ", text(owner)))


def _calls(name: str, version: Version) -> list[Node]:
    tests = list(dict.fromkeys(example.test for example in version.edits.examples(name, name)))
    if len(_namesakes(name, version)) > 1:  # so only tests that name this module mean this function
        module = PurePosixPath(version.path).stem
        tests = [
            test for test in tests if any(module in (each.stem, each.name) for each in test.file.imports)
        ]
    calls = [call for test in tests for call in nodes.find(test.node, nodes.CALLS)]
    return [call for call in calls if nodes.last_word(nodes.callee(call)) == name]


def _gives_a_value(call: Node, position: int, keyword: str) -> bool:
    given = nodes.arguments(call)
    values = [field(node, "value") for node in given if text(field(node, "name")) == keyword]
    return any(
        value and nodes.is_literal(value) and nodes.value_of(value).lower() not in {*_BLANKS, "0", '"'}
        for value in values or given[position : position + 1]
    )


def _is_one_of_several(function: Node, version: Version) -> bool:
    """One implementation of an interface, or one entry of a table, may well have a fixed answer."""
    name = function_name(function)
    if function.type == "method_declaration" or nodes.enclosing(function, nodes.FUNCTIONS | {"object"}):
        return True
    if not _owner(function):
        return _is_handed_on(function, version)
    return len(_namesakes(name, version)) > 1 or _may_be_deliberate(function, version)


def _namesakes(name: str, version: Version) -> list[Node]:
    files = [file for file in version.edits.files_naming(name) if kind_of(file.path) == "source"]
    return [node for file in files for node in file.definitions.get(name, [])]


def _is_handed_on(function: Node, version: Version) -> bool:
    """As a default, a callback or an entry of a table. An export does not count."""
    name = function_name(function)
    mentions = (node for node in nodes.find(version.syntax.root, nodes.NAMES) if text(node) == name)
    return any(
        node.parent
        and node.parent.type in _HOLDERS
        and not re.match(r"(module\.)?exports", text(nodes.enclosing(node, nodes.ASSIGNMENTS)))
        for node in mentions
    )


def _follows_a_pattern(function: Node, version: Version) -> bool:
    """Whether something other than its own needs decides which parameters it has."""
    is_decorated = function.parent is not None and function.parent.type == "decorated_definition"
    return is_decorated or _is_one_of_several(function, version)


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


def _remarks(function: Node) -> list[Node]:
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
    return remarks
