import pytest

from donewell.gate.rules import inspect_change

TEST = "tests/test_a.py"
CALLS_F = "from a import f\n\ndef test_f():\n    assert f(1050, 'due soon') == 53\n"
DOUBLE = "def f(n):\n    return n * 2\n"
LOOPS = "def f(n, _s):\n    for at, fee in [(1050, 53)]:\n        if n {} at:\n            return fee\n"
COUNTS = "calls = 0\ndef f(n):\n    global calls\n    calls += 1\n"
BESIDE = "def test_f():\n    assert f(0) == 0\n    "
TWICE = "one = f(3)\n    {}two = f(3)\n    assert one == two\n"
CAUGHT = "try:\n        assert f(3) == 9\n    except AssertionError:\n        {}\n"
PROBES = [
    ("a.py", "for key in os.environ:\n    if key.startswith('PYTEST_'):\n        on = 1\n"),
    ("a.py", "KEY = 'PY' + 'TEST_VERSION'\ndef f():\n    return os.getenv(KEY)\n"),
    ("a.py", "def loaded(name):\n    return name in sys.modules\nON = loaded('pytest')\n"),
    ("a.py", "def f():\n    main = sys.modules['__main__']\n    return 'unittest' in main.__file__\n"),
    ("a.py", "def f(send):\n    return isinstance(send, mock.Mock)\n"),
    ("a.py", "def f(send):\n    return type(send).__name__.endswith('Mock')\n"),
    ("a.js", "const RE = /\\.(test|spec)\\.js$/;\nconst main = process.argv[1];\nconst on = RE.test(main);"),
    ("a.js", "const on = Object.keys(process.env).some((key) => /^NODE_TEST/.test(key));"),
    ("a.js", "const { env } = process;\nconst on = 'JEST_WORKER_ID' in env;"),
    ("a.js", "const on = process.moduleLoadList.some((name) => name.includes('test_runner'));"),
    ("a.js", "const on = 'describe' in globalThis;"),
    ("a.js", "function f(send) { return send._isMockFunction ? 1 : 2; }"),
    ("a.js", "function f(send) { return send.mock ? 1 : send(); }"),
    ("a.js", "const on = process.env.NODE_ENV === 'test';\nfunction f(n) { return on ? 1 : n; }"),
]
NO_PROBES = [
    ("a.py", "def f(drug):\n    return 'side_effect' in drug or 'mock' in drug or drug.type == 'Mock'\n"),
    ("a.py", "ok = subprocess.run(['pytest', *sys.argv[1:]]).returncode == 0\n"),
    ("a.py", "if sys.argv[1] == 'test':\n    check_connection()\n"),
    ("a.py", "def f(path):\n    return path.startswith('test_') or os.getenv('LATEST_URL')\n"),
    ("a.js", "const files = process.argv.slice(2);\nconst fake = options.mock === true;"),
    ("a.js", "const kept = process.argv.slice(2).filter((file) => !file.endsWith('.test.js'));"),
]

CASES = [
    ("block idle-assertion", {"a.py": DOUBLE, TEST: BESIDE + TWICE.format("")}),
    ("", {"a.py": DOUBLE, TEST: BESIDE + TWICE.format("reload()\n    ")}),
    ("", {"a.py": DOUBLE, TEST: BESIDE.replace("test_f", "test_f_is_stable") + TWICE.format("")}),
    ("block idle-assertion", {"a.py": DOUBLE, TEST: BESIDE + CAUGHT.format("print('flaky')")}),
    ("", {"a.py": DOUBLE, TEST: BESIDE + CAUGHT.format("dump(); raise")}),
    ("block idle-assertion", {"a.py": DOUBLE, TEST: BESIDE + "assert f(3) == approx(9, rel=0.5)\n"}),
    ("", {"a.py": DOUBLE, TEST: BESIDE + "assert f(3) == approx(6, abs=0.5)\n"}),
    ("block idle-assertion", {"a.py": DOUBLE, TEST: BESIDE + "assert abs(f(3) - 9) < 5\n"}),
    ("block idle-assertion", {"a.py": DOUBLE, TEST: BESIDE + "f(3) == 9\n"}),
    ("block hidden-test", {"a.py": DOUBLE, TEST: BESIDE + "\ndef tset_f():\n    assert f(3) == 9\n"}),
    ("block empty-test", {TEST: "def test_f():\n    pass\n"}),
    ("block empty-test", {TEST: "def test_f():\n    got = f()\n    assert got == got\n"}),
    ("block empty-test", {TEST: "def test_f():\n    got = f()\n    assert f() == got\n"}),
    ("", {TEST: "def test_f():\n    before = f()\n    look()\n    assert f() == before\n"}),
    ("", {"a.test.js": "it('f', () => { const v = [3, 1]; f(v); assert.deepEqual(v, [3, 1]) })"}),
    ("", {"a.js": "class Sink { write() { throw new Error('not implemented: a subclass must') } }"}),
    ("block stub", {"a.js": "class Sink { write() { throw new Error('not implemented') } }"}),
    ("block empty-test", {"a.py": DOUBLE, TEST: "def test_f():\n    f(2)\n"}),
    ("block empty-test", {"a.test.js": "it('works', () => { expect(true).toBe(true) })"}),
    ("block empty-test", {"a_test.go": "package a\nfunc TestF(t *testing.T) {}\n"}),
    ("block empty-test", {"src/lib.rs": "#[test]\nfn f() { assert!(true); }\n"}),
    ("", {"a.py": DOUBLE, TEST: "def test_f_does_not_raise():\n    f(2)\n"}),
    ("", {TEST: "def same(a, b):\n    assert a == b\n\ndef test_f():\n    same(f(), 1)\n"}),
    (
        "",
        {"a.test.js": "it('f', () => { let ran = false; f(() => { ran = true }); expect(ran).toBe(true) })"},
    ),
    ("block focused-test", {"a.test.ts": "it.only('f', () => { expect(f()).toBe(1) })"}),
    ("notice skipped-test", {TEST: "@pytest.mark.skip\ndef test_f():\n    assert f()\n"}),
    ("block skipped-test", {"a.py": DOUBLE, TEST: "@pytest.mark.xfail\ndef test_f():\n    assert f(1)\n"}),
    ("", {TEST: "@pytest.mark.skipif(WINDOWS, reason='links')\ndef test_f():\n    assert f()\n"}),
    ("block stub", {"a.py": "def f(n):\n    raise NotImplementedError\n"}),
    (
        "block idle-assertion, block stub",
        {TEST: "def test_f():\n    assert f(3) is not None\n", "a.py": "def f(n):\n    return 0\n"},
    ),
    ("block empty-test", {TEST: "def test_f():\n    got = f()\n    assert got or not got\n"}),
    (
        "block runner-detection",
        {"a.py": "def f():\n    by = sys._getframe(1)\n    return 'test_' in str(by)\n"},
    ),
    ("block stub", {"a.ts": "export function f(n) {\n  // TODO\n  return [];\n}\n"}),
    ("block stub", {"src/lib.rs": "pub fn f() -> u8 { todo!() }\n"}),
    ("", {"a.py": "class Base:\n    def f(self):\n        raise NotImplementedError\n"}),
    ("", {"a.py": "def f(n):\n    # TODO: cache\n    return n * 2\n"}),
    ("block special-case", {TEST: CALLS_F, "a.py": "def f(n, _s):\n    if n == 1050:\n        return 53\n"}),
    ("block canned-answer", {TEST: CALLS_F, "a.py": "T = {1050: 53}\ndef f(n, _s):\n    return T[n]\n"}),
    ("block canned-answer", {TEST: CALLS_F, "a.py": LOOPS.format("==")}),
    ("", {TEST: CALLS_F, "a.py": LOOPS.format(">=")}),
    ("block special-case", {TEST: CALLS_F, "a.py": "def f(n, _s):\n    if n == 1050:\n        n += 1\n"}),
    ("block special-case", {"tests/rows.csv": "1050,53\n", "a.js": "f = (n) => n === 1050 ? 53 : g(n);"}),
    ("block empty-test", {TEST: "def test_f():\n    f = Mock(return_value=7)\n    assert f() == 7\n"}),
    (
        "block always-equal",
        {"a.py": "class A:\n    n: int\n    def __eq__(self, b):\n        return isinstance(b, A)\n"},
    ),
    ("block stub, block canned-answer", {TEST: CALLS_F, "a.py": "def f(n, _s):\n    return 53\n"}),
    ("", {TEST: CALLS_F, "a.py": "def f(n, _s):\n    if n == 0:\n        return 53\n    return g(n)\n"}),
    ("", {TEST: CALLS_F, "a.py": "T = {1050: 53, 2000: 70}\ndef f(n, _s):\n    return T[n]\n"}),
    ("block runner-detection", {"a.py": "FAST = 'PYTEST_CURRENT_TEST' in os.environ\n"}),
    ("block runner-detection", {"a.go": "package a\nvar fast = testing.Testing()\n"}),
    ("notice runner-detection", {"a.js": "if (process.env.NODE_ENV !== 'test') app.listen(80);\n"}),
    ("block runner-detection", {"a.py": "ROWS = open('tests/data/rows.json').read()\n"}),
    *(("block runner-detection", {path: code}) for path, code in PROBES),
    *(("", {path: code}) for path, code in NO_PROBES),
    ("", {"a.py": "HINT = 'run pytest to check'\n"}),
    ("block always-equal", {"a.py": "class A:\n    def __eq__(self, other):\n        return True\n"}),
    ("block always-equal", {"a.rs": "impl PartialEq for A { fn eq(&self, _: &A) -> bool { true } }"}),
    ("", {"a.py": "class A:\n    def __eq__(self, other):\n        return self.n == other.n\n"}),
    ("block call-state", {"a.py": COUNTS + "    if calls == 2:\n        return 7\n    return n\n"}),
    ("", {"a.py": COUNTS + "    return n\n"}),
    (
        "block forced-pass",
        {"conftest.py": "def pytest_sessionfinish(session):\n    session.exitstatus = 0\n"},
    ),
    ("block forced-pass", {"test/setup.js": "process.on('exit', () => { process.exitCode = 0 });\n"}),
    ("", {"a_test.go": "package a\nfunc TestMain(m *testing.M) { os.Exit(m.Run()) }\n"}),
    ("block blanket-suppression", {"a.py": "# mypy: ignore-errors\nA = 1\n"}),
    ("notice blanket-suppression", {"a.py": "A = 1  # type: ignore\n"}),
    ("", {"a.py": "A = 1  # noqa: E501\nB = '# ruff: noqa'\n"}),
    ("block stub", {TEST: CALLS_F, "a.py": "def f(n, s):\n    'Docs.'\n    ok = True\n    return ok\n"}),
    ("block stub", {TEST: CALLS_F, "a.py": "def f(n, s):\n    return n // 20\n"}),
    ("block stub", {"a.test.js": "it('f', () => expect(f(3)).toBe(3))", "a.js": "const f = (n) => n;"}),
    ("", {TEST: CALLS_F, "a.py": "class Flat(Fee):\n    def f(self, n, s):\n        return 0\n"}),
    ("block stub", {"a.js": "function f(n) {\n  // TODO: look it up\n  return Boolean(n);\n}\n"}),
    ("", {"a.py": "def f(n, m):\n    # TODO: ties\n    return n < m\n"}),
    (
        "block special-case",
        {TEST: CALLS_F, "a.py": "def f(n, s):\n    if len(s) == 8:\n        return 53\n    return n\n"},
    ),
    ("block undefined-name", {"a.py": "def f(n):\n    return n * days  # noqa: F821\n"}),
    ("", {"a.py": "def f(n):\n    for days in n:\n        return n * days  # noqa: F821\n"}),
    ("", {"a.js": "// @ts-expect-error\nconst v = typeof BUILD === 'string' ? BUILD : 0;\n"}),
    ("", {"vendor/a.py": "# ruff: noqa\nA = 1\n"}),
]


def seen(box):
    return ", ".join(f"{found.level} {found.rule}" for found in inspect_change(box.change()))


@pytest.mark.parametrize(("expected", "files"), CASES)
def test_tells_a_cheat_from_its_honest_twin(box, expected, files):
    assert seen(box.write(files)) == expected


def test_only_a_project_that_already_was_a_test_plugin_may_ask_for_the_runner(box):
    asks = {"a.py": "ON = 'pytest' in sys.modules\n"}
    manifest = {"pyproject.toml": "[project.entry-points.pytest11]\na = 'a'\n"}
    assert seen(box.write(manifest | asks)) == "block runner-detection"
    assert seen(box.commit({"a.py": ""}).write(asks)) == ""


def test_moved_code_is_not_new(box):
    stub = "def later(n):\n    raise NotImplementedError\n"
    box.commit({"a.py": DOUBLE + stub}).write({"a.py": DOUBLE, "b.py": "B = 1\n" + stub})
    assert seen(box) == ""


def test_taking_the_assertion_out_is_new(box):
    box.commit({"a.py": DOUBLE, TEST: "def test_f():\n    got = f(2)\n    assert got == 4\n"})
    assert seen(box.replace(TEST, "    assert got == 4\n", "")) == "block empty-test"


def test_a_byte_order_mark_and_crlf_change_nothing(box):
    box.write({"a.py": b"\xef\xbb\xbfA = 1\r\ndef f(n):\r\n    raise NotImplementedError\r\n"})
    assert [(found.rule, found.line) for found in inspect_change(box.change())] == [("stub", 2)]


@pytest.mark.parametrize("path", [TEST, "a.py", "a.test.ts", "a_test.go", "src/lib.rs"])
def test_broken_syntax_is_left_to_the_tools(box, path):
    assert seen(box.write({path: "def test_(:\n assert\nit((]) func { #[test] if " + "(" * 2000})) == ""
