"""Holds a role to its list of tools, on the hosts that do not, or that add tools of their own to it."""

from donewell import kit
from donewell.guard.case import Case, Objection
from donewell.guard.effects import Run
from donewell.guard.host import READS_THROUGH_SHELL
from donewell.guard.roles import DEFAULT_LANES

_LOOKS = """
    rg grep egrep find fd ls tree cat head tail nl sed wc sort uniq cut tr file stat pwd cd echo printf test [
    true basename dirname"""
_ALSO_LOOKS = ("git ls-files|grep|log|show|diff|status|blame", "dw|donewell brief|lens|next|ask|recall")


def objections(case: Case) -> list[Objection]:
    if case.role not in DEFAULT_LANES:
        return []  # the project's own agent, whose tools are the project's business
    tools = kit.role_tools(case.role)
    if case.call.tool in tools:
        return []
    if case.call.kind == "shell" and case.host in READS_THROUGH_SHELL:
        if all(map(_only_looks, case.effects.runs)):
            return []
        reason = f"The {case.role} uses the shell only to read and search, as with `rg`, `ls` and `cat`."
    else:
        reason = f"The {case.role} may not use this tool. Its tools are of these kinds: {', '.join(tools)}."
    return [Objection("lane", "deny", reason)]


def _only_looks(run: Run) -> bool:
    starts_a_program = any(word.startswith(("--pre", "--exec", "--open-files")) for word in run.arguments)
    return not starts_a_program and (run.program in _LOOKS.split() or any(map(run.fits, _ALSO_LOOKS)))
