"""Reports the secrets that a change adds, without ever repeating them."""

import re
from collections import Counter
from collections.abc import Iterator

from donewell.project.change import Change, ChangedFile
from donewell.project.findings import Finding, Level, finding
from donewell.project.secrets import Confidence, Secret, find_secrets, scrub

_ILLUSTRATION = re.compile(
    r"(?i)(^|[/._-])(examples?|samples?|templates?|fixtures?|demos?|locales?)([/._-]|$)"
)
_REMEDY = (
    "Take it out, and read it from the environment or a secret store. If it is real and was ever "
    "committed, it must be revoked too. If it is no secret, tell the person with `dw ask`."
)


def secret_findings(change: Change) -> list[Finding]:
    added = [(file, line, secret) for file in change.files for line, secret in _added_secrets(file)]
    if not added:
        return []
    old_values = {
        file.old_text[secret.start : secret.end]
        for file in change.files
        for secret in find_secrets(file.old_text)
    }
    findings = []
    seen: Counter[tuple[str, str]] = Counter()
    for file, line, secret in added:
        value = file.new_text[secret.start : secret.end]
        level = _level(file, secret)
        if not level or value in old_values:
            continue
        # An id is a hash, against which a short password could be guessed. A random key cannot.
        about = value if secret.confidence >= Confidence.RANDOM else secret.kind
        seen[file.path, about] += 1
        message = f"{'A' if level == 'block' else 'What may be a'} secret was added: {scrub(secret.kind)}."
        about = f"{about} {seen[file.path, about]}"
        findings.append(finding("secret", level, message, _REMEDY, path=file.path, line=line, about=about))
    return findings


def _added_secrets(file: ChangedFile) -> Iterator[tuple[int, Secret]]:
    text, line, position = file.new_text, 1, 0
    for secret in find_secrets(text):
        line += text.count("\n", position, secret.start)
        position = secret.start
        last = line + text.count("\n", secret.start, secret.end)
        if secret.confidence > Confidence.POSSIBLE and not file.added_lines.isdisjoint(range(line, last + 1)):
            yield line, secret


def _level(file: ChangedFile, secret: Secret) -> Level | None:
    is_illustration = file.kind in ("test", "docs") or _ILLUSTRATION.search(file.path)
    if secret.confidence == Confidence.CERTAIN:
        # Tests need keys of their own making, but nobody can make a provider's token.
        return "notice" if is_illustration and secret.kind == "private key" else "block"
    if is_illustration or (file.kind == "lock" and "URL" not in secret.kind):
        return None
    return "block" if secret.confidence == Confidence.RANDOM else "notice"
