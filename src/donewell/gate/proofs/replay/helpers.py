"""Finds the helpers and data that serve only tests, although their paths do not say so."""

import posixpath
import re
from weakref import WeakKeyDictionary

from donewell.gate.syntax import read_syntax
from donewell.project.change import Change, ChangedFile
from donewell.project.kinds import Kind, kind_of, language_of

_MOST_SEARCHED = 20  # each reads both trees
_HELPER_PATH = re.compile(
    r"(?i)^(support|helpers?|testing|harness|specs?|samples|cases)[/.]"
    r"|(^|/)_*(test(ing)?[-_]?(util|helper|support|kit|lib|data)s?|fixtures?|factories|fakes|mocks|golden)_*[/.]"
)
_VAGUE = re.compile(r"(?i)helpers?[/.]|\w+\.|.*factories")
_MAY_PATCH = re.compile(r"(?i)patch|mock|setattr|(?<!self)(?<!this)\.\w+ = ")
_SPECIFIER = re.compile(r"""['"]([\w@~#./-]*/[\w./-]+)['"]""")
_found: WeakKeyDictionary[Change, set[str]] = WeakKeyDictionary()


def kind_in(change: Change, path: str) -> Kind:
    """As `kind_of`, but a changed file that serves only tests is a test file wherever it lies."""
    if change not in _found:
        suspects = [file for file in change.files if _may_serve_tests(file, change)][:_MOST_SEARCHED]
        _found[change] = {file.path for file in suspects if _serves_only_tests(file, change)}
    return "test" if path in _found[change] else kind_of(path)


def _may_serve_tests(file: ChangedFile, change: Change) -> bool:
    """Only tests use the outermost modules of a library too, so it takes a further sign."""
    if file.kind in ("test", "docs", "lock") or file.language in ("go", "rust"):
        return False
    # New code under a name like `helpers` may be the product's, and merely not in use yet.
    is_placed = _HELPER_PATH.search(file.path) and (
        bool(file.old and file.new) or not _VAGUE.match(file.path)
    )
    return bool(is_placed) or _patches_the_product(file, change)


def _serves_only_tests(file: ChangedFile, change: Change) -> bool:
    users = _users(file, change, change.base) | _users(file, change, change.tree)
    are_tests = bool(users) and all(kind_of(path) == "test" for path in users)
    return are_tests and not _is_under_test(file, users)


def _patches_the_product(file: ChangedFile, change: Change) -> bool:
    """Whether one version alone replaces something that another changed file defines."""
    if not file.language:
        return False
    edited = set(file.old_text.split("\n")) ^ set(file.new_text.split("\n"))
    if not any(map(_MAY_PATCH.search, edited)):
        return False
    versions = [read_syntax(file.path, text) for text in (file.old_text, file.new_text)]
    before, after = (
        {mock.target for mock in side.mocks_in(side.root)} if side else set() for side in versions
    )
    if before == after:
        return False
    others = (other for other in change.files if other is not file and other.kind == "source")
    naming = (other for other in others if any(name in other.new_text for name in before ^ after))
    parsed = (read_syntax(other.path, other.new_text) for other in naming)
    return any(other and not (before ^ after).isdisjoint(other.definitions) for other in parsed)


def _is_under_test(file: ChangedFile, users: set[str]) -> bool:
    """A test that is named after a module tests it, unless the module only wraps a namesake."""
    stem = _stem(file.path)
    has_own_test = any(re.fullmatch(rf"(test_)?{re.escape(stem)}(_test)?", _stem(path)) for path in users)
    wraps_a_namesake = re.search(
        rf"\b(import|from|require)\b.*[./]{re.escape(stem)}\b", file.old_text or file.new_text
    )
    return bool(file.language and has_own_test and not wraps_a_namesake)


def _users(file: ChangedFile, change: Change, tree: str) -> set[str]:
    folder, stem = posixpath.basename(posixpath.dirname(file.path)), _stem(file.path)
    words = [stem] if file.language else [posixpath.basename(file.path), folder or stem]
    listed = change.repo.git_or_none("grep", "-lzwFI", *(f"-e{word}" for word in words), tree) or ""
    paths = [name.partition(":")[2] for name in listed.split("\0")[:-1]]
    paths = [path for path in paths if path != file.path and language_of(path)]
    return {path for path, text in change.read(tree, paths).items() if _uses(path, text, file)}


def _uses(path: str, text: str, file: ChangedFile) -> bool:
    if not file.language:
        return True
    if file.language == "python":
        return bool(re.search(rf"\b(import|from|pytest_plugins)\b.*\b{re.escape(_stem(file.path))}\b", text))
    module = _module(file.path)
    for specifier in _SPECIFIER.findall(text):
        if specifier.startswith("."):
            if _module(posixpath.normpath(posixpath.join(posixpath.dirname(path), specifier))) == module:
                return True
        elif module.endswith(_module(specifier.partition("/")[2])):  # through an alias
            return True
    return False


def _module(path: str) -> str:
    return re.sub(r"(/(index|__init__))?(\.\w+)?$", "", path, count=1)


def _stem(path: str) -> str:
    return posixpath.basename(_module(path)).partition(".")[0]
