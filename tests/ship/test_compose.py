"""The text of a request, with no repository in sight."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from donewell.gate.verdict import BoundTest, Report, Row, Trace, gap
from donewell.project.findings import finding
from donewell.ship import markdown
from donewell.ship.commits import Commit, Subject, deviations_in, near_misses, title_of
from donewell.ship.compose import LONGEST_BODY, LONGEST_WHY, compose
from donewell.ship.material import Edited, Learning, Material
from donewell.ship.portable import portable_command, portable_message, portable_text
from donewell.ship.preserved import with_preserved
from donewell.ship.trackers.ticket import Ticket
from support.secrets import noise

RENDERER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
PIECES = [*"`*_[]()<>|~$#!\\-+=&/ a1.", "``", "```", "\n", "<!--", "<b>", "&amp;", "@all", "closes #1", "## "]
SYNTAX = st.lists(st.sampled_from(PIECES), min_size=1, max_size=12).map("".join)
CODE = [Edited("export.py", 40, 2), Edited("tests/test_export.py", 20, 0)]


def report(**fields):
    usual = {"verdict": "pass", "tier": 1, "tier_floor": 1, "tier_reasons": [], "risks": [], "base": "main"}
    usual |= {"base_tree": "b" * 40, "tree": "a" * 40, "files": 2, "findings": []}
    return Report(**usual | {"checks": [Row(name="test", status="pass")]} | fields)


def headings(body):
    tokens = RENDERER.parse(body)
    return [
        tokens[at + 1].content
        for at, token in enumerate(tokens)
        if (token.type, token.tag) == ("heading_open", "h2")
    ]


@pytest.mark.parametrize(
    ("subjects", "title"),
    [
        (["feat(csv): U1 add the writer"], "feat(csv): add the writer"),
        (["test: cover it", "fix(csv): U2: Quote commas."], "fix(csv): quote commas"),
        (["fix(io): a", "fix(io): b", "feat(csv): U1, U2 add it (U3)"], "feat(csv): add it"),
        (["feat(csv): U1 write", "feat(cli): U2 call"], "feat: export to CSV"),
        (["refactor(U4)!: drop the U2F flag", "fixup! feat: x"], "refactor!: drop the U2F flag"),
        (["Make GitHub happy"], "chore: make GitHub happy"),
        (["feat: U1"], "feat: update it"),
        (["fix: " + "word " * 30], "fix: " + "word " * 12 + "word…"),
    ],
)
def test_the_title_follows_from_the_commits(subjects, title):
    commits = [Commit("1", subject) for subject in subjects]
    assert title_of(commits, "Export to CSV", Subject("chore", "", False, "update it")) == title


def test_deviations_are_rolled_up_and_near_misses_are_warned_of():
    wrapped = "Deviation (U1): used tabs, as\ncommas clash\nWork-item: 001-export"
    nearly = "deviation (U2): a\nDeviations (U2): b\nDeviation: c\n- Deviation (U2): d\nDeviation U2 - e"
    prose = "Deviation from the mean is shown.\n\n## Deviations\n"
    commits = [
        Commit("1", "", body)
        for body in (wrapped, nearly, prose, "Deviation (U3): used tabs, as commas clash")
    ]

    assert deviations_in(commits) == [("U1, U3", "used tabs, as commas clash")]
    assert len(near_misses(commits)) == 5


def test_a_typo_gets_a_line_unless_something_must_be_said():
    typo = {"files": [Edited("README.md", 1, 1)], "why": "A typo."}
    assert (
        compose(Material(**typo, report=report(tier=0)))
        == "A typo. Gate: pass (Donewell's automated checks: test)."
    )

    unchecked = report(tier=0, verdict="incomplete", findings=[gap("tool", "lint", "ruff is missing", "")])
    assert "**Not verified:** lint: ruff is missing" in compose(Material(**typo, report=unchecked))
    assert "Evidence" in headings(compose(Material(files=[Edited("auth.py", 1, 1)], report=report())))


def test_a_feature_carries_its_evidence():
    criteria = [
        Trace("AC1", "Has a header", "proven", [BoundTest("test_header", True, True)]),
        Trace("AC2", "Looks right", "needs-person"),
    ]
    checks = [
        Row(name="test", status="pass"),
        Row(name="red", status="pass", tests={"test_header": "proven", "test_old": "unproven"}),
    ]
    findings = [
        finding("x", "notice", "skips a test (waived by a person: flaky)", ""),
        finding("y", "debt", "old", ""),
    ]
    body = compose(
        Material(
            files=CODE,
            commits=[
                Commit("1", "feat: U1 write", "BREAKING CHANGE: no XML"),
                Commit("2", "feat: U2 call", "Deviation (U2): tabs"),
            ],
            report=report(criteria=criteria, checks=checks, findings=findings),
            commands={"test": "pytest"},
            learnings=[Learning("docs/solutions/bom.md", "Excel wants a BOM")],
        )
    )
    assert headings(body) == [
        "Breaking changes",
        "Changes",
        "Where to look",
        "Evidence",
        "Notices and waivers",
        "Deviations",
        "What I learned",
        "Test plan",
    ]
    for line in [
        "**Risk:** high (breaking change). 2 files, +60 -2.",
        "- feat: U1 write",
        "| AC1: Has a header | `test_header` | proven: fails without this change, passes with it |",
        "- **Waived:** skips a test (waived by a person: flaky)",
        "- [ ] Check AC2: Looks right",
        "- [x] `pytest`",
    ]:
        assert line in body.split("\n")


def test_the_evidence_needs_no_knowledge_of_donewell():
    checks = [
        Row(name="test", status="pass", summary="3 passed, 1 debt"),
        Row(name="browser", status="pass"),
        Row(name="tamper", status="pass"),
        Row(name="red", status="pass", summary="1 weakly proven", tests={"test_new": "weakly proven"}),
    ]
    missing = [gap("tool", "lint", "/opt/my_env/bin/ruff is missing", "")]
    commands = {"test": "pytest", "browser": ""}
    body = compose(Material(files=CODE, report=report(checks=checks, findings=missing), commands=commands))
    assert not any(word in body for word in ("weakly", "debt", "tamper", "| red |", "/opt"))
    assert "only because what it calls is missing" in body and "- [x] The browser tests" in body


@pytest.mark.parametrize(
    ("command", "shown"),
    [
        ("/code/env/bin/python -m unittest", "python -m unittest"),
        ("'/Users/a b/env/bin/python' -m pytest 2>/dev/null", "python -m pytest 2>/dev/null"),
        (r"C:\Tools\ruff.exe check && A=1 /x/lint", "ruff.exe check && A=1 lint"),
        ("/code/app/check.sh --config=/opt/team/lint.toml", "./check.sh --config=…/lint.toml"),
        ("probe http://localhost/a/b /api/status src/**/a $HOME/x ./a/b", None),
    ],
)
def test_a_command_reads_the_same_on_any_machine(command, shown):
    assert portable_command(command, "/code/app") == (shown or command)


def test_paths_of_this_machine_go_and_routes_stay(monkeypatch):
    monkeypatch.setenv("HOME", "/home/ann")
    said = markdown.text("See /home/ann/_my app/src/a.py, /home/ann/.cache/x and /home/feed.")
    assert portable_text(said, "/home/ann/_my app") == "See src/a.py, ~/.cache/x and /home/feed."
    assert portable_text("GET /app/login fails", "/app") == "GET /app/login fails"
    assert portable_message("GET /api/status wrote /tmp/run-1/out.log") == "GET /api/status wrote …/out.log"


@given(SYNTAX)
def test_text_renders_as_text(raw):
    tokens = RENDERER.parse(
        markdown.table(["a", "b"], [[markdown.text(raw), "end"]]) + f"\n\n- {markdown.text(raw)}"
    )
    inline = [token for token in tokens if token.type == "inline"]
    children = [child for token in inline[2:] for child in token.children]

    assert inline[3].content == "end"
    assert {child.type for child in children} <= {"text", "code_inline"}
    assert not any(child.type == "text" and child.content.startswith("@all") for child in children)
    assert {token.tag for token in tokens} <= {
        "",
        "table",
        "thead",
        "tbody",
        "tr",
        "th",
        "td",
        "ul",
        "li",
        "p",
    }
    if "`" not in raw and raw.strip():
        assert "".join(child.content for child in inline[4].children).replace(" ", "") == "".join(raw.split())


@given(SYNTAX)
def test_no_why_ticket_or_file_name_can_hide_or_forge_the_evidence(raw):
    ticket = Ticket(id="ABC-1", title=raw, url=f"https://tracker.invalid/{raw}")
    body = compose(
        Material(files=[Edited(raw, 9, 0)], why=f"{raw}\n## Evidence\n/close", ticket=ticket, report=report())
    )
    assert headings(body).count("Evidence") == 1


def test_secrets_and_quick_actions_stay_out():
    token = f"ghp_{noise(36)}"
    body = compose(
        Material(
            files=CODE,
            why=f"Use {token}\x1b[2J\n/merge",
            commits=[Commit("1", "fix: a", f"Deviation (U1): {token}")],
        )
    )
    assert token[:10] not in body and "\x1b" not in body and "\n/merge" not in body


def test_the_largest_material_stays_inside_the_limit_and_keeps_its_waiver():
    long = "*" * 700
    findings = [finding("x", "notice", f"{n} {long}", "", path=long) for n in range(300)]
    traces = [Trace(f"AC{n}", long, "unverified", [BoundTest(long, False, False)] * 5) for n in range(300)]
    material = Material(
        files=[Edited(f"src/{n}/{long}.py", n, 0) for n in range(5_000)],
        commits=[Commit("1", f"feat!: {n} {long}", f"Deviation (U1): {n} {long}") for n in range(300)],
        why="<a" * (LONGEST_WHY // 2),
        report=report(
            findings=[*findings, finding("x", "notice", "last (waived by a person: ok)", "")], criteria=traces
        ),
    )
    assert len(body := compose(material)) <= LONGEST_BODY
    assert "last (waived by" in body and " more" in body


def test_blocks_survive_byte_for_byte_however_often_it_is_updated():
    demo = "## Demo  \r\n\r\n```md\r\n## not a heading\r\n```\r\n### Step\t1\r\n![é](a.gif)\r\n\r\n"
    cursor = "<!-- CURSOR_SUMMARY -->\n## Note\n> Low risk \n<!-- /CURSOR_SUMMARY -->"
    rabbit = "<!-- This is an auto-generated comment: release notes by coderabbit.ai -->\nx\n<!-- end of auto-generated comment: release notes by coderabbit.ai -->"
    shots = "## 📸 Screenshots\n<img src=a>"
    existing = (
        f"Old\n<!-- a template's hint -->\n{demo}## Evidence\nOld\n{cursor}\nOld\n{rabbit}\nOld\n{shots}"
    )

    once = with_preserved("New", existing)
    assert all(once.count(block) == 1 for block in (demo, cursor, rabbit, shots)) and "Old" not in once
    assert with_preserved("New", once) == once
