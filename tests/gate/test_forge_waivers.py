import pytest

from donewell.gate.forge_waivers import confirmed_by_maintainer
from donewell.selftest.rigs.forge import Forge
from support.forge import github_variables
from support.projects import append, calculator, levels
from support.secrets import github_token

ID, OTHER_ID = "0a1b2c3d", "99887766"
HEAD, OLDER, MERGED = "a" * 40, "b" * 40, "c" * 40
PULL = {"number": 7, "head": {"sha": HEAD}, "user": {"login": "author", "type": "User"}}
REVIEWS = "/repos/team/app/pulls/7/reviews"
NOTES = "/api/v4/projects/5/merge_requests/7/notes"
LEVELS = {"owner": 50, "maintainer": 40, "developer": 30, "author": 40, "project_5_bot_ab12": 40}


@pytest.fixture
def forge(monkeypatch):
    with Forge() as forge:
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("DW_FORGE_TOKEN", forge.token)
        yield forge


@pytest.fixture
def github(forge, monkeypatch, tmp_path):
    more = {"GITHUB_API_URL": forge.address, "GITHUB_REPOSITORY": "team/app", "GITHUB_SHA": MERGED}
    for name, value in github_variables(tmp_path, {"pull_request": PULL}, **more).items():
        monkeypatch.setenv(name, value)
    for login, permission in {"writer": "write", "author": "write", "reader": "read"}.items():
        forge.resources[f"/repos/team/app/collaborators/{login}/permission"] = {"permission": permission}
    forge.resources[REVIEWS] = [review()]
    return forge


@pytest.fixture
def gitlab(forge, monkeypatch):
    variables = {
        "GITLAB_CI": "true",
        "CI_API_V4_URL": f"{forge.address}/api/v4",
        "CI_PROJECT_ID": "6",  # a fork
        "CI_MERGE_REQUEST_PROJECT_ID": "5",
        "CI_MERGE_REQUEST_IID": "7",
        "CI_COMMIT_SHA": HEAD,
    }
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    for name, level in LEVELS.items():
        forge.resources[f"/api/v4/projects/5/members/all/{user(name)['id']}"] = {"access_level": level}
    forge.resources["/api/v4/projects/5/merge_requests/7"] = {"iid": 7, "author": user("author"), "sha": HEAD}
    forge.resources[NOTES] = [note()]
    return forge


def review(login="writer", body=f"Fine by me.\r\n\r\ndw waive {ID}\r\n", kind="User", **more):
    return {
        "user": {"login": login, "type": kind},
        "body": body,
        "state": "APPROVED",
        "commit_id": HEAD,
    } | more


def user(name):
    return {"id": [*LEVELS, name].index(name) + 1, "username": name}


def note(name="maintainer", body=f"`dw waive {ID} {HEAD}`", system=False):
    return {"author": user(name), "body": body, "system": system}


def test_a_review_confirms_only_the_ids_that_it_names_even_on_a_late_page(github, capsys):
    github.resources[REVIEWS] = [review(body=None, user=None)] * 150 + [review()]
    assert confirmed_by_maintainer([ID, OTHER_ID]) == {ID: "writer"}
    assert f"`dw waive {OTHER_ID}`" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("given", "reason"),
    [
        (review(commit_id=OLDER), "writer reviewed another commit"),
        (review(state="DISMISSED"), "dismissed"),
        (review("reader"), "reader has no write access"),
        (review("stranger"), "stranger has no write access"),
        (review("author"), "author opened the pull request"),
        (review(kind="Bot"), "not a person"),
        (review(body=f"> dw waive {ID}\n\nNo."), "not confirmed"),
        (review(body=f"I will not dw waive {ID}"), "not confirmed"),
        (review(body=f"Nice.\n<!--\ndw waive {ID}\n-->"), "not confirmed"),
    ],
)
def test_other_reviews_confirm_nothing(github, capsys, given, reason):
    github.resources[REVIEWS] = [given]
    assert confirmed_by_maintainer([ID]) == {}
    assert reason in capsys.readouterr().err


def test_an_admin_may_confirm_on_their_own_pull_request(github):
    github.resources[REVIEWS] = [review("author", state="COMMENTED")]
    github.resources["/repos/team/app/collaborators/author/permission"] = {"permission": "admin"}
    assert confirmed_by_maintainer([ID]) == {ID: "author"}


def test_a_confirmation_holds_in_the_merge_queue_and_after_the_merge(github, tmp_path):
    github.resources["/repos/team/app/pulls/7"] = PULL
    github_variables(
        tmp_path, {"merge_group": {"head_ref": f"refs/heads/gh-readonly-queue/main/pr-7-{OLDER}"}}
    )
    assert confirmed_by_maintainer([ID]) == {ID: "writer"}

    github_variables(tmp_path, {"ref": "refs/heads/main", "repository": {"default_branch": "main"}})
    pulls = f"/repos/team/app/commits/{MERGED}/pulls"
    github.resources[pulls] = [PULL | {"merged_at": "2026-01-01T00:00:00Z", "merge_commit_sha": MERGED}]
    assert confirmed_by_maintainer([ID]) == {ID: "writer"}
    github.resources[pulls] = [PULL]  # it holds this commit, but the review was of another
    assert confirmed_by_maintainer([ID]) == {}


@pytest.mark.parametrize(
    ("faults", "reason"),
    [
        ([(401, {})], "pull-requests: read"),
        ([(403, {"X-RateLimit-Remaining": "0"})], "rate limit"),
        ([(429, {"Retry-After": "3600"})], "rate limit"),
        ([(503, {"Retry-After": "0"})] * 3, "answered 503"),
        ([(200, {})], "not what its API documents"),
    ],
)
def test_a_failure_confirms_nothing_and_says_why_without_the_token(github, capsys, faults, reason):
    github.faults += faults
    assert confirmed_by_maintainer([ID]) == {}
    told = capsys.readouterr().err
    assert reason in told and github.token not in told


def test_a_passing_fault_is_retried(github):
    github.faults.append((429, {"Retry-After": "0"}))
    assert confirmed_by_maintainer([ID]) == {ID: "writer"}


def test_a_redirect_is_not_followed(github):
    with Forge() as elsewhere:
        github.faults.append((302, {"Location": elsewhere.address + REVIEWS}))
        assert (confirmed_by_maintainer([ID]), elsewhere.asked) == ({}, [])


@pytest.mark.parametrize(
    ("name", "value", "reason"),
    [
        ("DW_FORGE_TOKEN", "two\nlines", "no usable token"),
        ("GITHUB_API_URL", "", "did not set GITHUB_API_URL"),
        ("GITHUB_ACTIONS", "", "only GitHub Actions and GitLab CI"),
    ],
)
def test_nothing_is_sent_without_the_jobs_own_settings(github, monkeypatch, capsys, name, value, reason):
    monkeypatch.setenv(name, value)
    assert (confirmed_by_maintainer([ID]), github.asked) == ({}, [])
    assert reason in capsys.readouterr().err


def test_a_maintainers_note_confirms_in_every_kind_of_pipeline(gitlab, monkeypatch):
    gitlab.resources[NOTES] = [note(body="Hm.")] * 120 + [note()]
    assert confirmed_by_maintainer([ID]) == {ID: "maintainer"}

    monkeypatch.setenv("CI_COMMIT_SHA", MERGED)
    assert confirmed_by_maintainer([ID]) == {}
    monkeypatch.setenv("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA", HEAD)  # merged results
    assert confirmed_by_maintainer([ID]) == {ID: "maintainer"}

    for name in ("IID", "PROJECT_ID", "SOURCE_BRANCH_SHA"):  # the default branch, after the merge
        monkeypatch.delenv(f"CI_MERGE_REQUEST_{name}")
    monkeypatch.setenv("CI_PROJECT_ID", "5")
    merged = {"iid": 7, "author": user("author"), "sha": HEAD, "merge_commit_sha": MERGED}
    gitlab.resources[f"/api/v4/projects/5/repository/commits/{MERGED}/merge_requests"] = [merged]
    assert confirmed_by_maintainer([ID]) == {ID: "maintainer"}


@pytest.mark.parametrize(
    ("given", "reason"),
    [
        (note(body=f"dw waive {ID}"), "did not name this commit"),
        (note(body=f"dw waive {ID} {HEAD[:8]}"), "did not name this commit"),
        (note(body=f"dw waive {ID} {OLDER}"), "did not name this commit"),
        (note("developer"), "no Maintainer"),
        (note("stranger"), "no Maintainer"),
        (note("author"), "opened the merge request"),
        (note("project_5_bot_ab12"), "not a person"),
        (note(system=True), f"comments `dw waive {ID} {HEAD}`"),
    ],
)
def test_other_notes_confirm_nothing(gitlab, capsys, given, reason):
    gitlab.resources[NOTES] = [given]
    assert confirmed_by_maintainer([ID]) == {}
    assert reason in capsys.readouterr().err


def test_a_waiver_reaches_ci_as_a_request_and_holds_once_confirmed(box, github, tmp_path):
    sees_no_token = "python -c \"import os; assert 'DW_FORGE_TOKEN' not in os.environ\""
    calculator(box, lint=sees_no_token).git("switch", "-c", "topic")
    append(box, "README.md", github_token())
    at_home = {"GITHUB_ACTIONS": "", "GITHUB_EVENT_PATH": ""}
    [blocked] = levels(box.dw_json("gate", env=at_home), "block")
    assert box.person("waive", blocked["id"], "--reason", "revoked", env=at_home).returncode == 0
    head = box.commit().git("rev-parse", "HEAD")
    github_variables(tmp_path, {"pull_request": PULL | {"head": {"sha": head}, "base": {"ref": "main"}}})

    report = box.dw_json("gate")
    assert (report["verdict"], levels(report, "notice")[0]["rule"]) == ("fail", "waiver/requested")
    github.resources[REVIEWS] = [review(body=f"dw waive {blocked['id']}", commit_id=head)]
    report = box.dw_json("gate")
    assert (report["verdict"], levels(report, "debt")) == ("pass", [])
    assert "waived by writer: revoked" in levels(report, "notice")[0]["message"]
