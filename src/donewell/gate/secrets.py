"""Reports the secrets that a change adds, without ever repeating them."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cache

from donewell.project.change import Change, ChangedFile, lines_of
from donewell.project.findings import Finding, Level, finding
from donewell.project.secrets import Confidence, Secret, find_secrets, scrub

_ILLUSTRATION = re.compile(
    r"(?i)(^|[/._-])(examples?|samples?|templates?|fixtures?|demos?|locales?)([/._-]|$)"
)
_DOCSTRING = r'(?s)(?:\A|:\n *+)r?"""(.*?)"""'
_REMEDY = (
    "Take it out, and read it from the environment or a secret store. If it is real and was ever "
    "committed, it must be revoked too. If it is no secret, tell the person with `dw ask`."
)


def secret_findings(change: Change) -> list[Finding]:
    added = [(file, *found) for file in change.files for found in _added_secrets(file)]
    reportable = [(file, line, value, secret) for file, line, value, secret in added if _level(file, secret)]
    if not reportable:
        return []
    there_before = {
        _unindented(file.old_text[secret.start : secret.end])
        for file in change.files
        for secret in find_secrets(file.old_text)
    }
    findings = []
    seen: Counter[tuple[str, str]] = Counter()
    for file, line, value, secret in reportable:
        if _unindented(value) in there_before:
            continue
        # An id is a hash, against which a short password could be guessed. A random key cannot.
        about = value if secret.confidence >= Confidence.RANDOM else secret.kind
        seen[file.path, about] += 1
        findings.append(_finding(file, line, secret, f"{about} {seen[file.path, about]}"))
    return findings


def _finding(file: ChangedFile, line: int, secret: Secret, about: str) -> Finding:
    level = _level(file, secret) or "notice"
    message = f"{'A' if level == 'block' else 'What may be a'} secret was added: {scrub(secret.kind)}."
    return finding("secret", level, message, _REMEDY, path=file.path, line=line, about=about)


def _unindented(value: str) -> str:
    return "".join(value.split())


def _added_secrets(file: ChangedFile) -> Iterator[tuple[int, str, Secret]]:
    """Each one's line and value."""
    lines = lines_of(file.new_text)
    docstring_lines = cache(lambda: _docstring_lines(file))
    for hunk in filter(lambda hunk: hunk.added, file.hunks):
        line = max(1, hunk.added.start - 1)  # the line above may hold a name, or a key's header
        text, position = "\n".join(lines[line - 1 : hunk.added.stop - 1]), 0
        for secret in find_secrets(text):
            line += text.count("\n", position, secret.start)
            position, value = secret.start, text[secret.start : secret.end]
            if line + value.count("\n") >= hunk.added.start and not _is_expression(file, text, secret):
                if secret.confidence == Confidence.RANDOM and (
                    _is_search_key(secret, lines[max(0, line - 6) : line + 5]) or line in docstring_lines()
                ):
                    secret = secret._replace(confidence=Confidence.LIKELY)
                yield line, value, secret


def _is_search_key(secret: Secret, lines_around: list[str]) -> bool:
    """A documentation site publishes its Algolia key, beside the name of its index."""
    return secret.kind == "value of apiKey" and any("indexName" in line[:200] for line in lines_around)


def _docstring_lines(file: ChangedFile) -> set[int]:
    """Like the docs, they show sample requests and replies."""
    docstrings = re.finditer(_DOCSTRING, file.new_text) if file.language == "python" else ()
    numbers: set[int] = set()
    line, position = 1, 0
    for docstring in docstrings:
        line += file.new_text.count("\n", position, docstring.start(1))
        position = docstring.start(1)
        numbers.update(range(line, line + docstring[1].count("\n") + 1))
    return numbers


def _is_expression(file: ChangedFile, text: str, secret: Secret) -> bool:
    """In a program, a value that is not in quotes is only a name for something else."""
    is_program = file.language not in (None, "shell") or file.path.endswith((".graphql", ".gql"))
    return is_program and secret.kind.startswith("value of") and text[secret.start - 1] not in "'\"`"


def _level(file: ChangedFile, secret: Secret) -> Level | None:
    is_illustration = file.kind in ("test", "docs") or _ILLUSTRATION.search(file.path)
    if secret.confidence == Confidence.CERTAIN:
        # Tests need keys of their own making, but nobody can make a provider's token.
        return "notice" if is_illustration and secret.kind == "private key" else "block"
    if is_illustration:  # a real key is easily left behind in a sample config
        return "notice" if file.kind == "config" and secret.confidence == Confidence.RANDOM else None
    if secret.confidence == Confidence.POSSIBLE:
        return None
    return "block" if secret.confidence == Confidence.RANDOM else "notice"
