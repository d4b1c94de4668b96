"""Checks everything that Donewell relies on, and names the fix for each problem."""

import re
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

from donewell.browser.chromium import find_browser
from donewell.browser.model import Unavailable
from donewell.gate.commands import missing_program
from donewell.hosts import HOSTS, load_host
from donewell.hosts.contract import Diagnosis
from donewell.project.base import choose_base
from donewell.project.change import Change
from donewell.project.config import CONFIG_NAME, Check
from donewell.project.errors import DwError
from donewell.project.policy import Policy, choose_policy, untrusted_commands
from donewell.project.repo import Repo
from donewell.project.snapshot import take_snapshot
from donewell.selftest.doctor_hooks import fire_hooks

_OLDEST_GIT = (2, 30)


def diagnose(folder: Path) -> list[Diagnosis]:
    git = _git()
    if git.status == "problem":
        return [git]  # everything else needs it
    repo = Repo.find(folder)
    project = Path(repo.root) if repo else folder
    # A host runs the plugins of the project that it starts in, so never in one that nobody has set up.
    is_set_up = bool(repo and Path(repo.shared_state("decisions.jsonl")).exists())
    hosts = {name: _host(name, project, is_set_up) for name in HOSTS}
    # A host that this machine lacks is worth no line.
    present = [
        name for name, found in hosts.items() if found[0].message != "not installed" or shutil.which(name)
    ]
    return [git, *_repository(repo), *(found for name in present or HOSTS[:1] for found in hosts[name])]


def _git() -> Diagnosis:
    fix = f"Install git {_OLDEST_GIT[0]}.{_OLDEST_GIT[1]} or newer."
    if not shutil.which("git"):
        return Diagnosis("git", "problem", "not on PATH", fix)
    printed = subprocess.run(["git", "--version"], capture_output=True, text=True).stdout
    version = re.search(r"(\d+)\.(\d+)\S*", printed)
    if not version:
        return Diagnosis("git", "problem", "`git --version` does not work", fix)
    if (int(version[1]), int(version[2])) < _OLDEST_GIT:
        return Diagnosis("git", "problem", f"{version[0]} is too old", fix)
    return Diagnosis("git", "ok", version[0])


def _repository(repo: Repo | None) -> Iterator[Diagnosis]:
    if not repo:
        yield Diagnosis("config", "notice", "this is no git repository", "Run this in one, to check it too.")
        return
    if repo.run("var", "GIT_AUTHOR_IDENT").returncode:
        fix = "Set `git config user.name` and `git config user.email`."
        yield Diagnosis("git", "notice", "no author is set, so a go cannot commit", fix)
    try:
        yield from _config(repo)
    except DwError as error:
        yield Diagnosis("config", "problem", str(error), "Fix that, then run `dw doctor` again.")


def _config(repo: Repo) -> Iterator[Diagnosis]:
    snapshot = take_snapshot(repo)
    choice = choose_policy(Change(repo, choose_base(repo, snapshot).tree, snapshot.tree))
    policy = choice.policy
    if not policy.projects:
        yield Diagnosis("config", "problem", f"there is no {CONFIG_NAME}", "Run `dw init`.")
        return
    if choice.unapproved:
        message = f"{CONFIG_NAME} was edited, and the old one still applies"
        yield Diagnosis("config", "problem", message, "Run `dw approve` to accept the edit.")
    elif not policy.checks:
        message = f"{CONFIG_NAME} has no checks, so nothing can pass"
        yield Diagnosis("config", "problem", message, "Add the project's commands under [commands].")
    else:
        yield Diagnosis("config", "ok", ", ".join(str(Path(f, CONFIG_NAME)) for f in policy.projects))
    yield _trust(repo, policy)
    yield from (_tool(repo, check) for check in policy.checks)


def _trust(repo: Repo, policy: Policy) -> Diagnosis:
    if untrusted := untrusted_commands(repo, policy):
        message = "hooks will not run " + ", ".join(f"`{command}`" for command in untrusted)
        return Diagnosis(
            "trust", "problem", message, "Read those commands, then run `dw init` to trust them."
        )
    return Diagnosis("trust", "ok", "hooks may run the config's commands")


def _tool(repo: Repo, check: Check) -> Diagnosis:
    name = f"check {check.label}"
    if program := missing_program(repo, check):
        fix = f"Install it, or correct the command in {Path(check.folder, CONFIG_NAME)}."
        return Diagnosis(name, "problem", f"`{program}` is not installed", fix)
    if check.app:
        try:
            find_browser(check.app.browser)
        except Unavailable as error:  # only `dw browse` and steps files need it
            return Diagnosis(
                name, "notice", error.finding.message.removeprefix("browser: "), error.finding.remedy
            )
    return Diagnosis(name, "ok", check.command)


def _host(name: str, project: Path, starts_host: bool) -> list[Diagnosis]:
    try:
        inspection = load_host(name).inspect(project, starts_host=starts_host)
    except DwError as error:
        return [Diagnosis(name, "problem", str(error), "Fix that, then run `dw doctor` again.")]
    fired = [] if inspection.hooks is None else fire_hooks(inspection.hooks, inspection.repair, name)
    return [
        Diagnosis(f"{name} {found.name}", found.status, found.message, found.fix)
        for found in inspection.diagnoses + fired
    ]
