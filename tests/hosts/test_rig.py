"""The rig's terminal. The contract suite checks that each rig isolates its host."""

import pytest

from donewell.selftest.rigs.model import say
from support.claude import Claude

pytestmark = pytest.mark.hosts


def test_the_terminal_shows_the_reply_to_what_was_typed(box, tmp_path):
    with Claude(tmp_path / "host", box.root).interactive([say("Forty-two.")]) as (terminal, model):
        terminal.submit("What is the answer?")
        terminal.wait_for("Forty-two.")
    assert model.saw("What is the answer?")
