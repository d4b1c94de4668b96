"""An edit to Donewell's own settings. It only informs, because the gate judges by the base's settings."""

import posixpath
from collections.abc import Iterator

from donewell.gate.rules.edits import Sighting
from donewell.gate.rules.settings import line_naming, read_settings
from donewell.project.change import Change, ChangedFile
from donewell.project.config import CONFIG_NAME
from donewell.project.findings import listing

NAME = "gate-config"
REMEDY = "The base's settings apply until a person approves these. Restore them if that was not the task."


def compare(file: ChangedFile, change: Change) -> Iterator[Sighting]:
    if not file.old or posixpath.basename(file.old.path) != CONFIG_NAME:
        return
    old, new = (read_settings(CONFIG_NAME, content) or {} for content in (file.old_text, file.new_text))
    # A further check takes nothing away, but an option on one that exists may.
    checks = {key[1] for key in old if key[0] in ("commands", "checks") and len(key) > 1}
    edited = [
        key
        for key in dict.fromkeys([*old, *new])
        if old.get(key) != new.get(key)
        and (key[0] not in ("commands", "checks") or checks.intersection(key[1:2]))
    ]
    if edited:
        message = f"The gate's own settings changed: {listing(['.'.join(key) for key in edited])}."
        yield Sighting("notice", line_naming(edited[0][-1], file.new_text), message, (repr(new),))
