import contextlib
import io
import json

import pytest

from donewell.cli.main import main
from donewell.flow.replying import take_reply


class Reviewing:
    """`dw review` in this process, with replies stored as the hook stores them."""

    def __init__(self, box):
        self.box = box

    def __call__(self, *words):
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            code = main(["review", *words, "--json"])
        return json.loads(printed.getvalue()) | {"exit": code}

    def hear(self, replies):
        """Run the reviewers, who give these replies, and merge them."""
        assert self("run", *replies, "--no-gate")["exit"] == 0
        for lens, text in replies.items():
            take_reply(self.box.repo, "reviewer", lens, text)
        return self("merge")

    @property
    def brief(self):
        return self.box.read(".git/donewell/review/brief.md")


@pytest.fixture
def review(box, monkeypatch):
    monkeypatch.chdir(box.root)
    return Reviewing(box)
