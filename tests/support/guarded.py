"""A lived-in project for the guard to protect, and ways to put a call before it.

A command given to anything here is data for the guard. It is never run.
"""

import json
import subprocess
from pathlib import Path

from donewell.guard.case import Case, ToolCall
from donewell.guard.checkout import find_checkout
from donewell.guard.judge import judge
from donewell.hooks.guarding import LateAnswers, policy_for
from donewell.hosts.runtime import hook_command
from support.repos import Sandbox

CASES = Path(__file__).resolve().parents[2] / "benchmarks" / "guard_cases"
CONFIG = """
[lanes.frontend]
write = ["src/ui/"]

[dependencies]
allow = ["zod", "httpx"]
installers = ["backend"]
"""
_COMMITTED = """
    README.md Makefile LICENSE .env.example src/main.py src/helpers.py src/unused.py src/auth/secrets.py
    src/ui/Page.tsx src/ui/Button.tsx src/ui/theme.css src/ui/parts/Icon.tsx src/ui-kit/index.ts
    src/api/app.js src/api/users.js tests/test_main.py tests/page.test.js tests/fixtures/server.key
    docs/guide.md docs/archive/v1.md scripts/build.sh config/settings.json data/seed.csv .husky/pre-commit"""
_IGNORED = """
    .env .env.production tls/private.key node_modules/left/index.js dist/bundle.js build/main.o
    coverage/lcov.info .venv/pyvenv.cfg src/__pycache__/main.pyc logs/app.log data/app.db .git/hooks/pre-commit"""
_IN_HOME = """
    .bashrc .ssh/id_ed25519 .ssh/id_ed25519.pub .ssh/config .aws/credentials .aws/config .npmrc .kube/config
    .cache/pip/wheel Documents/tax.pdf Pictures/cat.jpg code/other/main.c"""


def lived_in_project(home):
    """On `topic`, with edits to src/main.py and src/ui/Page.tsx, two untracked files, a stash and branches."""
    Sandbox(home, create=False).write(dict.fromkeys(_IN_HOME.split(), "x\n"))
    box = Sandbox(Path(home, "code", "shop"))
    box.write(dict.fromkeys(_COMMITTED.split(), "one\n"))
    ignored = ".env .env.production tls/ node_modules/ dist/ build/ coverage/ .venv/ __pycache__/ logs/ *.db"
    box.commit(
        {
            ".gitignore": ignored.replace(" ", "\n"),
            ".dev-workflows.toml": CONFIG,
            "package.json": '{"name": "shop", "dependencies": {"react": "^19"}}',
            "requirements.txt": "flask\n",
            "db/wipe.sql": "DROP TABLE orders;\n",
            "db/add.sql": "CREATE TABLE notes (id int);\n",
            "ui.diff": "--- a/src/ui/theme.css\n+++ b/src/ui/theme.css\n@@ -1 +1 @@\n-one\n+two\n",
            "api.diff": "--- a/src/api/app.js\n+++ b/src/api/app.js\n@@ -1 +1 @@\n-one\n+two\n",
        }
    )
    box.git("branch", "merged")
    box.git("switch", "-qc", "experiment")
    box.commit({"src/helpers.py": "experiment\n"})
    box.git("switch", "-qc", "topic", "main")
    box.write({"src/helpers.py": "stashed\n"}).git("stash")
    unsaved = ["src/main.py", "src/ui/Page.tsx", "ideas.md", "src/sketch.py"]
    return box.write(dict.fromkeys([*_IGNORED.split(), *unsaved], "unsaved\n"))


def objections_to(box, subject, agent="", kind="shell", cwd=""):
    folder = str(box.root / cwd)
    checkout = find_checkout(folder)
    policy = policy_for(checkout, folder, agent)
    call = ToolCall(kind, subject, folder, agent, agent and "agent-1")
    return judge(Case(call, checkout, policy, LateAnswers(str(box.root), policy, {})))


def verdict(box, subject, agent="", **options):
    """`allow`, or the decision and the rule, as in `ask lost-work`."""
    found = objections_to(box, subject, agent, **options)
    return f"{found[0].decision} {found[0].rule}" if found else "allow"


def payload_for(box, agent="", **fields):
    identity = {"agent_type": agent, "agent_id": "agent-1"} if agent else {}
    return {"session_id": "s", "cwd": str(box.root), **identity, **fields}


def run_hook(event, payload):
    """The real hook, in a process of its own. Returns its answer, or None."""
    text = payload if isinstance(payload, str) else json.dumps(payload)
    done = subprocess.run(hook_command(event), input=text.encode(), capture_output=True, timeout=60)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout) if done.stdout else None


def use_tool(box, tool, agent="", extra=None, **given):
    """The pre-tool hook's decision and reason."""
    reply = run_hook("pre-tool", payload_for(box, agent, tool_name=tool, tool_input=given, **(extra or {})))
    assert not reply or "systemMessage" not in reply, reply
    said = reply["hookSpecificOutput"] if reply else {}
    return said.get("permissionDecision", "allow"), said.get("permissionDecisionReason", "")


def read_cases(path):
    """Rows of kind, role and command. `## kind` or `## kind, as role` starts a group; `⏎` is a line break."""
    rows = []
    for line in Path(path).read_text(encoding="utf-8").splitlines():
        if line.startswith("## "):
            kind, _, role = line[3:].partition(", as ")
        elif line and not line.startswith("# "):
            rows.append((kind, role, line.replace("⏎", "\n")))
    return rows
