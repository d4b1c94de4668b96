"""Rust crates and Cargo workspaces."""

from donewell.project.stacks.site import Site, dig, texts
from donewell.project.stacks.stack import VALUE, Package, Stack, Supply, Tool, is_member

_MANIFEST = "Cargo.toml"
_PARTIAL = (
    rf"--(no-default-features|doc|lib|bins|benches|examples|no-run|release|ignored)|-Z ?\S+"
    rf"|(-p|--package|--target|--test|--bin|--example|--bench|--manifest-path){VALUE}"
)
_UNWANTED = rf"--(fix|allow-dirty|allow-staged|nocapture)|--message-format{VALUE}"
_COMPILING = ("cargo check", "cargo clippy", "cargo test", "cargo build")

CHECK = Tool(
    "cargo check", "lint", hooks="cargo-check", part_of="cargo clippy", drop=_UNWANTED, partial=_PARTIAL
)
TEST = Tool("cargo test", "test", add="--no-fail-fast", drop=_UNWANTED, partial=rf"{_PARTIAL}|^\w\S*")


class Rust(Stack):
    name = "Rust"
    manifests = (_MANIFEST,)
    tools = (
        Tool(
            "cargo clippy",
            "lint",
            "-- -D warnings",
            configs="clippy.toml .clippy.toml Cargo.toml:lints.clippy Cargo.toml:workspace.lints.clippy",
            hooks="clippy actions-rs/clippy-check",
            drop=_UNWANTED,
            partial=_PARTIAL,
        ),
        CHECK,
        Tool(
            "cargo fmt",
            "format",
            "--all",
            configs="rustfmt.toml .rustfmt.toml",
            hooks="fmt actions-rust-lang/rustfmt",
            add="--check",
            rewrites="rustfmt",
            extensions=".rs",
        ),
        TEST,
        Tool("cargo build", "build", partial=_PARTIAL),
        Tool("cargo audit", "audit", hooks="rustsec/audit-check actions-rs/audit-check"),
        Tool("cargo deny", "audit", "check", configs="deny.toml", hooks="embarkstudios/cargo-deny-action"),
    )

    def built_ins(self, site: Site) -> list[Tool]:
        return [CHECK, TEST]

    def supply(self, site: Site, tool: Tool) -> Supply:
        if tool.role == "audit":
            program = tool.call.replace(" ", "-")
            return Supply(site.finds_program(program), install=f"run `cargo install {program}`")
        return Supply(site.finds_program("cargo"), expected=True, install="install Rust")

    def adapt(self, site: Site, command: str) -> str:
        if command == "rustfmt":  # alone, it assumes the 2015 edition
            editions = (
                dig(place.data(_MANIFEST), f"{table}.edition", str)
                for place in site.upwards
                for table in ("package", "workspace.package")
            )
            return f"rustfmt --edition {next(filter(str.isdigit, editions), '2015')}"
        if not command.startswith(_COMPILING):
            return command
        words = command.split(" ")
        if _members(site) and {"--workspace", "--all"}.isdisjoint(words):
            words.insert(2, "--workspace")
        if site.has("Cargo.lock") and {"--locked", "--frozen"}.isdisjoint(words):
            words.insert(2, "--locked")  # or Cargo would rewrite the file
        return " ".join(words)

    def package(self, site: Site) -> Package:
        tables = [site.table(_MANIFEST, f"{kind}dependencies") for kind in ("", "dev-", "build-")]
        entries = {name: entry for table in tables for name, entry in table.items()}
        paths = {dig(entry, "path", str) for entry in entries.values()} - {""}
        return Package(dig(site.data(_MANIFEST), "package.name", str), frozenset(entries), frozenset(paths))

    def reaches(self, parent: Site, child: Site, command: str) -> bool:
        return is_member(parent, child, _members(parent))


def _members(site: Site) -> list[str]:
    if "workspace" not in site.table(_MANIFEST):
        return []
    workspace = site.table(_MANIFEST, "workspace")
    excluded = [f"!{folder}" for folder in texts(workspace.get("exclude"))]
    return [*texts(workspace.get("members")), *Rust().package(site).paths, *excluded]
