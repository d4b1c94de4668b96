"""The real sandboxes, tried only on files and loopback servers that the test made."""

import multiprocessing
import os
import shutil
import sys
import tempfile
from pathlib import Path

import pytest

from donewell.project.errors import DwError
from donewell.sandbox.access import Access
from donewell.sandbox.running import choose_sandbox, harmless_variables, run_sandboxed
from support.servers import serving

pytestmark = pytest.mark.hosts
NOBODY = 65534


def walls_hold(kind):
    with tempfile.TemporaryDirectory() as made, serving("listed") as listed, serving("unlisted") as unlisted:
        folder = Path(made)
        home, work = folder / "home", folder / "home/a project's (x)"
        for path in ("home/planted", "home/.local/bin/tool", "outside", work / ".git", work / "hidden/file"):
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_text("planted")
        (home / ".local/share").write_text("planted")
        os.environ |= {
            "HOME": str(home),
            "A_TOKEN": "planted",
            "PATH": f"{home}/.local/bin:{os.environ['PATH']}",
        }
        access = Access(write=[str(work)], read=[str(work), str(work / ".git")], hide=[str(work / "hidden")])
        online, refused = access | Access(addresses=[listed.address]), []

        def output(command, access=access):
            log = folder / "log"
            run_sandboxed(
                kind,
                command,
                access,
                cwd=work,
                environment=harmless_variables(),
                log=log,
                seconds=60,
                refused=refused,
            )
            return log.read_text()

        seen = output(
            f"echo made > inside; echo x > .git; rm -f .git; echo x > {folder}/outside; echo x > {home}/planted2;"
            f"cat {home}/planted {home}/.local/share {folder}/outside hidden/file | tr a-z A-Z; env"
        )
        assert "PLANTED" not in seen and "A_TOKEN" not in seen
        assert (work / "inside").read_text() == "made\n" and not (home / "planted2").exists()
        assert (work / ".git").read_text() == (folder / "outside").read_text() == "planted"
        assert output(f"cat {home}/.local/bin/tool") == "planted"

        output(f"curl -s {listed.address}")
        assert not listed.seen
        direct_and_by_proxy = "curl -sS {0}/a; curl -sS --noproxy '' -p {0}/b"
        assert output(direct_and_by_proxy.format(listed.address), online) == "listed /alisted /b"
        output(direct_and_by_proxy.format(unlisted.address), online)
        assert not unlisted.seen
        if kind == "bubblewrap":
            assert refused == [unlisted.address]
            assert "CapEff:\t0000000000000000" in output("cat /proc/self/status")


def as_nobody(kind):
    os.setgroups([])
    os.setgid(NOBODY)
    os.setuid(NOBODY)
    sys.executable = shutil.which("python3", path=os.defpath)  # ours may lie in root's home
    walls_hold(kind)


@pytest.mark.parametrize("kind", ["bubblewrap", "sandbox-runtime"])
def test_the_walls_hold(kind, monkeypatch):
    for name in ("PATH", "A_TOKEN"):
        monkeypatch.setenv(name, os.environ.get(name, ""))
    walls_hold(kind)
    if os.geteuid() == 0 and kind == "bubblewrap":
        child = multiprocessing.get_context("fork").Process(target=as_nobody, args=(kind,))
        child.start()
        child.join()
        assert child.exitcode == 0


def test_sandbox_runtime_refuses_a_path_that_it_would_misread(box, tmp_path):
    with pytest.raises(DwError, match="as a pattern"):
        run_sandboxed(
            "sandbox-runtime",
            ":",
            Access(write=[str(box.root)]),
            cwd=box.root,
            environment={},
            log=tmp_path / "log",
            seconds=9,
        )


def test_with_no_sandbox_the_way_forward_is_named(monkeypatch):
    assert choose_sandbox() == "bubblewrap"
    monkeypatch.setenv("PATH", "")
    with pytest.raises(DwError, match=r"bubblewrap is not installed.*--no-sandbox"):
        choose_sandbox()
