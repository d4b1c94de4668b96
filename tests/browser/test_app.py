"""Starting and stopping the app, which needs no browser."""

import os
import socket
import subprocess
import sys
import time
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import pytest

from donewell.browser.app import port_of, running
from donewell.browser.evidence import capture
from donewell.browser.model import Unavailable
from donewell.flow.setup import plan_setup
from donewell.project.app_config import App
from donewell.project.policy import policy_of, untrusted_commands
from support.apps import greeter, rules

SERVE = "python -m http.server --bind 127.0.0.1 $PORT"


def closes(port):
    for _ in range(100):
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)):
                return True
        time.sleep(0.05)
    return False


def test_a_slow_app_is_waited_for_and_stopped_after_an_error(tmp_path):
    (tmp_path / "index.html").write_text("mine")
    with pytest.raises(KeyError), running(App(f"sleep 0.3; {SERVE}"), tmp_path, dict(os.environ)) as url:
        assert build_opener(ProxyHandler({})).open(url).read() == b"mine"
        raise KeyError
    assert closes(port_of(url))


def test_the_app_ends_when_donewell_is_killed(tmp_path):
    script = f"""
import os, time
from donewell.browser.app import App, running
with running(App({SERVE!r}), ".", dict(os.environ)) as url:
    print(url, flush=True)
    time.sleep(60)
"""
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    with subprocess.Popen(
        [sys.executable, "-c", script], cwd=tmp_path, env=environment, stdout=subprocess.PIPE, text=True
    ) as holder:
        url = holder.stdout.readline().strip()
        holder.kill()
    assert url and closes(port_of(url))


def test_a_port_that_is_held_does_not_pass_for_the_app(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as other:
        app = App("touch started; sleep 9", url=f"http://localhost:{other.getsockname()[1]}")
        with pytest.raises(Unavailable, match="already listens"), running(app, tmp_path, dict(os.environ)):
            pass
    assert not (tmp_path / "started").exists()


@pytest.mark.parametrize(
    ("app", "said", "log"),
    [
        (App("echo no database; exit 4"), "exited with 4", "no database"),
        (App("no-such-server"), "could not be run", "not found"),
        (App(SERVE, ready="/health", timeout=2), "was not ready after 2 s", ""),
    ],
)
def test_an_app_that_does_not_come_up_is_explained(tmp_path, app, said, log):
    with pytest.raises(Unavailable, match=said) as refusal, running(app, tmp_path, dict(os.environ)):
        pass
    assert log in refusal.value.finding.detail


def test_no_browser_is_incomplete_and_leaves_no_old_picture(box, monkeypatch):
    out = greeter(box).root / "shots"
    box.write(
        {
            "shots/screenshot.png": "old",
            "shots/browse.json": '{"verdict": "pass", "tree": null, "page": "/", "out": ".", "files": ["screenshot.png"]}',
        }
    )
    monkeypatch.setenv("DW_BROWSER", "no-such-browser")
    assert box.dw_json("browse", "/", "--out", "shots")["exit"] == 3
    assert not (out / "screenshot.png").exists()
    monkeypatch.setenv("TMPDIR", str(box.root.parent))
    assert not Path(box.dw_json("browse", "/")["out"]).is_relative_to(box.root)
    monkeypatch.setitem(sys.modules, "playwright", None)
    evidence = capture(box.repo, "", path_or_url="/", out=out)
    assert rules(evidence) == ["incomplete/no-browser"] and "Playwright" in evidence.findings[0].message


def test_the_start_command_and_the_browser_need_trust(box):
    box.commit({".dev-workflows.toml": '[app]\nstart = "./serve"\nbrowser = "./chrome"'})
    assert untrusted_commands(box.repo, policy_of(box.repo, box.change().tree)) == ["./chrome", "./serve"]


@pytest.mark.parametrize(
    ("files", "start"),
    [
        ({"package.json": '{"scripts": {"dev": "vite"}}'}, "npm run dev -- --port $PORT --strictPort"),
        (
            {"package.json": '{"scripts": {"dev": "next dev --turbopack"}}', "pnpm-lock.yaml": ""},
            "pnpm run dev --port $PORT",
        ),
        ({"package.json": '{"scripts": {"dev": "prisma migrate reset && vite"}}'}, None),
        ({"package.json": '{"scripts": {"dev": "vite", "predev": "./seed"}}'}, None),
        ({"manage.py": "DJANGO_SETTINGS_MODULE"}, "python manage.py runserver --noreload 127.0.0.1:$PORT"),
        ({"index.html": "<!DOCTYPE html><p>Hi"}, SERVE),
        ({"index.html": "<!DOCTYPE html><p>{{ name }}"}, None),
    ],
)
def test_init_finds_an_app_only_where_starting_it_does_nothing_else(box, files, start):
    app = plan_setup(box.commit(files).repo).files[0].config.app
    assert (app and app.start) == start
