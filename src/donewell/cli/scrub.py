"""`dw scrub`: copies standard input to standard output without its secrets."""

import argparse
import sys

from donewell.project.errors import DwError
from donewell.project.secrets import find_secrets, redact

MAX_INPUT_BYTES = 30_000_000


def scrub_command(options: argparse.Namespace) -> int:
    if sys.stdin is None or sys.stdin.isatty():
        raise DwError("`dw scrub` reads standard input. Give it some: `dw scrub < FILE`.")
    content = sys.stdin.buffer.read(MAX_INPUT_BYTES + 1)
    if len(content) > MAX_INPUT_BYTES:
        raise DwError(f"the input is larger than {MAX_INPUT_BYTES:,} bytes. Scrub it in parts.")
    if content.startswith((b"\xff\xfe", b"\xfe\xff")):
        raise DwError("the input is UTF-16, in which secrets would pass unseen. Convert it to UTF-8 first.")
    text = content.decode(errors="surrogateescape")  # so that every other byte comes out as it went in
    secrets = find_secrets(text)
    clean = redact(text, secrets)
    if options.json:
        from donewell.cli.output import print_json

        print_json({"text": clean, "removed": len(secrets)})
    else:
        sys.stdout.buffer.write(clean.encode(errors="surrogateescape"))
        sys.stdout.buffer.flush()
    return 0
