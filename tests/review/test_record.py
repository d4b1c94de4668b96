import pytest

from donewell.project.change import Change
from donewell.project.errors import DwError
from donewell.project.snapshot import take_snapshot
from donewell.review.anchors import CodeAnchors
from donewell.review.merging import merge
from donewell.review.record import record_review, settle, standing_review

FAULTS = "## High\n- `a.py:1` wrong\n- `b.py:1` also wrong\n## Low\n- `a.py:2` a nit"


@pytest.fixture
def work(box):
    box.commit({"a.py": "a = 0\n", "b.py": "b = 0\n", "README.md": "Old\n"})
    box.git("switch", "-qc", "feature")
    return box.write({"a.py": "a = 1\nc = 2\n", "b.py": "b = 1\n"})


def tree(box):
    return take_snapshot(box.repo).identity


def review(box, reply, since="main", reviewer="security"):
    base = box.repo.tree_of(since)
    merged = merge({reviewer: reply}, CodeAnchors(Change(box.repo, base, tree(box))))
    record_review(
        box.repo, base_tree=base, tree=tree(box), reviewers=[reviewer], merged=merged, relayed=False
    )
    return tree(box)


def still_open(box):
    standing = standing_review(box.repo, tree(box))
    return standing and [remark.anchor for remark in standing.open_blocking]


def test_a_review_survives_a_commit_and_docs_but_not_code(work):
    assert still_open(work) is None
    review(work, FAULTS)
    work.commit().write({"README.md": "New\n", "docs/plans/a-plan.html": "<p>"})
    assert still_open(work) == ["a.py:1", "b.py:1"]
    for path in ("a.py", "tests/test_a.py", "docs/conf.py", "pyproject.toml"):
        work.commit().write({path: "x = 1\n"})
        assert still_open(work) is None
        work.git("stash", "-qu")


def test_a_second_round_closes_only_what_the_fixes_came_near(work):
    first = review(work, FAULTS)
    work.write({"a.py": "a = 2\nc = 2\n"})
    second = review(work, "No findings.", since=first, reviewer="error-handling")
    standing = standing_review(work.repo, second, work.repo.tree_of("main"))
    assert (standing.reviewers, still_open(work)) == (["error-handling", "security"], ["b.py:1"])

    work.write({"caller.py": "check()\n"})
    review(work, f"## Looks Good\n- {standing.open_blocking[0].id} is fixed in the caller", since=second)
    assert still_open(work) == []


def test_rounds_connect_although_they_are_committed_on_the_default_branch(work):
    start = work.repo.tree_of("main")
    work.git("switch", "-q", "main")
    first = review(work, FAULTS)
    work.commit().write({"a.py": "a = 2\n"})
    second = review(work, "No findings.", since=first)
    work.write({"b.py": "b = 2\n"})
    assert standing_review(work.repo, review(work, "No findings.", since=second), start).open_blocking == []


def test_asking_again_makes_no_finding_go_away_but_a_person_can(work):
    review(work, FAULTS)
    review(work, "No findings.")
    one, other = standing_review(work.repo, tree(work)).open_blocking
    settle(work.repo, [one.id], "known")
    standing = standing_review(work.repo, tree(work))
    assert (standing.open_blocking, standing.accepted, standing.reasons) == (
        [other],
        [one],
        {one.id: "known"},
    )


def test_a_review_of_the_last_commit_does_not_cover_the_branch(work):
    work.commit().commit({"a.py": "a = 3\n"})
    review(work, "No findings.", since="HEAD~")
    assert standing_review(work.repo, tree(work), work.repo.tree_of("HEAD~"))
    assert not standing_review(work.repo, tree(work), work.repo.tree_of("main"))


def test_the_review_of_a_merged_change_is_not_inherited(work):
    review(work, FAULTS)
    work.commit().git("branch", "-f", "main")
    work.write({"c.py": "c = 1\n"})
    review(work, "No findings.", reviewer="complexity")
    assert (standing_review(work.repo, tree(work)).reviewers, still_open(work)) == (["complexity"], [])


def test_a_pruned_tree_hides_no_other_review(work):
    review(work, "No findings.")
    work.write({"a.py": "a = 5\nc = 2\n"}).commit().git("prune", "--expire=now")
    review(work, FAULTS)
    work.write({"README.md": "New\n"})
    assert still_open(work) == ["a.py:1", "b.py:1"]


def test_an_error_message_is_not_recorded(work):
    with pytest.raises(DwError, match="Run the reviewers again"):
        review(work, "API Error: 500")
