"""Hides function bodies in the languages that have no grammar here, by their braces or their indentation."""

import re

# Comments and strings come first, so that a brace in one counts for nothing.
_TOKEN = re.compile(
    r"""(?P<comment>//[^\n]*|/\*.*?(?:\*/|\Z))|\"\"\".*?(?:\"\"\"|\Z)"""
    r"""|"(?:\\.|[^"\\\n])*+"|'(?:\\.|[^'\\\n])*+'|\w+|\s+|=>|.""",
    re.DOTALL,
)
_HOLDS_MEMBERS = re.compile(
    r"(?<![\w.:])(?:class|interface|namespace|object|trait|record|protocol|extension|mixin)\s+[\w`]"
    r"|\bcompanion object\b"
    r"|\b(?:struct|enum|union|extern)\b[^()]*$"
)
_STARTS_AFRESH = ("{", "}", ";", "fun", "func", "function", "def")  # a class with no body may come before
_LONGEST_HEAD = 500
_CLOSER = {"(": ")", "[": "]", "{": "}"}
_RUBY_METHOD = re.compile(r"(\s*)(?:(?:private|protected|public) )?def [^\s(;]+(?:\([^()]*\)|[^(;=]*$)?(.*)")


def without_braced_bodies(text: str, *, with_docs: bool) -> str:
    """Java, Kotlin, C#, Swift, PHP, C and their kin. What follows `=` or `=>` is a body too."""
    tokens = [found[0] for found in _TOKEN.finditer(text) if with_docs or not found["comment"]]
    kept: list[str] = []
    head, at = "", 0  # the declaration so far, without its comments and what its brackets hold
    while at < len(tokens):
        token, end = tokens[at], at + 1
        if token == "(":
            end = _past_the_group(tokens, at)
            kept += tokens[at:end]
            head += "()"
        elif token == "{" and not _HOLDS_MEMBERS.search(head):
            end, head = _past_the_group(tokens, at), ""
            kept.append("{ ... }")
        elif token == "=>" or (token == "=" and not head.rstrip("=!<>+-*/ ").endswith("operator")):
            end, head = _past_the_expression(tokens, end), ""
            kept.append(f"{token} ...")
        else:
            kept.append(token)
            if not token.startswith(("//", "/*")):
                head = "" if token in _STARTS_AFRESH else head[-_LONGEST_HEAD:] + token
        at = end
    return "".join(kept)


def _past_the_group(tokens: list[str], start: int) -> int:
    opener, depth = tokens[start], 0
    for at in range(start, len(tokens)):
        depth += (tokens[at] == opener) - (tokens[at] == _CLOSER[opener])
        if not depth:
            return at + 1
    return len(tokens)


def _past_the_expression(tokens: list[str], at: int) -> int:
    """It ends at a semicolon, or with a line that nothing carries on."""
    last = "="
    while at < len(tokens) and tokens[at] not in (";", "}"):
        if not tokens[at].isspace():
            at = _past_the_group(tokens, at) if tokens[at] in _CLOSER else at + 1
            last = tokens[at - 1]
            continue
        following = "".join(tokens[at + 1 : at + 2])
        is_carried_on = last in "=>+-*/&|,.:" or following in (*".?:+&|", "else")
        if "\n" in tokens[at] and not is_carried_on:
            break
        at += 1
    return at


def without_ruby_bodies(text: str, *, with_docs: bool) -> str:
    kept: list[str] = []
    closing = None
    for line in text.splitlines():
        if closing:
            closing = None if closing.match(line) else closing
        elif method := _RUBY_METHOD.match(line):
            kept.append(f"{line[: method.start(2)]} ... end")
            is_one_line = re.match(r"\s*=|.*\bend\s*(#.*)?$", method[2])
            closing = None if is_one_line else re.compile(rf"{method[1]}end\b")
        elif with_docs or not line.lstrip().startswith("#"):
            kept.append(line)
    return "\n".join(kept)
