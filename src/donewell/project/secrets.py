"""Finds secrets in text. `dw scrub`, the gate's messages and the `secret` rule all rest on this.

Every pattern either consumes what it reads or reads a bounded stretch, so cost is linear in the
text. Patterns are compiled on first use, because most texts need only a few of them.
"""

import re
from collections.abc import Iterator
from enum import IntEnum
from itertools import pairwise
from typing import NamedTuple

REDACTED = "[REDACTED]"


class Confidence(IntEnum):
    POSSIBLE = 1  # it stands where a secret would: `password: swordfish`
    LIKELY = 2  # and it does not read like a word
    RANDOM = 3  # and it is long and random
    CERTAIN = 4  # it has the form that an issuer gives its secrets


class Secret(NamedTuple):
    start: int
    end: int
    kind: str
    confidence: Confidence


# kind, prefixes, and the pattern of what follows them
_TOKENS = (
    ("Anthropic key", "sk-ant-", r"[\w-]{20,}"),
    ("OpenRouter key", "sk-or-v1-", r"[0-9a-f]{32,}"),
    ("OpenAI key", "sk-proj- sk-svcacct- sk-admin-", r"[\w-]{20,}"),
    ("model provider key", "sk- gsk_ xai- pplx- r8_", r"[A-Za-z0-9]{32,}"),
    ("Hugging Face token", "hf_", r"[A-Za-z0-9]{30,}"),
    ("GitHub token", "ghp_ gho_ ghu_ ghs_ ghr_", r"[A-Za-z0-9]{30,}"),
    ("GitHub token", "github_pat_", r"\w{30,}"),
    ("GitLab token", "glpat- gldt- glrt- glptt- glcbt- gloas- glsoat-", r"[\w-]{20,}(?:\.\w\w\.\w{9})?"),
    ("AWS key id", "AKIA ASIA", r"[A-Z0-9]{16}(?![A-Za-z0-9])"),
    ("Google API key", "AIza", r"[\w-]{35}(?![\w-])"),
    ("Google OAuth secret", "GOCSPX- ya29.", r"[\w.-]{24,}"),
    ("Slack token", "xoxb- xoxp- xoxa- xoxr- xoxs- xoxe- xapp-", r"[A-Za-z0-9-]{20,}"),
    ("Slack webhook", "hooks.slack.com/services/", r"[A-Za-z0-9/]{30,}"),
    ("Discord webhook", "discord.com/api/webhooks/", r"[\w/-]{60,}"),
    ("Stripe key", "sk_live_ rk_live_ whsec_", r"[A-Za-z0-9]{20,}"),
    ("Stripe test key", "sk_test_ rk_test_", r"[A-Za-z0-9]{20,}"),
    ("Linear key", "lin_api_ lin_oauth_", r"[A-Za-z0-9]{30,}"),
    ("Atlassian token", "ATATT3", r"[\w=-]{30,}"),
    ("npm token", "npm_", r"[A-Za-z0-9]{36,}"),
    ("PyPI token", "pypi-Ag", r"[\w-]{50,}"),
    ("SendGrid key", "SG.", r"[\w-]{20,24}\.[\w-]{40,}"),
    ("Docker token", "dckr_pat_", r"[\w-]{24,}"),
    ("DigitalOcean token", "dop_v1_ doo_v1_", r"[0-9a-f]{64}"),
    ("Shopify token", "shpat_ shpss_ shpca_", r"[0-9a-f]{32}"),
    ("Vault token", "hvs.", r"[\w-]{24,}"),
    ("age key", "AGE-SECRET-KEY-1", r"[A-Z0-9]{50,}"),
)
_OFTEN_PUBLISHED = {"Google API key", "Stripe test key"}  # in web pages and in manuals, on purpose
_ESCAPE = r"(?:\\[nrt]|%[0-9A-F]{2}|\[[\d;]*m)$"  # ends in a letter or digit, yet separates words

_JWT = r"eyJ[\w-]{8,}+(?P<signed>\.[\w-]++\.[\w.-]{8,}(?<!\.))?"
_KEY_HEADER = r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
_KEY_FOOTER = r"-----END [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
# One line of a key, after whatever a string, a diff or a log puts between the lines.
_KEY_LINE = r"(?s:.){0,120}?[A-Za-z0-9+/=]{40,}+"
_URL_PASSWORD = r"://(?P<user>[^\s/:@'\"]{0,200}+):(?P<value>[^\s/'\"]{1,500})@(?P<host>[\w.\[$%{-]+)"
_AUTHORIZATION = (
    r"(?i)(?P<header>authorization\W{1,8}(?:basic|token|bot|bearer)|bearer)[ \t]++(?P<value>[\w.~+/-]{6,}=*)"
)
_ASSIGNMENT = (
    r"(?i)(?:pass(?:word|wd|phrase)?|pwd|secret|token|key(?:_base)?|credentials?|auth|cookie)(?P<name_end>)"
    r"""(?:\\?["']\]?)?(?P<sign>(?:: ?(?:&?str|string))?[ \t]{0,40}+(?::=|=>|=(?!=)|:(?!:))[ \t]*+"""
    r"""| (?=[^\s-]))"""
)
_VALUE = (
    r"""[bru]?(?P<quote>\\?["'`])(?P<quoted>(?:(?!(?P=quote))(?:\\.|[^\n]))*+)"""
    r"""|[|>][+-]?[ \t\r]*\n[ \t]+(?P<block>\S+)|(?P<bare>[^\s"'`]+)"""
)
_SECRET_NAME = (
    r"(?:password|passwd|passphrase|secret|(?:db|user|admin|smtp|mail|mysql|redis) ?(?:pass|pwd)"
    r"|(?:api|access|auth|refresh|session|bearer|private|bot|github|gitlab|gh|npm|slack) ?token"
    r"|(?:api|secret|private|access|signing|encryption|master|account|auth|subscription) ?key(?: base)?)$"
)
_HARMLESS_NAME = r"(?:^| )(?:public|publishable|cache|page|next|continuation|idempotency|site|bypass)\b"
_PLACEHOLDER = (
    r"(?i)example|placeholder|redacted|change[_-]?(?:me|this)|replace[_-]?(?:me|this|with)|dummy|x{5}|\*{3}"
    r"|\.{3}|…"
    r"|(?<![a-z0-9])(?:your|fake|sample|todo)[_ -]|[_-]here$|\$\{|\$\(|\{\{|%\(|^ENC\["
    r"|^(?:\$[A-Z_]\w*|%\w+%?|<.*>|\{.*\}|__\w+__|none|null|nil|undefined|true|false|yes|no|on|off|inherit"
    r"|required"
    r"|optional|str|string|bytes|int|bool|boolean|number|any|read|write|pass|password|secret|token)$"
)
_NOT_A_VALUE = r"(?:[a-z]+://|\.{0,2}/[\w.-]+/|~/|\./|sha\d+[-:]|\$(?:2[aby]|argon2\w*)\$|pbkdf2)"
_CODE = r"[&*!]?[A-Za-z_$][\w$]*+(?:[(\[<]|\??\.[A-Za-z_]|::)|[(\[{!&*]|[A-Za-z_]+[,;)}\]:?]*$"


def scrub(text: str) -> str:
    """The text with each secret replaced, and everything else as it was."""
    return redact(text, find_secrets(text))


def redact(text: str, secrets: list[Secret]) -> str:
    pieces, position = [], 0
    for secret in secrets:
        pieces += [text[position : secret.start], REDACTED]
        position = secret.end
    return "".join([*pieces, text[position:]])


def find_secrets(text: str) -> list[Secret]:
    """In order. Where two overlap they become one, named by the finder that knows more."""
    finders = (_private_keys, _tokens, _web_tokens, _url_passwords, _authorizations, _assignments)
    found = [(secret, rank) for rank, finder in enumerate(finders) for secret in finder(text)]
    merged: list[tuple[Secret, int]] = []
    for secret, rank in sorted(found):
        if merged and secret.start < merged[-1][0].end:
            earlier, earlier_rank = merged.pop()
            named = earlier if earlier_rank <= rank else secret
            secret = named._replace(start=earlier.start, end=max(earlier.end, secret.end))
            rank = min(rank, earlier_rank)
        merged.append((secret, rank))
    return [secret for secret, _ in merged]


def _private_keys(text: str) -> Iterator[Secret]:
    position = 0
    while "PRIVATE KEY" in text and (header := re.compile(_KEY_HEADER).search(text, position)):
        position = header.end()
        footer = re.compile(_KEY_FOOTER).search(text, position, position + 200)
        while not footer and (line := re.compile(_KEY_LINE).match(text, position)):
            position = line.end()
            footer = re.compile(_KEY_FOOTER).search(text, position, position + 40)
        footer = footer or re.compile(_KEY_FOOTER).search(text, position, position + 200)
        position = footer.end() if footer else position
        if body := re.compile(r"[A-Za-z0-9+/]{16,}").search(text, header.end(), position):
            real = len(body[0]) >= 32 and _is_varied(body[0]) and "..." not in text[header.end() : position]
            confidence = Confidence.CERTAIN if real else Confidence.POSSIBLE
            yield Secret(header.start(), position, "private key", confidence)


def _tokens(text: str) -> Iterator[Secret]:
    for kind, prefixes, rest in _TOKENS:
        for prefix in filter(text.__contains__, prefixes.split()):
            for match in re.finditer(f"{re.escape(prefix)}({rest})", text, re.ASCII):
                if _starts_a_word(text, match.start()) and not _is_slug(match[1]):
                    yield Secret(*match.span(), kind, _confidence_in_token(kind, match[1]))


def _confidence_in_token(kind: str, body: str) -> Confidence:
    if re.search(_PLACEHOLDER, body) or not _is_varied(body):
        return Confidence.POSSIBLE
    return Confidence.LIKELY if kind in _OFTEN_PUBLISHED else Confidence.CERTAIN


def _web_tokens(text: str) -> Iterator[Secret]:
    for match in re.finditer(_JWT, text, re.ASCII) if "eyJ" in text else ():
        if match["signed"]:
            yield Secret(*match.span(), "JSON web token", Confidence.LIKELY)  # it may have expired


def _url_passwords(text: str) -> Iterator[Secret]:
    for match in re.finditer(_URL_PASSWORD, text) if "://" in text and "@" in text else ():
        if re.search(r"^(?:\$|[{<]|%s$|\*+$|\[REDACTED\]$)", match["value"]):
            continue
        made_up = re.search(r"^[^.]*$|^127\.|example|\.(?:test|invalid|local)$", match["host"])
        confidence = Confidence.POSSIBLE if made_up else _confidence_in(match["value"])
        yield Secret(*match.span("value"), "password in a URL", confidence)
        if _confidence_in(match["user"]) == Confidence.RANDOM:  # `TOKEN:x-oauth-basic@`
            yield Secret(*match.span("user"), "token in a URL", Confidence.POSSIBLE)


def _authorizations(text: str) -> Iterator[Secret]:
    for match in re.finditer(_AUTHORIZATION, text):
        value = match["value"]
        is_prose = match["header"].lower() == "bearer" and _is_slug(value)
        if not is_prose and not re.search(_PLACEHOLDER, value):
            yield Secret(*match.span("value"), "authorization header", _confidence_in(value))


def _assignments(text: str) -> Iterator[Secret]:
    position = 0
    while sign := re.compile(_ASSIGNMENT).search(text, position):
        position = sign.end()
        before = text[max(0, sign.start() - 60) : sign.start("name_end")]
        name = re.split(r"[^\w.-]", before)[-1]
        if sign["sign"] == " " and not name.startswith("--"):
            continue
        if value := re.compile(_VALUE).match(text, position):
            position = value.end()
            if secret := _assigned_secret(name, sign["sign"], value):
                yield secret
            elif value.end() - value.start() < 500:
                position = value.start()  # it may hold an assignment of its own


def _assigned_secret(name: str, sign: str, match: re.Match[str]) -> Secret | None:
    group = next(group for group in ("quoted", "block", "bare") if match[group] is not None)
    value = match[group]
    is_variable = sign == "=" and name.isupper()
    if group == "bare":
        value = re.split(r"[&;](?=[\w ]{1,40}=)|\\n", value)[0]
        if not is_variable and _is_code(value, sign, match):
            return None
        value = value.rstrip(",;)}]\\")
    words = " ".join(re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)).lower()
    if len(value) < 3 or re.search(_PLACEHOLDER, value) or re.match(_NOT_A_VALUE, value):
        return None
    confidence = _confidence_in(value)
    if not re.search(_SECRET_NAME, words):
        # A parser has tokens and a table has keys, so here the value has to speak for itself.
        if re.search(_HARMLESS_NAME, words) or confidence < Confidence.LIKELY:
            return None
        if words.endswith("key") and not (name.isupper() and confidence == Confidence.RANDOM):
            return None
        if not is_variable and len(value) < 12:
            return None
        confidence = Confidence(confidence - 1)
    return Secret(match.start(group), match.start(group) + len(value), f"value of {name}", confidence)


def _is_code(value: str, sign: str, match: re.Match[str]) -> bool:
    """Whether an unquoted value is a name, a call or a sentence rather than a literal."""
    rest_of_line = match.string[match.end() : match.end() + 40].split("\n")[0].strip()
    if value.isalpha() and value.islower() and (not rest_of_line or rest_of_line.startswith("#")):
        return "=" in sign and sign != "="  # `password: swordfish` is data; `password = given` is code
    return bool(re.match(_CODE, value)) and _confidence_in(value) < Confidence.RANDOM


def _confidence_in(value: str) -> Confidence:
    if _is_slug(value) or re.search(_PLACEHOLDER, value) or not _is_varied(value) or " " in value:
        return Confidence.POSSIBLE
    if len(value) >= 16 and not re.search(r"[(\[]", value[:16]) and _is_random(value):
        return Confidence.RANDOM
    return Confidence.LIKELY if len(value) >= 8 else Confidence.POSSIBLE


def _is_slug(value: str) -> bool:
    """Whether it is words and short numbers, as names are: `fix-the-parser-2`, `utf8Decoder`."""
    if not re.fullmatch(r"[\w./:-]+", value):
        return False
    return not _is_random(value) and not re.search(r"\d{5}|\d[A-Za-z]{1,2}\d", value)


def _is_random(value: str) -> bool:
    """Random text changes between letters, capitals and digits far more often than words do."""
    runs = re.findall(r"[A-Z][a-z]{2,}|[a-z]+|[A-Z]+|\d+", value)
    in_short_runs = sum(len(run) for run in runs if len(run) < 4 or run.isdigit())
    return len(runs) >= 4 and in_short_runs > 0.45 * sum(map(len, runs)) and _changes_within_words(value)


def _changes_within_words(value: str) -> bool:
    return (
        len(re.findall(r"[A-Za-z](?=\d)|\d(?=[A-Za-z])|[a-z](?=[A-Z][^a-z])|[A-Z](?=[A-Z][a-z])", value)) >= 3
    )


def _is_varied(value: str) -> bool:
    """False for `aaaa…`, `abcdef…` and `123456…`, which people type when they make a key up."""
    steps = sum(0 <= ord(second) - ord(first) <= 1 for first, second in pairwise(value))
    return len(set(value)) >= 6 and steps < 0.5 * len(value)


def _starts_a_word(text: str, position: int) -> bool:
    before = text[max(0, position - 12) : position]
    return not before[-1:].isalnum() or bool(re.search(_ESCAPE, before))
