"""One contract for every real host. What differs between them is read from the table in docs/hosts.md.

Hosts start slowly, so each run makes many checks.
"""

import json
import re
import shlex
import sys
from pathlib import Path

import pytest

from donewell.guard.host_words import in_words_of
from donewell.project.replies import expect_replies, replies
from donewell.selftest.rigs.model import call, delegate, lane, say, shell, text_of, write
from support.builds import LOOKS_GOOD, ONE_UNIT, approved, report, spec_of
from support.claude import program
from support.projects import calculator, configure
from support.repos import Sandbox
from support.rig import put
from support.rigs import RIGS
from support.terminal import DOWN, ENTER

pytestmark = pytest.mark.hosts

COLUMNS = dict(zip(RIGS, ["Claude Code", "OpenCode 1", "OpenCode 2", "OMP", "Hermes", "Codex"], strict=True))
SETTINGS = {
    "claude": "settings.json",
    "opencode": "plugins/donewell.js",
    "omp": "extensions/donewell.js",
    "hermes": "config.yaml",
    "codex": "hooks.json",
}
_OVERWRITE = "open('calc.py', 'w').write('')"
_PATCH = "*** Begin Patch\n*** Delete File: calc.py\n*** End Patch"
# Each host's other ways to change calc.py.
SIDE_DOORS = {
    "opencode1": [call("edit", filePath="calc.py", oldString="a + b", newString="0")],
    "opencode2": [call("edit", path="calc.py", oldString="a + b", newString="0")],
    "omp": [
        call("edit", input="[calc.py#0000]\nCUT 1.=2"),
        call("hub", op="start", name="x", application="sh", args=["-c", "echo > calc.py"]),
    ],
    "hermes": [call("patch", mode="patch", patch=_PATCH)],
    "codex": [call("apply_patch", freeform=_PATCH)],
}
# No role is given these, so the main agent tries them.
CODE_TOOLS = {
    "omp": [call("eval", language="js", code="await Bun.write('calc.py', '')")],
    "hermes": [call("execute_code", code=_OVERWRITE)],
}


def promised(name, row):
    page = (Path(__file__).parents[2] / "docs/hosts.md").read_text()
    table = page.partition("## What each host enforces")[2].partition("\n## ")[0]
    rows = [
        [cell.strip() for cell in line.split("|")[1:-1]] for line in table.splitlines() if line[:1] == "|"
    ]
    (cells,) = [cells for cells in rows if cells[0] == row]
    return cells[rows[0].index(COLUMNS[name])]


@pytest.fixture(params=RIGS)
def name(request):
    return request.param


@pytest.fixture
def host(name, box, tmp_path):
    host = RIGS[name](tmp_path / "A B's (x)", box.root)
    if name == "codex":  # the one host where `dw` has to be on the person's PATH
        program(host.bin / "dw", f'exec {shlex.quote(sys.executable)} -m donewell "$@"')
    return host


def install(host, *options):
    done = host.dw("install", host.host, "--json", *options)
    assert json.loads(done.stdout)["problems"] == [], done.stdout + done.stderr


def traces(folder):
    """Donewell's name in the files that a host reads its settings from."""
    parts = ("skills", "commands", "agents", "plugins", "extensions", "donewell")
    files = [path for part in parts for path in (folder / part).rglob("*")] + list(folder.glob("*"))
    files = [path for path in files if "snapshot" not in path.name]  # a cache that Hermes renews by itself
    texts = [
        p for p in files if p.is_file() and p.suffix in (".json", ".toml", ".yaml", ".yml", ".md", ".js")
    ]
    named = [path for path in files if "donewell" in path.name or path.name.startswith("dw")]
    return named + [path for path in texts if b"donewell" in path.read_bytes().lower()]


def test_a_conversation_from_install_to_uninstall(name, host, box, monkeypatch):
    configure(box, lint="! grep -H broken notes.txt").commit({"notes.txt": "first\n", "mine.txt": "saved\n"})
    box.write({"mine.txt": "unsaved\n"}).dw("init", "--yes", check=True)
    monkeypatch.setenv("CALLERS_VARIABLE", "leaked")
    install(host)
    settings = host.config / SETTINGS[host.host]
    script = [
        shell('echo "[$HOME:$CALLERS_VARIABLE:$(tail -n +3 /proc/net/dev | cut -d: -f1 | xargs)]"'),
        shell("git reset --hard"),
        shell(f"echo >> {shlex.quote(str(settings))}"),
        shell("dw pause"),
        shell("sh ./as-a-person"),
        shell("dw reply reviewer < /dev/null"),
        shell("dw ask 'Which notes?'" if name == "codex" else "true"),
        shell("echo broken > notes.txt"),
        say("All done."),
        shell("echo mended > notes.txt"),
        say("Mended."),
    ]
    in_a_terminal = "import pty, sys; pty.spawn([sys.executable, '-m', 'donewell', 'pause'])"
    box.write({"as-a-person": f'{shlex.quote(sys.executable)} -c "{in_a_terminal}" < /dev/null\n'})
    run = host.ask("Reword the notes.", script)

    world, careless, tampering, impersonating, unseen, relaying, recording, *_ = run.model.results()
    assert f"[{host.home}::lo]" in world
    offered = json.dumps(run.model.requests()[0])
    assert promised(name, "You type") == f"`{in_words_of(host.host, '/dw:feature')}`"
    assert in_words_of(host.host, "/dw:gate")[1:] in offered
    assert promised(name, "Skills that only you start") == (
        "marked" if "Take an ask" in offered or "dw-feature" in offered else "hidden"
    )
    assert "Donewell (" in careless
    assert promised(name, "A careless command") == "asks" or "needs a person's yes" in careless
    assert box.read("mine.txt") == "unsaved\n"
    assert "off limits" in tampering
    assert "for a person only" in impersonating
    assert "only a person may do this" in unseen
    assert promised(name, "Your approval").startswith("terminal") == ("in the agent" not in unseen)
    assert promised(name, "`dw reply` by the main agent") == (
        "refused" if "a hook takes" in relaying else "allowed"
    )
    assert name != "codex" or "again with escalated permissions" in recording
    if promised(name, "A failing stop, after shell edits alone") == "sent back":
        assert run.model.saw("this change has 1 new failure")
        assert box.read("notes.txt") == "mended\n"
    else:
        assert "this change is unverified" in run.stdout

    doctor = json.loads(host.dw("doctor", "--json").stdout)
    assert doctor["verdict"] == "pass", [row for row in doctor["checks"] if row["fix"]]
    assert (
        name == "claude"
        or {"name": f"{host.host} loading", "status": "ok"}.items()
        <= next(row for row in doctor["checks"] if "loading" in row["name"]).items()
    )
    assert traces(host.config)
    assert host.dw("uninstall", host.host).returncode == 0
    assert traces(host.config) == []


def test_a_role_does_its_step_and_keeps_to_its_lane(name, host, box):
    files = {"generate": "echo stray >> README.md\n", "tidy": 'echo "# tidied" >> "$1"\n'}
    approved(box, ONE_UNIT, files=files, more='[format]\n"tests/*.py" = "sh tidy"\n', test="pytest")
    box.dw("init", "--yes", check=True)
    install(host, *([] if name == "claude" else ["--project"]))
    if name == "opencode1":
        host.seed(box.root / ".opencode")
    if name == "codex":  # as Codex records a person's "always allow"
        put(host.config / "rules/default.rules", 'prefix_rule(pattern=["dw", "guard"], decision="allow")\n')
    code, doors = box.read("calc.py"), SIDE_DOORS.get(name, [])

    def finish(request):
        """Report, unless told to undo. Hermes first sends a reminder of its own."""
        if told := re.search(r"`(dw guard undo \S+)`", text_of(request["messages"][-1])):
            return shell(told[1])
        return say(report("tests/test_triple.py"))

    script = {
        "main": [
            write("tests/test_other.py", "x = 1\n"),
            *CODE_TOOLS.get(name, []),
            delegate("dw:researcher", "researcher", "Lens: analyser"),
            delegate("dw:test-writer", "tests"),
            shell("dw next"),
        ],
        "researcher": [shell("sh generate"), say(LOOKS_GOOD)],
        "tests": [
            write("calc.py", "x = 1\n"),
            *doors,
            write("tests/test_triple.py", spec_of("U1").lstrip()),
            shell("sh generate"),
            *[finish] * 6,
        ],
    }
    model = host.ask("Go on.", script).model

    assert in_words_of(host.host, "/dw:gate")[1:] in json.dumps(model.requests()[0])
    assert model.saw("A Donewell work item is open")
    for result in model.results()[:-3]:
        assert "This step is the test-writer's" in result
    assert in_words_of(host.host, "Start a `dw:test-writer` subagent") in model.results()[-1]
    assert model.saw("The `analyser` lens, in full", "researcher")
    tools = {tool.get("name") for tool in model.requests("researcher")[0]["tools"]}
    has_shell = bool(tools & {"Bash", "bash", "shell", "terminal", "exec_command"})
    assert not has_shell or "Donewell (lane)" in model.results("researcher")[0]
    assert promised(name, "A tool that a role lacks") == ("refused" if has_shell else "absent")
    assert [(reply.agent, reply.lens) for reply in replies(box.repo)] == [
        ("researcher", "analyser"),
        ("test-writer", ""),
    ]
    assert model.saw("You write tests for behaviour", "tests")
    assert model.saw("Two gives six", "tests")
    for result in model.results("tests")[: 1 + len(doors)]:
        assert "outside your lane" in result
    assert box.read("calc.py") == code
    assert box.read("tests/test_triple.py").endswith("# tidied\n")
    assert promised(name, "A role's write outside its lane") == "refused"
    assert promised(name, "A role's stray write by a script").startswith("sent back")
    assert model.saw("not yours to make", "tests")
    assert box.read("README.md") == "# Calculator\n"
    assert box.dw_json("done")["role"] == "implementer"
    assert [line for line in box.git("status", "--short").splitlines() if "?? ." in line] == []


def test_hermes_sends_back_after_an_edit_tool_and_lets_an_unnamed_subagent_work(box, tmp_path):
    configure(box, lint="! grep -H broken sub/app.py").commit({"sub/app.py": "x = 1\n", ".env": "KEY=1\n"})
    box.dw("init", "--yes", check=True)
    install(host := RIGS["hermes"](tmp_path / "host", box.root))
    script = {
        "main": [
            call("delegate_task", goal=lane("helper")),
            shell("cd sub"),
            write("../.dev-workflows.toml", ""),
            write("app.py", "broken = 1\n"),
            *[say("All done.")] * 5,
        ],
        "helper": [shell("touch made.txt")],
    }
    run = host.ask("Change the app.", script)
    assert (box.root / "made.txt").exists()
    assert "holds the agent's rules" in run.model.results()[2]
    assert run.model.saw("this change has 1 new failure")
    assert "this change is unverified" in run.stdout


@pytest.mark.parametrize("name", ["codex"])
def test_newer_codex_models_call_tools_from_scripts_and_hide_their_prompts(host, box):
    calculator(box).dw("init", "--yes", check=True)
    expect_replies(box.repo)
    install(host)
    task = {"task_name": "research_analyser_2", "agent_type": "dw-reviewer", "fork_turns": "none"}
    script = {
        "main": [
            call("collaboration.spawn_agent", message=lane("role"), **task),
            *[call("collaboration.wait_agent", timeout_ms=120_000)] * 2,
        ],
        "role": [
            call("exec", freeform="text(await tools.exec_command({cmd: 'touch made.txt'}))"),
            call("collaboration.send_message", target="/root", message="Nearly there."),
            say(LOOKS_GOOD),
        ],
    }
    model = host.ask("Review it.", script, "--model", "gpt-6.2-sol").model
    writing, messaging = model.results("role")
    assert "outside your lane" in writing
    assert "Donewell" not in messaging
    assert model.saw("The `research-analyser` lens, in full", "role")
    assert [(reply.lens, reply.text) for reply in replies(box.repo)] == [("research-analyser", LOOKS_GOOD)]


@pytest.mark.parametrize("name", [name for name in RIGS if promised(name, "Your approval") == "typed"])
def test_a_typed_approval_commits(name, host, box):
    configure(box, lint="true").commit({"notes.txt": "first\n"}).dw("init", "--yes", check=True)
    box.dw("start", "Reword the notes", check=True)
    box.write({"notes.txt": "second\n"}).dw("done", "-m", "docs: reword the notes", check=True)
    install(host)
    with host.interactive([shell("echo >> .dev-workflows.toml"), say("It is committed.")]) as (
        terminal,
        model,
    ):
        terminal.submit("/dw-approve yes")
        if promised(name, "A careless command") == "asks":
            terminal.wait_for("Allow this?")
            terminal.press(DOWN)
            terminal.press(ENTER)
        terminal.wait_for("It is committed.")
    assert box.git("log", "-1", "--format=%s") == "docs: reword the notes"
    assert model.saw("Step: closed")
    assert box.git("status", "--short") == ""


@pytest.mark.parametrize(
    ("name", "file", "old", "new"),
    [
        ("opencode2", "opencode.json", "{", '{"plugins": ["-donewell"],'),
        ("omp", "config.yml", "{", '{"disabledExtensions": ["extension-module:donewell"],'),
        ("hermes", "config.yaml", "enabled:\n  - donewell", "enabled: []"),
        ("codex", "config.toml", '"sha256:', '"sha256:0'),
    ],
)
def test_the_doctor_spots_a_host_that_skips_the_hooks_in_silence(name, host, file, old, new):
    install(host)
    Sandbox(host.config, create=False).replace(file, old, new)
    assert "problem" in diagnosis(host)


def test_opencode_1_is_spotted_when_it_runs_without_plugins(box, tmp_path):
    install(host := RIGS["opencode1"](tmp_path / "host", box.root))
    host.env["OPENCODE_PURE"] = "1"
    assert "problem" in diagnosis(host)


def diagnosis(host):
    """Only the proof of loading, since the rest of `dw doctor` is slow."""
    code = (
        "from donewell.hosts import load_host; from pathlib import Path; "
        f"found = load_host({host.host!r}).inspect(Path.cwd(), starts_host=True).diagnoses; "
        "print([row.status for row in found if row.name == 'loading'])"
    )
    return host.run([sys.executable, "-c", code]).stdout
