"""Tells from a path what a file is for, and which language it is in."""

import posixpath
import re
from typing import Literal

Kind = Literal["source", "test", "docs", "config", "lock", "asset"]

LANGUAGES = {
    extension: language
    for language, extensions in {
        "python": ".py .pyi",
        "javascript": ".js .mjs .cjs .jsx",
        "typescript": ".ts .mts .cts",
        "tsx": ".tsx",
        "go": ".go",
        "rust": ".rs",
        "shell": ".sh .bash .zsh",
        "ruby": ".rb",
        "sql": ".sql",
        "markup": ".html .htm .vue .svelte .astro .jinja .j2",
        "style": ".css .scss .less",
        "c-like": ".c .h .cc .cpp .hpp .cs .java .kt .swift .scala .php .dart .proto",
    }.items()
    for extension in extensions.split()
}

_LOCK = re.compile(r"(^|/)([^/]+\.lockb?|(package-lock|npm-shrinkwrap)\.json|pnpm-lock\.yaml|go\.sum)$")
_TEST = re.compile(
    r"(^|/)(tests?|__tests__|__mocks__|__snapshots__|__fixtures__|__e2e__|testdata|e2e|cypress)/"
    r"|(^|/)(test_[^/]*\.py|[^/]*_test\.(py|go)|tests?\.(py|rs|[cm]?[jt]s)|conftest\.py|[^/]*_spec\.rb)$"
    r"|(^|/)(([^/]+\.)?Tests/|androidTest/|spec/.*\.rb$)|_test\.(c|cc|cpp)$"
    r"|[._-](test|spec|test-d)\.[cm]?[jt]sx?$|\.snap$"
)
# What the workflow itself writes: documents, their pages, and pictures of the app.
_PAPERS = re.compile(
    r"^docs/(research|brainstorms|specs|plans|solutions|reviews|qa|design-reviews|pipeline)/"
    r".*\.(md|html|png|json)$"
)
_DOCS = re.compile(
    r"\.(md|mdx|rst|adoc)$|^docs?/.*\.txt$|(^|/)docs/qa/evidence/"
    r"|(^|/)(README|LICEN[CS]E|COPYING|NOTICE|AUTHORS|CHANGES|CHANGELOG|CONTRIBUTORS)([-_][A-Z0-9]+)?(\.txt)?$"
)
_CONFIG = re.compile(
    r"(^|/)\.[^/]+$|^\.(github|circleci|ci|claude|vscode|devcontainer|husky|cargo)/"
    r"|\.(toml|ini|cfg|ya?ml|mk)$|\.config\.[cm]?[jt]s(on)?$"
    r"|(^|/)(package\.json|[jt]sconfig[^/]*\.json|biome\.jsonc?|pyrightconfig\.json|go\.(mod|work)|setup\.py"
    r"|noxfile\.py|Pipfile|(GNUm|M|m)akefile|[Jj]ustfile|Dockerfile[^/]*|MANIFEST\.in|CODEOWNERS"
    r"|(requirements|constraints)[^/]*\.(txt|in)|requirements/[^/]+\.(txt|in))$"
)


def language_of(path: str) -> str | None:
    return LANGUAGES.get(posixpath.splitext(path)[1].lower())


def is_paper(path: str) -> bool:
    return bool(_PAPERS.match(path))


def kind_of(path: str) -> Kind:
    """Fixtures and snapshots count as tests. An asset is whatever else ships: data, images, templates."""
    if _LOCK.search(path):
        return "lock"
    if _TEST.search(path):
        return "test"
    if _DOCS.search(path) or is_paper(path):
        return "docs"
    if _CONFIG.search(path):
        return "config"
    return "source" if language_of(path) else "asset"
