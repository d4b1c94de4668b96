"""A role's report, in the many ways that a model writes one."""

import pytest

from donewell.flow.build.report import Attempt, fault_in, read_report

ATTEMPT = Attempt(["src/a b.py", "tests/unit/test_a.py", "uv.lock"], ["src/a b.py", "tests/unit/test_a.py"])


@pytest.mark.parametrize(
    "artifacts",
    [
        "src/a b.py, tests/unit/test_a.py",
        "\n- `src/a b.py` (new)\n- tests/unit/test_a.py — three tests, see calc.py",
        "`/work/repo/src/a b.py`; ./tests/unit/test_a.py::test_one",
        "src/, tests/unit/",
    ],
)
@pytest.mark.parametrize("label", ["{}:", "**{}:**", "## {}\n", "- **{}**:"])
def test_any_usual_spelling_stands(artifacts, label):
    first, second, third = map(label.format, ("Artifacts written", "STATUS", "Open Questions"))
    text = f"I did it.\r\n\r\n{first} {artifacts}\r\n{second} Done\r\n{third} None. All is clear."
    assert (fault_in(text, ATTEMPT), read_report(text).question) == ("", "")


@pytest.mark.parametrize(
    ("status", "asked", "question"),
    [
        ("DONE", "None of the fixtures fit. May I add one?", "None of the fixtures"),
        ("BLOCKED", "none", "The role could not finish"),
    ],
)
def test_a_question_or_a_block_stops_the_line(status, asked, question):
    report = read_report(f"ARTIFACTS WRITTEN: none\nSTATUS: {status}\nOPEN QUESTIONS: {asked}")
    assert report.question.startswith(question)
