"""PostToolUse on the question dialog: its response holds the person's real choice."""

from donewell.hooks.boundary import answers_errors
from donewell.hooks.payload import load_installed_packages, read_payload


@answers_errors
def main() -> None:
    payload = read_payload()
    response = payload.get("tool_response")
    answers = response.get("answers") or {} if isinstance(response, dict) else {}
    ours = [(question, str(choice)) for question, choice in answers.items() if "[dw " in question]
    if not ours:
        return
    load_installed_packages()
    from donewell.flow.host_input import answered
    from donewell.hooks.from_person import carry_out

    carry_out(payload, lambda repo: answered(repo, *ours[0]))
