"""Asks the forge which requested waivers a maintainer confirmed for the commit that CI is judging.

A forge is a module with `confirmations(finding_ids)` and `how_to_confirm(finding_id)`.
"""

import os
import sys

import msgspec

from donewell.gate.forge_waivers import github, gitlab
from donewell.gate.forge_waivers.api import ForgeError
from donewell.gate.wording import printable

_FORGES = {"GITHUB_ACTIONS": github, "GITLAB_CI": gitlab}


def confirmed_by_maintainer(finding_ids: list[str]) -> dict[str, str]:
    """Each confirmed id, with the maintainer's name. Why the others are not goes to standard error."""
    forge = next((forge for name, forge in _FORGES.items() if os.environ.get(name) == "true"), None)
    if not forge:
        _say("no waiver is confirmed: only GitHub Actions and GitLab CI can ask a maintainer.")
        return {}
    try:
        confirmations = list(forge.confirmations(set(finding_ids)))
    except (ForgeError, msgspec.ValidationError) as error:
        _say(f"no waiver is confirmed: {error}")
        return {}
    confirmed = {each.finding_id: each.person for each in confirmations if not each.objection}
    for finding_id in (finding_id for finding_id in finding_ids if finding_id not in confirmed):
        objections = dict.fromkeys(
            f"{each.person} {each.objection}. " for each in confirmations if each.finding_id == finding_id
        )
        way_forward = "".join([*objections, forge.how_to_confirm(finding_id)])
        _say(f"the waiver of {finding_id} is not confirmed. {way_forward}")
    return confirmed


def _say(message: str) -> None:
    print(f"dw: {printable(' '.join(message.split()))}", file=sys.stderr)
