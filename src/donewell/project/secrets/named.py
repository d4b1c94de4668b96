"""Secrets that are known by where they stand: after a name, in a header, in a URL."""

import re
from collections.abc import Iterator

from donewell.project.secrets.values import Confidence, Secret, confidence_in

# A password may hold a slash that nobody escaped, unless it begins as a port does.
_URL_PASSWORD = (
    r":(?://|\\/\\/)(?P<user>[^\s/:'\"\[]{0,200}+):"
    r"(?P<value>[^\s/'\"]{1,500}|(?![\d$<{%*:/])[\w+/=-]{8,200}+)@(?P<host>[\w.\[$%{-]+)"
)
_URL_TOKEN = r"://([\w-]{20,200}+)@"
_PRETEND_HOST = r"^[^.]*$|^127\.|example|\.(?:test|invalid|local)$"
# kind, a word without which the pattern cannot match, and the pattern
_CREDENTIALS = (
    (
        "bearer token",
        "bearer",
        r"""(?i)bearer:?[ \t]++(?:["'](?=\w))?(?![a-z_.-]{1,19}(?![\w.~+/-]))([\w.~+/-]{6,}=*)""",
    ),
    (
        "authorization header",
        "authorization",
        r"(?i)authorization\W{1,8}(?:basic|token|bot|bearer|api-?key|key|negotiate|ntlm|ssws)(?:[ \t]++|%20)"
        r"([\w.~+/-]{6,}=*)",
    ),
    (
        "authorization header",
        "authorization",
        r"(?i)authorization\W{1,8}(?=[a-z_.-]{0,40}\d)([\w.~+/-]{20,}=*)",
    ),
    ("password", "curl", r"""curl [^\n]{0,200}?(?<= )(?:-u|--user)[ =]?['"]?[\w.@-]{1,80}:([^\s'"]+)"""),
    ("password", "mysql", r"""mysql\w{0,5} [^\n]{0,200}?(?<= )-p['"]?([^\s'"]+)"""),
    ("password", " -p ", r"""(?:sshpass|(?:docker|podman) login[^\n]{0,200}?) -p ['"]?([^\s'"]+)"""),
    ("password", "machine ", r"machine \S{1,200}\s{1,20}login \S{1,200}\s{1,20}password (\S+)"),
    ("password", "@tcp(", r"(?<=\w):([^\s:'\"]{1,200})@tcp\("),
    (
        "key in a URL",
        "=",
        r"[?&](?:sig|key|(?:X-Amz-|X-Goog-)?[Ss]ignature)=(?=[A-Za-z%]*\d)([\w%+/-]{24,}=*)",
    ),
    ("password", "</", r"(?i)<(?:password|secret|api_?key|token)>\s*+([^<\s]++)\s*+</"),
    (  # OpenCode's auth.json
        "model provider key",
        '"type":',
        r'"type": ?"(?:api|oauth)",\s{0,40}"(?:key|refresh)": ?"([^"\s]{20,})"',
    ),
    ("cookie", "cookie: ", r"(?i)(?<![^\s'\"])(?:set-)?cookie: ([\w.-]{1,80}=[^\r\n'\"]+)"),
)

_PROSE = (
    "flag flags option options argument parameter switch header headers scheme authentication token tokens "
    "and are can for from has now the was when will with"
)
_TOLD = r"""["'`]?(?![0-9a-f-]{32})(?=[A-Za-z]{0,40}+\d)[A-Za-z\d][\w!@#%^&*+-]{7,200}+(?![/=(\[]|[.:]\S)"""
_JARGON = r"(?i)^(?:base\d\d|sha-?\d|argon2|utf-?\d|aes-?\d|oauth)|-[a-z]{4,}$|\(\)$"
_COLOUR = r"(?:\x1b\[[\d;]{0,20}m){0,3}+"
_TYPE = r": ?(?:&?str(?:ing)?(?: \| none)?|(?:optional|final)\[str\])| string"
_SIGN = (
    rf"(?:{_TYPE})?[ \t]{{0,40}}+(?:[:?]=|=>|=(?!=)|:(?!:))(?:\*\*(?= ))?{_COLOUR}[ \t]*+"
    r"""|(?<=") value=|(?P<verb> is:? )|(?<!["'`*])(?P<space> {1,8}+)(?=[^\s-])"""
)
# What a setting falls back on: `env.API_KEY || "…"`, `getenv("API_KEY", "…")`.
_FALLBACK = r"""(?:\)? {1,4}(?:\|\||\?\?|or) |(?<=['"]), (?:default=)?)(?=['"])"""
_READS_A_SETTING = r"""(?i)(?:env|config|define)[\w.]*[.(\[]['"]?[\w.]*$"""
_NAME_END = (
    r"(?:pass(?:word|wd|phrase)?|pwd?|_pat|secret|token|key|credential|auth)"
    r"s?\d{0,2}(?:value|[_-][a-z0-9_-]{1,24}+)?(?P<name_end>)"
    rf"""(?:(?P<markup>`|\*\*|(?=:\*\* ))|\\{{0,3}}["']\]?)?{_COLOUR}"""
    rf"(?P<sign>(?P<fallback>{_FALLBACK})|{_SIGN}){_COLOUR}"
)
_VALUE = (
    r"(?:(?:!!\w+|&\w+) (?=\S))?"  # a tag or an anchor of YAML
    r"""(?:(?:[bruBRU@]|f(?!.{0,200}\{)|\(\s{0,80}+)?"""
    r"""(?P<quote>\\{0,3}["'`])(?P<quoted>(?:(?<=\w)''(?=\w)|(?!(?P=quote))(?:\\.|[^\n]))*+)"""
    r"""|[|>][+-]?[ \t\r]*\n[ \t]+(?P<block>\S+)"""
    r"""|(?P<bare>(?:(?![&;,][\w ]{2,40}=|\\n)[^\s"'`\x1b]|(?<=\w\w)["'`](?=\w))++))"""
)
_A_RULE = r"(?:must|should|cannot|is required|is too|too short) "  # a form's message, and no passphrase
_REST_OF_LINE = r"(?:(?![ \t]#)[^\r\n]){0,500}"
_SAYS_WHICH_KEY = r"(?i)\b(?:api|secret|access|private|signing|encryption|master|license) $"
_SECRET_NAME = (
    r"(?:password|passwd|passphrase|secret|(?:db|user|admin|smtp|mail|mysql|redis) ?(?:pass|pwd?)"
    r"|(?:api|access|auth|refresh|session|bearer|private|bot|github|gitlab|gh|npm|slack) ?token"
    r"|(?:github|gitlab|gh) pat"
    r"|(?:api|secret|private|access|signing|encryption|master|account|auth|subscription) ?key(?: base)?)$"
)
_HARMLESS_NAME = (
    r"\b(?:public|publishable|cache|page|next|continuation|idempotency|site|gpg|(?:by|com|sur)pass)\b"
)
_TELLING_END = r"(?:pass(?:word|wd|phrase)?|pwd|\bpw|secret|token|key|credentials?|auth)$"
# After a name, these say which one it is. Other words may say that it is something else: `secret_name`.
_WHICH_ONE = (
    r"s?(?: (?:prod|production|dev|development|staging|test|live|local|old|new|previous|primary|secondary"
    r"|backup|value|data|base|salt|hex|[bv]))*$"
)
_ABOUT_A_SECRET = (
    r"\b(?:id|hash|hashed|digest|sha|md|checksum|fingerprint|name|ref|arn|file|path|url|version)s?\b"
)
_AN_ACTION = r"(?:reset|change|forgot|show|hide|enter|invalid|incorrect) "  # a script, or a label
# A variable to be filled in, a setting, a place, a hash, a package's version, or the code between strings.
_STANDS_FOR_ANOTHER = (
    r"\$\{|\$\(|\{\{|%\(|#\{|\*{3}|\[REDACTED|^(?:\$[A-Z_]\w*|\$[a-z_]+|%\w+%?|<.*>|\{.*\}|__\w+__|\.{3})$"
    r"|^(?i:none|null|nil|undefined|true|false|yes|no|on|off|inherit|required|optional|read|write)$"
    r"|^(?:\?|ENC\[|[a-z]+://|\.{0,2}/[a-z_.-]+/|~/|\./|sha\d+[-:]|\$(?:2[aby]|argon2\w*)\$|pbkdf2)"
    r"|^(?:\$\d{1,3}|\$[a-z]+(?:[A-Z][a-z]+)+|<[a-z]+|(?i:your[_-][a-z_-]+)|String!)$"
    r"|^(?:npm:|workspace:)?[~^]?\d{1,3}\.\d{1,3}\.\d{1,3}(?:$|[(-])|^`? [+a-z]"
)
_EXPRESSION = (
    r"[&*!]?[A-Za-z_$][\w$]*+(?:\??\.[A-Za-z_]\w*+|::\w++)*+(?:(?:\?\.)?[(\[<]|\{(?:\w+:|\}|$))|[(\[{]"
    r"|[&*][a-z][a-z_-]*+\d?$"  # an anchor or an alias of YAML
    r"|[&*!]{0,2}[A-Za-z_$.?]++\W*+$|[A-Za-z_$][\w$]*+(?:\.[A-Za-z_$][\w$]*+)++(?<=[a-z]{3})[,;)]"
)
_TYPE_OR_CODE = (
    r"(?:&?str|string|bytes|int|bool|boolean|number|any|[a-z]+\.[A-Za-z_.]+"
    r"|[A-Z]\w*(?:Str|String|Type|Key|Token))"
    r"(?: [|=].*)?$|[\w.]++[(\[].*[)\]]|[\[{(&*!]|.*[,;({]$"
)


def url_passwords(text: str) -> Iterator[Secret]:
    for match in re.finditer(_URL_PASSWORD, text) if "@" in text else ():
        if not re.search(_STANDS_FOR_ANOTHER, match["value"]):
            pretend = re.search(_PRETEND_HOST, match["host"])
            confidence = Confidence.POSSIBLE if pretend else confidence_in(match["value"])
            yield Secret(*match.span("value"), "password in a URL", confidence)
        if confidence_in(match["user"]) == Confidence.RANDOM:  # some services take a token as the user
            yield Secret(*match.span("user"), "token in a URL", Confidence.POSSIBLE)
    for match in re.finditer(_URL_TOKEN, text) if "@" in text else ():
        if confidence_in(match[1]) == Confidence.RANDOM:
            yield Secret(*match.span(1), "token in a URL", Confidence.POSSIBLE)


def credentials(text: str) -> Iterator[Secret]:
    lowered = text.lower()
    for kind, word, pattern in _CREDENTIALS:
        for match in re.finditer(pattern, text) if word in lowered else ():
            if not re.search(_STANDS_FOR_ANOTHER, match[1]) and not _is_prose(match[1]):
                yield Secret(*match.span(1), kind, confidence_in(match[1]))


def assignments(text: str) -> Iterator[Secret]:
    # Only ASCII is lowered, so that offsets hold. A search that ignores case is several times slower.
    lowered = text.encode("ascii", errors="replace").lower().decode()
    position = 0
    while found := re.compile(_NAME_END).search(lowered, position):
        position, sign = found.end(), found["sign"]
        before = text[max(0, found.start() - 80) : found.start("name_end")].rpartition("\n")[2]
        name = re.split(r"[^\w.-]", before)[-1]
        lead = before.removesuffix(name)
        if found["space"] and not (name.startswith("--") or "_" in name or _could_be_told(text, position)):
            continue
        if not (value := re.compile(_VALUE).match(text, position)):
            continue
        starts_line = not found["markup"] and re.fullmatch(r"[\s+#>-]*(?:export +|E +)?", lead)
        literal = _literal(value, name, " " if found["space"] else sign, bool(starts_line))
        if literal and (confidence := _confidence_after(found, lead, name, literal)):
            start = value.start(value.lastgroup or 0)
            position = start + len(literal)
            yield Secret(start, position, f"value of {name}", confidence)
        elif value["bare"]:  # it may end in an assignment of its own: `auth=Basic(password="…")`
            position = max(position, value.end() - 60)


def _confidence_after(found: re.Match[str], lead: str, name: str, literal: str) -> Confidence | None:
    """The less it looks like an assignment, the more the value has to look like a secret."""
    if found["fallback"]:
        is_assigned = name[-3:].isupper() and bool(re.search(_READS_A_SETTING, lead + name))
    elif found["space"]:
        is_assigned = lead == "ENV " or (name.startswith("--") and not _is_prose(literal, name))
    else:
        is_assigned = not (found["markup"] or found["verb"])
    if is_assigned and (confidence := confidence_under(name, literal)):
        return confidence
    looks = confidence_in(literal)
    needs_more = found["fallback"] or (found["space"] and name.lower() != "password")
    if needs_more or re.search(_JARGON, literal):
        is_secret = looks == Confidence.RANDOM
    else:
        is_secret = looks > Confidence.POSSIBLE
    phrase = "api key" if name.lower() == "key" and re.search(_SAYS_WHICH_KEY, lead) else name
    confidence = confidence_under(phrase, literal) if is_secret else None
    return min(confidence, Confidence.LIKELY) if confidence else None


def _could_be_told(text: str, position: int) -> bool:
    """As in `log in with password …`: no plain word, path, link, hash or UUID."""
    return bool(re.compile(_TOLD).match(text, position))


def _is_prose(word: str, name: str = "") -> bool:
    """What follows an option or a scheme in a sentence or in a usage line."""
    return word.rstrip(".") in _PROSE.split() or (word.isupper() and word in name.upper().replace("-", "_"))


def _literal(value: re.Match[str], name: str, sign: str, starts_line: bool) -> str | None:
    """What is assigned, unless it is code or the rest of a sentence."""
    if not (bare := value["bare"]):
        return value["quoted"] or value["block"]
    if starts_line and sign.strip() == ":" and sign != ":":  # YAML
        line = bare + _rest_of_line(value)
        if not _is_sentence(line, name) and not re.match(_TYPE_OR_CODE, line):
            return line
    elif starts_line and sign == "=" and not (name.islower() and bare.endswith((",", ")"))):  # an env file
        return bare
    elif starts_line and sign.strip() == "=" and name.isupper() and bare.isalpha():  # one with spaces
        is_variable = bare.isupper() or bare.lower() in name.lower() or _rest_of_line(value)
        return None if is_variable else bare
    is_shell = sign in ("=", " ") and (name.isupper() or name.startswith("--"))
    if not is_shell and re.match(_EXPRESSION, bare):
        return bare if bare.isalpha() and confidence_in(bare) == Confidence.RANDOM else None
    literal = bare.rstrip(".,;)}]\\")
    is_description = starts_line and sign.startswith(": ") and confidence_in(literal) == Confidence.POSSIBLE
    return None if is_description else literal


def _is_sentence(line: str, name: str) -> bool:
    is_heading = name.istitle() and line.count(" ") >= 4
    return " " in line and bool(is_heading or name.lower() in line.lower() or re.match(_A_RULE, line))


def _rest_of_line(value: re.Match[str]) -> str:
    rest = re.compile(_REST_OF_LINE).match(value.string, value.end("bare"))
    return rest[0].rstrip() if rest else ""


def confidence_under(name: str, value: str) -> Confidence | None:
    if len(value) < 3 or re.search(_STANDS_FOR_ANOTHER, value[:200]):
        return None
    words = " ".join(re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)).lower()
    if re.match(_AN_ACTION, words) and confidence_in(value) == Confidence.POSSIBLE:
        return None
    if re.search(_SECRET_NAME, words):
        is_published = re.search(r"\b(?:public|publishable)\b", words)  # a build puts it in the web page
        return min(confidence_in(value), Confidence.LIKELY if is_published else Confidence.RANDOM)
    if not re.search(_TELLING_END, words):
        return _confidence_under_a_longer_name(words, value)
    # A parser has tokens and a table has keys, so here the value has to speak for itself.
    if re.search(_HARMLESS_NAME, words) or (words.endswith("key") and not name.isupper()):
        return None
    confidence = (
        confidence_in(value) if re.fullmatch(r"\w[\w+/=.:~!@#$%^&*-]+", value) else Confidence.POSSIBLE
    )
    if confidence == Confidence.RANDOM:
        return Confidence.LIKELY
    return Confidence.POSSIBLE if confidence > Confidence.POSSIBLE and not words.endswith("key") else None


def _confidence_under_a_longer_name(words: str, value: str) -> Confidence | None:
    """`API_KEYS`, `PASSWORD_PROD`, `API_KEY_ALICE`: the less the name says, the more the value has to."""
    confidence, stem = confidence_in(value), re.sub(_WHICH_ONE, "", words[-200:], count=1)
    if re.search(_HARMLESS_NAME, words) or re.search(_ABOUT_A_SECRET, words):
        return None
    if re.search(_SECRET_NAME, stem) and confidence > Confidence.POSSIBLE:
        return Confidence.LIKELY
    is_telling = re.search(_SECRET_NAME.removesuffix("$"), words) or re.search(r"token|client key", stem)
    is_random = confidence == Confidence.RANDOM and re.fullmatch(r"[\w+/=.,~-]+", value)
    return Confidence.POSSIBLE if is_telling and is_random else None
