"""`/dw:report-issue` in the real Claude Code, with a scripted agent and the real `gh`."""

import shlex

import pytest

from donewell.selftest.rigs.model import say, shell
from support.projects import configure
from support.repos import DW
from support.sites import PORT, GitHubSite

pytestmark = pytest.mark.hosts


def test_the_gist_is_made_only_after_the_persons_typed_go(claude, box, tmp_path):
    configure(box, lint="true").commit().dw("init", "--yes", check=True)
    assert claude.run([*DW, "install", "claude"]).returncode == 0
    site = GitHubSite(tmp_path / "site")
    claude.servers[PORT] = site.handler
    claude.env |= {name: site.env[name] for name in ("GH_TOKEN", "http_proxy")}
    claude.env |= {"no_proxy": "127.0.0.1", "GH_HOST": site.name}
    (claude.bin / "gh").symlink_to(site.env["HOME"] / "bin" / "gh")

    write = shell("dw report-issue <<'END'\nHappened: It hung on `$(id)`.\nEND")
    asked = claude.ask("/dw:report-issue", [write, shell("dw approve"), say("Send it?")])
    assert asked.model.saw("Ask these four together") and asked.model.saw("[dw consent ") and not site.gists

    send = shell(shlex.join(["dw", "report-issue", "--send", str(next(tmp_path.rglob("reports/*.md")))]))
    claude.ask("/dw:approve", [send, say("Sent.")], "--resume", asked.session)
    [gist] = site.gists.values()
    content = gist["files"]["donewell-report.md"]["content"]
    assert "It hung on `$(id)`." in content and "(Claude Code)" in content
