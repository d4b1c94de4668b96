"""Claude Code."""

from donewell.hosts.claude.inspection import inspect
from donewell.hosts.claude.installation import install, uninstall
from donewell.hosts.claude.plugin import package

TITLE = "Claude Code"
SHELL_TOOL = "Bash"

__all__ = ["SHELL_TOOL", "TITLE", "inspect", "install", "package", "uninstall"]
