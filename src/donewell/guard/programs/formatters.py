"""Formatters and fixers, which rewrite the files and folders that they are given."""

from donewell.guard.arguments import Arguments, fits
from donewell.guard.effects import Run
from donewell.guard.globs import has_wildcard

_ONLY_LOOKS = "!--check|--check-only|--diff|--version|--help"
# program: the patterns of arguments with which it writes
_WRITES_WHEN = {
    "prettier": ["--write|-w"],
    "eslint": ["--fix"],
    "stylelint": ["--fix"],
    "markdownlint": ["--fix"],
    "biome": ["--write|--apply|--fix"],
    "dprint": ["fmt"],
    "ruff": [f"format {_ONLY_LOOKS}", "--fix !--diff"],
    "black": [_ONLY_LOOKS],
    "isort": [f"{_ONLY_LOOKS}|-c"],
    "rustfmt": [_ONLY_LOOKS],
    "rubocop": ["-a|-A|--autocorrect"],
    **{program: ["-i|--in-place"] for program in ("autopep8", "autoflake", "yapf", "clang-format")},
    **{program: ["-w"] for program in ("gofmt", "goimports", "shfmt")},
}
_VALUED = """
    --config --ignore-path --ext --rule --parser --log-level --select --ignore --exclude --line-length
    --target-version --profile --edition --max-warnings --format --tab-width --print-width --plugin"""
_SUBCOMMANDS = ("format", "check", "lint", "fmt")


def formatter(run: Run) -> None:
    if not any(fits(pattern, run.arguments) for pattern in _WRITES_WHEN[run.program]):
        return
    names = Arguments(
        run.arguments, _VALUED + {"black": " -l", "eslint": " -c", "shfmt": " -i"}.get(run.program, "")
    ).operands
    for name in (names[1:] if names and names[0] in _SUBCOMMANDS else names) or ["."]:
        run.does("edit", _fixed_part(name), tree=True)


def _fixed_part(name: str) -> str:
    """These tools expand globs themselves: `src/**/*.ts` reaches into all of `src`."""
    parts = name.split("/")
    first = next((n for n, part in enumerate(parts) if has_wildcard(part) and part[0] != "["), len(parts))
    return "/".join(parts[:first]) or "."
