"""Secrets that are known by where they stand: after a name, in a header, in a URL."""

import re
from collections.abc import Iterator

from donewell.project.secrets.values import Confidence, Secret, confidence_in

_URL_PASSWORD = r"://(?P<user>[^\s/:@'\"]{0,200}+):(?P<value>[^\s/'\"]{1,500})@(?P<host>[\w.\[$%{-]+)"
_PRETEND_HOST = r"^[^.]*$|^127\.|example|\.(?:test|invalid|local)$"
# kind, a word without which the pattern cannot match, and the pattern
_CREDENTIALS = (
    ("bearer token", "bearer", r"(?i)bearer[ \t]++(?![a-z_.-]{1,19}(?![\w.~+/-]))([\w.~+/-]{6,}=*)"),
    (
        "authorization header",
        "authorization",
        r"(?i)authorization\W{1,8}(?:basic|token|bot|bearer) ([\w.~+/-]{6,}=*)",
    ),
    (
        "authorization header",
        "authorization",
        r"(?i)authorization\W{1,8}(?=[a-z_.-]{0,40}\d)([\w.~+/-]{20,}=*)",
    ),
    ("password", "curl", r"""curl [^\n]{0,200}?(?<= )(?:-u|--user) ?['"]?[\w.@-]{1,80}:([^\s'"]+)"""),
    ("password", "</", r"(?i)<(?:password|secret|api_?key|token)>([^<\s]+)</"),
    ("cookie", "cookie: ", r"(?i)(?<![^\s'\"])(?:set-)?cookie: ([\w.-]{1,80}=[^\r\n'\"]+)"),
)

_SIGN = r"(?:: ?&?str(?:ing)?)?[ \t]{0,40}+(?::=|=>|=(?!=)|:(?!:))[ \t]*+| (?=[^\s-])"
# What a setting falls back on: `env.API_KEY || "…"`, `getenv("API_KEY", "…")`.
_FALLBACK = r"""(?:\)? {1,4}(?:\|\||\?\?|or) |(?<=['"]), (?:default=)?)(?=['"])"""
_READS_A_SETTING = r"""(?i)(?:env|config)[\w.]*[.(\[]['"]?[\w.]*$"""
_NAME_END = (
    r"(?:pass(?:word|wd|phrase)?|pwd|secret|token|key(?:_base)?|credentials?|auth)(?P<name_end>)"
    rf"""(?:\\?["']\]?)?(?P<sign>(?P<fallback>{_FALLBACK})|{_SIGN})"""
)
_VALUE = (
    r"""[bru]?(?P<quote>\\?["'`])(?P<quoted>(?:(?!(?P=quote))(?:\\.|[^\n]))*+)"""
    r"""|[|>][+-]?[ \t\r]*\n[ \t]+(?P<block>\S+)|(?P<bare>(?:(?![&;,][\w ]{2,40}=|\\n)[^\s"'`])++)"""
)
_REST_OF_LINE = r"(?:(?![ \t]#)[^\r\n])*"
_SECRET_NAME = (
    r"(?:password|passwd|passphrase|secret|(?:db|user|admin|smtp|mail|mysql|redis) ?(?:pass|pwd)"
    r"|(?:api|access|auth|refresh|session|bearer|private|bot|github|gitlab|gh|npm|slack) ?token"
    r"|(?:api|secret|private|access|signing|encryption|master|account|auth|subscription) ?key(?: base)?)$"
)
_HARMLESS_NAME = r"\b(?:public|publishable|cache|page|next|continuation|idempotency|site|gpg|bypass)\b"
# A variable to be filled in, a setting, a place, or a hash.
_STANDS_FOR_ANOTHER = (
    r"\$\{|\$\(|\{\{|%\(|#\{|\*{3}|\[REDACTED|^(?:\$[A-Z_]\w*|\$[a-z_]+|%\w+%?|<.*>|\{.*\}|__\w+__|\.{3})$"
    r"|^(?i:none|null|nil|undefined|true|false|yes|no|on|off|inherit|required|optional|read|write)$"
    r"|^(?:\?|ENC\[|[a-z]+://|\.{0,2}/[a-z_.-]+/|~/|\./|sha\d+[-:]|\$(?:2[aby]|argon2\w*)\$|pbkdf2)"
)
_EXPRESSION = r"[&*!]?[A-Za-z_$][\w$]*+(?:\??\.[A-Za-z_]\w*+|::\w++)*+[(\[<]|[(\[{]|[&*!]?[A-Za-z_$.?]+\W*$"
_TYPE_OR_CODE = (
    r"(?:&?str|string|bytes|int|bool|boolean|number|any|[a-z]+\.[A-Za-z_.]+"
    r"|[A-Z]\w*(?:Str|String|Type|Key|Token))"
    r"(?: [|=].*)?$|[\w.]+[(\[]|[\[{(&*!]|.*[,;({]$"
)


def url_passwords(text: str) -> Iterator[Secret]:
    for match in re.finditer(_URL_PASSWORD, text) if "://" in text and "@" in text else ():
        if not re.search(_STANDS_FOR_ANOTHER, match["value"]):
            pretend = re.search(_PRETEND_HOST, match["host"])
            confidence = Confidence.POSSIBLE if pretend else confidence_in(match["value"])
            yield Secret(*match.span("value"), "password in a URL", confidence)
        if confidence_in(match["user"]) == Confidence.RANDOM:  # some services take a token as the user
            yield Secret(*match.span("user"), "token in a URL", Confidence.POSSIBLE)


def credentials(text: str) -> Iterator[Secret]:
    lowered = text.lower()
    for kind, word, pattern in _CREDENTIALS:
        for match in re.finditer(pattern, text) if word in lowered else ():
            if not re.search(_STANDS_FOR_ANOTHER, match[1]):
                yield Secret(*match.span(1), kind, confidence_in(match[1]))


def assignments(text: str) -> Iterator[Secret]:
    # Only ASCII is lowered, so that offsets hold. A search that ignores case is several times slower.
    lowered = text.encode("ascii", errors="replace").lower().decode()
    position = 0
    while found := re.compile(_NAME_END).search(lowered, position):
        position, sign = found.end(), found["sign"]
        before = text[max(0, found.start() - 80) : found.start("name_end")].rpartition("\n")[2]
        name = re.split(r"[^\w.-]", before)[-1]
        if sign == " " and not name.startswith("--"):
            continue
        if found["fallback"] and not (name[-3:].isupper() and re.search(_READS_A_SETTING, before)):
            continue
        if value := re.compile(_VALUE).match(text, position):
            starts_line = bool(re.fullmatch(r"\ufeff?[\s+#>-]*(?:export |E +)?", before.removesuffix(name)))
            literal = _literal(value, name, sign, starts_line)
            if literal and (confidence := _confidence_under(name, literal)):
                start = value.start(value.lastgroup or 0)
                position = start + len(literal)
                yield Secret(start, position, f"value of {name}", confidence)
            elif value["bare"]:  # it may end in an assignment of its own: `auth=Basic(password="…")`
                position = max(position, value.end() - 60)


def _literal(value: re.Match[str], name: str, sign: str, starts_line: bool) -> str | None:
    """What is assigned, unless it is code or the rest of a sentence."""
    if not (bare := value["bare"]):
        return value["quoted"] or value["block"]
    if starts_line and sign.strip() == ":" and sign != ":":  # YAML
        rest = re.compile(_REST_OF_LINE).match(value.string, value.start())
        line = rest[0].rstrip() if rest else bare
        describes_it = " " in line and name.lower() in line.lower()  # as a docstring does
        return None if describes_it or re.match(_TYPE_OR_CODE, line) else line
    if starts_line and sign == "=" and not (name.islower() and bare.endswith((",", ")"))):  # an env file
        return bare
    is_shell = sign in ("=", " ") and (name.isupper() or name.startswith("--"))
    if not is_shell and re.match(_EXPRESSION, bare):
        return bare if bare.isalpha() and confidence_in(bare) == Confidence.RANDOM else None
    return bare.rstrip(".,;)}]\\")


def _confidence_under(name: str, value: str) -> Confidence | None:
    if len(value) < 3 or re.search(_STANDS_FOR_ANOTHER, value[:200]):
        return None
    words = " ".join(re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)).lower()
    if re.search(_SECRET_NAME, words):
        return confidence_in(value)
    # A parser has tokens and a table has keys, so here the value has to speak for itself.
    if re.search(_HARMLESS_NAME, words) or (words.endswith("key") and not name.isupper()):
        return None
    confidence = confidence_in(value) if re.fullmatch(r"\w[\w+/=.:~!@#-]+", value) else Confidence.POSSIBLE
    if confidence == Confidence.RANDOM:
        return Confidence.LIKELY
    return Confidence.POSSIBLE if confidence > Confidence.POSSIBLE and not words.endswith("key") else None
