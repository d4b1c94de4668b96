"""Tells a person at a terminal from an agent's shell. It stops accidents, not forgery."""

import os
import sys

AGENT_SESSION = "DW_AGENT_SESSION"  # our session-start hook, or a shim, exports it to the agent's shell
_SET_BY_HOSTS = (
    AGENT_SESSION,
    "CLAUDECODE",
    "OPENCODE",
    "OMPCODE",
    "HERMES_SESSION_ID",
    "CODEX_SANDBOX",
    "CODEX_THREAD_ID",
    "GEMINI_CLI",
)


def at_terminal() -> bool:
    return bool(sys.stdin and sys.stdin.isatty()) and not in_an_agents_shell()


def in_an_agents_shell() -> bool:
    return any(os.environ.get(name) for name in _SET_BY_HOSTS)


def started_by_an_agent() -> bool:
    """In a hook: the host itself runs inside an agent's shell, so nobody typed what it reports."""
    return bool(os.environ.get(AGENT_SESSION))
