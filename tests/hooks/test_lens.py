import json
import re
import subprocess

import pytest

from donewell import kit
from donewell.hosts import runtime


def handed(prompt):
    payload = {"tool_name": "Agent", "tool_input": {"subagent_type": "dw:researcher", "prompt": prompt}}
    done = subprocess.run(
        runtime.hook_command("lens"), input=json.dumps(payload), capture_output=True, text=True
    )
    return done.stdout and json.loads(done.stdout)["hookSpecificOutput"]


@pytest.mark.parametrize(
    "prompt",
    ["Lens: repo\nWhy?", "Why?\r\n**Lens:** `repo`\r\n", f"Follow {kit.lens_path('repo')}"],
    ids=range(3),
)
def test_a_named_lens_is_added_and_nothing_is_permitted(prompt):
    reply = handed(prompt)
    assert set(reply) == {"hookEventName", "updatedInput"}
    assert reply["updatedInput"]["subagent_type"] == "dw:researcher"
    assert reply["updatedInput"]["prompt"].startswith(prompt)
    assert reply["updatedInput"]["prompt"].endswith(kit.lens_text("repo"))


@pytest.mark.parametrize(
    "prompt",
    ["Clean the camera lens in this repo", "Lens: unknown", f"Lens: repo\n{kit.lens_text('repo')}"],
    ids=range(3),
)
def test_other_prompts_are_left_alone(prompt):
    assert not handed(prompt)


def test_every_lens_that_the_kit_names_exists():
    texts = [path.read_text() for path in runtime.KIT.rglob("*.md")]
    named = {name for text in texts for name in re.findall(r"Lens: ([a-z][a-z-]+)", text)}
    assert "analyser" in named
    assert named <= set(kit.lens_names())


def test_dw_lens_prints_one_and_lists_them_for_a_wrong_name(box):
    assert box.dw("lens", "spec-flow").stdout.strip() == kit.lens_text("spec-flow")
    refused = box.dw("lens", "../roles/qa")
    assert (refused.returncode, "spec-flow" in refused.stderr) == (2, True)
