"""The tools of OMP."""

from donewell.hooks.tools import running, searching, typing_into

TYPE_CHECKING = False
if TYPE_CHECKING:
    from donewell.hooks.tools import Input, Use


def translate(tool: str, given: "Input") -> "list[Use]":
    path = (given.get("path") or "").removeprefix("file://")
    if path.startswith(("http://", "https://")):
        return [("WebFetch", {})]
    if "://" in path and not path.startswith("ssh://"):
        return []  # the host's own notes, or a further tool, whose call comes by itself
    match tool:
        case "bash":
            return [("Bash", {"command": given["command"], "cwd": given.get("cwd")})]
        case "eval":
            interpreter = ["node", "-e"] if given.get("language") == "js" else ["python", "-c"]
            return [running([*interpreter, given["code"]])]
        case "hub" if given.get("op") == "start":
            return [running([given["application"], *given.get("args", [])], given.get("cwd"))]
        case "hub" if given.get("text"):
            return [typing_into(given["text"])]
        case "read":
            return [("Read", {"file_path": _without_selector(path)})]
        case "write":
            return [("Write", {"file_path": _without_tag(path), "content": given["content"]})]
        case "edit":
            return [_edit(path, given)]
        case "ast_edit":
            return [_patch([f"*** Update File: {name}" for name in given["paths"]])]
        case "grep" | "ast_grep":
            return [searching(_without_selector(name.strip())) for name in path.split(";")]
        case "glob" | "hub" | "todo" | "think" | "yield":
            return []
    return [(tool, given)]


def _edit(path: str, given: "Input") -> "Use":
    """The tool has several modes, chosen by model. The usual one names files as `[PATH#TAG]`."""
    if "old_string" in given:
        return "Edit", given | {"file_path": path}
    lines = [f"*** Update File: {name}" for name in given.get("paths") or [path] if name]
    lines += [f"*** Move to: {edit['rename']}" for edit in given.get("edits", []) if edit.get("rename")]
    for line in (given.get("input") or given.get("_input") or "").splitlines():
        if line.startswith("["):
            path = _without_tag(line.strip())
        elif line.strip() == "REM":
            lines.append(f"*** Delete File: {path}")
        elif line.startswith("MV "):
            lines.append("*** Move to: " + line[3:].strip().strip("\"'"))
        elif line.startswith("*** "):
            lines.append(line)
    return _patch(lines)


def _patch(lines: list[str]) -> "Use":
    return "Patch", {"patch": "\n".join(lines)}


def _without_tag(path: str) -> str:
    is_tagged = path.startswith("[") and path.endswith("]") and "#" in path
    return path[1:].rpartition("#")[0].strip("\"'") if is_tagged else path


def _without_selector(path: str) -> str:
    """As in `app.py:10-20`. A drive letter's colon stays."""
    return path[:2] + path[2:].partition(":")[0]
