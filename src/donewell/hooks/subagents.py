"""Works out who a subagent is, and what it was asked, on the hosts that do not say so as Claude Code does."""

TYPE_CHECKING = False  # hooks cannot afford to import `typing`
if TYPE_CHECKING:
    from typing import Any


def agent_type_in(payload: "dict[str, Any]") -> str:
    if name := payload.get("agent_type"):
        return f"dw:{name[3:]}" if name.startswith("dw-") else str(name)
    if not payload.get("agent_id"):
        return ""
    return _named_in(payload.get("agent_prompt") or "") or _role_of_the_step(payload["cwd"]) or "subagent"


def _named_in(prompt: str) -> str:
    """Where subagents have no names, the line `Role: NAME` gives one."""
    for line in prompt.lower().splitlines():
        label, _, rest = line.strip("*`#- \t").partition(":")
        if label == "role" and (words := rest.strip("*` ").split()):
            return words[0].strip("*`.,").removeprefix("dw-")
    return ""


def _role_of_the_step(cwd: str) -> str:
    """A subagent that nobody named may do the open step's work, and is held to that role's lane."""
    from donewell.guard.checkout import find_checkout
    from donewell.guard.effects import text_on_disk

    checkout = find_checkout(cwd)
    return text_on_disk(checkout.local_state("item-step")).partition("\n")[0] if checkout else ""
