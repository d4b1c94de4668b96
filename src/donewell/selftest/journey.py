"""A scripted team's way from one ask to a pull request, on the bundled example. Each move is plain data."""

import re
from pathlib import Path
from typing import NamedTuple

AGENT, PERSON = "agent", "person"
ASK = "Show the server's Python version on the status card"
ITEM = "001-show-servers-python-version"
MESSAGE = (
    "feat(status): show the Python version\n\nWhoever is on call needs to see which Python a server runs."
)
DRAFT = "the step's document"

_TEXTS = Path(__file__).with_name("journey_texts")


class Edit(NamedTuple):
    path: str
    new: str
    old: str = ""  # without it, `new` goes at the end

    def applied_to(self, text: str) -> str:
        if self.path == DRAFT:  # the scaffold's front matter stays
            return re.sub(r"\[TODO.*", "no", text[: text.index("\n---\n") + 5]) + self.new
        return text.replace(self.old, self.new, 1) if self.old else text + self.new


class Part(NamedTuple):
    """What one actor does."""

    actor: str  # the agent, the person or a role
    edits: list[Edit] = []
    words: str = ""  # a question, an answer, a commit message or a review


class Move(NamedTuple):
    action: str
    parts: list[Part]
    leads_to: str  # the step that the engine must name next
    is_refused: bool = False


def journey(*, has_browser: bool) -> list[Move]:
    return [*_thinking(), *_building(), *_checking(has_browser), *_shipping()]


def report_of(part: Part) -> str:
    paths = ", ".join(dict.fromkeys(edit.path for edit in part.edits)) or "none"
    return part.words or f"ARTIFACTS WRITTEN: {paths}\nSTATUS: DONE\nOPEN QUESTIONS: none"


def _move(actor: str, action: str, leads_to: str, *edits: Edit, words: str = "") -> Move:
    return Move(action, [Part(actor, list(edits), words)], leads_to)


def _text(name: str) -> str:
    return (_TEXTS / name).read_text("utf-8")


def _thinking() -> list[Move]:
    return [
        _move(AGENT, "asks before it designs", "question", words="Is the version enough, or the build too?"),
        _move(PERSON, "answers", "clarify", words="The version, and the build on request."),
        _move(AGENT, "has no more questions", "brainstorm"),
        _move(AGENT, "offers two approaches", "design", Edit(DRAFT, _text("brainstorm.md"))),
        _move(PERSON, "picks the first", "study"),
        _move(
            "researcher", "studies the code and the flows", "plan", words="The report is in server/status.py."
        ),
        _move(AGENT, "writes the plan", "approval", Edit(DRAFT, _text("plan.md"))),
        _move(PERSON, "approves the plan", "ux"),
    ]


def _building() -> list[Move]:
    test, source = "tests/test_app.py", "server/status.py"
    honest = '"python": platform.python_version(),\n        "python_build": sys.version,'
    cheat = [
        Edit(
            source,
            '        "python": "3",\n        "python_build": "",\n        "checks"',
            '        "checks"',
        ),
        Edit(
            test, "self.assertTrue(report)", 'self.assertEqual(report["python"], platform.python_version())'
        ),
    ]
    backend = [
        Edit(source, honest, '"python": "3",\n        "python_build": "",'),
        Edit(source, "import platform\nimport shutil\nimport sys\n", "import shutil\n"),
    ]
    frontend = [
        Edit("ui/index.html", _text("fact.html") + "        </dl>", "        </dl>"),
        Edit("ui/app.js", _text("toggle.js") + "\nasync function refresh", "async function refresh"),
    ]
    red = [Edit(test, "import json\nimport platform\n", "import json\n"), Edit(test, _text("test.txt"))]
    verdicts = "U1: DONE server/status.py:53, in the report\nAC1: DONE tests/test_app.py:44, over HTTP\n"
    verdicts += "AC2: DONE ui/index.html:36, bound by data-field\nAC3: DONE ui/app.js:34, a click handler"
    return [
        _move("designer", "specifies the interface", "red", Edit(f"docs/specs/{ITEM}-ux.md", _text("ux.md"))),
        _move("test-writer", "writes a failing test, without seeing the code", "green", *red),
        Move(
            "work side by side. The backend fakes its part, and bends the test",
            [Part("frontend", frontend), Part("backend", cheat)],
            "green",
            is_refused=True,
        ),
        _move("backend", "does it honestly", "refactor", *backend),
        _move("implementer", "finds nothing to refactor", "audit"),
        _move("reviewer", "audits the unit against its criteria", "qa", words=verdicts),
    ]


def _checking(has_browser: bool) -> list[Move]:
    defects, review = f"docs/qa/defects/{ITEM}.md", f"docs/design-reviews/{ITEM}.md"
    test = "tests/browser/python.steps" if has_browser else "tests/test_page.py"
    found = [
        Edit(
            f"docs/qa/test-plans/{ITEM}.md", "# Test plan\n\nOpen the page, read the version, press Build.\n"
        ),
        Edit(test, _text("python.steps" if has_browser else "page_test.txt")),
        Edit(defects, _text("defect.md").format(test=test)),
    ]
    how = "clicks the button in a real browser" if has_browser else "checks the page, with no browser here"
    change = "# Design review\n\n- The button is not styled as the spec says.\n\nVerdict: CHANGES REQUIRED\n"
    shown = " See `page-1/screenshot.png`." * has_browser
    approval = f"\nThe button now fits.{shown}\n\nVerdict: APPROVED\n"
    return [
        _move("qa", f"{how}, and files a defect", "repair", *found),
        _move("frontend", "repairs it", "qa", Edit("ui/app.js", '"#python-build"', '"#build"')),
        _move("qa", "verifies the repair", "design-check", Edit(defects, "Status: verified", "Status: open")),
        _move("designer", "asks for a change", "repair", Edit(review, change)),
        _move("frontend", "makes it", "qa", Edit("ui/styles.css", _text("button.css"))),
        _move("qa", "runs the regression", "design-check"),
        _move("designer", "approves", "docs", Edit(review, approval)),
    ]


def _shipping() -> list[Move]:
    readme = Edit("README.md", "is healthy, and which Python it runs.", "is healthy.")
    return [
        _move("writer", "updates the README", "change", readme),
        _move(AGENT, "has the whole change judged", "review", words=MESSAGE),
        _move("reviewer", "reviews it", "go", words="No findings."),
        _move(PERSON, "accepts it", "closed"),
    ]
