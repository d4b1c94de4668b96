"""Every stack that `dw init` knows. A new one is a new file and one more entry here."""

from donewell.project.stacks.go import Go
from donewell.project.stacks.make import Make
from donewell.project.stacks.node import Node
from donewell.project.stacks.python import Python
from donewell.project.stacks.rust import Rust
from donewell.project.stacks.stack import Stack, Tool

STACKS: tuple[Stack, ...] = (Python(), Node(), Go(), Rust(), Make())
TOOLS: dict[Tool, Stack] = {tool: stack for stack in STACKS for tool in stack.tools}


def tool_called(text: str) -> Tool | None:
    """The tool that a command starts with. `ruff format` wins over `ruff`."""
    matching = (tool for tool in TOOLS if tool.arguments_in(text) is not None)
    return max(matching, key=lambda tool: len(tool.call), default=None)
