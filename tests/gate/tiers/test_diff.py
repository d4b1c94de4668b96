import subprocess
import sys

import pytest

from donewell.gate.tiers import floor_of_change


@pytest.fixture
def floor(box):
    return lambda before, after: floor_of_change(box.commit(before).write(after).change())


def functions(prefix, count):
    return "".join(f"def {prefix}{n}(x):\n    return x + len('{prefix}') * {n}\n" for n in range(count))


SAME_BEHAVIOUR = [
    ("a.py", "x = 1\n", "# check the password with subprocess.run()\nx = 1  # login\n"),
    (
        "a.py",
        "def f():\n    return 1\n",
        'def f():\n    r"""SELECT a FROM b.\n\n    Login."""\n    return 1\n',
    ),
    ("a.py", "f('a', (1+2))\n", 'f(\n    "a",\n    1 + 2,\n)\n'),
    ("a.py", b"x = 1\ny = 2\n", b"\xef\xbb\xbfx = 1\r\ny = 2\r\n"),
    ("a.ts", "const f = x => g('a',x)\n", '/** Login. */\nconst f = (x) =>\n  g("a", x);\n'),
    (
        "a.go",
        "package a\nfunc F() int { return 1 }\n",
        "package a\n\n// F is one.\nfunc F() int {\n\treturn 1\n}\n",
    ),
    (
        "src/lib.rs",
        "fn f() {}\n",
        "fn f() {}\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn login() {}\n}\n",
    ),
    ("a.sh", "echo a\n", "# say a\necho a\n"),
    ("pyproject.toml", "a = ['x']\n", '# why\na = [\n  "x",\n]\n'),
    ("README.md", "Hello\n", "Run `subprocess.run(password)`\n"),
    ("tests/test_a.py", "x = 1\n", "import subprocess\nlogin('SELECT a FROM b')\n"),
]
OTHER_BEHAVIOUR = [
    ("a.py", "if x:\n    f()\n    g()\n", "if x:\n    f()\ng()\n"),
    ("a.py", "x = (a + b) * c\n", "x = a + b * c\n"),
    ("a.py", "x = (1)\n", "x = (1,)\n"),
    ("a.py", "x = 'a b'\n", "x = 'ab'\n"),
    ("a.py", "x = '#a'\n", "x = '#b'\n"),
    ("a.py", "x = [\n    'a'\n]\n", "x = [\n    'b'\n]\n"),
    ("a.py", "f()\ng()\n", "g()\nf()\n"),
    ("a.js", "x = (a + b) * c\n", "x = a + b * c\n"),
    ("a.js", "x = f\n", "x = f()\n"),
    ("a.js", "x = '1'\n", "x = 1\n"),
    ("a.jsx", "x = <a>see /* this</a>\ny = 1\n", "x = <a>see /* this</a>\ny = 2\n"),
    ("a.go", "package a\n//go:embed t/*.html\nvar x = 1\n", "package a\n//go:embed t/*.html\nvar x = 2\n"),
    ("a.go", "//go:build linux\npackage a\n", "//go:build darwin\npackage a\n"),
    ("a.yml", "a:\n  b: 1\n", "a:\nb: 1\n"),
    ("a.py", "x = 1\n", "author = authority = dialog_in = checkout = tokens = 1\n"),
    ("a.py", "x = 1\n", "x = 'Select a file from the list, then upload it or log in'\n"),
    (
        "a.py",
        "import subprocess\nsubprocess.run(c)\nx = 1\n",
        "import subprocess\nsubprocess.run(c)\nx = 2\n",
    ),
    (
        "a.py",
        "db.execute('SELECT a FROM b')\n\n\nx = 1\n",
        'db.execute(\n    "SELECT a FROM b"\n)\n\n\nx = 2\n',
    ),
    ("a.py", "from subprocess import run, PIPE\n", "from subprocess import run\n"),
    ("a.py", "@app.get('/a')\ndef a(): ...\n", "@app.get('/b')\ndef a(): ...\n"),
    ("a.js", "x = 1\n", "x = /a/.exec(text)\n"),
    ("requirements.txt", "httpx==0.27\n", "httpx==0.28\n"),
    ("a.py", "__version__ = '1.0'\n", "__version__ = '1.1.dev0'\n"),
    ("logo.png", b"\0a", b"\0b"),
]


@pytest.mark.parametrize(("path", "before", "after"), SAME_BEHAVIOUR)
def test_no_change_of_behaviour_is_tier_0(floor, path, before, after):
    found = floor({path: before}, {path: after})
    assert (found.tier, found.risks) == (0, [])
    assert found.reasons[0].startswith("only ")


@pytest.mark.parametrize(("path", "before", "after"), OTHER_BEHAVIOUR)
def test_a_local_change_is_tier_1(floor, path, before, after):
    found = floor({path: before}, {path: after})
    assert (found.tier, found.reasons, found.risks) == (1, [f"a local change to {path}"], [])


@pytest.mark.parametrize(
    ("path", "line", "risk"),
    [
        ("a.py", "ok = checkPassword(user, given)", "authentication"),
        ("a.js", "const jose = require('jose');", "authentication"),
        ("a.py", "stripe.Charge.create(amount=cents)", "money"),
        ("a.ts", "user.dateOfBirth = value", "personal data"),
        ("a.py", "request.files['avatar'].save(path)", "uploads"),
        ("a.py", "rows = run(f'SELECT name FROM users WHERE id = {id}')", "raw SQL"),
        ("a.go", "var q = `select id, name from users`", "raw SQL"),
        ("a.py", "from subprocess import run", "shell execution"),
        ("a.go", 'var c = exec.Command("ls")', "shell execution"),
        ("a.mjs", "import { exec } from 'node:child_process'", "shell execution"),
        ("a.rs", "use std::process::Command;", "shell execution"),
        ("a.py", "from openai.types import Model", "LLM integration"),
        ("a.py", "reply = httpx.get(address)", "external APIs"),
        ("a.js", "await fetch('https://weather.example/today')", "external APIs"),
    ],
)
def test_a_trigger_in_new_code_is_tier_2_and_says_where(floor, path, line, risk):
    found = floor({path: "x = 1\n"}, {path: f"x = 1\n{line}\n"})
    assert (found.tier, found.reasons, found.risks) == (2, [f"{risk} at {path}:2"], [risk])


def test_an_edit_inside_a_long_query_is_raw_sql(floor):
    query = 'q = """\nSELECT a,\n  b\nFROM t\nJOIN u ON a\nLEFT JOIN v ON b\n  AND c = {}\n"""\n'
    assert floor({"a.py": query.format(1)}, {"a.py": query.format(2)}).reasons == ["raw SQL at a.py:7"]


def test_removing_a_login_check_is_authentication(floor):
    found = floor({"a.py": "@login_required\ndef a(): ...\n"}, {"a.py": "def a(): ...\n"})
    assert found.reasons == ["authentication code removed from a.py"]


def test_any_edit_to_an_authentication_module_counts_but_not_to_an_authors_module(floor):
    before = {"app/auth.py": "LIMIT = 3\n", "app/authors.py": "MOST = 3\n"}
    assert floor(before, {"app/authors.py": "MOST = 4\n"}).tier == 1
    assert floor({}, {"app/auth.py": "LIMIT = 4\n"}).reasons == ["authentication in app/auth.py"]


def test_code_that_moves_to_another_file_is_neither_a_risk_nor_new(floor):
    risky = "import subprocess\n" + functions("job", 60) + "subprocess.run(command)\n"
    rest = functions("other", 80)
    assert floor({"a.py": rest + risky}, {"a.py": rest, "b.py": risky}).tier == 1


@pytest.mark.parametrize(
    ("after", "reason"),
    [
        ({"a.py": "@app.get('/health')\ndef health(): ...\n"}, "new endpoint at a.py:1"),
        ({"a.js": "router.post('/items', add)\n"}, "new endpoint at a.js:1"),
        ({"a.py": "commands.add_parser('sync')\n"}, "new command at a.py:1"),
        ({"export.py": functions("_part", 20) + "def export(): ...\n"}, "new module export.py"),
        ({"a.py": functions("f", 5)}, "new public names: f0, f1, f2 and 2 more"),
        ({"a.py": functions("_f", 51)}, "102 lines of code written"),
        ({f"m{n}.py": functions(f"_f{n}_", 3) for n in range(8)}, "code changed in 8 files"),
        ({"requirements.txt": "httpx\n"}, "new dependencies in requirements.txt: httpx"),
    ],
)
def test_a_feature_is_tier_2(floor, after, reason):
    found = floor({"a.py": ""}, after)
    assert (found.tier, found.reasons) == (2, [reason])


def test_tests_and_comments_add_nothing_to_the_size(floor):
    after = {"a.py": "# note\n" * 200 + "x = 2\n", "tests/test_a.py": functions("test_", 200)}
    assert floor({"a.py": "x = 1\n"}, after).tier == 1


@pytest.mark.parametrize(
    ("after", "reason"),
    [
        ({"app/migrations/0002_slug.py": "x = 1\n"}, "migrations in app/migrations/0002_slug.py"),
        ({"change.sql": "-- why\nalter table t add c int;\n"}, "migrations at change.sql:2"),
        ({"a.py": "Order.objects.all().delete()\n"}, "existing data at a.py:1"),
        ({"package.json": '{"version": "1.1.0"}'}, "release of version 1.1.0 in package.json"),
    ],
)
def test_high_risk_is_tier_3(floor, after, reason):
    found = floor({"package.json": '{"version": "1.0.0"}'}, after)
    assert (found.tier, found.reasons[0]) == (3, reason)


def test_moving_many_modules_is_architecture(floor):
    texts = {f"m{n}.py": functions(f"f{n}_", 2) for n in range(10)}
    found = floor(texts, dict.fromkeys(texts) | {f"core/{name}": text for name, text in texts.items()})
    assert (found.tier, found.reasons) == (3, ["architecture changes: 10 source files move to other folders"])


def test_renaming_or_deleting_a_module_changes_behaviour(floor):
    assert floor({"a.py": "x = 1\n"}, {"a.py": None, "b.py": "x = 1\n"}).tier == 1
    assert floor({}, {"b.py": None}).tier == 1


def test_no_change_still_has_a_reason(floor):
    assert floor({"a.py": "x = 1\n"}, {}).reasons == ["nothing changed"]


def test_importing_floor_loads_no_rule_and_no_parser():
    script = "import sys, donewell.gate.tiers; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout.split()
    assert [name for name in modules if "tiers" in name or "tree_sitter" in name] == ["donewell.gate.tiers"]
