"""`dw propose` with real git and a real remote. A remote that is no forge only gets the push."""

import json
import os
import subprocess

import pytest
from msgspec.structs import replace

from donewell.cli.main import main
from donewell.flow import person
from donewell.flow.proposing.proposal import can_publish
from donewell.gate.engine import run_gate
from donewell.gate.subject import Request
from donewell.project import consent, store
from donewell.review.record import record_review
from donewell.review.remarks import Merged, Remark
from support import builds
from support.claude import program
from support.projects import configure, fire
from support.repos import Sandbox
from support.secrets import noise
from support.sites import SITES

ODD_BRANCH = "docs/$(id)`id`;&#'\"é"
ODD_SUBJECT = 'docs: keep `$(id)` and "$HOME" <b>as</b> @text'


@pytest.fixture
def project(box, tmp_path):
    runs = tmp_path / "runs"
    configure(box, lint=f"echo >> {runs}; ! grep -q wrong README.md").commit({"README.md": "# Title\n"})
    box.runs = lambda: runs.read_text().count("\n") if runs.exists() else 0
    return box


@pytest.fixture
def remote(project, tmp_path):
    project.git("clone", "-q", "--bare", ".", str(tmp_path / "remote.git"))
    project.git("remote", "add", "origin", str(tmp_path / "remote.git"))
    project.git("fetch", "-q")
    return Sandbox(tmp_path / "remote.git", create=False)


@pytest.fixture
def propose(project, monkeypatch, capsys):
    """Runs the command as an agent would. Each answer is a person's, followed by another run."""
    monkeypatch.chdir(project.root)

    def run(*arguments, answers=()):
        code = main(["propose", "--json", *arguments])
        result = json.loads(capsys.readouterr().out) | {"exit": code}
        offer = consent.waiting_offer(project.repo)
        if not answers:
            return result | {"question": offer.dialog.question if offer else ""}
        assert offer, result
        person.answer_offer(project.repo, offer, answers[0])
        return run(*arguments, answers=answers[1:])

    return run


def on_branch(box, name="topic", files=None, message="docs: add a guide"):
    box.git("switch", "-qc", name)
    return box.commit(files or {f"{name[:4]}.md": "Words\n"}, message)


def branches(remote):
    return remote.git("branch", "--format=%(refname:short)").split()


def test_describing_needs_no_config_or_remote_and_changes_nothing(box):
    on_branch(
        box.commit({"a.py": ""}), files={"a.py": "x = 1\n"}, message="feat(a): U1 add x\n\nDeviation: y"
    )
    box.write({"requirements.txt": "httpx\n", os.fsdecode(b"\xff.txt"): "x"})
    before = box.git("status", "-z", "-sb", "--", "*.py"), box.git("for-each-ref")

    result = box.dw_json(
        "propose", "--describe-only", "--why", "-", "--issue", "abc-1", input="\ufeffFor x.\r\n"
    )

    assert (result["exit"], result["title"]) == (0, "feat(a): add x")
    assert result["body"].startswith("For x.\n\nTicket: ABC-1") and "- `httpx`" in result["body"]
    assert all(
        said in str(result["warnings"]) for said in ("nearly a deviation", "has no evidence", "no tracker")
    )
    assert (box.git("status", "-z", "-sb", "--", "*.py"), box.git("for-each-ref")) == before
    assert "no remote" in box.dw("propose").stderr and not can_publish(box.repo)


def test_nothing_moves_before_the_go_and_only_the_named_paths_after_it(project, remote, propose):
    project.write({"README.md": "# Better\n", "mine.md": "Mine\n", "staged.md": "Mine too\n"})
    project.git("add", "staged.md")
    run_gate(project.repo, Request())
    assert "mine.md (new)" in propose("--why", "A typo.")["question"]
    assert project.runs() == 2, "the gate was answered from a receipt"
    assert branches(remote) == branches(project) == ["main"]

    assert "no file REDME.md" in propose("REDME.md")["error"]
    result = propose("README.md", answers=["Publish"])

    assert (result["exit"], project.runs()) == (0, 3)
    assert remote.git("log", "-1", "--format=%B", "docs/typo") == f"{result['title']}\n\n{result['body']}"
    assert remote.git("diff", "--name-only", "main", "docs/typo") == "README.md"
    assert project.git("status", "--short").split("\n") == ["A  staged.md", "?? mine.md"]
    assert project.git("rev-parse", "main") == remote.git("rev-parse", "main")


@pytest.mark.parametrize(
    "change",
    [
        lambda box: box.write({"topi.md": "Other\n"}),
        lambda box: box.git("commit", "-q", "--amend", "--no-edit", "--date=2001-01-01T00:00"),
        lambda box: box.git("remote", "set-url", "--push", "origin", str(box.root / "elsewhere")),
    ],
)
def test_a_go_dies_with_what_it_was_given_for(project, remote, propose, change):
    on_branch(project)
    propose()
    person.approve(project.repo, "test", [])
    change(project)
    assert propose()["state"] == "waiting" and branches(remote) == ["main"]


def test_the_person_may_hint_or_edit(project, remote, propose):
    on_branch(project)
    assert "shorter" in propose("--why", "Long.", answers=["shorter"])["notes"][0]
    path = propose(answers=["Edit the text"])["notes"][0].partition(" in ")[2]
    with open(path, "w", encoding="utf-8-sig", newline="\r\n") as file:
        file.write("docs: my title\n\nMy words.\n")
    result = propose(answers=["Publish"])
    assert result["title"] == "docs: my title" and result["body"].startswith("My words. Gate: pass")


def test_a_failing_gate_never_ships_and_an_incomplete_one_says_so(project, remote, propose):
    on_branch(project, files={"README.md": "wrong\n"})
    assert (propose("--unverified")["exit"], consent.waiting_offer(project.repo)) == (1, None)

    project.git("switch", "-q", "main")
    configure(project, lint="no-such-linter").commit()
    project.git("push", "-q", "origin", "main")
    on_branch(project, "other")
    assert "--unverified" in propose()["notes"][0]
    assert "the gate is incomplete" in propose("--unverified")["question"]
    assert "**incomplete**" in propose("--unverified", answers=["Publish"])["body"]


def test_from_tier_2_it_needs_a_review_without_open_findings(project, remote, propose):
    on_branch(
        project, files={"auth.py": "def login(password):\n    return password\n"}, message="chore: sign in"
    )
    assert "--unreviewed" in propose()["notes"][0]
    assert "Review: **none**" in propose("--unreviewed")["body"]

    trees = {"base_tree": project.repo.tree_of("main"), "tree": project.repo.tree_of("HEAD")}
    remark = Remark("r1", "auth.py", 2, "High", 100, ["security"], "Checks nothing")
    merged = Merged(findings=[remark], suppressed=[], dropped=0, looks_good=[], unreadable=[])
    record_review(project.repo, **trees, reviewers=["security"], merged=merged, relayed=False)
    result = propose("--unreviewed")
    assert result["exit"] == 1 and "Checks nothing" in result["notes"][0]


def test_a_parent_and_a_learning_are_confirmed_once(project, remote, propose):
    on_branch(project, "parent").git("push", "-q", "origin", "parent")
    on_branch(project, "child", {"docs/solutions/bom.md": "# Excel wants a BOM\n"}, "docs: note the BOM")
    assert "shares commits with parent" in propose()["question"]

    result = propose(answers=["parent", "Mention it"])

    assert (result["title"], result["destination"]["base"]) == ("docs: note the BOM", "parent")
    assert "## What I learned\n\n- Excel wants a BOM" in result["body"]
    assert propose()["question"].startswith("Publish")


@pytest.mark.parametrize("hook", ["pre-commit", "pre-push"])
def test_a_hook_that_refuses_is_obeyed_and_a_second_try_finishes(project, remote, propose, hook):
    program(project.root / ".git" / "hooks" / hook, "echo not today; exit 1")
    project.write({"README.md": "# Better\n"})
    result = propose("--why", "A typo.", answers=["Publish"])
    assert result["exit"] == 1 and "not today" in result["error"] and branches(remote) == ["main"]

    (project.root / ".git" / "hooks" / hook).unlink()
    assert propose("README.md", answers=["Publish"])["body"].startswith("A typo.")
    assert remote.git("rev-list", "--count", "main..docs/typo") == "1"


def test_a_kill_after_the_commit_is_mended_by_the_next_run(project, remote, propose):
    hook = project.root / ".git" / "hooks" / "post-commit"
    on_branch(project).write({"README.md": "# Better\n"})
    propose()
    person.approve(project.repo, "test", [])
    program(hook, 'kill -9 "$DW_PROCESS"')
    killed = subprocess.run(
        ["sh", "-c", "DW_PROCESS=$$ exec dw propose"], cwd=project.root, stdin=subprocess.DEVNULL
    )
    assert killed.returncode == -9 and branches(remote) == ["main"]
    hook.unlink()

    assert propose(answers=["Publish"])["exit"] == 0
    assert (project.git("status", "--short"), remote.git("rev-list", "--count", "main..topic")) == ("", "2")


def test_a_rewritten_branch_replaces_only_its_own_commits(project, remote, propose):
    on_branch(project)
    propose(answers=["Publish"])
    project.git("commit", "-q", "--amend", "-m", "docs: add the guide")
    assert "force-pushes" in propose()["question"]
    assert propose(answers=["Publish"])["exit"] == 0

    theirs = remote.git("commit-tree", "-p", "topic", "-m", "theirs", "topic^{tree}")
    remote.git("update-ref", "refs/heads/topic", theirs)
    project.git("commit", "-q", "--amend", "-m", "docs: add that guide")
    assert "stale info" in propose(answers=["Publish"])["error"]
    project.git("fetch", "-q")
    assert "never had" in propose()["error"]
    assert remote.git("rev-parse", "topic") == theirs


def test_a_secret_that_a_later_commit_removed_is_not_pushed(project, remote, propose):
    on_branch(project, files={"guide.md": f"ghp_{noise(36)}\n"}).commit({"guide.md": "Gone\n"}, "docs: tidy")
    assert "holds a secret in its files" in propose()["error"]


def test_the_narrower_check_at_a_hand_over_is_no_evidence(project, propose):
    on_branch(project, files={"a.py": "x = 1\n"}, message="feat: add x\n\nPlan: docs/plans/x.md")
    report = run_gate(project.repo, Request())
    assert "Gate: **" in propose("--describe-only")["body"]
    store.save(project.repo.local_state("last-gate.json"), replace(report, is_whole=False))
    body = propose("--describe-only")["body"]
    assert "it is unverified" in body and "Plan:" not in body


def at_the_go(project):
    project.dw("start", "fix a typo in the README")
    return project.write({"README.md": "# Better\n"}).dw_json(
        "done", "-m", "docs: fix the title\n\nIt was vague."
    )


def test_a_work_items_one_go_shows_the_request_and_may_publish_it(project, remote, propose):
    go = at_the_go(project)
    assert "dw next" in propose()["error"]
    assert "It was vague. Gate: pass" in go["brief"]
    assert go["dialog"]["options"] == ["Commit", "Commit and publish", "Not yet"]
    fire(project, "question", tool_response={"answers": {go["dialog"]["question"]: "Commit and publish"}})
    assert (project.dw_json("done")["step"], project.runs()) == ("closed", 2)
    assert remote.git("log", "--format=%B", "main..docs/fix-title").startswith(
        "docs: fix the title\n\nIt was vague. Gate"
    )
    assert project.git("rev-list", "--count", "main") == "1"


def test_the_preview_follows_by_itself_after_a_refusal_too(project, remote):
    configure(project, lint="! grep -q Worse README.md").commit().git("push", "origin", "main")
    project.dw("start", "Fix a typo in the README")
    assert project.write({"README.md": "# Worse\n"}).dw_json("done")["step"] == "gate"
    assert project.write({"README.md": "# Better\n"}).dw_json("done")["step"] == "go"
    project.person("approve", "abandon", check=True)
    assert "abandoned" in project.dw_json("next")["brief"]


@pytest.mark.parametrize("command", ["commit --allow-empty -m private", "switch -c elsewhere"])
def test_a_work_item_publishes_only_the_commits_and_the_branch_that_it_showed(project, remote, command):
    project.git("switch", "-qc", "topic")
    at_the_go(project)
    project.git(*command.split())
    assert "needs a new go" in project.person("approve", "2", check=True).stdout
    assert branches(remote) == ["main"]
    assert "Pushed" in project.person("approve", "2", check=True).stdout


def test_a_plain_go_pushes_nothing(project, remote):
    at_the_go(project)
    project.person("approve", check=True)
    assert (project.git("log", "-1", "--format=%s"), remote.git("rev-list", "--count", "--all")) == (
        "docs: fix the title",
        "1",
    )


def test_a_work_item_is_not_published_if_the_fresh_gate_fails(project, remote, tmp_path):
    configure(project, lint=f"! test -f {tmp_path}/broken || ! grep -q Better README.md").commit().git(
        "push", "-q", "origin", "main"
    )
    at_the_go(project)
    (tmp_path / "broken").touch()
    assert "Nothing was pushed" in project.person("approve", "2").stdout
    assert remote.git("branch", "--format=%(refname:short)") == "main"


@pytest.mark.hosts
@pytest.mark.parametrize("is_fork", [False, True])
@pytest.mark.parametrize("kind", SITES)
def test_running_it_twice_updates_one_request(project, tmp_path, kind, is_fork):
    site = kind(tmp_path / "site").host(project, remote="upstream" if is_fork else "origin")
    if is_fork:
        site.host(project, "me/app")
    on_branch(project, ODD_BRANCH, message=ODD_SUBJECT)
    site.faults["POST"] = 500
    failed = site.dw(project, "propose", "--why", "Because.\n/close", typed="y\n")
    assert failed.returncode == 1 and "the branch is pushed" in failed.stderr

    assert site.dw(project, "propose", typed="y\n").returncode == 0
    (request,) = site.requests
    assert (request.title, request.branch, request.base) == (ODD_SUBJECT, ODD_BRANCH, "main")
    assert request.source == ("me/app" if is_fork else "acme/app") and request.is_open

    kept = "## Demo \r\n\r\n![é](a.gif)\r\n<!-- CURSOR_SUMMARY -->\n$(id)\n<!-- /CURSOR_SUMMARY -->"
    request.body += f"\n\nBy hand.\n\n{kept}"
    project.commit({"more.md": "More\n"}, "docs: say more\n\nDeviation (U2): longer")
    edit = {"GIT_EDITOR": "sed -i s/Because/Since/"}
    again = site.dw(project, "propose", "--json", typed="2\n1\n", env=edit)

    assert site.requests == [request] and site.head(request) == project.git("rev-parse", "HEAD")
    assert request.body == f"{json.loads(again.stdout)['body']}\n\n{kept}"
    assert request.body.startswith("Since.") and "**U2**: longer" in request.body
    assert "By hand." in next((project.root / ".git").rglob("requests/1.*.md")).read_text()


def test_a_plans_request_takes_the_written_subject_and_dates_the_audits_gap(box, tmp_path):
    builds.planned(box, builds.ONE_UNIT).git("clone", "-q", "--bare", ".", str(tmp_path / "remote.git"))
    box.git("remote", "add", "-f", "origin", str(tmp_path / "remote.git"))
    box.dw("execute", check=True)
    box.person("approve", check=True)
    box.dw("done", check=True)
    builds.red(box)
    builds.green(box)
    builds.hand_over(box, "implementer", builds.report())
    builds.hand_over(box, "reviewer", builds.verdicts("U1", "PARTIAL"))
    box.dw("done", "-m", "feat: let sums triple\n\nPrices need it.", check=True)
    go = builds.review(box)["brief"]
    assert "# feat: let sums triple\n" in go and "notice: the audit says that AC1 is partial" in go
    box.write({"README.md": "`triple` takes any number.\n"})
    if (step := box.dw_json("done"))["step"] == "review":
        step = builds.review(box)
    assert "notice, from before the last edits: the audit says that AC1 is partial" in step["brief"]
