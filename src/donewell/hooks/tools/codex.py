"""The tools of Codex. The calls inside its `exec` scripts come singly."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from donewell.hooks.tools import Input, Use


def translate(tool: str, given: "Input") -> "list[Use]":
    match tool:
        case "apply_patch":
            return [("Patch", {"patch": given["command"]})]
        case "view_image":
            return [("Read", {"file_path": given["path"]})]
        case "update_plan" | "exec" | "wait" | "clocksleep" | "collaborationsend_message":
            return []
    return [(tool, given)]
