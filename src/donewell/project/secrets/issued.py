"""Secrets that have a form of their own: providers' tokens, web tokens and private keys."""

import binascii
import re
from collections.abc import Iterator

from donewell.project.secrets.values import Confidence, Secret, is_made_up

# kind, prefixes, and the pattern of what follows them
_TOKENS = (
    ("Anthropic key", "sk-ant-", r"[\w-]{20,}"),
    ("OpenRouter key", "sk-or-v1-", r"[0-9a-f]{32,}"),
    ("OpenAI key", "sk-proj- sk-svcacct- sk-admin- sk-None-", r"[\w-]{20,}"),
    ("model provider key", "sk- csk- gsk_ xai- pplx- r8_ tvly- tvly-dev-", r"[A-Za-z0-9]{32,}"),
    ("model provider key", "nvapi- tgp_v1_ lsv2_pt_ lsv2_sk_ sk-lf-", r"[\w-]{32,}"),
    ("model provider key", "sk-kimi- sk-cp- sk-api-", r"[\w-]{32,}"),
    ("Alibaba model key", "sk-sp- sk-ws-", r"[\w.-]{32,}(?<!\.)"),
    ("Gemini key", "AQ.A", r"[\w-]{40,}"),
    ("Fireworks key", "fw_ fpk_", r"(?=\w{0,20}[A-Z])(?=\w{0,20}\d)[A-Za-z0-9]{22,}"),
    ("Bedrock key", "ABSK bedrock-api-key-", r"[A-Za-z0-9+/]{100,}=*"),
    ("Hugging Face token", "hf_ api_org_", r"[A-Za-z0-9]{30,}"),
    ("GitHub token", "ghp_ gho_ ghu_ ghs_ ghr_", r"[A-Za-z0-9]{30,}"),
    ("GitHub token", "ghs_", r"\d{1,12}_[\w.-]{30,}(?<!\.)"),
    ("GitHub token", "github_pat_", r"\w{30,}"),
    (
        "GitLab token",
        "glpat- gldt- glrt- glrtr- glptt- glcbt- gloas- glsoat- glft- glagent- glimt- glffct- glwt-",
        r"[\w-]{20,}(?:(?:\.\w\w)?\.[0-9a-z]{9}\b)?",  # a version, then a length and a checksum
    ),
    ("GitLab token", "GR1348941", r"[\w-]{20,}"),
    ("AWS key id", "AKIA ASIA", r"[A-Z0-9]{16}(?![A-Za-z0-9])"),
    ("Google API key", "AIza", r"[\w-]{35}(?![\w-])"),
    ("Google OAuth secret", "GOCSPX- ya29.", r"[\w.-]{24,}"),
    ("Slack token", "xoxb- xoxp- xoxa- xoxr- xoxs- xoxe- xapp-", r"[A-Za-z0-9-]{20,}"),
    ("Slack webhook", "hooks.slack.com/services/", r"[A-Za-z0-9/]{30,}"),
    ("Slack webhook", "hooks.slack.com/workflows/ hooks.slack.com/triggers/", r"[A-Za-z0-9/]{30,}"),
    ("Teams webhook", "webhook.office.com/webhookb2/", r"[\w@/-]{100,}"),
    ("Discord webhook", "discord.com/api/webhooks/ discordapp.com/api/webhooks/", r"[\w/-]{60,}"),
    ("Stripe key", "sk_live_ rk_live_ sk_prod_ rk_prod_ whsec_", r"[A-Za-z0-9]{20,}"),
    ("Stripe test key", "sk_test_ rk_test_", r"[A-Za-z0-9]{20,}"),
    ("Linear key", "lin_api_ lin_oauth_", r"[A-Za-z0-9]{30,}"),
    ("Atlassian token", "ATAT ATCT ATBB", r"(?=[\w=-]{0,30}[a-z])[\w=-]{30,}"),
    ("npm token", "npm_", r"[A-Za-z0-9]{36,}"),
    ("PyPI token", "pypi-Ag", r"[\w-]{50,}"),
    ("SendGrid key", "SG.", r"[\w-]{20,24}\.[\w-]{40,}"),
    ("Docker token", "dckr_pat_ dckr_oat_", r"[\w-]{24,}"),
    ("DigitalOcean token", "dop_v1_ doo_v1_ dor_v1_", r"[0-9a-f]{64}"),
    ("Shopify token", "shpat_ shpss_ shpca_ shppa_", r"[0-9a-f]{32}"),
    ("Supabase key", "sbp_ sb_secret_", r"[\w-]{28,}"),
    ("Databricks token", "dapi", r"[0-9a-f]{32}(?:-\d)?(?![A-Za-z0-9])"),
    ("Sentry token", "sntrys_ sntryu_ sntrya_ sntryi_ sntrym_", r"[\w+/=]{60,}"),
    ("Grafana token", "glsa_ glc_", r"[\w+/=]{32,}"),
    ("Vault token", "hvs. hvb. hvr.", r"[\w-]{24,}"),
    ("age key", "AGE-SECRET-KEY-1 AGE-SECRET-KEY-PQ-1", r"[A-Z0-9]{50,}"),
    ("1Password token", "ops_eyJ", r"[\w+/-]{100,}=*"),
    ("Airtable token", "pat", r"[A-Za-z0-9]{14}\.[0-9a-f]{64}\b"),
    ("Alibaba key id", "LTAI", r"[A-Za-z0-9]{20}\b"),
    ("Artifactory key", "AKCp cmVmdGtu", r"[A-Za-z0-9]{56,}"),
    ("Brevo key", "xkeysib- xsmtpsib-", r"[0-9a-f]{64}-[A-Za-z0-9]{16}"),
    ("Buildkite token", "bkua_ bkaa_ bkaj_ bkar_ bkct_ bkpt_ bkpat_ bkps_", r"[\w.-]{40,}(?<!\.)"),
    ("CircleCI token", "CCIPAT_ CCIPRJ_", r"[A-Za-z0-9]{20,24}_[0-9a-f]{40}"),
    ("Cloudflare token", "cfk_ cfut_ cfat_", r"[A-Za-z0-9]{40,}"),
    ("Doppler token", "dp.pt. dp.sa. dp.ct. dp.said. dp.scim. dp.audit.", r"[A-Za-z0-9]{40,}"),
    ("Doppler token", "dp.st.", r"(?:[\w-]{2,35}\.)?[A-Za-z0-9]{40,}"),
    ("Dynatrace token", "dt0c dt0s", r"\d\d\.[A-Za-z0-9]{24}\.[A-Za-z0-9]{64}"),
    ("Figma token", "figd_", r"[\w-]{40,}"),
    ("Fly.io token", "fm1a_ fm1r_ fm2_", r"[A-Za-z0-9+/]{100,}=*"),
    ("Fly.io token", "fo1_", r"[\w-]{40,}"),
    ("Google refresh token", "1//0", r"[\w-]{80,}"),
    ("Heroku key", "HRKU-", r"[\w-]{36,}"),
    ("HubSpot token", "pat-na1- pat-na2- pat-eu1-", r"[0-9a-f-]{36}"),
    ("Mapbox token", "sk.eyJ", r"[\w-]{20,300}+\.[\w-]{20,}"),
    ("Netlify token", "nfp_ nfc_ nfo_ nfu_ nfb_", r"[A-Za-z0-9]{36,}"),
    ("New Relic key", "NRAK-", r"[A-Z0-9]{27}\b"),
    ("Notion token", "ntn_", r"\d{11}[A-Za-z0-9]{35}"),
    ("OpenShift token", "sha256~", r"[\w-]{43}(?![\w-])"),
    ("Pinecone key", "pcsk_", r"\w{60,}"),
    ("PlanetScale token", "pscale_tkn_ pscale_pw_ pscale_oauth_", r"[\w=-]{32,}"),
    ("Postman key", "PMAK-", r"[0-9a-f]{24}-[0-9a-f]{34}"),
    ("Pulumi token", "pul-", r"[0-9a-f]{40}\b"),
    ("RubyGems key", "rubygems_", r"[0-9a-f]{48}\b"),
    ("SonarQube token", "squ_ sqp_ sqa_", r"[0-9a-f]{40}\b"),
    ("Sourcegraph token", "sgp_", r"(?:[0-9a-f]{16}_|local_)?[0-9a-f]{40}\b"),
    ("Square token", "sq0atp- sq0csp-", r"[\w-]{22,}"),
    ("Tailscale key", "tskey-", r"[a-z]{3,10}-[A-Za-z0-9]{8,20}-[A-Za-z0-9]{18,}"),
    ("Vercel token", "vcp_ vci_ vca_ vcr_ vck_", r"[A-Za-z0-9]{24,}"),
)
# Tokens with no prefix: kind, a piece without which there is none, and a pattern with the secret's group
_SHAPES = (
    ("Telegram bot token", ":A", r"(?<!%)(?<!%\d)\d{6,16}+:(A[\w-]{33,34}+)(?![\w-])"),
    ("Telegram bot token", "%3AA", r"(?<!%)(?<!%\d)\d{6,16}+%3A(A[\w-]{33,34}+)(?![\w-])"),
    ("Discord bot token", ".G", r"[MNO][A-Za-z0-9]{23,27}+\.G[\w-]{5}\.([\w-]{38})(?![\w-])"),
    ("Azure client secret", "Q~", r"[\w~.-]{3}\dQ~([\w~.-]{31,34})(?![\w~-])"),
    ("Azure key", "JQQJ9", r"([A-Za-z0-9]{52})JQQJ9[9DH][A-Za-z0-9]{26}(?:\w\w==|(?![A-Za-z0-9]))"),
    ("Terraform token", ".atlasv1.", r"[A-Za-z0-9]{14}\.atlasv1\.([\w=-]{60,})"),
)
_OFTEN_PUBLISHED = {"Google API key", "Stripe test key"}  # in web pages and in manuals, on purpose
_ESCAPE = r"(?:\\[nrt]|%[0-9A-F]{2}|\[[\d;]*m)$"  # ends in a letter or digit, yet separates words
_SLUG = r"(?:[a-z]++|[A-Z]++|\d{1,4}+)(?:[_-](?:[a-z]++|[A-Z]++|\d{1,4}+)){2,}"
_WORDS = (
    r"(?:[A-Z]?[a-z]{2,}+|[A-Z]++(?![a-z])|\d{1,4}+(?![A-Za-z\d])|[_.-])++"  # a name or a slug, in any case
)
# What people type after a real prefix in a test: `api03-not-a-real-key`, `TestTokenValue123`.
_TYPED = (
    r"(?=.*(?i:test|fake|mock|real|valid|key|token|secret))"
    r"(?:[A-Z][a-z]{2,}+|[a-z]{3,}+|\d++|[_.-](?:[A-Z]++(?![a-z])|[a-z]++)?)++"
)

_WEB_TOKEN = r"eyJ[\w-]{8,}+(?P<signed>\.[\w-]*+\.[\w.-]{8,}(?<!\.))?"
_KEY_HEADER = r"----[- ]BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?[- ]----"
_KEY_FOOTER = r"----[- ]END [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?[- ]----"
_PUTTY_KEY = r"Private-Lines: \d+((?:(?:\s|\\[rn]){1,20}+(?!Private-)[A-Za-z0-9+/=]++)++)"
_ENCODED_PEM = r"LS0tLS1CRUdJTi[A-Za-z0-9+/]{50,}+=*"  # `-----BEGIN` in base64, as in a kubeconfig
# Between the lines of a key stands whatever a string, a diff or a log put there.
_KEY_GAP = r"(?s:(?!----[- ][BE]|-----).){0,160}?"
_KEY_BODY = (
    rf"(?:{_KEY_GAP}(?P<line>[A-Za-z0-9+/=]{{40,}}+))*+"
    rf"(?:{_KEY_GAP}{_KEY_FOOTER}|(?:\s|\\n){{1,20}}[A-Za-z0-9+/=]{{12,}})?"
)


def tokens(text: str) -> Iterator[Secret]:
    for kind, prefixes, rest in _TOKENS:
        for prefix in filter(text.__contains__, prefixes.split()):
            for match in re.finditer(f"{re.escape(prefix)}({rest})", text, re.ASCII):
                if _starts_a_word(text, match.start()) and not re.fullmatch(_SLUG, match[1]):
                    yield Secret(*match.span(), kind, _confidence_in_token(kind, match[1]))
    for kind, piece, pattern in _SHAPES:
        for match in re.finditer(pattern, text, re.ASCII) if piece in text else ():
            if not re.fullmatch(_WORDS, match[1]):
                yield Secret(*match.span(), kind, _confidence_in_token(kind, match[1]))


def web_tokens(text: str) -> Iterator[Secret]:
    for match in re.finditer(_WEB_TOKEN, text, re.ASCII) if "eyJ" in text else ():
        if match["signed"]:
            yield Secret(*match.span(), "JSON web token", Confidence.LIKELY)  # it may have expired


def private_keys(text: str) -> Iterator[Secret]:
    for match in re.finditer(f"{_KEY_HEADER}({_KEY_BODY})", text) if "PRIVATE KEY" in text else ():
        if re.search(r"[A-Za-z0-9+/]{12}", match[1]):
            real = match["line"] and "..." not in match[1] and not is_made_up(match["line"])
            yield Secret(*match.span(), "private key", Confidence.CERTAIN if real else Confidence.POSSIBLE)
    for match in re.finditer(_PUTTY_KEY, text) if "Private-Lines" in text else ():
        yield Secret(*match.span(1), "private key", Confidence.LIKELY)
    for match in re.finditer(_ENCODED_PEM, text) if "LS0tLS1CRUdJTi" in text else ():
        if b"PRIVATE KEY" in binascii.a2b_base64(match[0][:64]):
            yield Secret(*match.span(), "private key", Confidence.LIKELY)


def _confidence_in_token(kind: str, body: str) -> Confidence:
    if is_made_up(body) or re.fullmatch(_TYPED, body):
        return Confidence.POSSIBLE
    return Confidence.LIKELY if kind in _OFTEN_PUBLISHED else Confidence.CERTAIN


def _starts_a_word(text: str, position: int) -> bool:
    before = text[max(0, position - 12) : position]
    return not re.search(r"[A-Za-z0-9]\Z", before) or bool(re.search(_ESCAPE, before))
