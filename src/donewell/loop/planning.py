"""Reads a loop's config, and checks all that a run needs without calling an agent."""

import os
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple

from donewell.gate.receipts import engine_version
from donewell.loop.evaluator import evaluate, trusted_script
from donewell.loop.judging import judge
from donewell.loop.places import Places, Reach, commit_of
from donewell.loop.state import Inputs, home_of
from donewell.loop.wording import amount
from donewell.models.spending import Call, Ledger, plan_call
from donewell.project.config import Config, parse_config
from donewell.project.errors import DwError
from donewell.project.findings import digest, listing
from donewell.project.loop_config import Loop
from donewell.project.policy import policy_of
from donewell.project.repo import Repo
from donewell.project.snapshot import take_snapshot
from donewell.run.calling import find_host
from donewell.sandbox.git_hooks import without_git_hooks

_ROLE_FROM_TIER = {"planner": 2, "implementer": 0, "reviewer": 2, "security-auditor": 3}


class Look(NamedTuple):
    name: str
    status: Literal["pass", "notice", "fail"]  # `notice`: to be settled before `run`
    detail: str


class Setup:
    def __init__(self, path: Path) -> None:
        if not path.is_file():
            raise DwError(f"there is no {path}. Run `dw init`, or name the file with --config.")
        self.repo = Repo.around(path.resolve().parent)
        self.config_path = self.repo.relative(path)
        self.config: Config = parse_config(path.read_text("utf-8-sig", errors="replace"), self.config_path)
        if not self.config.loop:
            raise DwError(f"{self.config_path} has no [loop] table. `dw loop --help` shows one.")
        self.loop: Loop = self.config.loop

    def check_all(self) -> Inputs:
        """What `run` and `resume` insist on before they start."""
        if not self.loop.enabled:
            raise DwError(self.not_enabled())
        trusted_script(self.loop.evaluator, self.repo)
        find_host(self.loop.harness)
        if not (base := self.repo.resolve("HEAD")):
            raise DwError("a loop starts from a commit, and there is none yet. Make the first commit.")
        routes = {role: _route(self.call_for(role)) for role in roles_of(self.loop)}
        gate = digest(engine_version(), policy_of(self.repo, self.repo.tree_of(base)))
        return Inputs(digest(self.config), gate, base, routes)

    def not_enabled(self) -> str:
        return "" if self.loop.enabled else "the loop is off. Set `enabled = true` under [loop], and commit."

    def not_clean(self) -> str:
        head = self.repo.tree_of(self.repo.resolve("HEAD"))
        snapshot = take_snapshot(self.repo)
        paths = self.repo.git_list("diff-tree", "-r", "-z", "--name-only", head, snapshot.tree)
        paths += [*snapshot.dirty_submodules, *snapshot.conflicts]
        return f"the checkout has changes in {listing(paths)}. Commit or stash them." if paths else ""

    def call_for(self, role: str) -> Call:
        environment = {**os.environ, "PWD": str(Path(self.repo.root, self.config_path).parent)}
        return plan_call(
            self.config, role, role, self.loop.harness, environment, cap_usd=self.loop.max_paid_usd
        )

    def route_of(self, role: str) -> str:
        """Raises if the ledger would refuse the role's first call."""
        call = self.call_for(role)
        decision = Ledger(self.repo, "plan", self.config, cap_usd=self.loop.max_paid_usd).decide(call)
        if decision.kind == "refused":
            raise DwError(decision.reason.replace("`max_paid_usd`", "`max_paid_usd` under [loop]"))
        return _route(call) + (", after your yes" if decision.kind == "ask" else "")


def roles_of(loop: Loop) -> list[str]:
    return [role for role, tier in _ROLE_FROM_TIER.items() if tier <= loop.tier]


def plan(setup: Setup, reach: Reach) -> Iterator[Look]:
    """It looks at the files as they stand, so that a config can be tried before it is committed."""
    repo, loop = setup.repo, setup.loop
    yield Look("enabled", "pass" if loop.enabled else "notice", setup.not_enabled())
    changes = setup.not_clean()
    yield Look("checkout", "notice" if changes else "pass", changes or "clean")
    yield _tried("host", lambda: find_host(loop.harness))
    for role in roles_of(loop):
        yield _tried(role, partial(setup.route_of, role))
    yield (trust := _tried("digest", lambda: str(trusted_script(loop.evaluator, repo))))
    home_of(repo).mkdir(parents=True, exist_ok=True, mode=0o700)
    with tempfile.TemporaryDirectory(prefix="plan-", dir=home_of(repo)) as folder, without_git_hooks():
        try:
            places = Places(repo, Path(folder, "work"), reach)
        except DwError as error:
            yield Look("sandbox", "fail", str(error))
            return
        yield Look("sandbox", "pass", places.kind)
        commit = commit_of(repo, take_snapshot(repo).tree, "chore: try the loop\n", repo.resolve("HEAD"))
        yield _tried("gate", lambda: _gate_on(places, setup, commit))
        if trust.status == "pass":
            yield _tried("evaluator", lambda: _score_of(places, loop, commit, Path(folder, "evidence")))


def _tried(name: str, look: Callable[[], str]) -> Look:
    try:
        return Look(name, "pass", look())
    except DwError as error:
        return Look(name, "fail", str(error))


def _gate_on(places: Places, setup: Setup, commit: str) -> str:
    seconds = 60 * setup.loop.max_minutes
    judged = judge(places, setup.loop, setup.config_path, base=commit, commit=commit, seconds=seconds)
    if judged.fault:
        raise DwError(judged.fault)
    return f"tier {judged.tier}: {', '.join(judged.checks)}"


def _score_of(places: Places, loop: Loop, commit: str, folder: Path) -> str:
    value, goal = evaluate(places, loop, commit, folder, 60 * loop.max_minutes).value, loop.goal
    return f"{goal.name} is {amount(value)} {goal.unit}, and the target is {amount(goal.target)}"


def _route(call: Call) -> str:
    effort = f", {call.effort} effort" if call.effort else ""
    return f"{call.key}{effort} ({call.billing.kind})"
