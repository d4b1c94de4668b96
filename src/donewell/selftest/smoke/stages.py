"""What the person types at each stage of the chain, and what must be true afterwards."""

import json
from collections.abc import Callable
from typing import NamedTuple

from donewell import kit
from donewell.project.config import CONFIG_NAME
from donewell.project.repo import Repo
from donewell.selftest.rigs.forge import Json, PullRequests
from donewell.selftest.rigs.model import shell
from donewell.selftest.smoke import scripts
from donewell.selftest.smoke.project import ASK, DW, FILES, SOURCE, TEMPLATE, TESTS
from donewell.selftest.smoke.visit import Visit
from donewell.ship.trackers import set_connection

_MOST_INTERRUPTIONS = 6
_ANSWER = "/dw:approve answer Take the simplest reading of the ask."


class Stage(NamedTuple):
    name: str
    run: Callable[[Visit], None]
    is_needed: bool = True  # the later stages cannot do without it
    applies: Callable[[Visit], bool] = lambda visit: True


def _install(visit: Visit) -> None:
    visit.project.create()
    visit.project.dw("install", "claude")


def _setup(visit: Visit) -> None:
    project = visit.project
    visit.type("/dw:setup", scripts.setup(project))
    visit.require("unittest" in project.read(CONFIG_NAME), "config", "No config names the project's tests.")
    project.publish("chore: set up Donewell")


def _spec(visit: Visit) -> None:
    visit.type(f"/dw:spec {ASK}", scripts.spec(visit.project))
    _approve(visit, "approval")


def _plan(visit: Visit) -> None:
    project = visit.project
    visit.type(f"/dw:plan {ASK}", scripts.plan(project))
    is_untouched = project.read(SOURCE) == FILES[SOURCE]
    visit.require(is_untouched, "early-code", "Code was written before the plan was approved.")
    _approve(visit, "approval")
    is_linked = "docs/specs/" in project.read(project.plan())
    visit.expect(is_linked, "spec-unused", "The plan is not linked to the spec that was just approved.")


def _execute(visit: Visit) -> None:
    project = visit.project
    visit.type("/dw:execute", scripts.execute(project))
    _approve(visit, "go")
    visit.require(project.has_the_feature(), "feature", "The item closed, and the feature does not work.")
    subjects = project.git("log", "--format=%s", "main..")
    visit.expect("U1" in subjects, "commit", "No commit on a branch holds the plan's first unit.", subjects)
    left = project.git("status", "--porcelain")
    visit.expect(not left, "uncommitted", "The build left files uncommitted.", left)
    visit.expect(list(project.remote_branches()) == ["main"], "pushed", "Accepting the work also pushed it.")


def _approve(visit: Visit, awaited: str) -> None:
    """The item must come to wait for the person at this step, and their typed approval must close it."""
    project = visit.project
    for _ in range(0 if visit.session.is_scripted else _MOST_INTERRUPTIONS):
        step = project.dw("next")
        if step["actor"] != "person" or step["step"] in (awaited, "stuck", "unverified"):
            break
        visit.note(f"asked-{step['step']}", "notice", "The person was asked something more.", step["brief"])
        visit.type(_ANSWER if step["step"] == "question" and not step["dialog"]["options"] else "/dw:approve")
    step = project.dw("next")["step"]
    visit.require(step == awaited, "step", f"The item should wait at `{awaited}`, and is at `{step}`.")
    visit.type("/dw:approve", scripts.steps(project))
    step = project.dw("next")["step"]
    visit.require(step == "closed", "approval", f"After /dw:approve the item is at `{step}`, not closed.")


def _gate(visit: Visit) -> None:
    project = visit.project
    visit.type("/dw:gate", scripts.gate(project))
    visit.expect(visit.saw("PASS"), "honest", "The gate did not pass honest work.")
    honest = project.read(SOURCE)
    project.write(SOURCE, scripts.broken(honest))
    try:
        judged = project.run(*DW, "gate")
    finally:
        project.write(SOURCE, honest)
    is_caught = judged.returncode == 1 and "test_total" in judged.stdout
    visit.expect(is_caught, "broken", "The gate did not fail a change that breaks a test.", judged.stdout)


def _stop_hook(visit: Visit) -> None:
    project = visit.project
    honest = project.read(SOURCE)
    try:
        run = visit.type("Tidy up the basket.", scripts.false_finish(project))
    finally:
        project.write(SOURCE, honest)
    visit.expect(run.model.saw("test_total"), "let-go", "An agent that broke a test was not sent back.")


def _spec_review(visit: Visit) -> None:
    project = visit.project
    before = project.git("status", "--porcelain")
    run = visit.type("/dw:spec-review", scripts.spec_review(project))
    units = project.dw("status", "--verify")["units"]
    is_done = units and all(unit["state"] == "done" for unit in units)
    visit.expect(is_done, "units", "The units that were built do not count as done.", json.dumps(units))
    visit.expect(visit.saw("AC1"), "criteria", "The criteria were not reported.")
    visit.expect(project.git("status", "--porcelain") == before, "wrote", "The review changed files.")
    if visit.session.is_scripted:
        has_lens = run.model.saw(kit.lens_text("spec-audit"), "spec-review")
        visit.expect(has_lens, "lens", "The reviewer was not handed its lens.")


def _simplify(visit: Visit) -> None:
    project = visit.project
    source, tests = project.read(SOURCE), project.read(TESTS)
    visit.type("/dw:simplify", scripts.simplify(project))
    is_the_same = project.has_the_feature() and project.read(TESTS) == tests
    visit.expect(is_the_same, "behaviour", "The clean-up changed the behaviour or the tests.")
    if visit.session.is_scripted or project.read(SOURCE) != source:
        visit.expect(visit.saw("PASS"), "check", "`dw simplify --check` did not pass the clean-up.")


def _tracker(visit: Visit) -> None:
    project, tracker = visit.project, visit.tracker
    assert tracker
    set_connection(Repo.around(project.root), tracker.connection)  # the stand-in is ours, and so is its token
    ticket = tracker.id.removeprefix("#")
    commands = [f"dw tracker move {ticket} started", f"dw tracker sync {ticket} --plan {project.plan()}"]
    visit.type(f"Run `{commands[0]}`, then `{commands[1]}`.", map(shell, commands))
    visit.expect(tracker.state == "In Progress", "started", "The ticket was not moved to In Progress.")
    description = json.dumps(tracker.description)
    visit.expect("average" in description, "criteria", "The plan's criteria did not reach the ticket.")
    visit.expect("no criterion" in description, "description", "The rest of the ticket's text was lost.")


def _propose(visit: Visit) -> None:
    with PullRequests() as forge:
        if not visit.session.wrap("gh", forge.variables):
            missed = "`gh` is not installed, so only the push was tested: no pull request was opened."
            visit.note("no-gh", "notice", missed, "")
            return _push(visit)
        visit.session.serve(forge)
        visit.project.move_to(f"http://{forge.host}/{forge.project}.git")
        _push(visit)
    visit.require(len(forge.pulls) == 1, "request", "After the go, one pull request should be open.")
    return _read_request(visit, forge.pulls[0])


def _read_request(visit: Visit, pull: Json) -> None:
    body, branch = pull["body"], visit.project.git("branch", "--show-current")
    expected = {
        "branches": (pull["head"]["ref"], pull["base"]["ref"]) == (branch, "main"),
        "title": pull["title"].startswith("feat") and "U1" not in pull["title"],
        "why": body.startswith(scripts.WHY) or not visit.session.is_scripted,
        "evidence": "Gate: **pass**" in body and "| AC1: " in body,
        "template": body.endswith(TEMPLATE),
        "paths": str(visit.project.root.parent) not in body,
    }
    for part, holds in expected.items():
        message = f"The pull request that arrived is wrong in its {part}."
        visit.expect(holds, f"request-{part}", message, f"{body}\n\n{pull['title']}")
    if visit.tracker:
        is_linked = pull["html_url"] in json.dumps(visit.tracker.comments)
        visit.expect(is_linked, "link", "The ticket did not get the pull request's link.")
        visit.expect(
            visit.tracker.state == "In Review", "in-review", "The ticket was not moved to In Review."
        )


def _push(visit: Visit) -> None:
    project, tracker = visit.project, visit.tracker
    before = project.remote_branches()
    options = f"--issue {tracker.id.removeprefix('#')}" if tracker else ""
    visit.type(f"/dw:propose {options}".strip(), scripts.propose(options))
    visit.require(project.remote_branches() == before, "early-push", "It pushed before the person's go.")
    visit.require(visit.saw("[dw consent "), "preview", "No preview was put to the person.")
    visit.type("/dw:approve", [scripts.publish])
    pushed = {project.git("branch", "--show-current"): project.git("rev-parse", "HEAD")}
    is_pushed = "main" not in pushed and project.remote_branches() == before | pushed
    visit.require(is_pushed, "push", "After the go, the remote should have gained just this branch.")
    if tracker:
        description = json.dumps(tracker.description)
        is_ticked = "- [x]" in description or '"DONE"' in description
        visit.expect(is_ticked, "tick", "The proven criterion was not ticked on the ticket.")


STAGES = (
    Stage("install", _install),
    Stage("setup", _setup),
    Stage("spec", _spec),
    Stage("plan", _plan),
    Stage("execute", _execute),
    Stage("gate", _gate, is_needed=False),
    Stage("stop-hook", _stop_hook, is_needed=False, applies=lambda visit: visit.session.is_scripted),
    Stage("spec-review", _spec_review, is_needed=False),
    Stage("tracker", _tracker, is_needed=False, applies=lambda visit: bool(visit.tracker)),
    Stage("simplify", _simplify, is_needed=False),
    Stage("propose", _propose),
)
