"""What the docs and the kit show is real: the commands parse, and the names and links lead somewhere."""

import argparse
import contextlib
import io
import itertools
import re
import shlex
from functools import cache
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt

from donewell import kit
from donewell.cli.main import COMMANDS, parser_for
from donewell.cli.reference import commands_page
from donewell.hosts.runtime import KIT

ROOT = Path(__file__).resolve().parents[1]
DOCS = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("examples/*/README.md")]
PAGES = [*DOCS, *KIT.rglob("*.md")]
PLACEHOLDER = re.compile(r"[A-Z][A-Z_=:.]*|\$\w+|\{.*\}")
FOR_A_FORGE = {"dw waive ID COMMIT"}  # written in a comment on a merge request, never in a shell


def tokens(text):
    for token in MarkdownIt("commonmark").enable("table").parse(text):
        yield token
        yield from token.children or []


def commands_in(text):
    """Each command, and whether it must be complete. Running text may name one without its arguments."""
    for token in tokens(text):
        if token.type == "code_inline" and token.content.startswith("dw "):
            yield token.content, False
        elif token.type in ("fence", "code_block"):
            lines = re.sub(r" *\\\n *", " ", token.content)
            prompt = r"\$ " if re.search(r"(?m)^\$ ", lines) else ""  # other lines are then output
            for command in re.findall(rf"(?m)^ *{prompt}(?:.* (?:\||&&) )?(dw .*)", lines):
                yield command.split("  ")[0], True  # after a gap comes its explanation


def readings(command):
    """The argument lists that a synopsis stands for: every optional part, and each of `a|b`."""
    words = shlex.split(command, comments=True)[1:]
    words = itertools.takewhile(lambda word: not re.fullmatch(r"\||&&|2?>.*|<|<<.*", word), words)
    bare = [re.sub(r"[][]|(?<=\w)\.\.\.", "", word) for word in words]
    return itertools.product(*([word] if " " in word else word.split("|") for word in bare))


def loosened(parser, is_complete):
    """The real parser, except that a placeholder is a valid value of any type."""
    for action in parser._actions:
        action.required &= is_complete
        if isinstance(action, argparse._SubParsersAction):
            for inner in action.choices.values():
                loosened(inner, is_complete)
        elif action.nargs != 0:
            action.type = taking_placeholders(action.type or str, action.choices)
            if not is_complete and action.option_strings and action.nargs is None:
                action.nargs, action.const = "?", "VALUE"
    return parser


def taking_placeholders(convert, choices):
    return lambda word: next(iter(choices or [word])) if PLACEHOLDER.fullmatch(word) else convert(word)


def refusal(command, is_complete):
    for name, *arguments in readings(command):
        if name in ("--help", "--version") or PLACEHOLDER.fullmatch(name):
            continue
        if name not in COMMANDS:
            return f"there is no command {name}"
        with contextlib.redirect_stderr(io.StringIO()) as said, contextlib.redirect_stdout(io.StringIO()):
            try:
                loosened(parser_for(name), is_complete).parse_args(arguments)
            except SystemExit as ending:
                if ending.code:
                    return said.getvalue().splitlines()[-1]
    return None


@cache
def anchors(page):
    """As GitHub names a page's headings."""
    pairs = itertools.pairwise(tokens(page.read_text("utf-8")))
    titles = [title.content for opening, title in pairs if opening.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def dead_links(page):
    for token in tokens(page.read_text("utf-8")):
        address = token.attrs.get("href") or token.attrs.get("src")
        if address and not (link := urlsplit(address)).scheme:
            target = page.parent / unquote(link.path) if link.path else page
            if not target.exists() or (link.fragment and unquote(link.fragment) not in anchors(target)):
                yield address


def test_every_command_that_is_shown_parses():
    shown = {found: page for page in PAGES for found in commands_in(page.read_text("utf-8"))}
    refused = [
        f"{page}: `{command}`: {why}"
        for (command, is_complete), page in shown.items()
        if command not in FOR_A_FORGE and (why := refusal(command, is_complete))
    ]
    assert len(shown) > 100 and not refused, "\n".join(refused)


@pytest.mark.parametrize(
    "text",
    [
        "`dw gates`",
        "`dw start --fast`",
        "`dw gate [--tier 7]`",
        "| a |\n|-|\n| `dw install claude\\|emacs` |",
        "`dw tracker fetch ID`",
        "1. Then:\n\n   ```sh\n   $ dw waive 3fa8 \\\n     --json  # why\n   ```",
    ],
)
def test_a_command_that_would_not_parse_is_seen(text):
    [found] = commands_in(text)
    assert refusal(*found)


def test_every_skill_role_and_lens_that_is_named_exists():
    known = {
        r"/dw:([a-z][a-z-]*)": {path.name for path in (KIT / "skills").iterdir()},
        r"`dw:([a-z][a-z-]*)`": {path.stem for path in KIT.glob("roles/*.md")},
        r"(?:Lens:|dw lens) ([a-z][a-z-]*)`": set(kit.lens_names()),
    }
    unknown = [
        f"{page}: {name}"
        for page, (pattern, names) in itertools.product(PAGES, known.items())
        for name in re.findall(pattern, page.read_text("utf-8"))
        if name not in names
    ]
    assert unknown == []


def test_every_link_resolves():
    assert [f"{page.name}: {link}" for page in DOCS for link in dead_links(page)] == []


def test_a_dead_link_is_seen(tmp_path):
    page = tmp_path / "a.md"
    page.write_text("# The `gate`, again\n\n[a](#the-gate-again) [b](a.md#gone) ![c](gone.png)\n")
    assert list(dead_links(page)) == ["a.md#gone", "gone.png"]


def test_the_page_of_commands_is_current():
    assert (ROOT / "docs/commands.md").read_text("utf-8") == commands_page(), "run `make docs`"
