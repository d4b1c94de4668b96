"""What people do, mostly with git, in the middle of a work item."""

import pytest

from donewell.flow import person, work
from donewell.flow.items import open_item
from donewell.flow.starting import start
from donewell.project.change import Change
from donewell.project.snapshot import take_snapshot
from support.drafts import fill_in
from support.projects import append, break_add, calculator, fire, fix_halve
from support.repos import Sandbox

ASK = "Fix the halving of odd numbers"
ONLY_THE_FIX = {"calc.py": 1, "tests/test_calc.py": 4}


@pytest.fixture
def project(box, monkeypatch):
    """With a branch `other`, all from well before the item."""
    with monkeypatch.context() as earlier:
        earlier.setenv("GIT_COMMITTER_DATE", "1700000000 +0000")
        calculator(box, test="grep -q 'a + b' calc.py").git("switch", "-qc", "other")
        box.commit({"other.py": "A = 1\n"}).git("switch", "-q", "main")
    return box


def teammate(box):
    remote, theirs = f"{box.root}.git", Sandbox(f"{box.root}-theirs", create=False)
    box.git("clone", "-q", "--bare", ".", remote)
    box.git("clone", "-q", remote, theirs.root)
    box.git("remote", "add", "origin", remote)
    box.git("push", "-qu", "origin", "main")
    theirs.git("config", "user.email", "teammate@example.invalid")
    return theirs


def changed(box):
    """The lines that `dw done` would hold against the agent, by file."""
    item, snapshot = open_item(box.repo), take_snapshot(box.repo)
    work.catch_up(box.repo, item, snapshot)
    files = Change(box.repo, item.base.tree, snapshot.tree).files
    return {file.path: len(file.added_lines) for file in files}


def test_a_pull_brings_nobody_elses_work_into_the_change(project):
    theirs = teammate(project)
    start(project.repo, ASK)
    fix_halve(project)
    theirs.replace("calc.py", "a * 2", "2 * a").commit({"auth.py": "PASSWORD = input()\n"}, "Their style")
    theirs.git("push", "-q")
    project.git("pull", "-q", "--rebase", "--autostash")
    step = work.done(project.repo, "fix: halve").step
    assert (step.step, step.tier, changed(project)) == ("go", 1, ONLY_THE_FIX)
    assert "Their style" not in step.brief


def test_the_stop_hook_does_not_blame_the_agent_for_a_pull(project):
    theirs = teammate(project)
    project.person("init", "--yes", check=True)
    fire(project, "prompt")
    start(project.repo, ASK)
    break_add(theirs).commit().git("push", "-q")
    project.git("pull", "-q")
    assert "decision" not in fire(project, "stop")


def test_the_base_follows_to_another_branch_and_back(project):
    start(project.repo, ASK)
    fix_halve(project)
    for branch in ("other", "main"):
        project.git("switch", "-q", branch)
        assert changed(project) == ONLY_THE_FIX


@pytest.mark.parametrize(
    "commands",
    [
        ["commit -qam wip", "switch -qc new"],
        ["commit -qa --amend -m wip"],
        ["commit -qam wip", "push -q"],
        [
            "switch -qc side",
            "-c user.email=agent@example.invalid commit -qam wip",
            "switch -q main",
            "merge side",
        ],
        ["switch -qc side", "merge --no-ff --no-commit other", "commit -qam merge"],
    ],
)
def test_the_items_own_commits_stay_in_the_change(project, commands):
    teammate(project)
    start(project.repo, ASK)
    fix_halve(project)
    for command in commands:
        project.git(*command.split())
    assert changed(project) == ONLY_THE_FIX


def test_a_commit_that_the_person_takes_back_stays_theirs(project):
    project.git("switch", "-q", "other")
    start(project.repo, ASK)
    fix_halve(project).git("reset", "-q", "HEAD^")
    assert changed(project) == ONLY_THE_FIX


@pytest.mark.parametrize(
    "order", ["stash pause other pop resume", "pause stash other resume pop", "stash pause other resume pop"]
)
def test_work_that_is_stashed_for_another_item_comes_back_to_its_owners(project, order):
    repo = append(project, "README.md", "Mine.\n").write({"mine.py": "B = 1\n"}).repo
    start(repo, ASK)
    fix_halve(project)

    def another_item():
        start(repo, "Tidy double")
        project.replace("calc.py", "a * 2", "2 * a")
        work.done(repo, "refactor: tidy double")
        assert person.approve(repo, "terminal", []).step.step == "closed"

    acts = {
        "stash": lambda: project.git("stash", "-u"),
        "pop": lambda: project.git("stash", "pop"),
        "pause": lambda: person.pause(repo),
        "resume": lambda: person.resume(repo),
        "other": another_item,
    }
    for act in order.split():
        acts[act]()
    assert changed(project) == ONLY_THE_FIX


def test_a_stash_of_what_the_person_wrote_in_a_pause_stays_theirs(project):
    start(project.repo, ASK)
    fix_halve(project).commit()
    for act in (
        lambda: append(project, "README.md", "Mine.\n").git("stash"),
        lambda: project.git("stash", "pop"),
    ):
        person.pause(project.repo)
        act()
        person.resume(project.repo)
    assert changed(project) == ONLY_THE_FIX


def test_committed_work_is_still_the_items_after_a_visit_to_another_branch(project):
    start(project.repo, ASK)
    fix_halve(project).commit()
    for branch in ("other", "main"):
        person.pause(project.repo)
        project.git("switch", "-q", branch)
        person.resume(project.repo)
    assert changed(project) == ONLY_THE_FIX


def test_the_same_ask_takes_up_what_its_abandoned_item_left(project):
    repo = append(project, "README.md", "Mine.\n").repo
    start(repo, ASK)
    fix_halve(project).write({"helper.py": "A = 1\n"})
    person.pause(repo)
    project.write({"mine.py": "B = 1\n", "helper.py": "A = 2\n"})
    person.abandon(repo)
    start(repo, ASK)
    assert changed(project) == ONLY_THE_FIX


@pytest.mark.parametrize(("option", "is_kept"), [("1", True), ("2", False)])
def test_an_edit_during_the_thinking_is_claimed_or_undone_by_the_person(project, option, is_kept):
    start(project.repo, ASK, tier=2)
    assert "calc.py changed before" in work.done(break_add(project).repo).step.brief
    work.ask(project.repo, "Is the edit to calc.py yours?")
    person.approve(project.repo, "terminal", [], option)
    assert "changed before" not in work.done(project.repo).step.brief
    assert ("a - b" in project.read("calc.py")) == is_kept


def test_the_plan_stays_while_its_design_is_reopened(project):
    start(project.repo, ASK, tier=2)
    work.ask(project.repo, "Which division?")
    person.answer(project.repo, "terminal", "True division")
    work.done(project.repo)
    fill_in(project)
    person.approve(project.repo, "terminal", [])
    person.reopen(project.repo, "brainstorm")
    assert work.done(project.repo).step.step == "design"
