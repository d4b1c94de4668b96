"""Reads a Makefile as text. Asking make itself would run whatever the file's `$(shell ...)` says."""

import re
from functools import cache
from typing import NamedTuple

from donewell.project.stacks.site import Site

MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
_VARIABLE = re.compile(r"(?:export +)?([\w.-]+) *([:?+]*)= *([^#]*)")
_RULE = re.compile(r"([^\s:#=][^:#=]*)::?(?!=)([^#;]*)(?:;(.*))?")
_REFERENCE = re.compile(r"\$\$|\$\(([\w.-]+)\)|\$\{([\w.-]+)\}")
_SET_BY_MAKE = {"MAKE": "make", "CURDIR": ".", "RM": "rm -f", "CC": "cc", "CXX": "c++"}
_MAX_LINE = 10_000


class Rule(NamedTuple):
    prerequisites: list[str]
    recipe: list[str]


@cache
def rules(site: Site) -> dict[str, Rule]:
    text = re.sub(r"\\\n\s*", " ", site.text(site.find(*MAKEFILES) or ""))
    lines = re.sub(r"(?ms)^define .*?^endef", "", text).split("\n")
    variables = dict(_SET_BY_MAKE)
    for found in filter(None, map(_VARIABLE.match, lines)):
        name, operator, value = found.groups()
        earlier = variables.get(name, "") if operator == "+" else ""
        variables[name] = f"{earlier} {value}".strip()

    found_rules: dict[str, Rule] = {}
    current: list[Rule] = []
    for line in lines:
        if not line.startswith("\t") and (rule := _RULE.match(line)):
            names = _expanded(rule[1], variables).split()
            current = [found_rules.setdefault(name, Rule([], [])) for name in names]
            for target in current:
                target.prerequisites.extend(_expanded(rule[2], variables).split())
            line = f"\t{rule[3] or ''}"
        if line.startswith("\t") and line.strip():
            for target in current:
                target.recipe.append(_command(_expanded(line, variables)))
    return found_rules


def _command(line: str) -> str:
    ignores_failure = line.lstrip("\t @+").startswith("-")
    return line.lstrip("\t @+-") + (" || true" if ignores_failure else "")


def _expanded(text: str, variables: dict[str, str]) -> str:
    for _ in range(5):  # variables may hold variables
        if len(text) < _MAX_LINE:
            text = _REFERENCE.sub(lambda m: m[0] if m[0] == "$$" else variables.get(m[1] or m[2], ""), text)
    return text.replace("$@", "$TARGET").replace("$$", "$")
