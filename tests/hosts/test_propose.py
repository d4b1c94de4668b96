"""`/dw:propose` in the real Claude Code, with a scripted agent and the real `gh`."""

import pytest

from donewell.selftest.rigs.model import say, shell
from support.projects import configure
from support.repos import DW
from support.sites import PORT, GitHubSite

pytestmark = pytest.mark.hosts


def test_the_request_opens_only_after_the_persons_typed_go(claude, box, tmp_path):
    configure(box, lint="true").commit({"README.md": "# Titel\n"}).dw("init", "--yes", check=True)
    assert claude.run([*DW, "install", "claude"]).returncode == 0
    site = GitHubSite(tmp_path / "site").host(box)
    claude.servers[PORT] = site.handler
    claude.env |= {name: site.env[name] for name in ("GH_TOKEN", "http_proxy")} | {"no_proxy": "127.0.0.1"}
    (claude.bin / "gh").symlink_to(site.env["HOME"] / "bin" / "gh")
    box.write({"README.md": "# Title\n"})

    propose = shell("dw propose --why - <<'WHY'\nThe title had a typo.\nWHY")
    asked = claude.ask("/dw:propose", [propose, shell("dw approve"), shell("dw propose"), say("Your go?")])
    assert asked.model.saw("You supply only the why") and asked.model.saw("[dw consent ")
    assert not site.requests and box.git("branch", "--show-current") == "main"

    claude.ask("/dw:approve", [shell("dw propose"), say("Opened.")], "--resume", asked.session)
    assert site.requests[0].body.startswith("The title had a typo. Gate: pass")
