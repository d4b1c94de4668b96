"""The rig itself: the other host tests mean nothing unless it isolates the host and drives it."""

import pytest

from support.claude import Claude
from support.model import read, say, shell, write
from support.rigs import RIGS

pytestmark = pytest.mark.hosts


@pytest.mark.parametrize("name", RIGS)
def test_the_host_sees_only_loopback_and_its_scratch_home(name, box, tmp_path, monkeypatch):
    monkeypatch.setenv("CALLERS_VARIABLE", "leaked")
    host = RIGS[name](tmp_path / "host", box.root)
    (box.root / "a.txt").write_text("old\n")
    looking = shell('echo "[$HOME:$CALLERS_VARIABLE:$(tail -n +3 /proc/net/dev | cut -d: -f1 | xargs)]"')
    run = host.ask("go", [looking, write("a.txt", "new\n"), read("a.txt")])
    seen, _, text = run.model.results()
    assert f"[{host.home}::lo]" in seen
    assert "new" in text
    assert (box.root / "a.txt").read_text() == "new\n"


def test_the_terminal_shows_the_reply_to_what_was_typed(box, tmp_path):
    with Claude(tmp_path / "host", box.root).interactive([say("Forty-two.")]) as (terminal, model):
        terminal.submit("What is the answer?")
        terminal.wait_for("Forty-two.")
    assert model.saw("What is the answer?")
