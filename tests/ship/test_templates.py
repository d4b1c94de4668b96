"""The repository's request template: found, left blank, and kept once a person has filled it in."""

import pytest

from donewell.flow.proposing.publish import _open_or_update, was_edited_there
from donewell.flow.proposing.wishes import Drafting, Wishes
from donewell.ship.forges import ForgeError, Request
from donewell.ship.preserved import TEMPLATE_MARK

FORM = (
    "## Changes\n<!-- Say what. -->\nFixes #123\n\n## Checklist\n- [x] I signed the CLA\n\n## Screenshots\n"
)
USUAL = ".github/pull_request_template.md"
CODE = {"a.py": "x = 1\n"}


def described(box, templates, files=CODE, host="github.com"):
    box.commit({"README.md": "# Titel\n", **templates})
    box.git("remote", "add", "origin", f"https://{host}/acme/app.git")  # never contacted
    box.git("update-ref", "refs/remotes/origin/main", "main")
    box.git("switch", "-qc", "topic")
    return Drafting(box.write(files).repo, Wishes(why="Because. Gate: pass")).described()


@pytest.mark.parametrize(
    ("paths", "host"),
    [
        ([USUAL, "PULL_REQUEST_TEMPLATE.md", ".gitlab/merge_request_templates/Default.md"], "github.com"),
        (["PULL_REQUEST_TEMPLATE", "docs/pull_request_template.md"], "github.com"),
        (["docs/Pull_Request_Template.txt", ".github/PULL_REQUEST_TEMPLATE/bug.md"], "github.com"),
        ([".github/PULL_REQUEST_TEMPLATE/only.md"], "github.com"),
        (
            [*(f".gitlab/merge_request_templates/{name}.md" for name in ("default", "Bug")), USUAL],
            "gitlab.com",
        ),
    ],
)
def test_the_template_is_the_one_that_the_forge_would_offer(box, paths, host):
    proposal = described(box, {path: f"From {path}" for path in paths}, CODE | {USUAL: "Unmerged"}, host)
    assert proposal.body.endswith(f"\n\nFrom {paths[0]}")


def test_it_ticks_nothing_closes_nothing_and_stays_out_of_the_commit(box):
    proposal = described(box, {USUAL: "\ufeff" + FORM.replace("\n", "\r\n")})
    assert proposal.body.endswith(FORM.replace("[x]", "[ ]").replace("Fixes #123", "`Fixes #123`").strip())
    assert "Because." in proposal.message and "CLA" not in proposal.message


def test_gitlabs_variables_do_not_show(box):
    template = {
        ".gitlab/merge_request_templates/Default.md": "%{all_commits}%{source_branch} %{target_branch}"
    }
    assert described(box, template, host="gitlab.com").body.endswith("\ntopic main")


@pytest.mark.parametrize(
    ("templates", "files", "warning"),
    [
        ({USUAL: FORM}, {"README.md": "# Title\n"}, "so small a change"),
        ({USUAL: FORM * 500}, CODE, "over 16,000"),
        ({f"PULL_REQUEST_TEMPLATE/{name}.md": FORM for name in "ab"}, CODE, "PULL_REQUEST_TEMPLATE/b.md"),
    ],
)
def test_the_preview_says_when_it_is_left_out(box, templates, files, warning):
    proposal = described(box, templates, files)
    assert "CLA" not in proposal.body and warning in str(proposal.warnings)


class Remembering:
    """A forge with one open request."""

    longest_body = 65_536

    def __init__(self, body):
        self.body = body

    def open_request(self, branch):
        names = dict.fromkeys(("url", "title", "author", "head", "remote", "fetch_ref"), "")
        return Request(
            number=1, body=self.body, is_mine=True, is_open=True, base="main", branch=branch, **names
        )

    def update(self, request, *, base, title, body):
        self.body = body
        return self.open_request(request.branch)


@pytest.mark.parametrize("start", ["ours", "ours, with the mark deleted", "opened by hand"])
def test_what_a_person_filled_in_survives_every_update(box, monkeypatch, start):
    proposal = described(box, {USUAL: FORM})
    own, _, blank = proposal.body.partition(TEMPLATE_MARK)
    filled = "## Checklist\r\n- [X] I signed the CLA \r\n\r\n## Screenshots\r\n![é](a.png)\r\n# More\r\nMine"
    stale, demo = own.replace("Because", "Stale"), "## Demo\nA film\n\n"
    before = {"ours": stale + demo + TEMPLATE_MARK, "opened by hand": "My words\n"}.get(start, stale)
    forge = Remembering(before + filled)
    monkeypatch.setattr("donewell.flow.proposing.publish.usable_forge", lambda *_: forge)

    def update():
        _open_or_update(box.repo, proposal, proposal.destination)
        return forge.body

    once = update()
    assert once.startswith(own) and once.endswith(filled) and "Stale" not in once and blank not in once
    assert all(once.count(words) == before.count(words) for words in ("My words", demo))
    assert update() == once

    forge.body = long = once + "x" * 65_536
    assert not was_edited_there(box.repo, forge.open_request("topic"))
    with pytest.raises(ForgeError, match="over 65,536"):
        update()
    assert forge.body == long
