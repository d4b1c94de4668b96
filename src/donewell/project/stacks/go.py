"""Go modules."""

import os
import re

from donewell.project.stacks.site import Site
from donewell.project.stacks.stack import VALUE, Package, Stack, Supply, Tool

# These formatters exit 0 whatever they list.
_FAIL_IF_LISTED = 'files=$({}) && echo "$files" && test -z "$files"'
_NOT_EVERY_PACKAGE = r"^(?!.*(^| )\./\.\.\.( |$)).*"


def _own_sources(site: Site) -> str:
    if "vendor" not in site.names:
        return "."
    folders = {path.partition("/")[0] if "/" in path else "*.go" for path in site.files if path[-3:] == ".go"}
    return " ".join(sorted(name for name in folders - {"vendor"} if re.fullmatch(r"[\w*][\w.-]*", name)))


def _formatter(name: str, hooks: str) -> Tool:
    return Tool(
        name,
        "format",
        _own_sources,
        hooks=hooks,
        add="-l",
        drop="-w|-d",
        template=_FAIL_IF_LISTED,
        rewrites=f"{name} -w",
        extensions=".go",
    )


VET = Tool("go vet", "lint", "./...", hooks="go-vet", partial=_NOT_EVERY_PACKAGE)
TEST = Tool(
    "go test",
    "test",
    "./...",
    # The race detector needs cgo and a C compiler, which CI has and many machines lack.
    drop=rf"--?(race|cover|json|failfast|update)|--?cover(profile|mode|pkg){VALUE}",
    partial=rf"--?(run|bench|fuzz|tags|exec){VALUE}|-c|{_NOT_EVERY_PACKAGE}",
)


class Go(Stack):
    name = "Go"
    manifests = ("go.mod",)
    tools = (
        VET,
        Tool(
            "golangci-lint run",
            "lint",
            configs=".golangci.*",
            hooks="golangci-lint golangci-lint-full golangci/golangci-lint-action",
            drop=rf"--fix|--(out-format|new-from-rev){VALUE}",
        ),
        Tool("staticcheck", "lint", "./...", configs="staticcheck.conf", hooks="dominikh/staticcheck-action"),
        Tool("revive", "lint", "./...", add="-set_exit_status"),
        _formatter("gofmt", "go-fmt"),
        _formatter("gofumpt", "go-fumpt"),
        _formatter("goimports", "go-imports"),
        TEST,
        Tool("go build", "build", "./...", add=f"-o={os.devnull}", drop=f"-o{VALUE}"),
        Tool("gosec", "security", "./...", hooks="securego/gosec", drop=f"-no-fail|-(fmt|out){VALUE}"),
        Tool("govulncheck", "audit", "./...", hooks="golang/govulncheck-action"),
    )

    def built_ins(self, site: Site) -> list[Tool]:
        return [VET, TEST] if any(path.endswith("_test.go") for path in site.files) else [VET]

    def supply(self, site: Site, tool: Tool) -> Supply:
        installed = site.finds_program(tool.program)
        if tool.program in ("go", "gofmt"):
            return Supply(installed, expected=True, install="install Go")
        return Supply(installed)

    def package(self, site: Site) -> Package:
        text = site.text("go.mod")
        return Package(
            name="".join(re.findall(r"(?m)^module\s+(\S+)", text)),
            requires=frozenset(re.findall(r"(\S+) v\d", text)),
            paths=frozenset(re.findall(r"=>\s*(\.\S*)", text)),
        )
