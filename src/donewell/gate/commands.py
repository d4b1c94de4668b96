"""Sees through `npm test` and `make lint` to the programs that a check's command really runs."""

import json
import os
import re
import shutil
from pathlib import Path

from donewell.project.config import Check
from donewell.project.environment import project_environment
from donewell.project.repo import Repo

_SCRIPT_CALL = re.compile(
    r"\b(?:npm|pnpm|yarn|bun(?= run))\s+(?:-\S+\s+)*(?:run(?:-script)?\s+)?(?:-\S+\s+)*([\w:.-]+)"
)
_IN_EVERY_PACKAGE = re.compile(
    r"\b(?:npm|pnpm|yarn|bun)(?=[^;&|\n]*\s(?:-r|-ws|--recursive|--filter|-*workspaces)\b)([^;&|\n]*)"
)
_MAKE_CALL = re.compile(r"(?:\bmake|\$\(MAKE\))((?:[ \t]+[\w.=/-]+)*)")
_MAKE_VARIABLE = re.compile(r"^(?:export )?(\w+)[ \t]*[?:]?=[ \t]*(.*)$", re.MULTILINE)
_FIRST_PROGRAM = re.compile(r"\s*(?:\w+=[^\s'\"$`]*\s+)*([\w./+-]+)(?:\s|$)")
_SHELL_WORDS = {
    "cd",
    "export",
    "set",
    "if",
    "for",
    "while",
    "until",
    "case",
    "exec",
    "exit",
    "trap",
    "ulimit",
}
_SHELL_WORDS |= {"umask", "unset", "eval", "command", "echo", "test", "true", "false", "wait", "read", "."}

_RUFF_CHECK = re.compile(r"\bruff\s+check\b")
_REWRITES_FILES = re.compile(
    r"\s--(fix|write|apply|in-place|unsafe-fixes)(?![\w-])|\b(pre-commit|prek|lefthook)\s+run\b"
    r"|\b(gofmt|goimports|prettier|shfmt)\b[^;&|\n]*\s-\w?w\b|\bgo\s+(fmt|generate|mod\s+tidy)\b"
    r"|\b(ruff\s+format|black|isort|cargo\s+fmt)\b(?![^;&|\n]*\s(--check|--diff|-c))"
    r"|\bruff\s+check\b(?![^;&|\n]*--no-fix)"
    r"|\b(jest|vitest)\b[^;&|\n]*\s(-u|--update\S*)(?!\S)|--snapshot-update"
)


def expand(command: str, folder: Path) -> str:
    """The command, followed by every package script and make recipe that it leads to. Nothing is run."""
    texts, seen = [command], set()
    for text in texts:
        for name in (name for run in _IN_EVERY_PACKAGE.findall(text) for name in run.split()):
            if ("members", name) not in seen:
                seen.add(("members", name))
                texts.extend(script for member in _members(folder) for script in _scripts(member, name))
        calls = [("script", name) for name in _SCRIPT_CALL.findall(text)]
        calls += [("make", name) for names in _MAKE_CALL.findall(text) for name in names.split()]
        for kind, name in calls:
            if (kind, name) not in seen:
                seen.add((kind, name))
                texts.extend(_scripts(folder, name) if kind == "script" else _recipe(folder, name))
    return "\n".join(texts)


def without_fixing(command: str) -> str:
    """Ruff obeys `fix = true` in a project's settings, and then reports nothing about what it fixed."""
    if "--no-fix" in command or not _RUFF_CHECK.search(command):
        return command
    return _RUFF_CHECK.sub("ruff check --no-fix", command)


def rewrites_files(expanded: str) -> bool:
    return bool(_REWRITES_FILES.search(expanded))


def missing_program(repo: Repo, check: Check) -> str | None:
    """The command's first program, if it is not installed. Later ones show when the command runs."""
    first = _FIRST_PROGRAM.match(check.command)
    if not first or first[1] in _SHELL_WORDS:
        return None
    program = first[1]
    if "/" in program:
        return None if os.path.exists(os.path.join(repo.root, check.folder, program)) else program
    return None if shutil.which(program, path=project_environment(repo, check.folder)["PATH"]) else program


def _read(path: Path) -> str:
    return path.read_text(encoding="utf-8-sig", errors="replace") if path.is_file() else ""


def _scripts(folder: Path, name: str) -> list[str]:
    try:
        scripts = json.loads(_read(folder / "package.json"))["scripts"]
        return [str(scripts[key]) for key in (f"pre{name}", name, f"post{name}") if key in scripts]
    except (ValueError, LookupError, TypeError):
        return []  # the package manager will say what is wrong with the file


def _members(folder: Path) -> list[Path]:
    """The packages of the workspace in a folder."""
    declared = re.search(r'"workspaces"[^\]]*\]', _read(folder / "package.json"))
    listing = declared[0] if declared else _read(folder / "pnpm-workspace.yaml")
    patterns = re.findall(r"""(?:"|'|- )(?:\./)?(\w[\w.*/@-]*)""", re.sub(r"\*+", "*", listing))
    return [path.parent for pattern in patterns for path in folder.glob(f"{pattern}/package.json")]


def _recipe(folder: Path, target: str) -> list[str]:
    makefile = _read(folder / "GNUmakefile") or _read(folder / "Makefile") or _read(folder / "makefile")
    makefile = makefile.replace("\\\n", " ")
    rule = re.search(
        rf"^(?:[\w.-]+ )*{re.escape(target)}(?: [\w.-]+)* *::?(?!=)(.*)((?:\n(?:\t.*|#.*|))*)", makefile, re.M
    )
    if not rule:
        return []
    variables = dict(_MAKE_VARIABLE.findall(makefile))
    recipe = "\n".join(line for line in rule[2].split("\n") if line.startswith("\t"))
    for _ in range(3):  # variables are often made of others
        recipe = re.sub(r"\$[({](\w+)[)}]", lambda use: variables.get(use[1], use[0]), recipe)
    exported = [f"{name}=" for name in variables if name in ("PYTHONPATH", "NODE_OPTIONS", "GOFLAGS")]
    return [f"make {rule[1].partition('#')[0]}", recipe, *exported]
