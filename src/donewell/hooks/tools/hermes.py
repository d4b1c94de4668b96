"""The tools of Hermes Agent."""

from donewell.hooks.tools import running, searching, typing_into

TYPE_CHECKING = False
if TYPE_CHECKING:
    from donewell.hooks.tools import Input, Use


def translate(tool: str, given: "Input") -> "list[Use]":
    file = {"file_path": given.get("path")}
    match tool:
        case "terminal":
            return [("Bash", {"command": given["command"], "cwd": given.get("workdir")})]
        case "execute_code":
            return [running(["python", "-c", given["code"]])]
        case "process":
            return [typing_into(given.get("data") or "")]
        case "read_file":
            return [("Read", file)]
        case "write_file":
            return [("Write", file | {"content": given["content"]})]
        case "patch" if given.get("mode") == "patch":
            return [("Patch", {"patch": given["patch"]})]
        case "patch":
            return [("Edit", given | file)]
        case "search_files" if given.get("target") not in ("files", "find"):
            return [
                searching(given.get("path"), given.get("file_glob"), given.get("output_mode") or "content")
            ]
        case "web_extract":
            return [("WebFetch", {})]
        case "search_files" | "todo" | "vision_analyze":
            return []
    return [(tool, given)]
