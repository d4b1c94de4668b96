"""Finds what a change offers that was not there before: endpoints, commands, modules, public names."""

import re
from collections.abc import Iterator

from donewell.gate.tiers import Signal
from donewell.gate.tiers.code import Line
from donewell.gate.tiers.edits import Edit
from donewell.project.findings import listing

MANY_PUBLIC_NAMES = 5
MODULE_LINES = 40

_ENTRY_POINTS = {
    "endpoint": re.compile(
        r"""^\s*@\w+\.(?:route|get|post|put|patch|delete|websocket)\("""
        r"""|^\s*@(?:Get|Post|Put|Patch|Delete)\w*\("""
        r"""|^\s*(?:\w*(?:[aA]pp|[rR]outer|[sS]erver|[mM]ux)|api|fastify|http|r)"""
        r"""\.(?i:get|post|put|patch|delete|route|handle(?:func)?)\(\s*['"`](?:[A-Z]+ )?/"""
        r"""|^\s*(?:re_)?path\(r?['"]|^\s*\.route\("/|^\s*#\[(?:get|post|put|patch|delete)\("/"""
        r"""|^export (?:async )?function (?:GET|POST|PUT|PATCH|DELETE)\b"""
        r"""|^\s*def do_(?:GET|POST|PUT|PATCH|DELETE)\b"""
    ),
    "command": re.compile(r"""^\s*@[\w.]+\.command\b|\.add_parser\(|\.command\(['"]\w|&cobra\.Command\{"""),
}
_EXPORT = re.compile(
    r"export (?:default )?(?:async )?(?:function\*? |class |const (?=\w+ = (?:async |\()))(\w+)"
)
_PUBLIC_NAME = {
    "python": re.compile(r"(?:async def|def|class) ([A-Za-z]\w*)"),
    **dict.fromkeys(("javascript", "typescript", "tsx"), _EXPORT),
    "go": re.compile(r"(?:func|type) ([A-Z]\w*)"),
    "rust": re.compile(r"pub (?:async |const |unsafe )*(?:fn|struct|enum|trait) (\w+)"),
}
_PRIVATE_PATH = re.compile(r"(^|/)(_[^_]|internal/|scripts/)")


def new_surface(edits: list[Edit]) -> Iterator[Signal]:
    sources = [edit for edit in edits if edit.is_source]
    for noun, pattern in _ENTRY_POINTS.items():
        added = [(edit, line) for edit in sources for line in edit.added if _declares(pattern, line)]
        if len(added) > sum(_declares(pattern, line) for edit in sources for line in edit.removed):
            yield Signal(2, f"new {noun} at {added[0][0].file.path}:{added[0][1].number}")
    before = {name for edit in sources for name in _public_names(edit, edit.removed)}
    names = []
    for edit in sources:
        if _PRIVATE_PATH.search(edit.file.path):
            continue
        new = [name for name in _public_names(edit, edit.added) if name not in before]
        names += new
        if new and not edit.file.old and len(edit.added) >= MODULE_LINES:
            yield Signal(2, f"new module {edit.file.path}")
    after = {name for edit in sources for name in _public_names(edit, edit.added)}
    if len(set(names)) - len(before - after) >= MANY_PUBLIC_NAMES:  # a renamed one is not new
        yield Signal(2, f"new public names: {listing(list(dict.fromkeys(names)), 3)}")


def _declares(pattern: re.Pattern[str], line: Line) -> bool:
    return bool(line.code.strip() and pattern.search(line.text[:300]))


def _public_names(edit: Edit, lines: list[Line]) -> list[str]:
    pattern = _PUBLIC_NAME.get(edit.file.language or "")
    return [match[1] for line in lines if pattern and (match := pattern.match(line.code))]
