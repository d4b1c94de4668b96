"""The tools of both generations of OpenCode."""

from donewell.hooks.tools import searching

TYPE_CHECKING = False
if TYPE_CHECKING:
    from donewell.hooks.tools import Input, Use


def translate(tool: str, given: "Input") -> "list[Use]":
    file = {"file_path": given.get("filePath") or given.get("path")}
    match tool:
        case "bash" | "shell":
            return [("Bash", {"command": given["command"], "cwd": given.get("workdir")})]
        case "read":
            return [("Read", file)]
        case "write":
            return [("Write", file | {"content": given["content"]})]
        case "edit":
            change = {"old_string": given["oldString"], "new_string": given["newString"]}
            return [("Edit", file | change | {"replace_all": given.get("replaceAll")})]
        case "apply_patch" | "patch":
            return [("Patch", {"patch": given["patchText"]})]
        case "grep":
            return [searching(given.get("path"), given.get("include"))]
        case "webfetch":
            return [("WebFetch", {})]
        case "glob" | "list" | "todowrite" | "invalid" | "execute":  # the calls inside `execute` come singly
            return []
    return [(tool, given)]
