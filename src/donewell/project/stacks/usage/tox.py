"""Reads the commands of tox's environments and nox's sessions. Running either would install things."""

import ast
import re
import shlex
from collections.abc import Iterator

from donewell.project.stacks.site import Site, dig, texts
from donewell.project.stacks.usage.shell import Call, calls_in

_SUBSTITUTIONS = (
    (r"\\\r?\n", " "),  # first, or an option on a continued line would lose its dash
    (r"(?m)^[\w!,{}.-]+: +|^- *", ""),  # the environments that a line is for; "ignore its exit code"
    (r"\{env_?python\}", "python"),
    (r"\{(env_?bin_?dir|tox_?(inidir|root))\}(/|\{/\})", ""),
    (r"\{tox_?(inidir|root)\}", "."),
    (r"\{posargs(?::((?:[^{}]|\{[^{}]*\})*))?\}|\[\]", r"\1"),
    (r"\{[^{}\n]*\}", "$TOX"),
)


def tox_calls(site: Site) -> Iterator[Call]:
    for name, script in [*_ini_scripts(site), *_toml_scripts(site), *_nox_scripts(site)]:
        for pattern, replacement in _SUBSTITUTIONS:
            script = re.sub(pattern, replacement, script)
        yield from calls_in(site, site.join(name), script)


def _ini_scripts(site: Site) -> Iterator[tuple[str, str]]:
    for name in ("tox.ini", "setup.cfg"):
        for section, settings in site.table(name).items():
            if section.startswith("testenv"):
                yield name, dig(settings, "commands", str)


def _toml_scripts(site: Site) -> Iterator[tuple[str, str]]:
    for name, key in (("tox.toml", ""), ("pyproject.toml", "tool.tox")):
        tox = site.table(name, key)
        for environment in [tox.get("env_run_base"), *dig(tox, "env", dict).values()]:
            for command in dig(environment, "commands", list):
                parts = command if isinstance(command, list) else []
                words = [word for part in parts for word in texts(dig(part, "default", list) or part)]
                yield name, " ".join(word if "{" in word else shlex.quote(word) for word in words)


def _nox_scripts(site: Site) -> Iterator[tuple[str, str]]:
    try:
        nodes = ast.walk(ast.parse(site.text("noxfile.py")))
    except (SyntaxError, ValueError):
        return
    for node in nodes:
        if isinstance(node, ast.Call) and ast.unparse(node.func) == "session.run":
            given = [part for part in node.args if "posargs" not in ast.unparse(part)]
            words = (shlex.quote(str(p.value)) if isinstance(p, ast.Constant) else "$NOX" for p in given)
            yield "noxfile.py", " ".join(words)
