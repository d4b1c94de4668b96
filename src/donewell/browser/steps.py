"""Reads a steps file: one action or expectation a line."""

import re
from pathlib import Path
from typing import NamedTuple

from donewell.project.change import decode, lines_of
from donewell.project.config_faults import suggestion
from donewell.project.errors import DwError

MAX_BYTES = 100_000
MAX_WAIT_SECONDS = 30

# Each form as the manual shows it, and its action. The first that fits a line is taken.
FORMS = {
    "open PATH": "open",
    "reload": "reload",
    "click TARGET": "click",
    "hover TARGET": "hover",
    "check TARGET": "check",
    "uncheck TARGET": "uncheck",
    "type TEXT into TARGET": "type",
    "select TEXT in TARGET": "select",
    "press KEY": "press",
    "width SIZE": "width",
    "wait SECONDS": "wait",
    "screenshot NAME": "screenshot",
    "expect no errors": "no_errors",
    "expect accessible": "accessible",
    "expect status NUMBER": "status",
    "expect url TEXT": "url",
    "expect title TEXT": "title",
    "expect no TARGET": "absent",
    "expect NUMBER of TARGET": "count",
    "expect TARGET contains TEXT": "contains",
    "expect TARGET matches TEXT": "matches",
    "expect TARGET is STATE": "state",
    "expect TARGET is TEXT": "equals",
    "expect TARGET": "visible",
}
_QUOTED = (
    r"""(?:"(?:\\.|[^"\\])*"|'[^']*'|[\u201c\u201e][^\u201c\u201d]*[\u201c\u201d]|\u2018[^\u2018]*\u2019)"""
)
_PARTS = {
    "TARGET": rf"(?P<target>{_QUOTED}|[\w#.\[*:].*?)",
    "TEXT": rf"(?P<text>{_QUOTED})",
    "PATH": rf"(?P<value>{_QUOTED}|\S+)",
    "KEY": rf"(?P<value>{_QUOTED}|\S+)",
    "NAME": r"\"?(?P<value>[\w-]{1,60})(?:\.png)?\"?",
    "NUMBER": r"(?P<value>[0-9]{1,6})",
    "SIZE": r"(?P<value>phone|desktop|[2-9][0-9]{2}|[1-3][0-9]{3})(?:px)?",
    "SECONDS": r"(?P<value>[0-9]*\.?[0-9]+)\s*(?:s|seconds?)?",
    "STATE": r"(?P<value>checked|unchecked|enabled|disabled|focused)",
    "into": "(?:into|in)",
    "in": "(?:in|from)",
}
_PATTERNS = {form: r"\s++".join(_PARTS.get(word, word) for word in form.split()) for form in FORMS}
_TRAILING_COMMENT = re.compile(rf"{_QUOTED}|(?P<comment>\s#(?:\s.*)?$)")
_ELEMENTS = (
    "a abbr address article aside audio b blockquote body br button canvas caption circle code dd del "
    "details dialog div dl dt em fieldset figcaption figure footer form g h1 h2 h3 h4 h5 h6 header hr html i "
    "iframe img input ins kbd label legend li line main mark menu meter nav ol optgroup option output p path "
    "picture pre progress rect s samp search section select small span strong sub summary sup svg table "
    "tbody td text textarea tfoot th thead time tr u ul video"
)


class Target(NamedTuple):
    """What a person sees, when it was written in quotes. Otherwise a CSS selector."""

    words: str
    is_selector: bool

    def __str__(self) -> str:
        return self.words if self.is_selector else f'"{self.words}"'


class Step(NamedTuple):
    line: int
    text: str
    action: str
    target: Target = Target("", False)
    value: str = ""

    @property
    def is_expectation(self) -> bool:
        return self.text.lower().startswith("expect")


class StepsError(DwError):
    def __init__(self, source: str, faults: dict[int, str]) -> None:
        super().__init__("\n".join(f"{source}:{line}: {fault}" for line, fault in list(faults.items())[:10]))
        self.line, self.fault = next(iter(faults.items()))


def read_steps(path: Path, source: str) -> list[Step]:
    """`source` names the file in errors."""
    if not path.is_file():
        raise DwError(f"there is no steps file {source}.")
    with path.open("rb") as file:
        return parse_steps(decode(file.read(MAX_BYTES + 1)), source)


def parse_steps(text: str, source: str) -> list[Step]:
    if len(text.encode()) > MAX_BYTES:
        raise StepsError(source, {1: f"the file is larger than {MAX_BYTES:,} bytes. Split it."})
    if "\0" in text or "\ufffd" in text:
        raise StepsError(source, {1: "the file is not UTF-8 text. Save it as UTF-8."})
    steps, faults = [], {}
    for number, line in enumerate(lines_of(text.replace("\r", "\n").replace("\xa0", " ")), 1):
        if line.strip() and not line.lstrip().startswith("#"):
            try:
                steps.append(_step(number, line.strip()))
            except ValueError as error:
                faults[number] = str(error)
    if faults or not steps:
        raise StepsError(source, faults or {1: 'there are no steps. Write one a line, as in `click "Save"`.'})
    return steps


def comments_of(text: str) -> list[str]:
    return [line for line in lines_of(text) if line.lstrip().startswith("#")]


def _step(number: int, line: str) -> Step:
    if len(line) > 2000:
        raise ValueError("the line is longer than 2,000 characters.")
    comment = next((found for found in _TRAILING_COMMENT.finditer(line) if found["comment"]), None)
    line = line[: comment.start()].rstrip() if comment else line
    for form, pattern in _PATTERNS.items():
        if found := re.fullmatch(pattern, line, re.IGNORECASE):
            parts = found.groupdict()
            value = _unquoted(parts.get("text") or parts.get("value") or "")
            step = Step(number, line, FORMS[form], value=_checked(FORMS[form], value))
            return step._replace(target=_target(parts["target"], line)) if "target" in parts else step
    raise ValueError(_usage(line))


def _unquoted(written: str) -> str:
    if not re.fullmatch(_QUOTED, written):
        return written
    return written[1:-1].replace('\\"', '"') if written[0] == '"' else written[1:-1]


def _checked(action: str, value: str) -> str:
    if action == "open" and re.match(r"\s*([a-z][\w+.-]*:|[/\\]\s*[/\\])", value, re.IGNORECASE):
        raise ValueError("`open` takes a path in the app, such as /settings.")
    if action == "wait" and float(value) > MAX_WAIT_SECONDS:
        raise ValueError(f"`wait` takes seconds, {MAX_WAIT_SECONDS} at most. An `expect` waits by itself.")
    if action in ("contains", "matches", "title", "url") and not value.strip():
        raise ValueError("the text is empty, so this could never fail.")
    if action == "matches":
        try:
            re.compile(value)
        except re.error as error:
            raise ValueError(f"that is not a regular expression: {error}.") from None
    return value.lower() if action in ("state", "width") else value


def _target(written: str, line: str) -> Target:
    if re.fullmatch(_QUOTED, written):
        if not _unquoted(written).strip():
            raise ValueError("there is nothing between the quotes.")
        return Target(_unquoted(written), is_selector=False)
    # Prose is valid CSS that matches nothing, so `expect no error` would always pass.
    outside = re.sub(r"\[[^\]]*\]|\(.*\)", ".x", written)
    names = re.findall(r"(?:^|[\s>+~,])([^\s>+~,.#:*]+)", outside)
    unknown = [name for name in names if name not in _ELEMENTS.split() and not _is_custom_element(name)]
    if unknown and (len(names) > len(unknown) or outside[0] in "#.") and " " in outside:
        raise ValueError(f"`{unknown[0]}` is not understood. {_usage(line)}")
    if unknown:
        raise ValueError(
            f'`{written}` is no CSS selector. For text on the page, write "{written}" in quotes.'
        )
    return Target(written, is_selector=True)


def _is_custom_element(name: str) -> bool:
    return bool(re.fullmatch(r"[a-z]\w*(-\w+)+", name))


def _usage(line: str) -> str:
    verb = line.split()[0].lower()
    if forms := [f"`{form}`" for form in FORMS if form.split()[0] == verb]:
        quotes = " TEXT goes in quotes." if "TEXT" in "".join(forms) else ""
        return f"Write {' or '.join(forms)}.{quotes}"
    verbs = list(dict.fromkeys(form.split()[0] for form in FORMS))
    return f"there is no step `{verb[:40]}`." + (suggestion(verb, verbs) or f" There are {', '.join(verbs)}.")
