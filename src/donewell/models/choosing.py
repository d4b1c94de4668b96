"""Which model a role gets on a host."""

import os
from collections.abc import Mapping
from decimal import Decimal

import msgspec
from msgspec.structs import replace

from donewell.models.billing import Billing, billing_for
from donewell.project.config import Config
from donewell.project.errors import DwError
from donewell.project.models_config import (
    ModelSettings,
)
from donewell.project.role_models import pick, table_for, tokens_for


class ModelChoice(msgspec.Struct, frozen=True):
    model: str | None  # as the host names it; None where only the effort is set
    effort: str | None
    billing: Billing
    why: str
    ranked: bool = False  # picked by its score, not named by the user or an alias


def model_for(
    config: Config,
    role: str,
    host: str,
    environment: Mapping[str, str] = os.environ,
    *,
    cap_usd: Decimal | None = None,
) -> ModelChoice | None:
    """The role's model and effort, or None to leave both to the host.

    `role` is one of the kit's roles, `planner`, or `default` for a step that has none. `cap_usd` replaces
    `max_paid_usd` as the router's budget. Raises `DwError` when the role is routed and no model is eligible.
    Choosing allows nothing: every call, with or without a choice, goes through `spending.Ledger`.
    """
    table, picked = table_for(config.models, role), pick(config.models, role, host)
    label, why = picked.model or "", picked.why
    if picked.band:
        label, why = _routed(config.models, role, host, picked.band, cap_usd)
    model, _, variant = label.partition("#")
    effort = variant if picked.band else table.effort or variant  # a score holds for one effort
    if not model and not effort:
        return None
    billing = billing_for(host, model or None, table.billing_mode, environment)
    return ModelChoice(model or None, effort or None, billing, why, ranked=bool(picked.band))


def _routed(settings: ModelSettings, role: str, host: str, band: str, cap: Decimal | None) -> tuple[str, str]:
    from donewell.models import accounts, cache, catalog, routing

    task = routing.Task(
        tool=host,
        band=band,
        tokens=tokens_for(settings, role),
        budget_usd=settings.max_paid_usd if cap is None else cap,
        max_loss_points=table_for(settings, role).max_loss_points,
    )
    # The ledger judges the balance and the quota: it knows what was authorised, and spent since.
    lenient = replace(settings, max_balance_age_minutes=settings.max_price_age_hours * 60)
    found = routing.route(
        catalog.load(host), accounts.load(cache.default_folder()), lenient, task, cache.utc_now()
    )
    if found.selected is None:
        raise DwError(f"the {role} has no model. {found.reason}")
    entry = found.selected.entry
    return entry.label if entry.offers_effort else entry.key, "the cheapest among the best scores"
