"""What the loop decides without running anything: statistics, the contract, and the config."""

import json
from random import Random

import pytest

from donewell.loop import noise
from donewell.loop.evaluator import Invalid, read_output
from donewell.loop.intervals import margin
from donewell.loop.prompts import objection
from donewell.project.config import parse_config
from donewell.project.errors import DwError
from support.loops import loop_with
from support.noise import NOISES, simulate

UPWARDS = {"direction": "maximize", "target": 110}
RESULT = {
    "schema_version": 1,
    "metric": "page_weight",
    "value": 12.5,
    "unit": "bytes",
    "direction": "minimize",
    "checks": {"found": "pass"},
    "evidence": ["proof.txt"],
}
CONFIG = """
[loop]
enabled = false # set true only when you authorize a run
harness = "claude"
tier = 1
max_iterations = 3
max_minutes = 30
max_stagnant = 2
min_improvement = 1
max_paid_usd = 0
[loop.goal]
name = "app_quality"
unit = "points"
direction = "maximize"
target = 80
[loop.evaluator]
argv = ["python3", "/absolute/outside/checkout/evaluate.py"]
trusted_sha256 = "<paste the evaluator's 64-character SHA-256>"
required_checks = ["test", "lint"]
[models.roles.implementer]
model_key = "sonnet"
billing_mode = "claude_subscription"
manual_unranked_approval = true
"""


@pytest.mark.parametrize("kind", NOISES)
def test_noise_alone_is_seldom_accepted_and_a_true_gain_nearly_always(kind):
    loop = loop_with(goal=UPWARDS, max_iterations=10)
    accepted = {
        gain: sum("accepted" in simulate(loop, seed, kind, gain)[0] for seed in range(60)) for gain in (0, 10)
    }
    assert accepted[0] <= 3 and accepted[10] >= 54  # 5% and 90%


def test_a_gain_near_the_noise_is_often_called_inconclusive():
    loop = loop_with(goal=UPWARDS)
    verdicts = [simulate(loop, seed, "normal", 1.5)[0][0] for seed in range(100)]
    assert verdicts.count("inconclusive") > 50


@pytest.mark.parametrize(
    ("score", "verdict", "pairs"), [(0.2, "accepted", 2), (0.21, "rejected", 0), (9, "rejected", 0)]
)
def test_an_exact_score_needs_few_repeats(score, verdict, pairs):
    found = noise.compare(
        loop_with(min_improvement=0.1),
        first_look=score,
        best_scores=[0.3] * 5,
        was_noisy=False,
        measure_candidate=lambda: score,
        measure_best=lambda: 0.3,
        coin=Random(0),
    )
    assert (found.verdict, found.pairs) == (verdict, pairs)


def test_a_lucky_mean_does_not_reach_the_target():
    loop = loop_with(goal=UPWARDS)
    assert not noise.reaches_target(loop, [106, 115, 109, 113, 110])
    assert noise.reaches_target(loop, [116, 115, 119, 113, 117]) and noise.reaches_target(loop, [110] * 3)


@pytest.mark.parametrize(
    ("count", "tabled"), [(2, 12.706), (4, 3.182), (5, 2.776), (31, 2.042), (121, 1.980)]
)
def test_intervals_agree_with_the_t_table(count, tabled):
    values = [count] + [0] * (count - 1)  # their standard error is 1
    assert margin(values) == pytest.approx(tabled, abs=0.001)


@pytest.fixture
def reports(tmp_path):
    (tmp_path / "reports").mkdir()
    (tmp_path / "reports" / "proof.txt").write_text("seen")
    (tmp_path / "reports-2").write_text("not evidence")
    (tmp_path / "reports" / "link").symlink_to(tmp_path / "reports-2")
    return tmp_path / "reports"


def test_a_result_may_be_saved_in_the_usual_ways(reports):
    result = RESULT | {"value": "12.5", "evidence": [str(reports / "proof.txt")], "more": 1}
    found = read_output(
        json.dumps(result, indent=1).replace("\n", "\r\n").encode("utf-8-sig"), loop_with().goal, reports
    )
    assert found == read_output(json.dumps(RESULT).encode(), loop_with().goal, reports)
    assert found.value == 12.5


@pytest.mark.parametrize(
    ("change", "said"),
    [
        *(({"value": value}, "not one JSON result") for value in (float("nan"), True, None, "many")),
        *(({"value": value}, "finite") for value in ("NaN", "-inf", "1e999")),
        *(({key: "other"}, key) for key in ("metric", "unit", "direction")),
        ({"schema_version": 2}, "schema_version"),
        ({"checks": {"a": "pass", "b": True}}, "did not pass: b"),
        ({"checks": {}}, "empty"),
        ({"evidence": []}, "empty"),
        *(({"evidence": [name]}, "missing") for name in ("absent", "", "a\0b")),
        *(({"evidence": [name]}, "outside") for name in ("../reports-2", "link")),
        ({"more": "x" * 1_000_000}, "over 1,000,000"),
    ],
)
def test_a_result_that_breaks_the_contract_is_no_score(reports, change, said):
    with pytest.raises(Invalid, match=said):
        read_output(json.dumps(RESULT | change).encode(), loop_with().goal, reports)


def test_a_config_with_placeholders_does_not_break_other_commands():
    assert parse_config(CONFIG).loop.goal.target == 80


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("min_improvement = 1", "min_improvement = nan", "min_improvement"),
        ("target = 80", "target = inf", "target"),
        ("max_stagnant", "max_stagnent", "max_stagnant"),
        ('["test", "lint"]', "[]", "required_checks"),
    ],
)
def test_a_wrong_setting_is_named(old, new, said):
    with pytest.raises(DwError, match=said):
        parse_config(CONFIG.replace(old, new))


def test_only_a_review_with_no_grave_finding_lets_a_change_through():
    assert not objection("No findings.")
    assert not objection("## Critical\n- None\n\n## Low\n- `a.py:1` (confidence: 100) A name.")
    assert "drops rows" in objection("## High\n- `a.py:1` (confidence: 75) It drops rows.")
    assert objection("I could not read the change.")
