"""Questions about syntax nodes that have one answer in every grammar."""

from collections.abc import Callable, Container, Iterable, Iterator

from tree_sitter import Node


def types(names: str) -> frozenset[str]:
    return frozenset(names.split())


COMMENTS = types("comment line_comment block_comment")
STRINGS = types("string template_string interpreted_string_literal raw_string_literal string_literal regex")
NUMBERS = types("integer float number int_literal float_literal integer_literal")
LITERALS = (
    STRINGS | NUMBERS | types("true false none null undefined nil boolean_literal char_literal rune_literal")
)
NAMES = types(
    "identifier property_identifier field_identifier type_identifier package_identifier "
    "shorthand_property_identifier shorthand_property_identifier_pattern private_property_identifier"
)
CALLS = types("call call_expression new_expression")
FUNCTIONS = types(
    "function_definition lambda function_declaration function_expression arrow_function method_definition "
    "generator_function_declaration generator_function method_declaration func_literal function_item "
    "closure_expression"
)
CLASSES = types("class_definition class_declaration abstract_class_declaration class impl_item trait_item")
BRANCHES = types("if_statement elif_clause if_expression")
LOOPS = types("for_statement for_in_statement for_expression while_statement while_expression")
ASSIGNMENTS = types(
    "assignment assignment_expression variable_declarator short_var_declaration assignment_statement "
    "var_spec const_spec let_declaration const_item static_item"
)
MEMBERS = types("attribute member_expression selector_expression field_expression scoped_identifier")
COLLECTIONS = types(
    "list tuple set dictionary array object literal_value array_expression tuple_expression token_tree"
)
BLOCKS = types("block statement_block statement_list module program source_file")
_WRAPPERS = types(
    "parenthesized_expression await await_expression expression_statement as_expression non_null_expression "
    "satisfies_expression literal_element reference_expression"
)
_PUNCTUATION = types(", ;")
_INTERPOLATIONS = types("interpolation template_substitution")


def text(node: Node | None) -> str:
    return node.text.decode(errors="replace") if node and node.text else ""


def field(node: Node | None, *names: str) -> Node | None:
    """The first of these fields that the node has."""
    return next((child for name in names if node and (child := node.child_by_field_name(name))), None)


def parts(node: Node | None) -> list[Node]:
    return [child for child in node.named_children if child.type not in COMMENTS] if node else []


def line_of(node: Node) -> int:
    return node.start_point[0] + 1


def lines_spanned(node: Node) -> range:
    return range(node.start_point[0] + 1, node.end_point[0] + 2)


def walk(node: Node | None, enter: Callable[[Node], bool] | None = None) -> Iterator[Node]:
    """The node and its named descendants in source order. `enter` says which to look inside."""
    pending = [node] if node else []
    while pending:
        current = pending.pop()
        yield current
        if enter is None or current is node or enter(current):
            pending += current.named_children[::-1]


def find(node: Node | None, wanted: Container[str]) -> list[Node]:
    return [inner for inner in walk(node) if inner.type in wanted]


def own_nodes(function: Node | None) -> Iterator[Node]:
    """What a function holds, without the insides of the functions that it defines."""
    return walk(function, lambda inner: inner.type not in FUNCTIONS)


def ancestors(node: Node) -> Iterator[Node]:
    parent = node.parent
    while parent:
        yield parent
        parent = parent.parent


def enclosing(node: Node, wanted: Container[str]) -> Node | None:
    return next((outer for outer in ancestors(node) if outer.type in wanted), None)


def contains(outer: Node | None, inner: Node) -> bool:
    return bool(outer and outer.start_byte <= inner.start_byte and inner.end_byte <= outer.end_byte)


def unwrap(node: Node) -> Node:
    """Look through parentheses, `await`, casts and the like."""
    while (inner := parts(node)) and (
        node.type in _WRAPPERS or (node.type == "expression_list" and len(inner) == 1)
    ):
        node = inner[0]
    return node


def is_literal(node: Node) -> bool:
    return node.type in LITERALS and not any(part.type in _INTERPOLATIONS for part in node.named_children)


def value_of(literal: Node) -> str:
    """A literal in one spelling: a string starts with a double quote, and a number has no underscores."""
    if literal.type in STRINGS:
        return '"' + text(literal).lstrip("rbfuRBFU#").rstrip("#").strip("'\"`")
    return text(literal).replace("_", "")


def leaves(node: Node | None, without: Container[Node] = ()) -> Iterator[Node]:
    """The words, literals and operators of a node, without comments and separators."""
    pending = [node] if node else []
    while pending:
        current = pending.pop()
        if current.type in COMMENTS or current.type in _PUNCTUATION or current in without:
            continue
        if current.child_count == 0 or is_literal(current):
            yield current
        else:
            pending += current.children[::-1]


def tokens(node: Node | None, without: Container[Node] = ()) -> tuple[str, ...]:
    """Equal for two pieces of code that differ only in layout, comments and quotes."""
    return tuple(value_of(leaf) if is_literal(leaf) else text(leaf) for leaf in leaves(node, without))


def names_in(node: Node | None) -> set[str]:
    return {text(inner) for inner in walk(node) if inner.type in NAMES}


def literals_in(node: Node | None) -> list[str]:
    return [value_of(leaf) for leaf in leaves(node) if is_literal(leaf)]


def callee(call: Node) -> str:
    """What a call names, such as `assert.equal`, without the arguments of calls on the way."""
    words = []
    node = field(call, "function", "constructor", "macro")
    while node:
        node = unwrap(node)
        if node.type in MEMBERS:
            words.append(text(field(node, "attribute", "property", "field", "name")))
            node = field(node, "object", "operand", "value", "path")
        elif node.type in CALLS or node.type == "generic_function":
            node = field(node, "function", "constructor")
        else:
            words.append(text(node) if node.child_count == 0 else "")
            break
    return ".".join(reversed(words))


def last_word(dotted: str) -> str:
    return dotted.rpartition(".")[2]


def arguments(call: Node) -> list[Node]:
    given = field(call, "arguments")
    return (
        parts(given) if given and given.type in ("arguments", "argument_list") else [given] if given else []
    )


def statements(block: Node | None) -> list[Node]:
    """The statements of a body, without a docstring. An expression body is its own statement."""
    if block is None or block.type not in BLOCKS:
        return [block] if block else []
    inner = parts(block)
    if len(inner) == 1 and inner[0].type == "statement_list":
        return parts(inner[0])
    has_docstring = inner and inner[0].type == "expression_statement" and unwrap(inner[0]).type == "string"
    return inner[1:] if has_docstring else inner


def assigned(assignment: Node) -> tuple[Node | None, Node | None]:
    """The target and the value."""
    return field(assignment, "left", "name", "pattern"), field(assignment, "right", "value")


def splice(source: str, edits: Iterable[tuple[int, int, str]]) -> str:
    """Replace ranges of bytes. An edit inside an earlier one is dropped."""
    content, pieces, position = source.encode(errors="replace"), [], 0
    for start, end, replacement in sorted(edits, key=lambda edit: (edit[0], -edit[1])):
        if start >= position:
            pieces += [content[position:start], replacement.encode()]
            position = end
    return b"".join([*pieces, content[position:]]).decode(errors="replace")
