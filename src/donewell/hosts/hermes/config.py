"""Lists the plugin in Hermes's `config.yaml`, without which it is not loaded. The rest stays as it is."""

import io
from pathlib import Path

from donewell.hosts.placement import rewrite
from donewell.project.errors import DwError

PLUGIN = "donewell"


def with_plugin(folder: Path, is_wanted: bool) -> str | None:
    """The file's new text, or None if it needs no change."""
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError
    from ruamel.yaml.util import load_yaml_guess_indent

    path = folder / "config.yaml"
    yaml = YAML()
    yaml.preserve_quotes, yaml.width = True, 100_000
    try:
        raw = path.read_bytes().decode("utf-8-sig") if path.exists() else ""
        values, indent, offset = load_yaml_guess_indent(raw.replace("\r\n", "\n"), yaml=yaml)
        preamble = raw.replace("\r\n", "\n") if values is None else ""  # comments alone load as nothing
        values = values or {}
        if not _set(values, is_wanted):
            return None
    except (YAMLError, UnicodeError, AttributeError, TypeError) as error:
        reason = " ".join(str(error).split())
        raise DwError(f"{path} cannot be parsed: {reason}. Repair it, then try again.") from None
    yaml.indent(mapping=(indent or 2) - (offset or 0), sequence=indent or 2, offset=offset or 0)
    text = io.StringIO()
    if values:
        yaml.dump(values, text)
    whole = (preamble and preamble.rstrip("\n") + "\n") + text.getvalue()
    return whole.replace("\n", "\r\n") if "\r\n" in raw else whole


def save(folder: Path, text: str | None) -> None:
    if text is not None:
        rewrite(folder / "config.yaml", text)


def _set(values: dict[str, dict[str, list[str]]], is_wanted: bool) -> bool:
    """Returns whether anything changed."""
    plugins = values.get("plugins") or {}
    has_changed = False
    for key, belongs in (("enabled", is_wanted), ("disabled", False)):
        names = plugins.get(key) or []
        if (PLUGIN in names) == belongs:
            continue
        has_changed = True
        (names.append if belongs else names.remove)(PLUGIN)
        plugins[key] = names
        if not names:
            del plugins[key]
    if has_changed:
        values["plugins"] = plugins
        if not plugins:
            del values["plugins"]
    return has_changed
