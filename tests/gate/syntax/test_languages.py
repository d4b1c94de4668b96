import pytest

from donewell.gate.syntax import inline_test_lines, read_syntax, with_tests_of
from donewell.gate.syntax.assertions import Relation
from donewell.gate.syntax.guards import Guard, guard_of

FRAMES = {
    "py": ("test_a.py", "def test_a(self):\n    {}\n"),
    "js": ("a.test.ts", "it('a', async () => {{ {} }});"),
    "go": ("a_test.go", "package a\nfunc TestA(t *testing.T) {{ {} }}"),
    "rs": ("tests/a.rs", "#[test]\nfn a() {{ {} }}"),
}


def only_test(language, body):
    path, frame = FRAMES[language]
    (test,) = read_syntax(path, frame.format(body)).tests
    return test


@pytest.mark.parametrize(
    ("language", "body", "relations"),
    [
        ("py", "assert f() == 3 and g() > 1", "EQUAL PARTIAL"),
        ("py", "assert f() is not None", "VAGUE"),
        ("py", "assert 'a' not in f()", "PARTIAL"),
        ("py", "assert f() == 3 or True", "VACUOUS"),
        ("py", "assert (f() == 3, 'message')", "VACUOUS"),
        ("py", "assert f() == pytest.approx(3)", "CLOSE"),
        ("py", "self.assertIsInstance(f(), int)", "VAGUE"),
        ("py", "self.assertRaises(KeyError, f)", "RAISES"),
        ("js", "expect(f()).toBe(3)", "EQUAL"),
        ("js", "expect(f()).not.toBe(3)", "VAGUE"),
        ("js", "expect(f()).toBeGreaterThanOrEqual(3)", "PARTIAL"),
        ("js", "expect(f()).toBeDefined()", "VAGUE"),
        ("js", "expect(f()).toBeUndefined()", "EQUAL"),
        ("js", "await expect(f()).rejects.toThrow()", "RAISES"),
        ("js", "assert.ok(f().startsWith('a'))", "PARTIAL"),
        ("js", "expect(f())", ""),
        ("go", 'if f() != 3 || err != nil { t.Error("no") }', "EQUAL EQUAL"),
        ("go", 'if f() == 0 { t.Error("no") }', "VAGUE"),
        ("go", "require.Equal(t, 3, f())", "EQUAL"),
        ("rs", "assert_eq!(f(), vec![1, 2]);", "EQUAL"),
        ("rs", "assert!(f().is_some());", "VAGUE"),
    ],
)
def test_reads_what_an_assertion_demands(language, body, relations):
    found = [assertion.relation for assertion in only_test(language, body).assertions]
    assert found == [Relation[name] for name in relations.split()]


@pytest.mark.parametrize(
    ("language", "body", "guard"),
    [
        ("py", "try:\n        assert f()\n    except Exception:\n        pass", Guard.SWALLOWED),
        ("py", "try:\n        assert f()\n    except KeyError:\n        pass", None),
        ("py", "return\n    assert f()", Guard.UNREACHED),
        ("py", "if slow():\n        return\n    assert f()", Guard.CONDITIONAL),
        ("js", "try { expect(f()).toBe(1) } catch (error) { throw error }", None),
        ("js", "await assert.rejects(f()).catch(() => {})", Guard.SWALLOWED),
        ("js", "setTimeout(() => expect(f()).toBe(1))", Guard.UNREACHED),
    ],
)
def test_sees_what_keeps_an_assertion_from_failing(language, body, guard):
    test = only_test(language, body)
    assert guard_of(test.assertions[0].node, test.function) is guard


def test_swaps_inline_tests_and_keeps_the_lines_of_the_source():
    old = "fn a() {}\n#[cfg(test)]\nmod tests {\n    fn old() {}\n}\n"
    new = "#[cfg(test)]\nmod tests { fn new() {} }\n#[cfg(not(test))]\nfn é() {}\n"
    swapped = with_tests_of("rust", new, old)
    assert inline_test_lines("rust", new) == {1, 2}
    assert swapped.split("\n")[3] == "fn é() {}"
    assert "fn old" in swapped
    assert "fn new" not in swapped
    assert with_tests_of("rust", new, new) == with_tests_of("python", new, old) == new
