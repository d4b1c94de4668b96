"""Tells whether a package manager's command changes the dependencies, and which packages it asks for."""

from donewell.guard.arguments import Arguments
from donewell.guard.effects import Run

_NODE_CHANGES = "uninstall remove rm un r update up upgrade upgrade-interactive link dedupe"
# programs: (ecosystem, the subcommands that add what they name, the subcommands that remove or upgrade)
_ROWS = {
    "npm pnpm yarn bun": ("node", "install i in add isntall install-test", _NODE_CHANGES),
    "deno expo ng": ("node", "add install", "remove"),
    "pip pipx pipenv conda mamba micromamba easy_install": (
        "python",
        "install inject",
        "uninstall remove update upgrade",
    ),
    "uv poetry pdm rye pixi": ("python", "add install", "remove uninstall update upgrade"),
    "cargo": ("rust", "add install binstall", "remove rm update upgrade"),
    "go": ("go", "get install", ""),
    "gem bundle composer dotnet flutter dart": ("other", "add install require", "remove uninstall update"),
    "apt apt-get dnf yum apk brew zypper snap choco winget": (
        "system",
        "install add",
        "remove purge uninstall upgrade",
    ),
}
MANAGERS = {program: row for programs, row in _ROWS.items() for program in programs.split()}
_GROUPS = ("pip", "tool", "global", "self", "pub")  # as in `uv pip install`
_VALUED = """
    -r --requirement --requirements -c --constraint -i --index-url --extra-index-url --index -f --find-links
    --target -t --python -p --package --prefix --cwd --dir -C --directory --project --filter -F --workspace
    --registry --group -G --optional --extra --extras --with --without --only --features --rename --version
    --omit --include --loglevel --cache --cache-dir --tag -n --name --channel --manifest-path --path --source
    --timeout --no-binary --only-binary --upgrade-strategy --reporter"""
_VALUED_FOR = {"npm": "-w", "poetry": "-E", "cargo": "--branch --rev"}
# Patterns for changes that have no subcommand of their own.
_OTHER_CHANGES = (
    "npm|pnpm audit fix",
    "npm|pnpm pkg delete *ependencies*",
    "uv|pdm lock|sync -U|-P|--upgrade|--upgrade-package",
    "go mod edit -require*|-replace*|-droprequire*",
    "go get -u",
)


class PackageChange:
    """With nothing in `adds`, packages are removed or upgraded."""

    def __init__(self, ecosystem: str, adds: list[str]) -> None:
        self.ecosystem = ecosystem
        self.adds = adds


def package_change(run: Run) -> PackageChange | None:
    """None for a query, a script, or a restore from the project's own manifest or lock file."""
    ecosystem, adding, changing = MANAGERS[run.program]
    given = Arguments(run.arguments, f"{_VALUED} {_VALUED_FOR.get(run.program, '')}")
    if given.has("--dry-run --help -h"):
        return None
    words = given.operands[2:] if given.operand(0) == "workspace" else given.operands
    verb, *specs = (words[1:] if words and words[0] in _GROUPS else words) or [""]
    if verb == "pkg" and specs[:1] == ["set"]:
        verb, specs = (
            "add",
            [key.partition("ependencies.")[2].replace("=", "@") for key in specs if "ependencies." in key],
        )
    if verb in adding.split():
        for name in given.values("-r --requirement --requirements"):
            if (
                not name.startswith(("requirements", "./requirements"))
                or run.path(name) in run.effects.written
            ):
                specs += _listed_in(run, name)
        wanted = [spec for spec in specs if not _is_local(spec, ecosystem)]
        if wanted:
            return PackageChange(
                ecosystem, [f"{spec}@latest" if given.has("-U --upgrade") else spec for spec in wanted]
            )
    if verb in changing.split() and (ecosystem != "system" or verb != "update"):
        return PackageChange(ecosystem, [])
    return PackageChange(ecosystem, []) if any(map(run.fits, _OTHER_CHANGES)) else None


def _listed_in(run: Run, name: str) -> list[str]:
    """A list from elsewhere than the project's own files may name anything."""
    path = run.effects.resolve(run.path(name))
    if path.startswith(run.effects.resolve(run.cwd)) and path not in run.effects.written:
        return []
    lines = (line.partition("#")[0].strip() for line in run.input_from([name]).text.splitlines())
    return [line for line in lines if line and not line.startswith("-")]


def _is_local(spec: str, ecosystem: str) -> bool:
    if spec.endswith((".whl", ".tgz", ".tar.gz")):
        return spec.startswith(("dist/", "./dist/"))
    is_tool = ecosystem == "python" and spec in ("pip", "setuptools", "wheel")
    return is_tool or spec.startswith((".", "/", "file:", "workspace:")) or "@workspace:" in spec
