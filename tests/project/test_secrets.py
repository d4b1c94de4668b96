import base64
import json
import string
import textwrap

import pytest
from hypothesis import given, strategies

from donewell.project.secrets import REDACTED, scrub
from support.secrets import github_token, noise, private_key

HEX = "0123456789abcdef"
TOKENS = [
    "sk-" + "ant-api03-" + noise(80),
    "sk-" + "proj-" + noise(60),
    "sk-" + noise(48),
    github_token(),
    "github_" + "pat_" + noise(22) + "_" + noise(59),
    "gl" + "pat-" + noise(20),
    "AK" + "IA" + noise(16, string.ascii_uppercase + "234567"),
    "AI" + "za" + noise(35),
    "xo" + "xb-1234509876-9081726354-" + noise(24),
    "sk_" + "live_" + noise(24),
    "lin_" + "api_" + noise(40),
    "np" + "m_" + noise(36),
    "gl" + "agent-" + noise(50),
    "gh" + "s_123456_" + noise(40),
    "ATC" + "TT3" + noise(90),
    "nv" + "api-" + noise(64),
    "sb" + "p_" + noise(40, HEX),
    "ey" + "J" + noise(30) + ".." + noise(16) + "." + noise(60),
    "h" + "f_" + noise(34, string.ascii_letters),
    ".".join(["ey" + "J" + noise(20), "ey" + "J" + noise(50), noise(43)]),
    "7204518396:" + "AA" + noise(33),
    "110201543:" + "AA" + noise(20) + "-_" + noise(10),
    ".".join(["MT" + noise(24), "G" + noise(5), noise(38)]),
    noise(3) + "8Q" + "~" + noise(34),
    noise(52) + "JQQ" + "J99" + noise(26),
    noise(14) + ".atlas" + "v1." + noise(67),
    "pa" + "t" + noise(14) + "." + noise(64, HEX),
    "dp." + "st.prd." + noise(43),
    "nt" + "n_40571928365" + noise(35),
    "ts" + "key-auth-" + noise(12) + "-" + noise(33),
    "sk." + "eyJ" + noise(60) + "." + noise(22),
    "PM" + "AK-" + noise(24, HEX) + "-" + noise(34, HEX),
    "HR" + "KU-AA" + noise(58),
    "sq" + "p_" + noise(40, HEX),
    "AQ" + ".Ab" + noise(30) + "_-" + noise(16),
    "sk-" + "None-" + noise(48),
    "sk-" + "kimi-" + noise(64),
    "sk-" + "cp-" + noise(60) + "_" + noise(58),
    "sk-" + "sp-" + noise(32, HEX),
    "sk-" + "ws-" + ".".join([noise(1), noise(7), noise(4), noise(95)]),
    "fp" + "k_" + noise(30),
    "gl" + "wt-" + noise(20),
    "gl" + "rtr-" + noise(34) + ".01." + noise(9, HEX),
    "gl" + "pat-" + noise(34) + "." + noise(9, HEX),
    "AT" + "AT" + noise(180) + "=" + noise(8, HEX.upper()),
    "dckr_" + "oat_" + noise(32),
    "da" + "pi" + noise(32, HEX) + "-2",
    "sntr" + "yi_" + noise(64, HEX),
    "hv" + "r." + noise(24),
    "AGE-SECRET-" + "KEY-PQ-1" + noise(58).upper(),
    "bk" + "ct_" + noise(8) + "." + noise(64),
    "cf" + "ut_" + noise(48),
    "dp." + "said." + noise(43),
    "dt0" + "s01." + noise(24) + "." + noise(64),
    "fo" + "1_" + noise(43),
    "nf" + "c_" + noise(36),
    "vc" + "k_" + noise(56),
    noise(52) + "JQQ" + "J9D" + noise(28) + "==",
]
PLACES = ["{}", "key is {}.", '"{}"', "https://{}@host/x", r"line\n{}", "\x1b[31m{}\x1b[0m", "a%20{}"]
ASSIGNMENTS = [
    "SECRET_KEY={}",
    "export DB_PASSWORD='{}'",
    "PGPASSWORD={} psql",
    '{{"password": "{}", "user": "a"}}',
    '{{"apiKey":"{}"}}',
    r'"{{\"client_secret\": \"{}\"}}"',
    "db:\n  password: {}\n  port: 5432",
    "db:\r\n  password: {}\r\n",
    "password: {}  # for now",
    "password: |\n  {}\n",
    "aws_secret_access_key = {}",
    "password: str = '{}'",
    'os.environ["API_KEY"] = "{}"',
    "run --password {} --verbose",
    "run --api-key={}",
    "secret: process.env.CLIENT_SECRET || '{}',",
    'key = os.getenv("API_KEY", "{}")',
    'key = os.environ.get("API_KEY") or "{}"',
    "GET /a?access_token={}&page=2",
    "Server=db;Password={};User Id=a",
    "//registry.example/:_authToken={}",
    "postgres://app:{}@db.internal:5432/app",
    "redis://:{}@cache",
    "Authorization: Bearer {}",
    "curl -H 'authorization: Basic {}'",
    '{{"Authorization": "token {}"}}',
    "<password>{}</password>",
    "curl -u deploy:{} host",
    "mysql -u root -p{} app",
    "docker login -u me -p {}",
    "machine example.org login me password {}",
    "app:{}@tcp(db:3306)/app",
    "https://me@example.org:{}@host/x",
    r"https:\/\/app:{}@host",
    "Authorization: ApiKey {}",
    "ENV API_TOKEN {}",
    "API_KEY_2={}",
    "OPENAI_API_KEY_PROD={}",
    "GITHUB_PAT={}",
    "DB_PW={}",
    "- name: DB_PASSWORD\n  value: {}\n- name: PORT\n  value: '5432'",
    '{{"name": "API_TOKEN", "value": "{}"}}',
    '"password":\n    "{}",\n"user": "a"',
    "password:\n  {}\nuser: a",
    "password: |\r  {}\ruser: a",
    "password: !!str {}",
    'password = """{}"""',
    '"passwords": ["{0}", "{0}"]',
    "api_keys:\r\n- {0}\r\n- {0}\r\nport: 1",
    "password\xa0=\xa0'{}'",
    "{{“password”: “{}”}}",
    r"\\\"password\\\": \\\"{}\\\"",
    '\x1b[34m"password"\x1b[0m: \x1b[32m"{}"\x1b[0m',
    "**Password:** {}",
    "`password`: `{}`",
    "Secret Access Key: {}",
    "my API key is {}.",
    "password: {} (the admin password)",
    "  password: {},",
    "api_key: str | None = f'{}'",
    'API_KEY = (\n    "{}"\n)',
    "API_KEY ?= {}",
    "define('DB_PASSWORD', '{}');",
    '<add key="ApiKey" value="{}" />',
    "<password>\n  {}\n</password>",
    "run --password  {}",
    "curl --user=deploy:{} host",
    "Authorization:  Basic  {}",
    'Authorization: Bearer "{}"',
]
ORDINARY = [
    "task-runner-with-a-long-name-for-the-nightly-build-2",
    "risk-assessment-of-the-quarterly-numbers-and-forecasts",
    "commit " + noise(40, HEX),
    "sha256:" + noise(64, HEX),
    f'"integrity": "sha512-{noise(86)}=="',
    f"cache_key = '{noise(32, HEX)}'",
    f"key: {noise(40, HEX)}",
    "1700000000:Add-the-export-of-monthly-reports-2",
    "1700000000:AbstractSingletonProxyFactoryBeans",
    "1700000000:A" + noise(39, HEX.upper()),
    "NotificationServiceFactory.Global.DefaultRetryPolicyForOutgoingMessagesX",
    "ATAT" + noise(60, "ACGT"),
    "figd_export_of_the_design_tokens_for_the_whole_team",
    "id: 123e4567-e89b-42d3-a456-426614174000",
    "The bearer of bad news sent a Bearer authentication header.",
    "Enter your password: it must be long.",
    "error: unexpected token: identifier",
    "token = next(tokens)",
    "Token(kind='NAME', token='identifier')",
    "def login(password: str, api_key: Optional[str] = None):",
    "connect(password=password, secret=self.secret)",
    "password = given",
    "fields = ['password', 'email', 'API_KEY', 'HOST_NAME']",
    "    password: The password for the proxy",
    "api_key = os.environ['API_KEY']",
    "if password == other:",
    "tests/test_auth.py::test_password: FAILED",
    "tests/test_token.py:12: AssertionError",
    "max_tokens: 4096",
    "secret_name: my-app-db-secret-2",
    f"api_key_hash: {noise(40, HEX)}",
    "password: must be at least 8 characters",
    "password:\n  type: string",
    "secrets:\n  - db_password\n",
    "- name: LOG_LEVEL\n  value: debug",
    "compass: north-2-east",
    "http://localhost:3000/users/ann@example.org",
    "PASSWORD=${DB_PASSWORD:?not set}",
    "GITHUB_TOKEN: ${{ secrets.GITHUB_TOKEN }}",
    "id-token: write",
    "PWD=/home/me/project",
    "password:\nuser: me",
    "https://example.org:8080/a@b and git@example.org:a/b.git",
    "-----BEGIN PUBLIC KEY-----\n" + noise(64),
    "password_hash = '" + noise(40) + "'",
    "Remove the --api-key flag, and `--password` too.",
    "usage: run [--password PASSWORD] [--api-key KEY]",
    "Sends an Authorization: Bearer header.",
    "- Password: people can now reset it themselves",
    "**Password:** now optional. API key: unchanged. The password is SHA256-hashed.",
    '"@octokit/auth-token": "^6.0.0",',
    "'@inquirer/password': 4.0.23(@types/node@22.20.1)",
    '"reset-password": "node extra/reset.js",',
    "UPDATE feeds SET password=$20, api_key=$21",
    "login(accessToken: $accessToken)",
    "  apiKey: String!",
    "API_KEY=your-api-key-here",
    "Server=db;Password=<your password>",
    "hasAPIToken = !!apiKey;",
    "log('password: ' + masked + '.')",
    "SECRET_KEY = secret",
    "  password: *db-password",
    "  password: query.demoPassword?.[0] || other,",
    f"Revert the password {noise(40, HEX)} and the token oauth2/refresh_v2.py",
    "The token is base64url, and the secret is `load_v2_key()`.",
    "  ClientSecret: oauth2Config.ClientSecret,",
    "api_key = f'{prefix}-key'",
]


@pytest.mark.parametrize("token", TOKENS, ids=lambda token: token[:6])
def test_a_token_goes_wherever_it_stands(token):
    assert [scrub(place.format(token)) for place in PLACES] == [place.format(REDACTED) for place in PLACES]


def test_a_telegram_token_goes_from_the_address_that_calls_it():
    for colon in (":", "%3A"):
        url = "https://api.telegram.org/bot{}/getMe"
        assert scrub(url.format(f"7204518396{colon}AA{noise(33)}")) == url.format(REDACTED)


@pytest.mark.parametrize("form", ASSIGNMENTS)
def test_a_value_goes_and_its_name_stays(form):
    for value in ("hunter" + "2x", noise(24), noise(32, HEX)):
        assert scrub(form.format(value)) == form.format(REDACTED)


@pytest.mark.parametrize(
    ("form", "value"),
    [
        ('"password": "{}"', "correct horse battery"),
        ('"password": "{}"', 'a\\"b,c;d'),
        ("password: {}", "Swordfish"),
        ("  password: {}\n", "correct horse battery"),
        ("DB_PASSWORD={}\n", "p(a)s&s;w.rd)"),
        ("DB_PASSWORD={}\n", "$Ecr3t!pw"),
        ("password: {}\n", "john.doe99"),
        ("mysql://root:{}@db/app", "p@ss:word"),
        ("TOKEN={}", noise(20)),
        ("API_KEY_ALICE={}", noise(24)),
        ("postgres://app:{}@db/app", "ab/cd+" + noise(20)),
        ("https://{}@errors.acme.io/1", noise(32, HEX)),
        ("https://files.acme.io/a?sv=1&sig={}&se=2", noise(40) + "%3D"),
        ("password: '{}'", "it''s mine"),
        ("password: >-\n  {}\nuser: a", "first line\n  second line"),
        ('PASSWORD="{}"\nUSER="a"', "first\nsecond"),
        ("client-key-data: {}", base64.b64encode(private_key().encode()).decode()),
        ("Private-Lines: 2{}\nPrivate-MAC: 1", f"\n{noise(64)}\n{noise(20)}"),
        ("STRIPE_KEY={}", noise(30)),
        ('"password": "{}"', "ab“cd”ef"),
        ("DB_PASSWORD = {}\n", "swordfish"),
        ("DB_PASSWORD={}\n", "it's2late"),
        ("password: {}\n", "Tr0ub(4dor"),
        ("PASS={}", "Tr0ub4" + "dor&3!"),
        ("Log in with password {} and look", "hunter" + "2x"),
        ("use the token {}.", noise(24)),
        ("with API key `{}`", noise(24)),
        ("setx API_KEY {}", noise(24)),
        ('"args": ["--api-key", "{}"]', noise(24)),
        ('{{"type": "api", "key": "{}"}}', noise(32)),
    ],
)
def test_an_awkward_value_goes_whole(form, value):
    assert scrub(form.format(value)) == form.format(REDACTED)


@pytest.mark.parametrize(
    "wrap",
    [str, json.dumps, lambda key: textwrap.indent(key, "E    + "), lambda key: key.replace("\n", "\r\n")],
)
def test_a_private_key_goes_whole(wrap):
    clean = scrub(f"before\n{wrap(private_key())}\nafter")
    assert clean.startswith("before\n") and clean.endswith("\nafter") and len(clean) < 35


def test_a_private_key_that_was_cut_short_goes_too():
    assert scrub(private_key()[:380] + "\nand so on") == f"{REDACTED}\nand so on"


@pytest.mark.parametrize("text", ORDINARY)
def test_ordinary_text_is_left_alone(text):
    assert scrub(text) == text


@pytest.mark.parametrize("save", [lambda text: f"\ufeff{text}", lambda text: text.replace("\n", "\r\n")])
def test_a_file_from_windows_loses_the_same(save):
    texts = [form.format(noise(24)).replace("\r", "\n") + "\n" for form in ASSIGNMENTS]
    assert [scrub(save(text)) for text in texts] == [save(scrub(text)) for text in texts]


@given(strategies.text(), strategies.text(), strategies.sampled_from(TOKENS))
def test_no_surroundings_hide_a_token(before, after, token):
    assert token[-16:] not in scrub(f"{before} {token} {after}")


@pytest.mark.parametrize("form", ASSIGNMENTS)
def test_scrubbing_twice_changes_nothing_more(form):
    once = scrub(form.format(noise(24)))
    assert scrub(once) == once
