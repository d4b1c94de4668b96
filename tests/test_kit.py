"""The kit keeps to the Agent Skills specification (agentskills.io/specification) and to its size budget."""

import re

import pytest
from ruamel.yaml import YAML

from donewell import kit
from donewell.cli.main import COMMANDS
from donewell.hosts import HOSTS, load_host
from donewell.hosts.runtime import KIT

BUDGET = 4000  # bytes; also far below the 500 lines and 5,000 tokens that the specification advises
LONGEST = {"name": 64, "description": 1024, "compatibility": 500}
FIELDS = {*LONGEST, "license", "metadata", "allowed-tools"}
CLAUDES_OWN = {"argument-hint", "disable-model-invocation"}
TOOL = r"\w+(\([^()]+\))?"


def departures(folder, text, is_for_claude=False):
    """Claude Code has two fields of its own, and also takes commas between tools."""
    if not (found := re.fullmatch(r"---\n(.*?\n)---\n\s*\S.*", text, re.DOTALL)):
        return ["it needs front matter, then a body"]
    fields = YAML(typ="safe").load(found[1])
    name, metadata = fields.get("name"), fields.get("metadata", {})
    extensions, gap = (CLAUDES_OWN, ",? ") if is_for_claude else (set(), " ")
    rules = {
        "unknown field": fields.keys() <= FIELDS | extensions,
        "no description": "description" in fields,
        "the name is not its folder's": name == folder,
        "malformed name": re.fullmatch(r"[a-z0-9]+(-[a-z0-9]+)*", str(name)),
        "allowed-tools is not space-separated": re.fullmatch(
            f"{TOOL}({gap}{TOOL})*", str(fields.get("allowed-tools", "Read"))
        ),
        "metadata is not all text": all(isinstance(each, str) for pair in metadata.items() for each in pair),
    }
    for key, limit in LONGEST.items():
        value = fields.get(key, "absent")
        rules[f"{key} is empty or too long"] = isinstance(value, str) and 0 < len(value.strip()) <= limit
    return [rule for rule, holds in rules.items() if not holds]


@pytest.mark.parametrize("host", HOSTS)
def test_every_skill_that_a_host_gets_meets_the_specification_and_the_budget(host, tmp_path):
    package = load_host(host).package(tmp_path)
    skills = {path.split("/")[-2]: text for path, text in package.items() if path.endswith("/SKILL.md")}
    found = {name: departures(name, text.decode(), host == "claude") for name, text in skills.items()}
    assert skills and {name: faults for name, faults in found.items() if faults} == {}
    assert [path for path, text in package.items() if path.endswith(".md") and len(text) > BUDGET] == []


@pytest.mark.parametrize(
    ("head", "departure"),
    [
        ("name: a--b\ndescription: x", "malformed name"),
        ("name: other\ndescription: x", "the name is not its folder's"),
        ("name: a--b", "no description"),
        (f"name: a--b\ndescription: {'x' * 1025}", "description is empty or too long"),
        ("name: a--b\ndescription: x\nmodel: y", "unknown field"),
        ("name: a--b\nallowed-tools: Read, Grep", "allowed-tools is not space-separated"),
    ],
    ids=range(6),
)
def test_a_departure_from_the_specification_is_seen(head, departure):
    assert departure in departures("a--b", f"---\n{head}\n---\nBody")


@pytest.mark.parametrize("kind", ["skills", "briefs", "lenses", "roles"])
def test_every_text_is_within_the_budget(kind):
    sizes = {str(path.relative_to(KIT)): path.stat().st_size for path in (KIT / kind).rglob("*.md")}
    assert sizes and {name: size for name, size in sizes.items() if not 0 < size <= BUDGET} == {}


def test_the_kits_own_reader_sees_the_fields_that_a_yaml_parser_sees():
    for path in [*KIT.glob("skills/*/SKILL.md"), *KIT.glob("roles/*.md")]:
        head = path.read_text("utf-8").split("---\n")[1]
        assert kit.parts_of(path)[0] == YAML(typ="base").load(head), path


def test_skills_allow_only_commands_that_exist():
    for path in KIT.glob("skills/*/SKILL.md"):
        allowed = re.findall(r"Bash\(dw ([\w-]+)", kit.parts_of(path)[0].get("allowed-tools", ""))
        assert set(allowed) <= COMMANDS.keys(), path
