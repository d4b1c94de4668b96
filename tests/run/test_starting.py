"""What `dw run` refuses, before it makes a worktree or calls anything."""

import shutil

import pytest

from support.claude import program
from support.projects import calculator, configure


@pytest.fixture
def refusal(box, tmp_path):
    folder = tmp_path / "bin"
    folder.mkdir()
    program(folder / "claude", "exit 1")
    (folder / "git").symlink_to(shutil.which("git"))

    def refused(*arguments, **variables):
        done = box.dw("run", *arguments, env={"PATH": str(folder), **variables})
        assert done.returncode == 2 and len(box.git("worktree", "list").split("\n")) == 1
        return done.stderr

    return refused


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ([], "either an ask"),
        (["--resume"], "no run to resume"),
        (["fix it", "--approve", "go,publish"], "Publishing always needs"),
        (["fix it", "--max-usd", "nan"], "not a number"),
        (["fix it", "--allow", "*"], "not an address"),
        (["fix it", "--host", "codex"], "`codex` is not on PATH"),
        (["fix it"], "--no-sandbox"),
    ],
)
def test_bad_usage(box, refusal, arguments, said):
    calculator(box)
    assert said in refusal(*arguments)


def test_an_agent_cannot_approve_for_the_person(box, refusal):
    calculator(box)
    assert "only a person may give --approve" in refusal("fix it", "--approve", "go", DW_AGENT_SESSION="1")


def test_the_config_must_be_committed(box, refusal):
    configure(box.commit(), test="true")
    assert "lacks .dev-workflows.toml" in refusal("fix it", "--no-sandbox")
