import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from donewell.project.change import Change, Entry
from donewell.project.trees import edit_tree
from donewell.review.fixing import _culprits
from donewell.review.reconciling import Piece, tree_without
from support.projects import append, calculator

FINDINGS = """\
## High
- `calc.py:2` (confidence: 75) add
- `calc.py:10` (confidence: 75) halve
## Medium
- `calc.py:6` (confidence: 100) double
- `far.py:1` (confidence: 75) first
## Low
- `far.py:60` (confidence: 100) last
"""
FAR = "".join(f"v{number} = {number}\n" for number in range(1, 61))


@pytest.fixture
def ids(review, box):
    """Those of the findings, by their text, on a branch whose tests were failing already."""
    calculator(box).git("switch", "-qc", "topic")
    box.commit({"far.py": FAR, "tests/test_old.py": "def test_old():\n    assert 0\n"})
    review()
    return {found["text"]: found["id"] for found in review.hear({"error-handling": FINDINGS})["findings"]}


def texts(remarks):
    return sorted(remark["text"] for remark in remarks)


def test_fixes_are_accepted_only_on_the_reviewed_tree(review, box, ids):
    assert texts(review("fix", "sure")["accepted"]) == ["add", "double", "halve"]
    assert "no finding 1234" in review("fix", "1234")["error"]
    box.write({"README.md": "Docs may change\n"})
    assert len(review("fix", "all")["accepted"]) == 5
    box.write({"far.py": "v = 0\n"})
    assert "differs in far.py" in review("fix", "all")["error"]


def test_edits_that_nobody_accepted_stop_the_check(review, box, ids):
    review("fix", ids["add"], ids["first"])
    box.replace("calc.py", "a * 2", "a + a").replace("far.py", "v40 =", "w40 =").write({"new.py": "x = 1\n"})
    assert review("check")["unexplained"] == [
        {"anchor": "calc.py:6", "skipped": ids["double"]},
        {"anchor": "far.py:40", "skipped": None},
        {"anchor": "new.py", "skipped": None},
    ]
    assert "was not accepted" in review("check", f"{ids['double']}=calc.py")["error"]


def test_only_the_fix_that_fails_is_reverted_and_it_stays_open(review, box, ids):
    review("fix", "all")
    box.replace("calc.py", "a + b", "a - b").replace("calc.py", "a // 2", "a / 2").write(
        {"helper.py": "x = 1\n"}
    )
    append(box, "tests/test_calc.py", "\n\ndef test_odd():\n    assert halve(3) == 1.5\n")
    box.replace("far.py", "v1 = 1\n", "v1 = 0\n").write({"mine.txt": "the person's\n"}).git("add", "mine.txt")
    checked = review(
        "check", f"{ids['add']}=helper.py", f"{ids['halve']}=tests/test_calc.py", "keep=mine.txt"
    )

    assert (texts(checked["kept"]), texts(checked["unapplied"])) == (["first", "halve"], ["double", "last"])
    (reverted,) = checked["reverted"]
    assert texts(reverted["remarks"]) == ["add"] and "test_add fails" in reverted["failure"]
    assert (checked["exit"], checked["gate"]["verdict"]) == (1, "pass")
    assert "a + b" in box.read("calc.py") and "a / 2" in box.read("calc.py")
    assert box.git("status", "--porcelain") == " M calc.py\n M far.py\nA  mine.txt\n M tests/test_calc.py"
    assert "a - b" in box.git("show", f"{checked['recovery']}:calc.py")

    assert "since the last round" in review()["scope"]["label"]
    second = review.hear({"error-handling": "No findings."})
    assert "test_old" not in review.brief and ids["add"] in review.brief
    assert texts(second["still_open"]) == ["add"]


def test_a_failure_that_is_no_fixs_reverts_nothing(review, box, ids):
    review("fix", ids["first"])
    box.replace("far.py", "v1 = 1\n", "v1 = 0\n").replace("calc.py", "a + b", "a - b")
    checked = review("check", "keep=calc.py")
    assert (texts(checked["kept"]), checked["reverted"], checked["exit"]) == (["first"], [], 1)


@given(st.sets(st.sampled_from("abcdef")))
def test_bisection_blames_the_failing_fixes_and_not_one_that_needs_another(bad):
    def failure_with(fixes):
        present = set().union(*fixes)
        return "fails" if present & bad or ("x" in present and "y" not in present) else ""

    assert set().union(*_culprits([frozenset(name) for name in "xabcdefy"], failure_with)) == bad


@settings(max_examples=20, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(
        st.tuples(
            st.sampled_from([b"", b"old\r\n"]), st.sampled_from([b"", b"\xe9\n", b"1\n2\n"]), st.booleans()
        ),
        min_size=2,
        max_size=4,
    )
)
def test_undoing_some_hunks_keeps_every_other_byte(box, edits):
    def content(undone):
        chosen = (old if undone(undo) else new for old, new, undo in edits)
        return b"".join(b"%sfixed %d\nfixed too %d\n" % (part, n, n) for n, part in enumerate(chosen))

    def tree(data):
        blob = repo.git("hash-object", "-w", "--stdin", stdin=data)
        return edit_tree(repo, repo.empty_tree(), {"a.py": Entry("a.py", "100644", blob)})

    repo = box.repo
    change = Change(repo, tree(content(lambda _: True)), tree(content(lambda _: False)))
    owners = [frozenset("u" if undo else "k") for old, new, undo in edits if old or new]
    pieces = [Piece(file, *pair) for file in change.files for pair in zip(file.hunks, owners, strict=True)]
    assert tree_without(change, pieces, frozenset("u")) == tree(content(lambda undo: undo))
