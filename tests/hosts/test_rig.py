"""The rig itself: the other host tests mean nothing unless it isolates the host and drives it."""

import pytest

from support.claude import Claude
from support.model import delegate, say, shell

pytestmark = pytest.mark.hosts


def test_the_host_sees_only_loopback_and_its_scratch_home(box, tmp_path, monkeypatch):
    monkeypatch.setenv("CALLERS_VARIABLE", "leaked")
    claude = Claude(tmp_path / "host", box.root)
    script = {
        "main": [shell("tail -n +3 /proc/net/dev | cut -d: -f1"), delegate("general-purpose", "helper")],
        "helper": [shell('echo "$HOME:$CALLERS_VARIABLE"')],
    }
    model = claude.ask("go", script).model
    assert model.results()[0].strip() == "lo"
    assert model.results("helper") == [f"{claude.home}:"]


def test_the_terminal_shows_the_reply_to_what_was_typed(box, tmp_path):
    with Claude(tmp_path / "host", box.root).interactive([say("Forty-two.")]) as (terminal, model):
        terminal.submit("What is the answer?")
        terminal.wait_for("Forty-two.")
    assert model.saw("What is the answer?")
