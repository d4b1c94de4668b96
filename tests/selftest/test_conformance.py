"""How the conformance loop merges findings and when it ends. The real runs are in tests/hosts."""

import itertools

import pytest

from donewell.project.findings import finding
from donewell.selftest.conformance.looping import Fix, conform
from donewell.selftest.conformance.rounds import merge
from support.claude import program

WORDINGS = (f"wording {number}" for number in itertools.count())


def found(rules, level="block"):
    return [finding(rule, level, next(WORDINGS), "", about="") for rule in rules]


def test_one_fault_is_one_finding_however_it_is_worded():
    merged = merge({"linear": found("n", "notice") + found("a"), "jira": found("ab"), "github": []})
    assert [(item.rule, item.trackers) for item in merged.findings] == [
        ("a", ["linear", "jira"]),
        ("b", ["jira"]),
        ("n", ["linear"]),
    ]
    assert merged.verdicts == {"linear": "fail", "jira": "fail", "github": "pass"}


@pytest.mark.parametrize(
    ("rounds", "is_kept", "ending", "mended"),
    [
        ([""], True, "green", ""),
        (["ab", "b", ""], True, "green", "abb"),
        (["a", "b", "c"], True, "iteration-cap", "ab"),
        (["a", "a"], True, "no-progress", "a"),
        (["a", "ab"], True, "no-progress", "a"),
        (["a", "b", "a"], True, "no-progress", "ab"),
        (["a"], False, "no-progress", "a"),
    ],
)
def test_the_loop_ends_by_finding_ids(rounds, is_kept, ending, mended, tmp_path):
    waiting, asked = list(rounds), []

    def mend(findings):
        asked.extend(item.rule for item in findings)
        return [
            Fix(finding=item.id, item=None, branch="b", worktree="", is_kept=is_kept, note="")
            for item in findings
        ]

    outcome = conform(
        tmp_path, 3, lambda _: merge({"jira": found(waiting.pop(0)) + found("n", "notice")}), mend
    )
    assert (outcome.ending, "".join(asked), waiting) == (ending, mended, [])
    assert outcome.verdict == ("pass" if ending == "green" else "fail")
    assert f"({ending})" in (tmp_path / "findings.md").read_text()


def test_a_test_that_could_not_run_is_never_green(tmp_path):
    unfinished = merge({"linear": [], "jira": found(["incomplete/host"], "notice")})
    outcome = conform(tmp_path, 3, lambda _: unfinished, pytest.fail)
    assert (outcome.verdict, outcome.ending) == ("incomplete", "incomplete")


@pytest.mark.parametrize(
    ("arguments", "agent", "refusal"),
    [
        (["conformance", "--auto-fix"], "1", "only a person"),
        (["conformance", "--auto-fix"], "", "a clone of Donewell"),
        (["conformance", "--max-iterations", "2"], "", "go with --auto-fix"),
        (["smoke", "--out", "."], "", "is not empty"),
    ],
)
def test_bad_use_is_refused_before_any_host_starts(arguments, agent, refusal, box, home, monkeypatch):
    program(home / "claude", "touch ~/started")
    monkeypatch.setenv("PATH", str(home), prepend=":")
    monkeypatch.setenv("DW_AGENT_SESSION", agent)
    done = box.commit({"a.txt": "a"}).dw(*arguments)
    assert done.returncode == 2 and refusal in done.stderr and not (home / "started").exists()
