import pytest

from donewell.project.base import choose_base
from donewell.project.errors import DwError
from donewell.project.snapshot import take_snapshot
from support.forge import github_variables

REPOSITORY = {"repository": {"default_branch": "main"}}
GITLAB = {"GITLAB_CI": "true", "CI_DEFAULT_BRANCH": "main", "CI_PIPELINE_SOURCE": "push"}


@pytest.fixture
def commits(box):
    """`main` is first, second; `topic` goes on with third, fourth. CI leaves HEAD detached."""
    found = {}
    for name in ("first", "second", "third", "fourth"):
        if name == "third":
            box.git("switch", "-c", "topic")
        found[name] = box.commit({name: name}).git("rev-parse", "HEAD")
    box.git("switch", "--detach")
    return found


@pytest.fixture
def base_under(box, commits, monkeypatch):
    def base_under(variables):
        with monkeypatch.context() as patch:
            for name, value in variables.items():
                patch.setenv(name, value)
            tree = choose_base(box.repo, take_snapshot(box.repo)).tree
        return next((name for name, commit in commits.items() if box.repo.tree_of(commit) == tree), "nothing")

    return base_under


def test_githubs_events(box, commits, base_under, tmp_path):
    def on(event):
        return base_under(github_variables(tmp_path, event | REPOSITORY))

    assert on({"pull_request": {"base": {"ref": "main"}, "head": {"sha": commits["fourth"]}}}) == "second"
    assert on({"merge_group": {"base_sha": commits["third"]}}) == "third"
    assert on({"ref": "refs/heads/topic", "before": commits["third"]}) == "second"
    box.git("switch", "main")
    assert on({"ref": "refs/heads/main", "before": commits["first"]}) == "first"
    assert on({"ref": "refs/heads/main", "before": "0" * 40}) == "nothing"


def test_gitlabs_pipelines(box, commits, base_under):
    request = GITLAB | {
        "CI_MERGE_REQUEST_TARGET_BRANCH_NAME": "main",
        "CI_MERGE_REQUEST_DIFF_BASE_SHA": commits["first"],
    }
    assert base_under(request) == "first"  # not the fork's own `main`
    assert base_under(request | {"CI_MERGE_REQUEST_TARGET_BRANCH_SHA": commits["second"]}) == "second"
    pushed = GITLAB | {"CI_COMMIT_BEFORE_SHA": commits["third"]}
    assert base_under(pushed | {"CI_COMMIT_BRANCH": "topic"}) == "second"
    assert base_under(pushed | {"CI_COMMIT_BRANCH": "main"}) == "third"


def test_ci_refuses_to_judge_nothing(box, commits, base_under, tmp_path):
    box.git("switch", "main")
    with pytest.raises(DwError, match="lacks the merge-base with main before this push"):
        base_under(github_variables(tmp_path, {"ref": "refs/heads/main", "before": "1" * 40} | REPOSITORY))
    request = {"base": {"ref": "main"}, "head": {"sha": commits["fourth"]}}
    with pytest.raises(DwError, match="lacks the pull request's head"):
        base_under(github_variables(tmp_path, {"pull_request": request}))
