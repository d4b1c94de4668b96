"""How a reply ends, and what a host's failure means."""

import pytest

from donewell.hosts.unattended.contract import Reading
from donewell.run.answers import kind_of_failure, status_of
from donewell.run.prompts import Ending, paths_to_restore, read_ending

FIX = Ending(message="fix(calc): keep `halve`")


@pytest.mark.parametrize(
    ("reply", "ending"),
    [
        ("Done.\n\nDONE: fix(calc): keep `halve`", FIX),
        ("**DONE:** fix(calc): keep `halve`\r\n", FIX),
        ("```\nDONE: fix(calc): keep `halve`\n```", FIX),
        ("DONE:\nfix(calc): keep `halve`", FIX),
        ("DONE: fix(calc): keep `halve`\nQUESTION: none\nTIER:\nRESTORE:", FIX),
        ("- `DONE: fix: keep it`", Ending(message="fix: keep it")),
        (
            'DONE: "fix: keep it"\n\nOdd numbers lost a half.',
            Ending(message="fix: keep it\n\nOdd numbers lost a half."),
        ),
        ("DONE: fix: keep it\nTIER: 1", Ending(message="fix: keep it", tier=1)),
        ("DONE: I fixed it", Ending()),
        ("It is DONE: fix: not a mark", Ending()),
        ("", Ending()),
        ("The form is\nDONE: x\nbut first\nQUESTION: Round?\nOr not?", Ending(question="Round?\nOr not?")),
        ("QUESTION: Round?\nDONE:", Ending(question="Round?")),
        ("TIER: 2", Ending(tier=2)),
    ],
)
def test_how_a_reply_ends(reply, ending):
    assert read_ending(reply) == ending


def test_paths_to_restore():
    assert paths_to_restore("RESTORE: `a.py`, 'b c.py'\nRESTORE: none's") == ["a.py", "b c.py"]


@pytest.mark.parametrize(
    ("said", "kind"),
    [
        ("Not logged in · Please run /login", "login"),
        ("unexpected status 401 Unauthorized", "login"),
        ("Missing environment variable: `KEY`.", "login"),
        ("API call failed after 3 retries: HTTP 429: slow down", "rate-limit"),
        ("You've hit your usage limit. Try again at 5pm.", "rate-limit"),
        ("HTTP 403: quota exceeded", "rate-limit"),
        ("API Error: 403 The sandbox does not list example.test:443.", "host"),
        ("HTTP 500: oops", "host"),
        ("Segmentation fault at line 401", "host"),
    ],
)
def test_what_a_failure_means(said, kind):
    assert kind_of_failure(status_of(Reading(), said), said) == kind
