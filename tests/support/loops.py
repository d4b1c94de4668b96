"""The example app with a goal loop, on the real Claude Code or on a stand-in that costs next to nothing."""

import hashlib
import json
import os
import re
import shutil
import sys
import threading
import time

import msgspec
import tomlkit

from donewell.project.loop_config import Loop
from donewell.selftest.example import example_folder
from donewell.selftest.rigs.model import say, shell, text_of
from support.claude import Claude, program
from support.repos import DW

# The bytes that a browser gets for the style sheets and the script. A built copy in `out/` is preferred.
WEIGH = """
import json, os, pathlib, random
folder = pathlib.Path("out" if os.path.isdir("out") else "ui")
sizes = {file.name: file.stat().st_size for file in sorted(folder.iterdir()) if file.suffix in (".css", ".js")}
report = pathlib.Path(os.environ["DW_REPORT_DIR"], "sizes.json")
report.write_text(json.dumps(sizes, indent=1))
value = sum(sizes.values())
MORE
print(json.dumps({"schema_version": 1, "metric": "page_weight", "value": value, "unit": "bytes",
                  "direction": "minimize", "checks": {"found": "pass"}, "evidence": [str(report)]}))
"""
UNINDENT = "sed -i 's/^ *//' ui/{}"


def settings(evaluator=None, goal=None, **changes):
    return {
        "enabled": True,
        "tier": 1,
        "max_iterations": 3,
        "max_minutes": 30,
        "max_stagnant": 10,
        "min_improvement": 1,
        "goal": {"name": "page_weight", "unit": "bytes", "direction": "minimize", "target": 0} | (goal or {}),
        "evaluator": {"argv": ["/x"], "trusted_sha256": "", "required_checks": ["test"]} | (evaluator or {}),
    } | changes


def loop_with(**changes):
    return msgspec.convert(settings(**changes), Loop)


def app_with_a_loop(box, folder, more="", evaluator=None, billing="local", **changes):
    """Returns the evaluator's file. `more` is code that it runs before it prints."""
    ignore = shutil.ignore_patterns("__pycache__", ".*_cache")
    shutil.copytree(example_folder(), box.root, dirs_exist_ok=True, ignore=ignore)
    script = folder / "judge" / "evaluate.py"
    script.parent.mkdir()
    script.write_text(WEIGH.replace("MORE", more))
    trusted = {
        "argv": ["python3", str(script)],
        "trusted_sha256": hashlib.sha256(script.read_bytes()).hexdigest(),
    }
    config = {
        "commands": {"test": "python3 -m unittest"},
        "loop": settings(trusted | {"baseline_repeats": 1} | (evaluator or {}), **changes),
        "models": {"roles": {"default": {"billing_mode": billing}}},
    }
    box.commit({".dev-workflows.toml": tomlkit.dumps(config), ".gitignore": "__pycache__/\nout/\n.env\n"})
    return script


def weight(box):
    return sum(file.stat().st_size for file in (box.root / "ui").iterdir() if file.suffix in (".css", ".js"))


def claude_in(box, folder):
    host = Claude(folder / "host", box.root)
    tools = [os.path.dirname(path) for path in (sys.executable, shutil.which("bwrap"))]
    host.env["PATH"] = os.pathsep.join([host.env["PATH"], *tools])
    host.env |= {"CLAUDE_CODE_MAX_RETRIES": "0", "DW_TRACEBACK": "1"}
    return host


def by_prompt(host, act, wait=0):
    """A script for calls side by side. `act(prompt)` gives a command, or None, and the last words."""
    make, lock = host.model, threading.Lock()

    def model_for_many(script):
        model = make(script)
        reply_to = model.reply_to

        def after_waiting(request):
            time.sleep(wait if request.get("tools") and not _has_acted(request) else 0)
            with lock:
                return reply_to(request)

        model.reply_to = after_waiting
        return model

    def reply(request):
        command, last_words = act(text_of(request["messages"][0]))
        return shell(command) if command and not _has_acted(request) else say(last_words)

    host.model = model_for_many
    return [reply] * 1000


def _has_acted(request):
    return any(message["role"] == "assistant" for message in request["messages"])


def by_attempt(host, edits, wait=0):
    def act(prompt):
        number = int(re.search(r"Attempt (\d+)\.", prompt)[1])
        return edits[number - 1], f"IDEA: idea {number}"

    return by_prompt(host, act, wait)


def stand_in(host, cases, usd=0):
    """In place of Claude Code. `cases` maps a part of the prompt to shell code, which may set `reply`."""
    usage = '"modelUsage":{"m":{"inputTokens":10,"outputTokens":5}}'
    result = (
        f'{{"type":"result","subtype":"success","num_turns":1,"result":"%s","total_cost_usd":{usd},{usage}}}'
    )
    branches = "".join(f'*"{words}"*) {code} ;;\n' for words, code in cases.items())
    program(
        host.bin / "claude", f"reply=done\ncase $(cat) in\n{branches}esac\nprintf '{result}\\n' \"$reply\""
    )


def dw(host, *arguments, script=(), before=()):
    done = host.run([*before, *DW, *arguments, "--json"], script)
    assert "Traceback" not in done.stderr and done.stdout, done.stderr
    return json.loads(done.stdout) | {"exit": done.returncode, "model": done.model, "progress": done.stderr}


def results(run):
    return [attempt["result"] for attempt in run["attempts"]]


def checkout_of(box):
    """All that a loop must leave as it is."""
    return [
        box.git(*command.split()) for command in ("branch -vv", "reflog", "status --porcelain", "ls-files -s")
    ]


def wait_until(is_so, seconds=120):
    deadline = time.monotonic() + seconds
    while not is_so():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
