"""Reads the scripts of package.json, and recognises the commands that run them."""

import fnmatch
import re
from functools import cache

from donewell.project.process import quote
from donewell.project.stacks.site import Site, dig

MANIFEST = "package.json"
_LOCK_FILES = {
    "pnpm-lock.yaml": "pnpm",
    "bun.lock": "bun",
    "bun.lockb": "bun",
    "yarn.lock": "yarn",
    "package-lock.json": "npm",
    "pnpm-workspace.yaml": "pnpm",
    "bunfig.toml": "bun",
}
_RUN = re.compile(
    r"(?:npm|pnpm|yarn|bun(?! (?:test|build)\b)|node(?= --run))((?: (?:-[\w=-]+|run|run-script))*) (.+)"
)
_RUN_SEVERAL = re.compile(r"(?:npm-run-all2?|run-s|run-p|concurrently) (.+)")
_IN_EVERY_PACKAGE = re.compile(
    r"(turbo|lerna|nx run-many|yarn workspaces) "
    r"|(npm|pnpm|bun) (.* )?(-r|-ws|--ws|--recursive|recursive|--workspaces|--filter|-F)([ =]|$)"
)
_GO_ON = {"pnpm": "--no-bail", "lerna": "--no-bail", "turbo": "--continue"}
_IN_SOME_PACKAGES = re.compile(
    r"(yarn workspace|nx (?!run-many)\S+) "
    r"|(npm|pnpm|bun|turbo|lerna) (.* )?(--filter|-F|--workspace|--scope)[ =](?!\S*\*)"
)


@cache
def manager(site: Site) -> str:
    for place in site.upwards:
        declared = dig(place.data(MANIFEST), "packageManager", str).partition("@")[0]
        if declared in _LOCK_FILES.values():
            return declared
        if lock := place.find(*_LOCK_FILES):
            return _LOCK_FILES[lock]
    return "npm"


def scripts(site: Site) -> dict[str, str]:
    return {name: text for name, text in site.table(MANIFEST, "scripts").items() if isinstance(text, str)}


def invocation(site: Site, name: str) -> str:
    program = manager(site)
    return f"{program} test" if name == "test" and program != "bun" else f"{program} run {quote(name)}"


def scripts_run_by(site: Site, command: str) -> list[tuple[str, str]]:
    """The names of the scripts that a command runs, each with the arguments passed to it."""
    if fanned_out(command) or aimed_at_some(command):
        return []
    if run := _RUN.fullmatch(command):
        name, _, arguments = run[2].partition(" ")
        arguments = re.sub(r"--if-present|^-- ", "", arguments).strip()
        return [(script, arguments) for script in scripts(site) if _picks(name.strip("'\""), script)]
    if several := _RUN_SEVERAL.fullmatch(command):
        patterns = [re.sub(r"^(npm|pnpm|yarn|bun):", "", word.strip("'\"")) for word in several[1].split()]
        return [(name, "") for pattern in patterns for name in fnmatch.filter(scripts(site), pattern)]
    return []


def program_run_by(command: str) -> str:
    """`pnpm vitest` runs the program when there is no script of that name."""
    run = _RUN.fullmatch(command)
    return run[2] if run else command


def fanned_out(command: str) -> list[str]:
    """If a command runs a script in every package of a workspace, the words that may name it."""
    return _words(command) if _IN_EVERY_PACKAGE.match(command) and not aimed_at_some(command) else []


def to_the_end(command: str) -> str:
    """The same run in every package, but one that goes on after a package fails."""
    program, _, rest = command.partition(" ")
    flag = _GO_ON.get(program)
    if not flag or flag in command or not fanned_out(command):
        return command
    if program == "pnpm":  # it passes whatever follows the script's name to the script
        return f"pnpm {flag} {rest}"
    own, separator, passed = command.partition(" -- ")
    return f"{own} {flag}{separator}{passed}"


def aimed_at_some(command: str) -> list[str]:
    """The same, for a command that picks packages by name."""
    return _words(command) if _IN_SOME_PACKAGES.match(command) else []


def _picks(given: str, script: str) -> bool:
    """pnpm also takes a regular expression between slashes."""
    try:
        return bool(re.search(given[1:-1], script)) if given[:1] == given[-1:] == "/" else given == script
    except re.error:
        return False


def _words(command: str) -> list[str]:
    return re.findall(r"(?<=[\s=,])\w[\w:-]*", command)
