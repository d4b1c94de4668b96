"""`dw models route` and `dw models roles`."""

import argparse
import os
from datetime import datetime

import msgspec
from msgspec.structs import replace

from donewell.cli.models import config_here
from donewell.cli.models_catalog import load_catalog
from donewell.cli.models_output import say, table, write_json
from donewell.models import accounts, cache
from donewell.models.billing import billing_for
from donewell.models.catalog import Catalog, References
from donewell.models.choosing import ModelChoice, model_for
from donewell.models.money import MISSING, dollars, plain
from donewell.models.routing import Route, Task, Verdict, route
from donewell.models.rows import billing_of
from donewell.project.config import Config
from donewell.project.errors import DwError
from donewell.project.models_config import (
    BAND_NAMED,
    PRICED_TOOLS,
    ModelSettings,
    Tokens,
    check_role,
)
from donewell.project.role_models import band_for, pick, table_for

_ROLES = (
    "default",
    "planner",
    "locator",
    "researcher",
    "reviewer",
    "test-writer",
    "implementer",
    "designer",
    "frontend",
    "backend",
    "qa",
    "writer",
)


def roles_action(options: argparse.Namespace) -> int:
    config, host = config_here(), options.tool
    environment = {**os.environ, "PWD": os.getcwd()}
    choices, faults = {}, []
    for role in _ROLES:
        billing = billing_for(host, None, table_for(config.models, role).billing_mode, environment)
        try:
            choice = model_for(config, role, host, environment)
        except DwError as error:
            choice = ModelChoice(None, None, billing, "has none")
            faults.append(str(error))
        choices[role] = choice or ModelChoice(None, None, billing, pick(config.models, role, host).why)
    if options.json:
        write_json({"tool": host, "roles": choices, "faults": faults})
        return int(bool(faults))
    rows = [
        (role, one.model or "-", one.effort or "-", one.billing.kind, _rank(one), one.why)
        for role, one in choices.items()
    ]
    table(("Role", "Model", "Effort", "Billing", "Rank", "Why"), rows, spare=(5, 4))
    for why in sorted({one.billing.why for one in choices.values() if one.billing.kind == "paid"}):
        say(f"Paid: {why}. The cap for a run is {dollars(config.models.max_paid_usd)}.")
    for why in sorted({one.why for one in choices.values() if one.why.startswith("left to the host:")}):
        say(f"Some are {why}.")
    if _awaits_approval():
        say("The config has an edit that applies once a person runs `dw approve`.")
    if not config.models.roles and not config.models.ceiling:
        say('For a model that fits each role, set `model = "auto"` under [models.roles.default].')
    if faults:
        say(f"{len(faults)} of these cannot be dispatched. For one, {faults[0]}")
    return int(bool(faults))


def route_action(options: argparse.Namespace) -> int:
    config = config_here()
    try:
        check_role(options.role)
    except ValueError as error:
        raise DwError(f"{error}{'' if str(error).endswith('?') else '.'}") from None
    if choice := _unranked(options, config):
        return _show_unranked(options, choice)
    settings, now = _settings(options, config.models), options.as_of_utc or cache.utc_now()
    known, task = load_catalog(options), _task(options, settings)
    found = route(known, accounts.load(options.cache_dir or cache.default_folder()), settings, task, now)
    if options.json or options.format == "json":
        write_json(_as_json(found, known, task, now, explain=options.explain))
    else:
        _show(found, task, explain=options.explain)
    return 0 if found.selected else 1


def _awaits_approval() -> bool:
    from donewell.project.base import choose_base
    from donewell.project.policy import choose_policy_for
    from donewell.project.repo import Repo
    from donewell.project.snapshot import take_snapshot

    if not (repo := Repo.find(os.getcwd())):
        return False
    snapshot = take_snapshot(repo)
    return choose_policy_for(repo, choose_base(repo, snapshot), snapshot.tree).unapproved is not None


def _rank(choice: ModelChoice) -> str:
    return "ranked" if choice.ranked else "unranked" if choice.model else "-"


def _unranked(options: argparse.Namespace, config: Config) -> ModelChoice | None:
    """The simple form's answer. It is the only one on a host that lists no prices."""
    role, host = options.role, options.tool
    named = not options.band and pick(config.models, role, host).model
    if host in PRICED_TOOLS:
        return model_for(config, role, host) if named and not options.providers else None
    if not named:
        suggested = replace(
            table_for(config.models, role),
            model=options.band or "auto",
            model_key=None,
            manual_unranked_approval=True,
        )
        config = replace(config, models=replace(config.models, roles={role: suggested}))
    return model_for(config, role, host)


def _show_unranked(options: argparse.Namespace, choice: ModelChoice) -> int:
    reason = f"Unranked: {choice.why}. Billing: {choice.billing.why}."
    if options.json or options.format == "json":
        selected = {"model_key": choice.model, "effort": choice.effort, "billing": choice.billing.kind}
        write_json(
            {"ok": True, "selected": selected | {"score": "unranked"}, "reason": reason, "ranking": []}
        )
    else:
        print(f"{choice.model}{f' (effort {choice.effort})' if choice.effort else ''}")
        say(reason)
    return 0


def _settings(options: argparse.Namespace, settings: ModelSettings) -> ModelSettings:
    if options.bands_json:
        from donewell.models.snapshots import parse

        parse(f'{{"bands": {options.bands_json}}}', ModelSettings, "--bands-json")
    ages = {name: getattr(options, name) for name in ("max_price_age_hours", "max_score_age_days")}
    return replace(
        settings,
        providers=options.providers or settings.providers,
        allow_proxy_score=options.allow_proxy_score or settings.allow_proxy_score,
        **{name: age for name, age in ages.items() if age is not None},
    )


def _task(options: argparse.Namespace, settings: ModelSettings) -> Task:
    own = table_for(settings, options.role)
    try:
        given = options.tokens and msgspec.json.decode(options.tokens, type=Tokens)
    except msgspec.DecodeError as error:
        raise DwError(f'--tokens: {error}. Write it as in {{"input": 50000, "output": 10000}}.') from None
    return Task(
        tool=options.tool,
        band=BAND_NAMED[options.band] if options.band else band_for(settings, options.role),
        tokens=given or own.tokens or settings.tokens or Tokens(),
        budget_usd=settings.max_paid_usd if options.budget_usd is None else options.budget_usd,
        max_loss_points=own.max_loss_points if options.max_loss_points is None else options.max_loss_points,
    )


def _as_json(found: Route, known: Catalog, task: Task, now: datetime, *, explain: bool) -> dict[str, object]:
    selected = None
    if found.selected:
        entry = found.selected.entry
        reference = References(known).find(entry.id)
        selected = _described(found.selected, task) | {
            "model": entry.key,
            "effort": entry.effort if entry.effort and entry.offers_effort else None,
            "score_match": "proxy" if entry.proxy_cause(task.tool) else "exact",
            "reference_cost_usd": plain(reference[1].cost(task.tokens, now) if reference else None),
        }
    ranking = [_described(verdict, task) for verdict in found.ranking] if explain else []
    return {
        "ok": bool(selected),
        "band": task.band,
        "selected": selected,
        "reason": found.reason,
        "ranking": ranking,
    }


def _described(verdict: Verdict, task: Task) -> dict[str, object]:
    entry, cost = verdict.entry, plain(verdict.cost)
    return {
        "model_key": entry.label,
        "billing": billing_of(task.tool, entry.provider),
        "score": plain(entry.score.points) if entry.score else "unranked",
        "eligible": verdict.is_eligible,
        "native_cost_usd": cost if verdict.kind == "paid" else MISSING,
        "quota_debit_usd": cost if verdict.kind == "quota" else MISSING,
        "reasons": verdict.reasons,
    }


def _show(found: Route, task: Task, *, explain: bool) -> None:
    if found.selected:
        print(f"{found.selected.entry.label}: {_facts(found.selected, task)}")
    say(found.reason)
    groups: dict[tuple[str, ...], list[Verdict]] = {}
    for verdict in found.ranking if explain else ():
        if verdict.reasons:
            groups.setdefault(tuple(verdict.reasons), []).append(verdict)
    for reasons, verdicts in groups.items():
        print()
        say(f"Not picked, since {'; '.join(reasons)}:")
        lines = [
            f"  {one.entry.label}{f': {_facts(one, task)}' if one.entry.score else ''}" for one in verdicts
        ]
        print("\n".join(lines))


def _facts(verdict: Verdict, task: Task) -> str:
    assert verdict.entry.score
    score = (
        f"{'proxy ' if verdict.entry.proxy_cause(task.tool) else ''}score {plain(verdict.entry.score.points)}"
    )
    if verdict.cost is None:
        return score
    return f"{score}, {dollars(verdict.cost)} " + (
        "of Go's allowance" if verdict.kind == "quota" else "a task"
    )
