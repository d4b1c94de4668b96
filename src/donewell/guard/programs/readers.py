"""Programs that print what they read, and those among them that can also edit in place."""

import os

from donewell.guard.arguments import Arguments
from donewell.guard.effects import Run, Stream
from donewell.guard.paths import UNKNOWN

_VALUED = {
    "head": "-n -c",
    "tail": "-n -c",
    "cut": "-d -f -c -b",
    "sort": "-o -k -t --output",
    "iconv": "-f -t -o",
    "diff": "-U -x -I",
    "base64": "-w -o",
}
_SUMMARISERS = "wc cmp md5sum md5 shasum sha1sum sha256sum sha512sum cksum"
_KEEP_LINES = ("cat", "tac", "sort", "uniq", "head", "tail")  # they print some of the lines, unchanged
_SEARCH_OPTIONS = """
    -e -f -m -A -B -C -g -t -T --regexp --file --include --exclude --exclude-dir --glob --type --max-count
    --context --max-depth"""
_NO_CONTENT = "-q -c -l -L --quiet --silent --count --files-with-matches --files-without-match --files"
_MOST_NAMED_FILES = 8  # a search through more is a sweep, like `grep -r`, and aims at no one file


def reader(run: Run) -> Stream:
    given = Arguments(run.arguments, _VALUED.get(run.program, ""))
    files = given.operands
    if run.program in ("jq", "yq", "tr", "envsubst"):
        files = files[1 + (files[:1] in (["e"], ["eval"])) :] if run.program in ("jq", "yq") else []
    run.hides_input = (
        run.program in _SUMMARISERS.split()
        or (run.program == "cut" and (given.value("-d"), given.value("-f")) == ("=", "1"))
        or (run.program == "diff" and given.has("-q --brief"))
    )
    run.does("edit" if run.program == "yq" and given.has("-i --inplace") else "read", *files)
    run.does("write", given.value("-o --output"), *files[1:2] * (run.program == "uniq"))
    stream = run.input_from(files)
    if run.hides_input:
        return Stream()
    if run.program == "base64" and given.has("-d -D --decode"):
        return Stream(lambda: _decoded(stream))
    return stream if run.program in _KEEP_LINES else stream.scrambled()


def _decoded(stream: Stream) -> str:
    import binascii

    try:
        return binascii.a2b_base64(stream.text).decode()
    except ValueError:
        return stream.scrambled().text


def search(run: Run) -> Stream:
    given = Arguments(run.arguments, _SEARCH_OPTIONS)
    patterns = given.values("-e --regexp")
    files = given.operands
    if not given.has("-e --regexp -f --file --files"):
        patterns, files = files[:1], files[1:]
    names_only = given.has("-o") and all(p.startswith("^[") and "." not in p for p in patterns)
    run.hides_input = given.has(_NO_CONTENT) or names_only
    if len(files) <= _MOST_NAMED_FILES:
        run.does("read", *files, *(glob for glob in given.values("--include -g --glob") if glob[:1] != "!"))
    if given.has("-l -L --files-with-matches --files"):
        found = [f"{name}/{UNKNOWN}" if os.path.isdir(run.path(name)) else name for name in files or ["."]]
        return Stream("\n".join(found), lists_files=True)
    stream = run.input_from(files)
    inverted = given.has("-v --invert-match")
    return Stream(lambda: _filtered(stream.text, patterns, inverted), stream.lists_files)


def _filtered(text: str, patterns: list[str], inverted: bool) -> str:
    """Plain words are looked for. Anything cleverer is taken to let every line through."""
    choices = [c.strip("^$()").replace("\\", "") for pattern in patterns for c in pattern.split("|")]
    if any(sign in choice for choice in choices for sign in "*+?[({"):
        return text
    lines = text.splitlines(keepends=True)
    return "".join(line for line in lines if UNKNOWN in line or any(c in line for c in choices) != inverted)


def sed(run: Run) -> None:
    # The backup suffix is glued to `-i`, or on macOS follows it as a word of its own.
    pairs = zip(["", *run.arguments], run.arguments, strict=False)
    words = [word for before, word in pairs if before != "-i" or word not in ("", ".bak", ".orig")]
    words = ["-i" if word.startswith("-i") else word for word in words]
    given = Arguments(words, "-e -f --expression --file")
    scripts, files = given.values("-e --expression"), given.operands
    if not given.has("-e -f --expression --file"):
        scripts, files = files[:1], files[1:]
    run.hides_input = any(_masks_values(script) for script in scripts)
    run.does("edit" if given.has("-i -I --in-place") else "read", *files)
    for script in scripts:
        before, _, target = script.rpartition("w ")
        if (script.startswith("w ") or before.endswith(("/", "/g"))) and " " not in target:
            run.does("write", target if not target.endswith(("/", "/g")) else "")


def _masks_values(script: str) -> bool:
    """As in `s/=.*/=hidden/`."""
    pattern, _, replacement = script[2:].partition(script[1:2] or "/")
    return script[:1] == "s" and pattern.endswith(("=.*", "=.*$", "=.+")) and "&" not in replacement


def awk(run: Run) -> None:
    given = Arguments(run.arguments, "-F -v -f -i")
    program, files = ("", given.operands) if given.has("-f") else (given.operand(0), given.operands[1:])
    run.hides_input = (
        given.value("-F") == "=" and "$1" in program and program.count("$") == program.count("$1")
    )
    run.does("edit" if given.value("-i") == "inplace" else "read", *(n for n in files if "=" not in n))
    pieces = program.split('"')
    statement = ""
    for code, text in zip(pieces[::2], pieces[1::2], strict=False):
        statement = (statement[:40] + code).replace("}", ";").replace("{", ";").rpartition(";")[2].strip()
        if statement.startswith("print") and statement.endswith(">"):
            run.does("write", text)
        elif statement.endswith("system("):
            run.tries(text + UNKNOWN * text.endswith(" "))
