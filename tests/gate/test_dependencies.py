import pytest

from donewell.gate.dependencies import dependency_findings
from donewell.project.config import parse_config
from donewell.project.policy import Policy


def notices(box, **configs):
    policy = Policy({folder.replace("root", ""): parse_config(text) for folder, text in configs.items()})
    found = dependency_findings(box.change(), policy)
    assert all((each.rule, each.level) == ("new-dependency", "notice") for each in found)
    return [f"{each.anchor} {each.message.split()[0]}" for each in found]


def test_each_new_name_is_a_notice_at_its_line(box):
    box.commit({"requirements.txt": "rich==13\n"})
    box.write({"requirements.txt": "rich==14\nFlask_Login\nhttpx>=0.27\n", "requirements-dev.txt": "httpx\n"})
    assert notices(box) == ["requirements-dev.txt:1 httpx", "requirements.txt:2 flask-login"]


def test_allowed_names_are_matched_in_any_spelling_or_by_pattern(box):
    box.commit().write({"requirements.txt": "flask-login\ntypes-pyyaml\nhttpx\n"})
    assert notices(box, root='[dependencies]\nallow = ["Flask_Login", "types-*"]') == [
        "requirements.txt:3 httpx"
    ]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            {"requirements.txt": "rich\n"},
            {"requirements.txt": None, "pyproject.toml": "project.dependencies = ['rich']"},
        ),
        ({"requirements-dev.txt": "rich\n"}, {"requirements.txt": "Rich\n"}),
        ({"go.mod": "require a.example/b v1.0.0\n"}, {"go.mod": "require a.example/b/v2 v2.0.0\n"}),
        ({"package.json": '{"dependencies": {"a": "1",}}'}, {"package.json": '{"dependencies": {"a": "1"}}'}),
        ({}, {"tests/fixtures/app/package.json": '{"dependencies": {"a": "1"}}'}),
        ({}, {"package.json": "{"}),
    ],
)
def test_moved_upgraded_repaired_and_make_believe_dependencies_are_not_new(box, before, after):
    assert notices(box.commit(before).write(after)) == []


def test_another_project_or_ecosystem_does_not_vouch_for_a_name(box):
    box.commit({"api/requirements.txt": "redis\n", "jobs/package.json": '{"dependencies": {"redis": "4"}}'})
    box.write({"jobs/requirements.txt": "redis\n"})
    assert notices(box, api="", jobs="") == ["jobs/requirements.txt:1 redis"]
    assert notices(box, root="") == []
