"""What a stack tells `dw init`: its tools, how to run them, and how its projects relate."""

import fnmatch
import posixpath
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple

from donewell.project.stacks.site import Site

Role = Literal["lint", "format", "types", "test", "build", "security", "audit"]

VALUE = r"""[= ](?:"[^"]*"|'[^']*'|\S)+"""  # follows a flag, in the patterns of a Tool
COSMETIC = rf"-v+|-q+|--verbose|--quiet|--(no-)?color(=\S+| always| yes)?|--output-format{VALUE}"


def flags(pattern: str) -> re.Pattern[str]:
    """Matches the alternatives of a pattern as whole words."""
    return re.compile(rf"(?:^| )(?:{pattern})(?= |$)" if pattern else "(?!)")


@dataclass(frozen=True, eq=False)
class Tool:
    call: str  # the program, and its subcommand if it has several
    role: Role
    target: str | Callable[[Site], str | None] = ""  # its arguments, when the project gives none to copy
    configs: str = ""  # what shows that a project uses it: file patterns, or FILE:KEY
    unconfigured: bool = False  # it needs no config, so depending on it is proof of use
    package: str = ""  # what installs it, if not the program's name
    aliases: tuple[str, ...] = ()
    hooks: str = ""  # the pre-commit hooks and GitHub actions that run it
    add: str = ""  # a flag that a check needs, then its other spellings
    drop: str = ""  # flags that fix, watch, stop early or write reports
    partial: str = ""  # flags that make a run something other than the usual, whole one
    instance: str = ""  # the flag that tells apart runs which are all needed
    part_of: str = ""  # a tool that does all that this one does
    template: str = "{}"
    rewrites: str = ""  # as a formatter: the command that rewrites one file...
    extensions: str = ""  # ...and the files it is for

    @property
    def program(self) -> str:
        return self.call.split()[0]

    def arguments_in(self, text: str) -> str | None:
        """What follows the tool's name in a command, or None when the command runs something else."""
        for name in (self.call, *self.aliases):
            if text == name or text.startswith(f"{name} "):
                return text[len(name) :].strip()
        return None

    def usual_arguments(self, site: Site) -> str | None:
        return self.target if isinstance(self.target, str) else self.target(site)

    def checking(self, arguments: str) -> str:
        """The command with these arguments, in a form that only reads and runs to the end."""
        for pattern in (COSMETIC, self.drop):
            arguments = flags(pattern).sub("", arguments)
        spellings = self.add.split()
        needed = spellings[:1] if set(spellings).isdisjoint(arguments.split()) else []
        return " ".join(filter(None, [self.call, *needed, arguments.removesuffix(" --").strip()]))

    def config_in(self, site: Site) -> str | None:
        for config in self.configs.split():
            name, _, key = config.partition(":")
            if not key and (found := site.find(name)):
                return site.join(found)
            parent, _, last = key.rpartition(".")
            if key and last in site.table(name, parent):
                return site.join(name)
        return None


class Supply(NamedTuple):
    """How a project comes by a tool."""

    installed: bool
    expected: bool = False  # the project's usual set-up brings it
    install: str = ""
    launcher: str = ""  # goes in front of the command


class Package(NamedTuple):
    name: str = ""
    requires: frozenset[str] = frozenset()  # by name
    paths: frozenset[str] = frozenset()  # by folder, relative to the package


class Stack:
    name = ""
    manifests: tuple[str, ...] = ()  # a folder that holds one of these may be a project
    tools: tuple[Tool, ...] = ()

    def is_used(self, site: Site) -> bool:
        return any(map(site.has, self.manifests))

    def describe(self, site: Site) -> str:
        return self.name

    def built_ins(self, site: Site) -> list[Tool]:
        """The language's own tools, each for a role that nothing else may fill."""
        return []

    def declaration(self, site: Site, tool: Tool) -> str | None:
        """The file in which the project depends on a tool."""
        return None

    def supply(self, site: Site, tool: Tool) -> Supply:
        return Supply(site.finds_program(tool.program))

    def adapt(self, site: Site, command: str) -> str:
        """The stack's last word on a check's or a formatter's command."""
        return command

    def package(self, site: Site) -> Package:
        return Package()

    def reaches(self, parent: Site, child: Site, command: str) -> bool:
        """Whether one of this stack's commands, run in `parent`, also checks `child`."""
        return False


def is_member(parent: Site, child: Site, patterns: list[str]) -> bool:
    """Whether a workspace's list of folders, in which `!` excludes, takes in `child`."""
    matching = [
        pattern
        for pattern in patterns
        if fnmatch.fnmatchcase(child.folder, posixpath.join(parent.folder, _tidy(pattern)))
    ]
    return bool(matching) and not any(pattern.startswith("!") for pattern in matching)


def paths_reach(parent: Site, child: Site, words: list[str]) -> bool:
    """Whether a command's words name no folder at all, or one that overlaps `child`."""
    stems = [re.split(r"[*{]", word.strip("'\""))[0] for word in words if not word.startswith(("-", "*"))]
    folders = [site.folder for stem in stems if stem and (site := parent.at(stem)).files]
    lineage = {site.folder for site in child.upwards}
    return not folders or any(name in lineage or name.startswith(f"{child.folder}/") for name in folders)


def _tidy(pattern: str) -> str:
    return posixpath.normpath(pattern.removeprefix("!")).replace("**/", "")
