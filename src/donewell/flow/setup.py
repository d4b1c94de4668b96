"""Plans what `dw init` writes and trusts, and carries the plan out."""

import os
import posixpath
from typing import NamedTuple

import msgspec

from donewell.flow.conversation import Conversation
from donewell.flow.gating import request_for
from donewell.flow.lanes.layout import propose_lanes
from donewell.flow.presence import AGENT_SESSION
from donewell.flow.turns import begin_turn
from donewell.project import store
from donewell.project.base import choose_base
from donewell.project.config import CONFIG_NAME, Config, parse_config
from donewell.project.decisions import decisions
from donewell.project.errors import DwError
from donewell.project.files import write_atomic
from donewell.project.policy import Policy, choose_policy_for, trust, untrusted_commands
from donewell.project.repo import Repo
from donewell.project.snapshot import Snapshot, take_snapshot
from donewell.project.stacks import config_file
from donewell.project.stacks.commands import Candidate
from donewell.project.stacks.projects import Project, find_projects
from donewell.project.stacks.site import Site, Survey


class Offered(msgspec.Struct):
    """What `dw init` has found before, by folder. If a config lacks it now, a person removed it."""

    version: int = 1
    folders: dict[str, list[str]] = {}


class PlannedFile(NamedTuple):
    project: Project
    before: str | None
    text: str
    config: Config
    left_out: list[Candidate]

    @property
    def path(self) -> str:
        return self.project.site.join(CONFIG_NAME)

    @property
    def action(self) -> str:
        return "create" if self.before is None else "keep" if self.before == self.text else "extend"


class Plan(NamedTuple):
    repo: Repo
    files: list[PlannedFile]
    offered: Offered
    in_force: Policy | None  # the base's, when the files differ from it
    unreadable: dict[str, str]

    @property
    def policy(self) -> Policy:
        """The one to trust. An edited config is not it: that takes a person's `dw approve`."""
        return self.in_force or _policy_of(self.files)

    @property
    def is_done(self) -> bool:
        is_trusted = decisions(self.repo) and not untrusted_commands(self.repo, self.policy)
        return bool(is_trusted) and all(file.action == "keep" for file in self.files)


def plan_setup(repo: Repo) -> Plan:
    survey = Survey(repo)
    found = {project.site.folder: project for project in find_projects(survey)}
    configs = [path for path in survey.paths if path.endswith(CONFIG_NAME)]
    named = {posixpath.dirname(path) for path in configs if posixpath.basename(path) == CONFIG_NAME}
    existing = {
        folder: text for folder in {*found, *named} if (text := _read(survey.site(folder))) is not None
    }
    earlier = (store.load(_offered_path(repo), Offered) or Offered()).folders
    offered = {folder: sorted(config_file.offers(project)) for folder, project in found.items()}
    if "" not in existing and not (existing and earlier):
        earlier = {}  # a fresh start
    elif not earlier:
        earlier = offered  # a clone: whoever wrote its config chose what to leave out

    files = []
    for folder in sorted({*found, *existing}):
        project = found.get(folder) or Project(survey.site(folder), [], {}, {}, [])
        if folder in existing:
            files.append(_kept(project, existing[folder], earlier.get(folder, offered.get(folder, []))))
        elif folder not in earlier:
            files.append(_created(project))
    remembered = {
        name: sorted({*earlier.get(name, []), *offered.get(name, [])}) for name in earlier | offered
    }
    in_force = _overriding(repo, survey.snapshot, files)
    return Plan(repo, files, Offered(folders=remembered), in_force, survey.unreadable)


def carry_out(plan: Plan) -> None:
    for file in plan.files:
        if _read(file.project.site) != file.before:
            raise DwError(f"{file.path} changed while `dw init` was running. Run it again.")
    for file in plan.files:
        if file.action != "keep":
            write_atomic(file.project.site.on_disk(CONFIG_NAME), file.text.encode())
    store.save(_offered_path(plan.repo), plan.offered)
    trust(plan.repo, plan.policy)
    _join_conversation(plan.repo)


def _join_conversation(repo: Repo) -> None:
    """After /dw:setup the hooks wake in mid-turn, and must not take the person's edits for the agent's."""
    session = os.environ.get(AGENT_SESSION)
    if session and (conversation := Conversation(repo, session)).found_tree is None:
        begin_turn(repo, conversation, take_snapshot(repo), working=True)


def _created(project: Project) -> PlannedFile:
    site = project.site
    text = config_file.new_config(project, propose_lanes(site.survey.repo, site.folder, site.files))
    left_out = [check for check in project.checks.values() if not check.is_ready]
    return PlannedFile(project, None, text, parse_config(text, site.join(CONFIG_NAME)), left_out)


def _kept(project: Project, before: str, offered: list[str]) -> PlannedFile:
    path = project.site.join(CONFIG_NAME)
    parse_config(before, path)
    text = config_file.extended_config(before, project, offered)
    left_out = [check for _, check in config_file.missing_checks(text, project)]
    return PlannedFile(project, before, text, parse_config(text, path), left_out)


def _overriding(repo: Repo, snapshot: Snapshot, files: list[PlannedFile]) -> Policy | None:
    """The policy that will go on applying in place of these files, if there is one."""
    base = choose_base(repo, snapshot, pinned=request_for(repo, "").pinned_base)
    choice = choose_policy_for(repo, base, snapshot.tree)
    if not choice.unapproved:
        paths = [posixpath.join(folder, CONFIG_NAME) for folder in choice.policy.projects]
        trees = filter(None, (base.tree, base.policy_tree))
        on_base = repo.read_blobs([f"{tree}:{path}" for tree in trees for path in paths])
        if all(blob is None for blob in on_base):
            return None  # a first config needs no approval
    return None if _policy_of(files) == choice.policy else choice.policy


def _policy_of(files: list[PlannedFile]) -> Policy:
    return Policy({file.project.site.folder: file.config for file in files})


def _read(site: Site) -> str | None:
    try:
        with open(site.on_disk(CONFIG_NAME), encoding="utf-8-sig", newline="") as file:
            return file.read()
    except FileNotFoundError:
        return None
    except UnicodeDecodeError:
        raise DwError(
            f"{site.join(CONFIG_NAME)} is not UTF-8 text. Save it as UTF-8, then try again."
        ) from None


def _offered_path(repo: Repo) -> str:
    return repo.local_state("offered.json")
