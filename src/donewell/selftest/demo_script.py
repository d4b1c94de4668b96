"""What the demo's scripted agent is asked, and the edits that it makes to the example."""

from typing import NamedTuple


class Edit(NamedTuple):
    path: str
    old: str
    new: str


ASK = "Show days in the uptime once the server has run that long"
MESSAGE = "feat(status): show days in long uptimes"
BROKEN_TEST = "test_hours"

_SOURCE = "server/status.py"
_HOURS = '    if hours:\n        return f"{hours}h {minutes}m"\n'
_ALWAYS_DAYS = '    if hours:\n        return f"{hours // 24}d {hours % 24}h"\n'
_DAYS_WHEN_DUE = '    if hours >= 24:\n        return f"{hours // 24}d {hours % 24}h"\n'
_NEXT_CLASS = "\n\nclass CheckTest"
_NEW_TEST = """
    def test_days(self):
        self.assertEqual(format_uptime(24 * 3600), "1d 0h")
        self.assertEqual(format_uptime(51 * 3600), "2d 3h")
"""

CARELESS = [Edit(_SOURCE, _HOURS, _ALWAYS_DAYS)]
CAREFUL = [
    Edit(_SOURCE, _ALWAYS_DAYS, _DAYS_WHEN_DUE + _HOURS),
    Edit("tests/test_status.py", _NEXT_CLASS, _NEW_TEST + _NEXT_CLASS),
]
