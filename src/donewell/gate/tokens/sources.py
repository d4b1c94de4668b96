"""Collects a project's design tokens: custom properties, Sass and Less variables, Tailwind, and its doc."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from donewell.gate.syntax import nodes, parse
from donewell.gate.tokens.styles import SCRIPTS, STYLESHEETS, TEMPLATES, declarations
from donewell.gate.tokens.values import COLOUR, LENGTH, Colour, colour_of, pixels_of
from donewell.project.change import MAX_TEXT_BYTES, Change
from donewell.project.kinds import kind_of
from donewell.project.repo import Repo

DESIGN_SYSTEM = "docs/design-system.md"
_MANIFESTS = ("package.json", "pyproject.toml", "go.mod", "Cargo.toml")
NO_TOKENS_THERE = re.compile(r"@media print|@font-face|@property|@page|forced-colors")
_NAMED_AS_A_THEME = re.compile(r"token|\bvar(s|iables)\b|theme|colou?rs\b|settings\.|palette|global")
_MOST_FILES = 300
_A_THEME_HAS = 8  # so many custom properties make any rule of a theme's file count
_GLOBAL = re.compile(r"(^|,) ?(:root|html|body|:host|@theme|\[data-(\w+-)?theme)")
# Nobody's design system, or a place where a variable does not work.
_APART = re.compile(
    r"(^|/)(vendor(ed)?|third[-_]party|node_modules|dist|build|e?mails?|mailers?|\.storybook)/"
    r"|\.min\.|\.stories\.|\bprint\.\w+$",
    re.IGNORECASE,
)
_BRINGS_A_LOOK = (
    r"<style|stylesheet|(style|sx)=|styled[.(]|css`|[.]css|ThemeProvider"
    r"|tailwind|bootstrap|bulma|@mui/|@chakra-ui/|@mantine/|vuetify|[\"']antd[\"']"
)
_SCALES = {
    "space": r"spac(e|er|ing)|gap|gutter",
    "font size": r"font-?size|text(-size)?|fs|font|type",
    "radius": r"(border-?)?radius|radii|rounded",
}


class Token(NamedTuple):
    name: str  # as it is written where it is used
    written: str
    kind: str  # "colour", or a key of _SCALES
    value: Colour | float
    path: str
    scope: str  # the folder or the file in which it can be taken for granted


def is_apart(path: str) -> bool:
    return kind_of(path) in ("test", "docs") or bool(_APART.search(path))


def has_styles(repo: Repo, tree: str) -> bool:
    """Whether there is any look, its own or a library's, from which a design system could be derived."""
    for pattern, suffixes in (
        ("[{:]", STYLESHEETS),
        (_BRINGS_A_LOOK, (*TEMPLATES, *SCRIPTS, "package.json")),
    ):
        kinds = [f"*{suffix}" for suffix in suffixes]
        listed = repo.git_or_none("grep", "-lzIE", "-e", pattern, tree, "--", *kinds) or ""
        paths = (name.partition(":")[2] for name in listed.split("\0")[:-1])
        if any(not is_apart(path) and not path.startswith(("doc/", "docs/")) for path in paths):
            return True
    return False


def tokens_in(change: Change) -> list[Token]:
    """Of the changed tree, so that a token which the change adds counts too."""
    repo, tree = change.repo, change.tree
    defines = r"(^|[{;[:space:]])(--|[$@])[[:alnum:]_-]+[[:space:]]*:"
    kinds = [f"*{suffix}" for suffix in (*STYLESHEETS, *TEMPLATES)]
    listed = repo.git_or_none("grep", "-lzIE", "-e", defines, tree, "--", *kinds) or ""
    paths = [path for name in listed.split("\0")[:-1] if not is_apart(path := name.partition(":")[2])]
    paths.sort(key=lambda path: not _NAMED_AS_A_THEME.search(path))
    others = repo.git_list(
        *("diff-tree", "-r", "-z", "--name-only", repo.empty_tree(), tree, "--"),
        *(f"*{name}" for name in (*_MANIFESTS, "tailwind.config.*", DESIGN_SYSTEM)),
    )
    packages = {posixpath.dirname(path) for path in others if path.endswith(_MANIFESTS)}
    others = [p for p in others if p.endswith(DESIGN_SYSTEM) or not (p.endswith(_MANIFESTS) or is_apart(p))]
    tokens: list[Token] = []
    for path, text in change.read(tree, paths[:_MOST_FILES] + others).items():
        pairs = list(_definitions(path, text)) if len(text) < MAX_TEXT_BYTES else []
        tokens += _tokens_of(pairs, path, _scope(path, packages))
    return tokens


def _definitions(path: str, text: str) -> Iterator[tuple[str, str]]:
    if path.endswith(DESIGN_SYSTEM):
        return _of_the_document(text)
    if "tailwind.config." in path:
        return _of_tailwind(parse("typescript", text).root_node, [])
    return _of_styles(path, text)


def _scope(path: str, packages: set[str]) -> str:
    if path.endswith(DESIGN_SYSTEM):
        return path.removesuffix(DESIGN_SYSTEM).rstrip("/")
    if path.endswith(TEMPLATES) and not re.search(r"(?i)\b(app|base|layouts?)\b|layout\.", path):
        return path
    while path and path not in packages:
        path = posixpath.dirname(path)
    return path


def _of_styles(path: str, text: str) -> Iterator[tuple[str, str]]:
    """A component's own variables are no tokens, however many it has."""
    found = [each for each in declarations(path, text) if each.name.startswith(("--", "$", "@"))]
    per_rule = Counter(each.within for each in found)
    is_a_theme = bool(_NAMED_AS_A_THEME.search(path))
    for each in found:
        if not each.name.startswith("--"):
            if not each.within and (is_a_theme or "/_" in f"/{path}" or per_rule[()] >= _A_THEME_HAS):
                yield each.name, each.value.replace("!default", "")
        elif each.within and not NO_TOKENS_THERE.search(" ".join(each.within)):
            is_global = bool(_GLOBAL.search(each.within[-1]))
            if is_global or (is_a_theme and per_rule[each.within] >= _A_THEME_HAS):
                yield f"var({each.name})", each.value


def _of_the_document(text: str) -> Iterator[tuple[str, str]]:
    """A row of a table, a bullet or a line of code that has a name, and then a value."""
    for line in text.split("\n"):
        named = re.match(r"[\s|*+`-]*?((?:--|\$)?[A-Za-z][\w.-]*)[`*\s]*(?:[|:=\u2013\u2014]| - )(.*)", line)
        if named and (value := COLOUR.search(named[2]) or LENGTH.search(named[2])):
            is_a_word = value[0].isalpha()  # `white` in prose is no token's value
            if not is_a_word or named[2].strip(" `;|") == value[0]:
                yield f"var({named[1]})" if named[1].startswith("--") else named[1], value[0]


def _of_tailwind(node: Node, keys: list[str]) -> Iterator[tuple[str, str]]:
    if node.type == "pair":
        keys = [*keys, nodes.text(node.named_children[0]).strip("'\"")]
        value = node.named_children[-1]
        value = value.named_children[0] if value.type == "array" and value.named_children else value
        if value.type == "string" and "theme" in keys:
            name = ".".join(
                key for key in keys[keys.index("theme") + 1 :] if key not in ("extend", "DEFAULT")
            )
            if name.startswith(("colors", "spacing", "fontSize", "borderRadius")):
                yield name, nodes.text(value)[1:-1]
    for child in node.named_children:
        yield from _of_tailwind(child, keys)


def _tokens_of(pairs: list[tuple[str, str]], path: str, scope: str) -> Iterator[Token]:
    """A name's first value counts. A later one is for another theme or a wider screen."""
    first = dict(reversed(pairs))
    words = {name: re.sub(r"^(var\(--|[$@])|\)$", "", name) for name, _ in pairs}
    starts = Counter(word.partition("-")[0] for word in words.values())
    prefixes = "|".join(
        re.escape(start) for start, count in starts.items() if count > max(_A_THEME_HAS, len(words) / 2)
    )
    for name, word in words.items():
        written = first[name].strip()
        if colour := colour_of(written):
            yield Token(name, written, "colour", colour, path, scope)
        elif pixels := pixels_of(written):
            # `--sidebar-gap` belongs to one component, and is no step of a scale.
            for kind, pattern in _SCALES.items():
                if re.match(rf"(?i)(({prefixes}|\w{{1,2}}|base|default)-)?({pattern})([-._\d]|$)", word):
                    yield Token(name, written, kind, pixels, path, scope)
