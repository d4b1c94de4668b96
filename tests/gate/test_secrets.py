import msgspec
import pytest

from donewell.gate.secrets import secret_findings
from support.secrets import github_token, noise, private_key

PASSWORD = "Tr0ub4" + "dor&3"


def seen(box):
    return [(found.level, found.anchor) for found in secret_findings(box.change())]


@pytest.mark.parametrize(
    ("path", "form", "value", "level"),
    [
        ("app.py", "client = Client('{}')", github_token(), "block"),
        ("README.md", "Use {}", github_token(), "block"),
        ("tests/test_app.py", "TOKEN = '{}'", github_token(), "block"),
        ("deploy/id_rsa", "{}", private_key(), "block"),
        ("settings.py", "SECRET_KEY = '{}'", noise(40), "block"),
        (
            "settings.py",
            "SECRET_KEY = '{}'",
            "django-insecure-" + noise(50, "abcdefghjk0123456789!@#^&*(-_=+)"),
            "block",
        ),
        (".env", "AWS_SECRET_ACCESS_KEY={}", noise(20) + "/" + noise(19), "block"),
        (".env", "API_KEY={}", noise(32, "0123456789abcdef"), "block"),
        ("app.yml", "url: postgres://app:{}@db.corp.net/app", noise(20), "block"),
        ("settings.py", "password = '{}'", PASSWORD, "notice"),
        ("config.js", "key = process.env.API_KEY || '{}'", noise(32), "block"),
        (".env.example", "SECRET_KEY={}", noise(32), "notice"),
        ("tests/server.pem", "{}", private_key(), "notice"),
        ("site.config.js", "apiKey: '{}',\nindexName: 'docs',", noise(32, "0123456789abcdef"), "notice"),
        ("site.config.js", "apiKey: '{}',\nregion: 'eu',", noise(32, "0123456789abcdef"), "block"),
        (".env", "NEXT_PUBLIC_STATS_API_KEY={}", noise(32), "notice"),
        ("web.js", "maps('{}')", "AI" + "za" + noise(35), "notice"),
    ],
    ids=lambda value: value[:12],
)
def test_an_added_secret_is_reported_and_never_repeated(box, path, form, value, level):
    box.commit({path: "first\n"}).write({path: f"first\n{form.format(value)}\n"})
    assert seen(box) == [(level, f"{path}:2")]
    told = msgspec.json.encode(secret_findings(box.change())).decode()
    assert not any(value[start : start + 8] in told for start in range(len(value) - 7))


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("app.py", "KEY = '" + "AK" + "IAIOSFODNN7EXAMPLE'"),
        ("app.py", "TOKEN = '" + "gh" + "p_" + "x" * 36 + "'"),
        ("app.py", "TOKEN = '" + "gh" + "p_abcdefghijklmnopqrstuvwxyz0123456789'"),
        ("tests/test_app.py", "KEY = '" + "sk-" + "ant-api03-not-a-real-key-for-tests'"),
        ("tests/test_app.py", "TOKEN = '" + "gl" + "pat-TestTokenValueForUnit123'"),
        ("app.py", "api_key = 'your-api-key-here'"),
        ("app.py", "PASSWORD = 'reset_password'"),
        ("app.py", "password = 'Enter a password of 8 letters'"),
        ("app.py", f"CHECKSUM = '{noise(64, '0123456789abcdef')}'"),
        ("app.py", f"PUBLIC_KEY = '{noise(44)}'"),
        ("app.py", "HEADER = '-----BEGIN PRIVATE" + " KEY-----'"),
        ("app.py", "private_key = ed25519.Ed25519PrivateKey"),
        ("schema.graphql", "  pipelineByAccessKey: ReleasePipeline!"),
        ("yarn.lock", '    registry-auth-token: "npm:^5.0.1"'),
        ("compose.yml", "url: postgres://postgres:postgres@db/app"),
        (".env.example", "SECRET_KEY=change-me-to-32-random-letters"),
        ("tests/test_login.py", f"password = '{noise(20)}'"),
        ("package-lock.json", f'"js-tokens": {{"integrity": "sha512-{noise(86)}=="}}'),
    ],
)
def test_what_only_looks_like_a_secret_is_left_alone(box, path, text):
    assert seen(box.commit().write({path: text})) == []


def test_a_secret_that_was_there_already_is_not_blamed_on_the_change(box):
    box.commit({"a.py": f"A = '{github_token()}'\nx = 1\n", "b.py": f"B = '{github_token(1)}'\n"})
    box.write(
        {"a.py": f"A = '{github_token()}'\nx = 2\n", "b.py": "", "c.py": f'MOVED = "{github_token(1)}"\n'}
    )
    assert seen(box) == []


def test_a_sample_in_a_docstring_is_only_noticed_unless_a_provider_made_it(box):
    docstring = f'def f():\n    """Sends\n    Bearer {noise(32)}\n    {github_token()}\n    """\n'
    box.commit().write({"a.py": f'{docstring}    return """\n    Bearer {noise(33)}"""\n'})
    assert seen(box) == [("notice", "a.py:3"), ("block", "a.py:4"), ("block", "a.py:7")]


def test_replacing_only_the_body_of_a_key_is_seen(box):
    assert seen(box.commit({"key.pem": private_key()}).write({"key.pem": private_key(1)})) == [
        ("block", "key.pem:1")
    ]


def test_an_id_follows_a_random_key_but_tells_nothing_of_a_guessable_password(box):
    def ids(text):
        return [found.id for found in secret_findings(box.write({"a.py": text}).change())]

    assert ids(f"'{github_token()}'") == ids(f"x = 1\n'{github_token()}'") != ids(f"'{github_token(1)}'")
    assert ids(f"password = '{PASSWORD}'") == ids(f"password = '{PASSWORD}!'") != []
    assert len(set(ids(f"password = '{PASSWORD}'\n" * 2))) == 2
