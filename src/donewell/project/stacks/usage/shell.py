"""Cuts a script into its commands. Words keep their quotes, so that a command can be copied as written."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from donewell.project.stacks.site import Site

_TOKEN = re.compile(
    r"""\#[^\n]*|&&|\|\||[;\n]"""
    r"""|(?:'[^']*'|"(?:\\.|[^"\\])*"|`[^`]*`|\$\{\{.*?\}\}|\$\((?:[^()]|\([^()]*\))*+\)"""
    r"""|\\.|[<>]&|&(?!&)|\|(?!\|)|[^\s;&|])+"""
)
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_PLUMBING = re.compile(r"\d?[<>|&]")
_SUBSTITUTION = re.compile(r"[$<]\((?:shell )?((?:[^()]|\([^()]*\))*+)\)|`([^`]*)`")
_KEYWORDS = {"if", "then", "else", "elif", "fi", "for", "while", "do", "done", "case", "esac", "!", "{", "}"}
_CHATTER = {"echo", "printf", "set", "true", ":"}
_LAUNCHER = re.compile(
    r"(?:(?:uv|uv tool|poetry|pdm|pipenv|pipx|hatch|coverage) run|uvx|python[\d.]* -m(?! (?:pip|venv) )"
    r"|python[\d.]*(?: -[WX] ?\S+| -[bBIu]+)+ -m|python[\d.]* -[bBIu]+m"
    r"|npx|bunx|(?:npm|pnpm|yarn) exec|c8|nyc|exec|time)(?= )"
)
_LAUNCHER_OPTION = re.compile(
    r" (?:(?:--(?:with|group|only-group|extra|python|package|from|source|include|omit|rcfile|reporter|lines)"
    r"|-r) \S+|-\S*)"
)
_TOOL_FOLDER = re.compile(r"^(.*(node_modules/\.bin|env/bin|env/Scripts|[)}])/|\$\{\w+\}(?=\w)|\$\w+/)")


class Call(NamedTuple):
    """One command, without the launcher, such as `uv run`, that it was started through."""

    site: Site
    source: str  # for people: where it is written
    text: str
    written: str = ""
    variables: str = ""  # the assignments in front of it
    entangled: bool = False  # part of a loop, condition or pipeline, which may also hide its failure
    needs_target: bool = False  # a hook or an action, whose runner supplies the files

    @property
    def is_plain(self) -> bool:
        return not self.entangled and not re.search(r"[$`]", self.variables + self.text)


def calls_in(site: Site, source: str, script: str) -> Iterator[Call]:
    """Follows `cd`, and leaves out what only prints."""
    words: list[str] = []
    depth, outer, after_or = 0, site, False
    script = re.sub(r'"?\$\{?[@*]\}?"?', "", script.replace("\\\n", " "))
    for token in [*_TOKEN.findall(script), "\n"]:
        if token not in ("&&", "||", ";", "\n"):
            words += [] if token.startswith("#") else [token]
            continue
        if words and words[0].startswith("("):
            outer, words[0] = site, words[0][1:]
        closes = bool(words) and words[-1].endswith(")") and "(" not in words[-1]
        words = list(filter(None, [*words[:-1], words[-1][:-1]] if closes else words))
        while words and words[0] in _KEYWORDS:
            keyword = words.pop(0)
            depth += (keyword in ("if", "for", "while", "case")) - (keyword in ("fi", "done", "esac"))
        if len(words) == 2 and words[0] in ("cd", "pushd"):
            site = site.at(words[1].strip("'\""))
        elif words and (words[0] not in _CHATTER or ">" in words or "|" in words):
            entangled = depth > 0 or after_or or token in ("||", ";") or any(map(_PLUMBING.match, words))
            for inner in _SUBSTITUTION.findall(" ".join(words)):
                yield from (call._replace(entangled=True) for call in calls_in(site, source, "".join(inner)))
            yield _call(site, source, words, entangled=entangled)
        site = outer if closes else site
        words, after_or = [], token == "||"


def _call(site: Site, source: str, words: list[str], *, entangled: bool) -> Call:
    count = int(words[0] in ("cross-env", "env"))
    while count < len(words) and _ASSIGNMENT.match(words[count]):
        count += 1
    program, *arguments = words[count:] or [""]
    program = "python" if "$" in program and arguments[:1] == ["-m"] else _TOOL_FOLDER.sub("", program)
    text = " ".join([program, *arguments])
    while launcher := _LAUNCHER.match(text):
        text = text[launcher.end() :]
        while option := _LAUNCHER_OPTION.match(text):
            text = text[option.end() :]
        text = text.lstrip()
    if text.startswith("pytest") and "m pytest" in " ".join(words):
        text = f"python -m {text}"  # which, unlike `pytest`, puts the folder on the import path
    text = re.sub(r"^python[\d.]+ ", "python ", text)
    return Call(site, source, text, " ".join(words), "".join(f"{w} " for w in words[:count]), entangled)
