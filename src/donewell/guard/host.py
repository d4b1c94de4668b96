"""Which host this process serves, where that host keeps its settings, and what it cannot do."""

import os

HOST_VARIABLE = "DW_HOST"  # set for every hook, and in the agent's shell wherever a host lets us

# These tell what a person typed from what an agent sent. Elsewhere approval is at the terminal.
TAKES_TYPED_APPROVAL = ("claude", "omp", "hermes")
# Here a hook may not learn a subagent's lens, so the main agent may hand a reply over with `dw reply`.
NEEDS_RELAY = ("hermes", "codex")
# This one has no tool for reading or searching, so even a role without a shell needs one.
READS_THROUGH_SHELL = ("codex",)
# Their search tool cannot list names alone.
ALWAYS_SHOWS_LINES = ("opencode", "omp")

# host: (the variable that moves its folder, that folder's usual place, its folder in a project)
_FOLDERS = {
    "claude": ("CLAUDE_CONFIG_DIR", "~/.claude", ".claude"),
    "opencode": ("OPENCODE_CONFIG_DIR", "~/.config/opencode", ".opencode"),
    "omp": ("PI_CODING_AGENT_DIR", "~/.omp/agent", ".omp"),
    "hermes": ("HERMES_HOME", "~/.hermes", ".hermes"),
    "codex": ("CODEX_HOME", "~/.codex", ".codex"),
}


def current_host() -> str:
    named = os.environ.get(HOST_VARIABLE)
    return named if named in _FOLDERS else "codex" if os.environ.get("CODEX_THREAD_ID") else "claude"


def settings_folder(host: str, project: str | None = None) -> str:
    """The project's, or else the user's."""
    variable, usual, in_project = _FOLDERS[host]
    if project:
        return os.path.join(project, in_project)
    if configs := os.environ.get("XDG_CONFIG_HOME"):
        usual = usual.replace("~/.config", configs)
    return os.path.abspath(os.path.expanduser(os.environ.get(variable) or usual))
