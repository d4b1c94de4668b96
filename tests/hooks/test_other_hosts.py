"""The hooks, given the tools of other hosts, and Donewell's words there. The commands are data, never run."""

import io
import json
import re
import sys

import pytest

from donewell.guard.host_words import in_words_of
from donewell.hooks import pre_tool
from donewell.hosts.runtime import KIT
from donewell.project.dialog import Dialog
from support.projects import calculator

PATCH = "*** Begin Patch\n*** Update File: {}\n@@\n-a\n+b\n*** End Patch"
MOVE = "*** Begin Patch\n*** Update File: calc.py\n*** Move to: tests/calc.py\n*** End Patch"


@pytest.fixture
def refusal(box, monkeypatch, capsys):
    calculator(box).write({".env": "KEY=1"})

    def judge(host, tool, given, **fields):
        monkeypatch.setenv("DW_HOST", host)
        payload = {"cwd": str(box.root), "tool_name": tool, "tool_input": given, **fields}
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(json.dumps(payload).encode())))
        pre_tool.main()
        reply = json.loads(capsys.readouterr().out or "{}")
        assert "systemMessage" not in reply
        verdict = reply.get("hookSpecificOutput")
        return f"{verdict['permissionDecision']}: {verdict['permissionDecisionReason']}" if verdict else ""

    return judge


ROLE_CALLS = [
    # host, role, tool, input, part of the refusal
    ("opencode", "implementer", "apply_patch", {"patchText": PATCH.format("calc.py")}, ""),
    ("opencode", "implementer", "patch", {"patchText": MOVE}, "outside your lane"),
    ("opencode", "implementer", "bash", {"command": "touch a.py", "workdir": "tests"}, "outside your lane"),
    ("opencode", "implementer", "tracker_create_issue", {}, "may not use"),
    ("opencode", "implementer", "write", {"path": ".codex/x", "content": ""}, "No role changes"),
    ("opencode", "locator", "grep", {"pattern": "add"}, ""),
    ("opencode", "researcher", "webfetch", {}, ""),
    ("omp", "implementer", "edit", {"paths": ["calc.py"], "input": "[calc.py#AB12]\nCUT 1.=1"}, ""),
    ("omp", "implementer", "edit", {"paths": ["calc.py"], "input": "[calc.py#AB12]\nMV tests/a.py"}, "lane"),
    ("omp", "implementer", "edit", {"input": PATCH.format("tests/test_calc.py")}, "outside your lane"),
    (
        "omp",
        "implementer",
        "write",
        {"path": "[tests/test_calc.py#AB12]", "content": ""},
        "outside your lane",
    ),
    ("omp", "implementer", "ast_edit", {"paths": ["tests/test_calc.py"]}, "outside your lane"),
    (
        "omp",
        "implementer",
        "eval",
        {"language": "py", "code": "open('tests/a.py', 'w')"},
        "outside your lane",
    ),
    ("omp", "writer", "hub", {"op": "start", "application": "make"}, "may not use"),
    ("omp", "writer", "hub", {"op": "send", "message": "Hello"}, ""),
    ("hermes", "researcher", "terminal", {"command": "ls"}, "may not use"),
    ("hermes", "reviewer", "cronjob", {}, "may not use"),
    ("hermes", "reviewer", "terminal", {"command": "dw reply reviewer"}, "a hook takes"),
    ("hermes", "locator", "search_files", {"pattern": "a", "output_mode": "files_only"}, ""),
    ("codex", "locator", "Bash", {"command": "rg -l add | sort | head"}, ""),
    ("codex", "designer", "Bash", {"command": "sed -n 1,9p calc.py; dw brief"}, ""),
    ("codex", "locator", "Bash", {"command": "cat calc.py"}, "does not read"),
    ("codex", "researcher", "Bash", {"command": "find . -exec ./check {} +"}, "only to read"),
    ("codex", "researcher", "Bash", {"command": "pytest"}, "only to read"),
    ("codex", "writer", "Bash", {"command": "echo x > calc.py"}, "outside your lane"),
]
MAIN_CALLS = [
    ("opencode", "write", {"filePath": "opencode.json", "content": ""}, "off limits"),
    ("opencode", "bash", {"command": "rm ~/.config/opencode/agents/dw-qa.md"}, "off limits"),
    ("opencode", "write", {"filePath": ".opencode/agents/mine.md", "content": ""}, ""),
    ("opencode", "bash", {"command": "opencode run --pure go"}, "Only a person"),
    ("opencode", "tracker_create_issue", {}, ""),
    ("omp", "read", {"path": ".env:1-5"}, "secret"),
    ("omp", "write", {"path": "local://notes.md", "content": ""}, ""),
    ("omp", "write", {"path": ".omp/config.yml", "content": ""}, "off limits"),
    ("omp", "bash", {"command": "omp -p /dw-approve"}, "for a person only"),
    ("hermes", "terminal", {"command": "hermes plugins disable donewell"}, "Only a person"),
    ("hermes", "process", {"action": "submit", "data": "dw approve"}, "for a person only"),
    ("hermes", "process", {"action": "submit", "data": "print(1"}, ""),
    ("codex", "apply_patch", {"command": PATCH.format(".codex/config.toml")}, "off limits"),
    ("codex", "Bash", {"command": "codex features disable hooks"}, "Only a person"),
]


def test_roles_are_held_to_their_lanes_and_tools(refusal):
    for host, role, tool, given, expected in ROLE_CALLS:
        named = (
            {"agent_prompt": f"**Role:** `{role}`\nGo."} if host == "hermes" else {"agent_type": f"dw-{role}"}
        )
        said = refusal(host, tool, given, agent_id="1", **named)
        assert expected in said if expected else not said, (host, role, given, said)


def test_the_main_agent_is_kept_from_its_hosts_settings(refusal):
    for host, tool, given, expected in MAIN_CALLS:
        said = refusal(host, tool, given)
        assert expected in said if expected else not said, (host, given, said)


def test_what_needs_a_yes_is_refused_where_nobody_can_be_asked(refusal):
    reading = ("omp", "read", {"path": ".dev-workflows.toml"})
    editing = ("omp", "write", {"path": ".dev-workflows.toml", "content": ""})
    assert not refusal(*reading)
    assert refusal(*editing, can_ask=True).startswith("ask")
    assert refusal(*editing).startswith("deny")


def test_an_unnamed_subagent_takes_the_role_of_the_step(refusal, box):
    def writing(path, **fields):
        return refusal("hermes", "write_file", {"path": path, "content": ""}, **fields)

    box.write({box.repo.local_state("item-step"): "test-writer\ndocs/"})
    assert not writing("tests/test_a.py", agent_id="1", agent_prompt="Write the tests.")
    assert "outside your lane" in writing("calc.py", agent_id="1", agent_prompt="Write the tests.")
    assert "the test-writer's" in writing("tests/test_a.py")


@pytest.mark.parametrize(
    ("host", "text", "expected"),
    [
        ("omp", "Type `/dw:approve tier 1` or /dw:plan.", "Type `/dw-approve tier 1` or /dw-plan."),
        ("codex", "See /dw:review; start `dw:qa`.", "See $dw-review; start `dw-qa`."),
        ("hermes", "a `dw:reviewer` subagent", "a `Role: reviewer` subagent"),
        ("codex", "`/dw:approve tier 1`, or `dw tier 1` at a terminal", "`dw tier 1` at a terminal"),
        ("codex", "`dw answer TEXT` or `/dw:approve answer TEXT`;", "`dw answer TEXT` at a terminal;"),
        (
            "opencode",
            "type `/dw:approve waive ID REASON` or `/dw:approve abandon`.",
            "type `dw waive ID --reason TEXT` or `dw abandon` at a terminal.",
        ),
        ("codex", "dw: failed in dw::sync, src/dw:qa", "dw: failed in dw::sync, src/dw:qa"),
    ],
)
def test_words(host, text, expected):
    assert in_words_of(host, text) == expected


@pytest.mark.parametrize("host", ["opencode", "omp", "hermes", "codex"])
def test_no_brief_names_what_the_host_lacks(host, monkeypatch):
    monkeypatch.setenv("DW_HOST", host)
    dialog = Dialog("Commit? [dw go 1]", ["Commit", "Not yet"], "").instructions()
    for path in [*KIT.glob("briefs/*.md"), *KIT.glob("lenses/*.md")]:
        text = path.read_text().replace("{dialog}", dialog).replace("{role}", "qa")
        assert not re.search(r"dw:|question dialog", in_words_of(host, text)), path
