"""JavaScript and TypeScript, with npm, pnpm, yarn or bun."""

import os
import re
from functools import cache

from donewell.project.stacks.site import Site, dig, texts
from donewell.project.stacks.stack import VALUE, Package, Stack, Supply, Tool, is_member, paths_reach
from donewell.project.stacks.usage.scripts import MANIFEST, fanned_out, manager

_WEB_FILES = ".js .jsx .mjs .cjs .ts .tsx .mts .vue .svelte .css .scss"
_FIXING = rf"--fix|--write|--apply(-unsafe)?|--unsafe|--(format|reporter){VALUE}"
_TESTING = (
    r"-u|--update(Snapshot|-snapshots)?|--watch(All)?(=\w+)?|--ui|--bail(=\d+| \d+)?|--coverage(?!=false)\S*"
    rf"|--passWithNoTests|--(reporters?|outputFile\S*?|test-reporter\S*?){VALUE}"
)
_ONLY_SOME = rf"--(changed|onlyChanged)|(-t|--grep|--shard|--project){VALUE}|bench|related"
_RUNTIMES = ("node", "bun", "npm", "pnpm", "yarn")
_BUNDLERS = (
    "tsup, tsdown, unbuild, obuild, rollup, rolldown, webpack, esbuild, babel, swc, microbundle, pkgroll, "
    "vite build, next build, nuxt build, astro build, parcel build, react-scripts build, "
    "bun build, nest build"
)


def _tsc_target(site: Site) -> str:
    """A config that only refers to others checks nothing without `-b`."""
    return "-b" if re.search(r'"files"\s*:\s*\[\s*\]', site.text("tsconfig.json")) else ""


def _eslint_target(site: Site) -> str | None:
    """From version 9 on, it refuses to run with only an old `.eslintrc`."""
    major = re.search(r"\d+", str(_dependencies(site).get("eslint")))
    has_new_config = any(place.find("eslint.config.*") for place in site.upwards)
    return None if major and int(major[0]) >= 9 and not has_new_config else "."


def _type_checker(name: str, package: str, configs: str = "") -> Tool:
    return Tool(
        name,
        "types",
        _tsc_target,
        configs=configs,
        package=package,
        add="--noEmit --noemit -b --build",
        drop="-w|--watch|--(emitDeclarationOnly|pretty)(?! false)( true)?",
        instance=f"(-p|--project){VALUE}",
    )


def _runner(call: str, configs: str = "", *aliases: str, drop: str = _TESTING) -> Tool:
    return Tool(
        call,
        "test",
        configs=configs,
        unconfigured=bool(configs),
        aliases=aliases,
        drop=drop,
        partial=_ONLY_SOME,
    )


NODE_TEST = _runner("node --test", drop=f"{_TESTING}|--experimental-test-coverage")
BUN_TEST = _runner("bun test")


class Node(Stack):
    name = "Node"
    manifests = (MANIFEST,)
    tools = (
        Tool(
            "eslint",
            "lint",
            _eslint_target,
            configs="eslint.config.* .eslintrc*",
            hooks="eslint",
            drop=_FIXING,
        ),
        Tool("biome check", "lint", ".", configs="biome.json*", package="@biomejs/biome", drop=_FIXING),
        Tool("biome lint", "lint", ".", package="@biomejs/biome", drop=_FIXING),
        Tool("biome ci", "lint", ".", package="@biomejs/biome", drop=_FIXING),
        Tool("oxlint", "lint", configs=".oxlintrc.json", drop=_FIXING),
        *(Tool(name, "lint", drop=_FIXING) for name in ("standard", "xo", "next lint", "knip", "publint")),
        Tool("stylelint", "lint", lambda _: None, drop=_FIXING),
        Tool(
            "prettier",
            "format",
            ".",
            configs=".prettierrc* prettier.config.* package.json:prettier",
            hooks="prettier",
            add="--check -c",
            drop="--write|-w|-l|--list-different",
            rewrites="prettier --write",
            extensions=_WEB_FILES,
        ),
        Tool(
            "biome format",
            "format",
            ".",
            configs="biome.json*",
            package="@biomejs/biome",
            drop=_FIXING,
            rewrites="biome format --write --no-errors-on-unmatched",
            extensions=_WEB_FILES,
        ),
        _type_checker("tsc", "typescript", "tsconfig.json"),
        _type_checker("vue-tsc", "vue-tsc"),
        *(Tool(name, "types", drop="--watch") for name in ("tsd", "tstyche", "svelte-check")),
        _runner("vitest run", "vitest.config.*", "vitest", "vitest watch", drop=f"{_TESTING}|-w|--run"),
        _runner("jest", "jest.config.* package.json:jest"),
        _runner("mocha", ".mocharc.*", drop=rf"--watch|-w|--bail|-b|(-R|--reporter){VALUE}"),
        *map(_runner, ("ava", "tap", "tape", "uvu", "jasmine", "borp")),
        Tool("react-scripts test", "test", add="--watchAll=false", drop=_TESTING),
        NODE_TEST,
        BUN_TEST,
        *(Tool(call, "build", lambda _: None, drop="-w|--watch") for call in _BUNDLERS.split(", ")),
        *(Tool(f"{name} audit", "audit", partial="fix|--fix|signatures") for name in _RUNTIMES[1:]),
    )

    def describe(self, site: Site) -> str:
        return f"Node ({manager(site)})"

    def built_ins(self, site: Site) -> list[Tool]:
        tests = [
            path
            for path in site.files
            if "test" in path and re.search(r"(^test/.*|[.-]test)\.[cm]?[jt]s$", path)
        ]
        text = "".join(map(site.text, tests[:10]))
        return [tool for name, tool in (("node:test", NODE_TEST), ("bun:test", BUN_TEST)) if name in text]

    def declaration(self, site: Site, tool: Tool) -> str | None:
        return site.join(MANIFEST) if (tool.package or tool.program) in _dependencies(site) else None

    def supply(self, site: Site, tool: Tool) -> Supply:
        if tool.program in _RUNTIMES:
            return Supply(site.finds_program(tool.program), True, f"install {tool.program}")
        expected = tool.role == "test" or any(self.declaration(place, tool) for place in site.upwards)
        install = f"run `{manager(site)} install`" if expected else ""
        if any(os.path.isfile(place.on_disk(".pnp.cjs")) for place in site.upwards):
            return Supply(expected, expected, install, "yarn run")  # there is no node_modules
        return Supply(site.finds_program(tool.program), expected, install)

    def package(self, site: Site) -> Package:
        versions = _dependencies(site)
        links = (re.match(r"(?:file|link|portal):(.+)", version) for version in texts([*versions.values()]))
        name = dig(site.data(MANIFEST), "name", str)
        return Package(name, frozenset(versions), frozenset(link[1] for link in links if link))

    def reaches(self, parent: Site, child: Site, command: str) -> bool:
        if child not in members(parent):
            return False
        return bool(fanned_out(command)) or paths_reach(parent, child, command.split())


@cache
def members(site: Site) -> set[Site]:
    """The packages of the workspace that a folder declares."""
    listed = site.table(MANIFEST).get("workspaces")
    listed = listed.get("packages") if isinstance(listed, dict) else listed
    patterns = texts(listed) or texts(site.table("pnpm-workspace.yaml").get("packages"))
    packages = (site.at(f"{path}/..") for path in site.files if path.endswith(f"/{MANIFEST}"))
    return {package for package in packages if is_member(site, package, patterns)}


def _dependencies(site: Site) -> dict[str, object]:
    tables = ("peerDependencies", "dependencies", "devDependencies")
    return {name: version for table in tables for name, version in site.table(MANIFEST, table).items()}
