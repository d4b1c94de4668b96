"""A scripted team and a scripted person take one ask through the real engine, in a scratch repository."""

import shutil
import sys
from contextlib import AbstractContextManager
from pathlib import Path
from typing import NamedTuple, Protocol

import tomlkit

from donewell.browser.chromium import find_browser
from donewell.browser.model import Unavailable
from donewell.flow import person, work
from donewell.flow.build.workplaces import workplace_of
from donewell.flow.replying import brief_for_role, take_reply
from donewell.flow.starting import start
from donewell.flow.steps import Step
from donewell.flow.work import Progress
from donewell.gate.verdict import Watcher
from donewell.project.config import CONFIG_NAME
from donewell.project.process import quote
from donewell.project.repo import Repo
from donewell.selftest import journey
from donewell.selftest.example import example_folder
from donewell.selftest.journey import AGENT, DRAFT, PERSON, Move, Part
from donewell.selftest.scratch import scratch_home, set_up_repository


class Scene(NamedTuple):
    move: Move
    progress: Progress
    fault: str  # how the engine departed from what the demo claims; empty when it did not


class Audience(Protocol):
    """Is shown the demo as it happens."""

    def before(self, move: Move) -> AbstractContextManager[Watcher]: ...

    def after(self, scene: Scene, repo: Repo) -> None: ...


class Outcome(NamedTuple):
    scenes: list[Scene]
    commits: list[str]

    @property
    def fault(self) -> str:
        return self.scenes[-1].fault


def run_demo(audience: Audience) -> Outcome:
    """It ends early at the first scene in which the engine does not behave as the demo says."""
    with scratch_home("dw-demo-") as home:
        repo = example_repository(home)
        step, scenes = start(repo, journey.ASK, tier=2), []
        for move in journey.journey(has_browser=has_browser()):
            with audience.before(move) as watcher:
                progress = play(repo, step, move, watcher)
            step = progress.step
            scenes.append(Scene(move, progress, _fault(move, progress)))
            audience.after(scenes[-1], repo)
            if scenes[-1].fault:
                break
        return Outcome(scenes, repo.git("log", "--reverse", "--format=%h %s", "main..").splitlines())


def has_browser() -> bool:
    try:
        return bool(find_browser(None))
    except Unavailable:
        return False


def example_repository(home: Path) -> Repo:
    """With a remote beside it, for which a pull request can be written."""
    folder, python = home / "status-dashboard", quote(sys.executable)
    ignore = shutil.ignore_patterns("__pycache__", ".*_cache", ".venv", ".git")
    shutil.copytree(example_folder(), folder, ignore=ignore, copy_function=_copy_as_text)
    config = {
        "version": 1,
        "commands": {"test": f"{python} -m unittest"},
        "gate": {"mutation_seconds": 3},
        "lanes": {"frontend": {"write": ["ui/"]}, "backend": {"write": ["server/"]}},
        "app": {"start": f"{python} -m server --port $PORT", "ready": "/api/status"},
    }
    (folder / CONFIG_NAME).write_text(tomlkit.dumps(config), "utf-8")
    repo = set_up_repository(folder, "feat: add the status dashboard")
    repo.git("clone", "--quiet", "--bare", ".", "../origin.git")
    repo.git("remote", "add", "--fetch", "origin", "../origin.git")
    return repo


def play(repo: Repo, step: Step, move: Move, watcher: Watcher | None = None) -> Progress:
    first = move.parts[0]
    if first.actor == PERSON:
        return person.answer(repo, "demo", first.words) if first.words else person.approve(repo, "demo", [])
    if move.leads_to == "question":
        return Progress(work.ask(repo, first.words))
    for part in move.parts:
        _act(repo, step, part)
    return work.done(repo, first.words if first.actor == AGENT and first.words else None, watcher)


def _act(repo: Repo, step: Step, part: Part) -> None:
    if part.actor != AGENT:
        brief_for_role(repo, part.actor)
    place = workplace_of(repo, part.actor) or repo
    for edit in part.edits:
        path = Path(place.root, step.documents[0] if edit.path == DRAFT else edit.path)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(
            edit.applied_to(path.read_text("utf-8") if path.exists() else ""), "utf-8", newline="\n"
        )
    for lens in (step.lenses or [""]) if part.actor != AGENT else ():
        take_reply(repo, part.actor, lens, journey.report_of(part))


def _fault(move: Move, progress: Progress) -> str:
    if progress.step.step != move.leads_to:
        return f"the next step is {progress.step.step}, and should be {move.leads_to}"
    if bool(progress.exit_code) != move.is_refused:
        return f"that should {'' if move.is_refused else 'not '}have been refused"
    return ""


def _copy_as_text(source: str, target: str) -> None:
    """The installed files may be read-only, or have been checked out with CRLF."""
    Path(target).write_bytes(Path(source).read_bytes().replace(b"\r\n", b"\n"))
