"""What the readers of listings have in common."""

import re
from collections.abc import Iterable
from decimal import Decimal

from donewell.models.money import plain
from donewell.project.errors import DwError

_NAME = re.compile(r"[!-\"$-~]{1,200}")  # printable ASCII without the space, and `#` starts an effort
_MOST_USD_A_MILLION = 1_000_000


class Unreadable(DwError):
    """A source gave nothing that can be kept."""


def check_names(names: Iterable[str], source: str) -> None:
    if not all(_NAME.fullmatch(name) and not name.startswith("-") for name in names):
        raise Unreadable(f"{source} lists a model whose id is not a name.")


def rate(usd_a_million: Decimal | None) -> Decimal | None:
    """Services write -1 for a price that varies, and hosts 0.7999999999999999 for 0.8."""
    if usd_a_million is None or not usd_a_million.is_finite():
        return None
    return (
        Decimal(plain(round(abs(usd_a_million), 12))) if 0 <= usd_a_million <= _MOST_USD_A_MILLION else None
    )
