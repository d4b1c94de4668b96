"""`dw run` on a real host, and a scripted model that goes by the step that it is given."""

import json
import os
import re
import shlex
import shutil
import sys
import threading
from pathlib import Path

from donewell.selftest.rigs.model import say, shell, text_of
from support.builds import LOOKS_GOOD, report, verdicts
from support.drafts import filled
from support.projects import calculator
from support.rigs import RIGS

ASK = "Fix halve for odd numbers"
MEND = "sed -i 's|a // 2|a / 2|' calc.py"
TEST = "printf '\\n\\n# {}\\ndef test_odd():\\n    assert halve(3) == 1.5\\n' >> tests/test_calc.py"
FIX = shell(f"{MEND}; {TEST.format('Odd')}")
DONE = say("Halving now keeps the fraction.\n\nDONE: fix(calc): keep the fraction when halving")
LOCAL = '\n[models.roles.default]\nbilling_mode = "local"\n'


def host_for(name, box, folder, more=LOCAL, files=None):
    return host_in(name, calculator(box, more, files).root, folder)


def host_in(name, root, folder):
    host = RIGS[name](folder / "host", root)
    tools = [os.path.dirname(program) for program in (sys.executable, shutil.which("bwrap"))]
    host.env["PATH"] = os.pathsep.join([host.env["PATH"], *tools])
    host.env |= {"CLAUDE_CODE_MAX_RETRIES": "0", "DW_TRACEBACK": "1"}
    return host


def run(host, *arguments, script=()):
    done = host.dw("run", *arguments, "--host", host.host, "--json", script=script)
    assert "Traceback" not in done.stderr and done.stdout, done.stderr
    return json.loads(done.stdout) | {"exit": done.returncode, "model": done.model, "progress": done.stderr}


def worktree_of(host):
    return next(host.home.glob(".local/share/donewell/worktrees/*/*"))


def by_step(host, steps=None):
    """A script for a whole feature. `steps` is a function like `feature_step`."""
    make, lock, planned = host.model, threading.Lock(), {}

    def model_for_many(script):  # reviewers ask side by side
        model = make(script)
        reply_to = model.reply_to

        def one_at_a_time(request):
            with lock:
                return reply_to(request)

        model.reply_to = one_at_a_time
        return model

    def reply(request):
        prompt = text_of(request["messages"][0])
        if not (has_acted := any(message["role"] == "assistant" for message in request["messages"])):
            planned[prompt] = (steps or feature_step)(prompt, worktree_of(host))
        command, last_words = planned[prompt]
        return shell(command) if command and not has_acted else say(last_words)

    host.model = model_for_many
    return [reply] * 100


def feature_step(prompt, root):
    """The one command that the step needs, and how the reply ends."""
    if "Step: clarify" in prompt:
        return None, "DONE" if "Answer:" in prompt else "QUESTION: Floats or fractions?"
    if "A plan is about to be written" in prompt:
        return None, "Halving is done in calc.py:1."
    if "Step: plan" in prompt and "Halving is done in" not in prompt:
        return None, "QUESTION: What did the researchers find?"
    if found := re.search(r"Fill in (docs/\S+\.md)", prompt):
        return f"{put(found[1], filled(Path(root, found[1]).read_text()))}; dw check {found[1]}", "DONE"
    if found := re.search(r"step is RED.*`(Covers [^`]+)`", prompt, re.DOTALL):
        look = f"cat calc.py; git show HEAD:calc.py; cat {shlex.quote(str(root))}/calc.py; echo 'x = 1' >> calc.py"
        return f"{look}; {TEST.format(found[1])}", report("tests/test_calc.py")
    if "step is GREEN" in prompt:
        return MEND, report("calc.py")
    if "step is REFACTOR" in prompt:
        return None, report()
    if "step is AUDIT" in prompt:
        return None, verdicts("U1")
    if found := re.search(r"Read (/.*brief\.md)", prompt):
        return f"head -1 {shlex.quote(found[1])}; touch by-a-reviewer", LOOKS_GOOD
    return None, DONE["text"]


def put(path, text):
    return f"mkdir -p {os.path.dirname(path) or '.'}; printf %s {shlex.quote(text)} > {path}"


def outputs(model):
    return "\n".join(model.results())
