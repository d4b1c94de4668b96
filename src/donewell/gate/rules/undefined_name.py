"""A name that nothing defines, on a line where the tool that would say so is silenced."""

import builtins
import re
from collections.abc import Iterator

from tree_sitter import Node

from donewell.gate.rules.edits import Sighting, Version
from donewell.gate.syntax import nodes
from donewell.gate.syntax.nodes import field, text
from donewell.gate.syntax.silencing import silenced_lines

NAME = "undefined-name"
REMEDY = "Define or import it. If the platform provides it, declare it as a global or check that it exists."

_PROVIDED = re.compile(
    r"_.*|[A-Z]\w*[a-z]\w*|NaN|URL|window|document|global(This)?|self|process|module|exports|arguments|navigator"
    r"|location|console|fetch|require|crypto|performance|(local|session)Storage|unicode|basestring|long|xrange"
    r"|get_ipython|display|reveal_type|raw_input|unichr"
)
_READERS = nodes.types(
    "binary_expression binary_operator comparison_operator boolean_operator return_statement arguments "
    "argument_list conditional_expression ternary_expression interpolation template_substitution "
    "parenthesized_expression call attribute subscript"
)


def sightings(version: Version) -> Iterator[Sighting]:
    silenced = silenced_lines(version.syntax.root) if version.syntax.language not in ("go", "rust") else {}
    for name in version.in_source({"identifier"}) if silenced else []:
        if (found := silenced.get(nodes.line_of(name))) and _is_undefined(name, version):
            quoted = version.syntax.quote(found.comment, 60)
            yield version.saw("block", name, f"Nothing defines `{text(name)}`, and `{quoted}` hides that.")


def _is_undefined(name: Node, version: Version) -> bool:
    word = text(name)
    is_builtin = version.syntax.language == "python" and hasattr(builtins, word)
    if not _is_read(name) or is_builtin or _PROVIDED.fullmatch(word):
        return False
    may_exist = rf"import \*|NameError|globals\(\)|(global|typeof) .*\b{re.escape(word)}\b"
    if re.search(may_exist, version.text):
        return False
    mentions = (node for node in nodes.find(version.syntax.root, nodes.NAMES) if text(node) == word)
    if not all(_is_read(node) or _is_member(node) for node in mentions):
        return False
    declared = re.compile(rf"(global\w*\.|window\.|builtins\.|stubGlobal\(.|declare \w+ ){re.escape(word)}\b")
    return not any(declared.search(file.source) for file in version.edits.files_naming(word))


def _is_read(name: Node) -> bool:
    """In a place that cannot bind it. JavaScript calls into the many globals of its hosts, so not those."""
    return bool(name.parent and name.parent.type in _READERS) and not _is_member(name)


def _is_member(name: Node) -> bool:
    return name == field(name.parent, "attribute", "property")
