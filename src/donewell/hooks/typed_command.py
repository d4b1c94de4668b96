"""UserPromptExpansion: the host fires it only for a command that was typed, which an agent cannot do."""

from donewell.hooks.boundary import answers_errors
from donewell.hooks.payload import load_installed_packages, read_payload


@answers_errors
def main() -> None:
    payload = read_payload()
    if payload.get("command_name") not in ("dw:approve", "dw:resume"):
        return
    load_installed_packages()
    from donewell.flow.host_input import typed
    from donewell.hooks.from_person import carry_out

    arguments = payload.get("command_args") or ""
    if payload["command_name"] == "dw:resume":
        arguments = f"resume {arguments}"
    carry_out(payload, lambda repo: typed(repo, arguments))
