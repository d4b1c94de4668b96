"""`dw browse`."""

import argparse
import os
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import urlsplit

from donewell.browser.evidence import Evidence, capture
from donewell.browser.model import SITE_VARIABLE
from donewell.cli.output import print_json
from donewell.flow.gating import request_for
from donewell.gate.verdict import EXIT_CODES
from donewell.project.errors import DwError
from donewell.project.findings import listing
from donewell.project.repo import Repo

_PAGE_FILES = (".html", ".htm", ".svg")
_MARKS = {"passed": "ok", "failed": "FAIL", "not run": "-"}
_STEPS = """\
A steps file has one step a line. "Quotes" name what a person sees; without them it is a CSS selector.

  # Covers 003-rename AC1
  open /settings
  type "Ada" into "Display name"
  click "Save"
  expect #banner contains "Saved"

Actions: open, reload, click, hover, check, uncheck, type, select TEXT in TARGET, press KEY,
  width phone|desktop|PIXELS, screenshot NAME, wait SECONDS
Expect: TARGET, no TARGET, 3 of TARGET, TARGET contains|is|matches TEXT, TARGET is checked|enabled|focused,
  url TEXT, title TEXT, status 404, no errors, accessible"""


def browse_options(parser: argparse.ArgumentParser) -> None:
    parser.epilog, parser.formatter_class = _STEPS, argparse.RawDescriptionHelpFormatter
    add = parser.add_argument
    add("url", metavar="URL", help="a path in the project's app, such as /, a whole address, or an HTML file")
    add("--out", metavar="DIR", type=Path, help="for the pictures and the DOM (default: a temporary one)")
    add("--steps", metavar="FILE", type=Path, help="click, type and assert before the pictures are taken")


def browse_command(options: argparse.Namespace) -> int:
    repo = Repo.find(os.getcwd())
    folder = repo.relative(os.getcwd()) if repo else ""
    pinned = request_for(repo, folder).pinned_base if repo and SITE_VARIABLE not in os.environ else None
    out = options.out or Path(tempfile.mkdtemp(prefix="dw-pictures-"))
    evidence = capture(
        repo, folder, path_or_url=_address(options.url), out=out, steps=options.steps, pinned=pinned
    )
    if options.json:
        print_json(evidence)
    else:
        for line in _describe(evidence, out):  # a page's text may hold terminal codes
            print("".join(letter if letter.isprintable() else " " for letter in line))
    return EXIT_CODES[evidence.verdict]


def _address(typed: str) -> str:
    if re.match(r"(localhost|127\.0\.0\.1|\[::1\])(:\d+)?(/|$)", typed):
        typed = f"http://{typed}"
    if typed.lower().endswith(_PAGE_FILES) and os.path.isfile(typed):
        return Path(typed).resolve().as_uri()
    try:
        address = urlsplit(typed)
        is_web = address.scheme in ("http", "https") and bool(address.hostname) and address.port != 0
    except ValueError as error:
        raise DwError(f"`{typed}` is not an address: {error}.") from None
    is_page_file = address.scheme == "file" and address.path.lower().endswith(_PAGE_FILES)
    if address.scheme and not (is_web or is_page_file):
        raise DwError(f"`{typed}` is neither an http or https address, a path in the app, nor an HTML file.")
    return typed


def _describe(evidence: Evidence, out: Path) -> Iterator[str]:
    for step in evidence.steps:
        yield f"  {_MARKS[step.status]:<4} {step.line or '':>3}  {step.text}"
    for found in evidence.findings:
        yield ""
        yield f"  {found.rule}  {found.anchor}".rstrip()
        yield from (f"    {line}" for line in (found.message, *found.detail.splitlines(), found.remedy))
    yield ""
    if evidence.screenshots:
        yield f"Saved in {out}: {listing(evidence.files, 8)}"
        if not evidence.page.startswith("/"):
            yield "Donewell did not start this page's server, so this is no evidence for a tree."
    yield evidence.verdict.upper()
