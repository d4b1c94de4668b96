"""Generates the files that make Donewell's own repository a marketplace. `make plugin` runs this."""

from pathlib import Path

from donewell.hosts import runtime
from donewell.hosts.claude import plugin

NAME = "donewell"
HOOKS_PATH = ".claude-plugin/hooks.json"


def regenerate() -> None:
    for name, content in generated_files(Path.cwd().resolve()).items():
        Path(name).write_bytes(content)


def generated_files(root: Path) -> dict[str, bytes]:
    kit = f"./{runtime.KIT.resolve().relative_to(root).as_posix()}"
    components = {
        "skills": f"{kit}/skills",
        "agents": [f"{kit}/roles/{path.name}" for path in runtime.role_files()],
        "hooks": f"./{HOOKS_PATH}",
    }
    listing = {
        "name": NAME,
        "description": plugin.DESCRIPTION,
        "owner": plugin.MANIFEST["author"],
        "plugins": [{"name": plugin.NAME, "source": "./", "description": plugin.DESCRIPTION}],
    }
    return {
        plugin.MANIFEST_PATH: plugin.as_json(plugin.MANIFEST | components),
        ".claude-plugin/marketplace.json": plugin.as_json(listing),
        ".claude-plugin/requirements.txt": _requirements(root),
        HOOKS_PATH: plugin.hook_table(_through_the_launcher),
    }


def _requirements(root: Path) -> bytes:
    """The first line names the private environment, so an update keeps it unless this list changed."""
    import hashlib
    import tomllib

    project = tomllib.loads((root / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    lines = "".join(f"{requirement}\n" for requirement in project["dependencies"])
    return f"# {hashlib.sha256(lines.encode()).hexdigest()[:12]}\n{lines}".encode()


def _through_the_launcher(name: str) -> dict[str, object]:
    # Sourced, which saves a second shell. A shell that cannot find it would exit 2 and block the host.
    launcher = '"${CLAUDE_PLUGIN_ROOT}/.claude-plugin/hook.sh"'
    return {"command": f"event={name}; [ ! -f {launcher} ] || . {launcher}"}
