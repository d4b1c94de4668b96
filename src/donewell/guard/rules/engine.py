"""Keeps every agent from writing Donewell's records, its config, its code and the host's hook settings."""

import os

import donewell
from donewell.guard.case import Case, Objection
from donewell.guard.effects import Access
from donewell.guard.host import settings_folder
from donewell.guard.paths import inside, name_of, real
from donewell.guard.policy import CONFIG_NAME
from donewell.guard.roles import DEFAULT_LANES
from donewell.guard.rules.person import HOOKS_STAY_ON

_PROJECT_SETTINGS = (".claude/settings.json", ".claude/settings.local.json")
_HOLDERS = "refs .claude opencode .opencode .omp agent .hermes .codex plugins extensions agents"
# In the folder of the host at work: Donewell's own files, and the settings that could switch them off.
_HOOK_SETTINGS = {
    "opencode": "plugins/donewell.js opencode.json opencode.jsonc config.json",
    "omp": "extensions/donewell.js config.yml settings.json .ignore",
    "hermes": "plugins/donewell config.yaml",
    "codex": "hooks.json config.toml rules",
}


def objections(case: Case) -> list[Objection]:
    guarded = _guarded_places(case)
    found = [_about(access, guarded, case) for access in case.effects.changes if access.action != "mkdir"]
    return [objection for objection in found if objection]


def _guarded_places(case: Case) -> dict[str, str]:
    """Each folder or file, with the reason. In lower case, since macOS and Windows ignore case."""
    host = settings_folder("claude")
    hooks = [f"{host}/settings.json", f"{host}/plugins", *(f"{case.root}/{n}" for n in _PROJECT_SETTINGS)]
    hooks += _hook_settings(case) if case.host in _HOOK_SETTINGS else []
    for code in filter(None, (os.environ.get("CLAUDE_PLUGIN_ROOT"), *donewell.__path__)):
        is_being_worked_on = inside(case.root, real(code)) and "site-packages" not in code
        hooks += [] if is_being_worked_on else [code]
    places = dict.fromkeys(hooks, HOOKS_STAY_ON)
    if checkout := case.checkout:
        records = (checkout.local_state(), checkout.shared_state(), f"{checkout.common_dir}/refs/donewell")
        places |= dict.fromkeys(records, "Only Donewell writes its journal and receipts. See `dw next`.")
    return {real(place).lower(): reason for place, reason in places.items()}


def _hook_settings(case: Case) -> list[str]:
    suffix = "toml" if case.host == "codex" else "md"
    names = [*_HOOK_SETTINGS[case.host].split(), "donewell", ".donewell-files.json"]
    names += [f"agents/dw-{role}.{suffix}" for role in DEFAULT_LANES]
    folders = (settings_folder(case.host), settings_folder(case.host, case.root))
    at_the_root = ["opencode.json", "opencode.jsonc"] if case.host == "opencode" else []
    return [f"{f}/{name}" for f in folders for name in names] + [f"{case.root}/{n}" for n in at_the_root]


def _about(access: Access, guarded: dict[str, str], case: Case) -> Objection | None:
    path, place = access.path.lower(), case.place_of(access.path)
    if reason := next((why for known, why in guarded.items() if _reaches(access, known)), None):
        return Objection("engine", "deny", f"{case.shown(access.path)} is off limits. {reason}")
    if path.endswith((*_PROJECT_SETTINGS, "/managed-settings.json")) and place != "scratch":
        return Objection("engine", "deny", HOOKS_STAY_ON)
    if name_of(path) != CONFIG_NAME or place != "project":
        return None
    if case.role or case.call.agent_id:
        return Objection("engine", "deny", f"Only a person changes {CONFIG_NAME}. Ask with `dw ask TEXT`.")
    reason = f"This changes {CONFIG_NAME}, which holds the agent's rules. An edit applies after `dw approve`."
    return Objection("engine", "ask", reason)


def _reaches(access: Access, guarded: str) -> bool:
    path = access.path.lower()
    if inside(guarded, path):
        return True
    # Not any folder above: a virtualenv that holds Donewell may be rebuilt.
    takes_its_folder = access.action in ("delete", "move") and name_of(path) in _HOLDERS.split()
    return takes_its_folder and inside(path, guarded) and os.path.exists(access.path + guarded[len(path) :])
