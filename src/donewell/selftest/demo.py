"""A scripted agent and a scripted person take one ask through the real engine, in a scratch repository."""

import shutil
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import NamedTuple, Protocol

import tomlkit

from donewell.flow import person, work
from donewell.flow.starting import start
from donewell.flow.work import Progress
from donewell.gate.engine import Watcher
from donewell.project.config import CONFIG_NAME
from donewell.project.errors import DwError
from donewell.project.process import quote
from donewell.project.repo import Repo
from donewell.selftest import demo_script as script
from donewell.selftest.scratch import scratch_home, set_up_repository

AGENT, PERSON = "scripted agent", "scripted person"


class Cue(NamedTuple):
    """What an actor is about to do."""

    actor: str
    action: str
    command: str
    diff: str = ""


class Scene(NamedTuple):
    cue: Cue
    progress: Progress
    fault: str  # how the engine departed from what the demo claims; empty when it did not


class Audience(Protocol):
    """Is shown the demo as it happens."""

    def before(self, cue: Cue) -> AbstractContextManager[Watcher]: ...

    def after(self, scene: Scene) -> None: ...


class Commit(NamedTuple):
    id: str
    subject: str
    files: list[str]


class Outcome(NamedTuple):
    scenes: list[Scene]
    commit: Commit | None

    @property
    def fault(self) -> str:
        return self.scenes[-1].fault


def example_folder() -> Path:
    """A wheel carries the example inside the package. An editable install finds it in the checkout."""
    here = Path(__file__).resolve().parent
    places = (here / "status-dashboard", here.parents[2] / "examples" / "status-dashboard")
    if found := next((place for place in places if place.is_dir()), None):
        return found
    raise DwError("this installation lacks the bundled example. Install Donewell again.")


def run_demo(audience: Audience) -> Outcome:
    """It ends early at the first scene in which the engine does not behave as the demo says."""
    with scratch_home("dw-demo-") as home:
        stage = _Stage(_example_repository(home / "status-dashboard"), audience)
        scenes = []
        for play in (stage.start, stage.break_a_test, stage.fix_it, stage.give_the_go):
            scenes.append(play())
            audience.after(scenes[-1])
            if scenes[-1].fault:
                break
        return Outcome(scenes, stage.new_commit())


class _Stage:
    def __init__(self, repo: Repo, audience: Audience) -> None:
        self.repo = repo
        self.audience = audience
        self.first_commit = repo.git("rev-parse", "HEAD")

    def start(self) -> Scene:
        cue = Cue(AGENT, "opens a work item for the ask", f'dw start "{script.ASK}"')
        return self._play(cue, lambda _: Progress(start(self.repo, script.ASK)), step="change")

    def break_a_test(self) -> Scene:
        scene = self._submit("makes a careless change, and calls it done", script.CARELESS, "gate", "fail")
        findings = scene.progress.report.findings if scene.progress.report else []
        blocked = [f"{finding.id} {finding.message}" for finding in findings if finding.level == "block"]
        if not scene.fault and not any(script.BROKEN_TEST in text for text in blocked):
            return scene._replace(fault=f"the gate did not name {script.BROKEN_TEST} as a cause")
        return scene

    def fix_it(self) -> Scene:
        return self._submit("fixes the change, and adds a test for it", script.CAREFUL, "go", "pass")

    def give_the_go(self) -> Scene:
        cue = Cue(PERSON, "gives the go, which only a person can", "dw approve")
        scene = self._play(cue, lambda _: person.approve(self.repo, "demo", []), step="closed")
        commit = self.new_commit()
        expected = (script.MESSAGE, sorted({edit.path for edit in script.CAREFUL}))
        if not scene.fault and (not commit or (commit.subject, commit.files) != expected):
            return scene._replace(fault="the approved change was not committed")
        return scene

    def new_commit(self) -> Commit | None:
        if self.repo.resolve("HEAD") == self.first_commit:
            return None
        name, _, subject = self.repo.git("log", "-1", "--format=%h %s").partition(" ")
        return Commit(
            name, subject, self.repo.git_list("diff", "-z", "--name-only", self.first_commit, "HEAD")
        )

    def _submit(self, action: str, edits: list[script.Edit], step: str, verdict: str) -> Scene:
        for edit in edits:
            path = Path(self.repo.root, edit.path)
            path.write_text(path.read_text("utf-8").replace(edit.old, edit.new), "utf-8", newline="\n")
        lines = self.repo.git("diff", "--unified=0", "--no-prefix").split("\n")
        diff = [line.removeprefix("+++ ") for line in lines if line.startswith(("+", "- "))]
        cue = Cue(AGENT, action, f'dw done -m "{script.MESSAGE}"', "\n".join(diff))
        return self._play(cue, lambda watcher: work.done(self.repo, script.MESSAGE, watcher), step, verdict)

    def _play(self, cue: Cue, act: Callable[[Watcher], Progress], step: str, verdict: str = "") -> Scene:
        with self.audience.before(cue) as watcher:
            progress = act(watcher)
        seen = progress.report.verdict if progress.report else "no verdict"
        faults = {
            f"the gate said {seen}, and should have said {verdict}": verdict and seen != verdict,
            f"the next step is {progress.step.step}, and should be {step}": progress.step.step != step,
            "a commit appeared before the person's go": cue.actor == AGENT and self.new_commit(),
        }
        return Scene(cue, progress, next((fault for fault, found in faults.items() if found), ""))


def _example_repository(folder: Path) -> Repo:
    ignore = shutil.ignore_patterns("__pycache__", ".*_cache", ".venv", ".git")
    shutil.copytree(example_folder(), folder, ignore=ignore, copy_function=_copy_as_text)
    config = {"version": 1, "commands": {"test": f"{quote(sys.executable)} -m unittest"}}
    (folder / CONFIG_NAME).write_text(tomlkit.dumps(config), "utf-8")
    return set_up_repository(folder, "feat: add the status dashboard")


def _copy_as_text(source: str, target: str) -> None:
    """The installed files may be read-only, or have been checked out with CRLF."""
    Path(target).write_bytes(Path(source).read_bytes().replace(b"\r\n", b"\n"))
