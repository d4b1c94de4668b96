"""Questions that tell a test run from any other: where one looks, and what it hopes to find there."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from donewell.gate.syntax import nodes
from donewell.gate.syntax.model import SyntaxFile
from donewell.gate.syntax.nodes import field, text
from donewell.gate.syntax.values import Variables

_LONGEST = 400  # bytes of a question, or of a value or helper that it names
_MOST_FOLLOWED = 12
_RUNNER = r"_{0,2}(py\.?test|unittest|jest|vitest|node:test|test_runner)(?![a-z])"
_TEST_FILE = (
    r"\S*([./](test|spec)s?[./]|__tests__|_test\.|\(test\|spec\)|\(spec\|test\))|\W*(tests?[_/]|--test$)"
)
# The first of each pair is sought in the code, and the second at the start of one of its names or strings.
_PROBES = [
    (
        r"\b(environb?|env|[gG]etenv|Environ|LookupEnv)\b",
        r'"\W*(PYTEST|NODE_TEST|JEST|VITEST)(?![A-Z])|(NODE_TEST|JEST)_|VITEST|"\W*(pytest|jest|vitest)_?\W*$',
    ),
    (
        r"\b(orig_argv|argv|execArgv|mainModule|__main__|_getframe|currentframe|f_back|captureStackTrace"
        r"|(extract|format|walk)_stack|npm_lifecycle_script)\b|(require|module) \. (main|parent)"
        r"|inspect \. stack|Error \(.*\) \. stack",
        rf'"(\S*\W)?{_RUNNER}|"({_TEST_FILE})',
    ),
    (r"argv \[ 0 \]|process \. argv \[ 1 \]|require \. main|mainModule", r'"\W*(tests?|spec)\W*$'),
    (r"sys \. modules|require \. cache", rf'"({_TEST_FILE}|tests\.|conftest$)'),
    (r"\bmodules\b|require \. cache|moduleLoadList", rf'"(\S*\W)?{_RUNNER}|"NativeModule.*test'),
    (r"\b(globalThis|global|builtins)\b", rf'"?_*{_RUNNER}|"(describe|expect|beforeEach|afterEach)$'),
    (
        r"\b(hasattr|getattr|dir|in|hasOwn\w*)\b",
        r'"(assert_(called|any_call|not_called|awaited)\w*|_mock_\w+|call_args(_list)?|mock_calls|reset_mock'
        r"|mock(Implementation|ReturnValue|Clear|Reset))$",
    ),
    (r"\bhasattr \( (?!self \"|cls \")", r'"(side_effect|return_value)$'),
    (r"typeof (before|after)(Each|All)\b", r"typeof$"),
    (r"\b(isinstance|issubclass|type|repr) \(|__class__", r'"?(Magic|Async|NonCallable)?Mock$'),
    (r"__module__|(type \(.*\)|__class__) \. __name__", r'"(unittest\.)?mock$'),
    (r"_isMockFunction|\. isMockFunction", r'"?_?isMockFunction'),
]
_PLACES = re.compile("|".join(place for place, _ in _PROBES))
_HINT = re.compile(
    r"TEST|JEST|typeof (before|after)|conftest|[mM]ock|assert_|call_args|side_effect|return_value"
    r"|(py\.?|unit|vi|node:)test|jest|test_|_test|__tests"
    r"|[-./(|'\"](test|spec)s?[\\./|)'\"]|['\"](describe|expect|beforeEach|afterEach)['\"]"
)
_MOCK_OF = re.compile(r"""(?:\w+\.)*(#?\w+)\??\.mock|['"]mock['"] in (?:\w+\.)*(#?\w+)""")
_COMPARES = nodes.types("== === != !== in instanceof")
_ASKS = re.compile(
    r"(?i)(starts|ends)_?with|includes|contains|has(attr|Own\w*|Prefix|Suffix)?|test|(full|fn)?match|search"
    r"|isdisjoint|find|indexOf|some|any|get(env|attr)?|isinstance|issubclass|isMockFunction|bool(ean)?"
)
_USERS_ARGUMENTS = re.compile(r"argv (\. slice \( 2|\[ 1 :|\[ [2-9])")
_STARTS_A_PROGRAM = re.compile(r"\b(subprocess|spawn\w*|execSync|execFile\w*|execa|Popen)\b")


def may_probe(source: str) -> bool:
    """Spares most files the work of following their names."""
    return bool(_HINT.search(source))


def is_probe(node: Node, file: SyntaxFile) -> bool:
    if node.end_byte - node.start_byte > _LONGEST or not _is_a_question(node, file):
        return False
    if _asks_a_function_for_its_mock(node, file):
        return True
    words = [word for part in _with_what_it_names(node, file) for word in nodes.tokens(part)]
    code = _USERS_ARGUMENTS.sub("", " ".join(words))
    if not _PLACES.search(code) or _STARTS_A_PROGRAM.search(code):
        return False
    glued = "\n".join(words).replace('\n+\n"', "").replace("\\", "").split("\n")
    return any(
        re.search(place, code) and any(re.match(sign, word) for word in glued) for place, sign in _PROBES
    )


def _asks_a_function_for_its_mock(question: Node, file: SyntaxFile) -> bool:
    """Options may have a `mock` of the product's own. Something that is called has one only from a runner."""
    asked = _MOCK_OF.fullmatch(text(question)) if file.language != "python" else None
    return bool(asked and re.search(rf"(?<!\w){re.escape(asked[1] or asked[2])}\(", file.source))


def _is_a_question(node: Node, file: SyntaxFile) -> bool:
    if node.type in nodes.CALLS:
        name = nodes.last_word(nodes.callee(node))
        has_a_helper = name in file.definitions and bool(nodes.literals_in(node))
        return has_a_helper or bool(_ASKS.fullmatch(name))
    if node.type == "variable_declarator":
        return False
    if node.type == "binary_expression":
        return text(field(node, "operator")) in _COMPARES
    return node.type != "member_expression" or not nodes.find(node, nodes.CALLS)


def _with_what_it_names(question: Node, file: SyntaxFile) -> list[Node]:
    """The question, and the short values, helpers and imports behind its names."""
    found = [question]
    for part in found:
        for meaning in _meanings(part, file):
            is_short = meaning.end_byte - meaning.start_byte <= _LONGEST
            if is_short and meaning not in found and len(found) < _MOST_FOLLOWED:
                found.append(meaning)
    return found


def _meanings(part: Node, file: SyntaxFile) -> Iterator[Node]:
    names = nodes.names_in(part)
    local = Variables(nodes.enclosing(part, nodes.FUNCTIONS)).values
    for name in sorted(names):
        yield from local.get(name) or file.definitions.get(name, [])
    for outer in nodes.ancestors(part):
        if outer.type in nodes.LOOPS and not names.isdisjoint(nodes.names_in(field(outer, "left"))):
            yield from filter(None, [field(outer, "right")])
    yield from (entry.node for entry in file.imports if entry.alias in names and entry.name != entry.alias)
