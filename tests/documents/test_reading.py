import re

import pytest

from donewell.documents.clauses import clauses
from donewell.documents.reading import MAX_MARKDOWN_BYTES, MAX_PAGE_BYTES, parse_document, read_document
from donewell.project.errors import DwError
from support.documents import FOREIGN_PAGE, PLAN, PLAN_PATH, edited, faults, meaning

LABELS = re.compile(r"^(Verify|Files|Test scenarios):", re.MULTILINE)
SPELLINGS = {
    "CRLF": PLAN.replace("\n", "\r\n"),
    "a byte-order mark": "\ufeff" + PLAN,
    "blanks at the ends of lines": PLAN.replace("\n", " \t\n"),
    "colours from a terminal": PLAN.replace("U3", "\x1b[1;32mU3\x1b[0m"),
    "a hyphen": PLAN.replace(" — ", " - "),
    "a colon": PLAN.replace(" — ", ": "),
    "no-break spaces": PLAN.replace(" — ", "\u00a0—\u00a0"),
    "bold labels": LABELS.sub(r"**\1:**", PLAN),
    "bold labels, colon outside": LABELS.sub(r"**\1**:", PLAN),
    "labels in capitals": LABELS.sub(lambda label: label[0].upper(), PLAN),
    "labels as bullets": re.sub(r"(?m)^(Verify|Files):", r"- \1:", PLAN),
    "ids in lower case": re.sub(r"\b(U|AC)\d", lambda name: name[0].lower(), PLAN).replace("ac3", "AC3"),
    "bold ids": re.sub(r"(?m)^- (AC\d):", r"- **\1**:", PLAN),
    "checkboxes": re.sub(r"(?m)^- (AC\d)", r"* [ ] \1", PLAN),
    "a curly apostrophe": PLAN.replace("We're NOT Doing", "we\u2019re not doing"),
    "no blank line before a label": PLAN.replace("\n\nVerify", "\nVerify"),
    "a quoted schema": PLAN.replace("plan_schema: 2", 'Plan_Schema: "2"'),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_plan_reads_the_same_however_it_was_typed_or_saved(spelling):
    text = SPELLINGS[spelling]
    assert meaning(parse_document(PLAN_PATH, text)) == meaning(parse_document(PLAN_PATH, PLAN))
    assert faults(text) == []


def test_the_model_of_a_plan():
    kind, title, units, (live, struck), _, decisions = meaning(parse_document("anywhere.md", PLAN))
    assert (kind, title, len(decisions)) == ("plan", "Export orders as CSV", 1)
    assert units[0] == (
        *("U1", "Write orders as CSV", "pytest tests/test_export.py"),
        *(["shop/export.py", "tests/test_export.py"], ["AC2"], "Phase 1: The file", False),
    )
    assert units[1] == ("U2", "Write Excel files", None, [], [], "Phase 1: The file", True)
    assert ([name for name, _ in live], struck) == (
        ["AC1", "AC2"],
        [("AC3", "An export can be an Excel file.")],
    )


@pytest.mark.parametrize(
    "hidden",
    [
        "```text\n### U9 — No\n```",
        "~~~\n```\n### U9 — No\n~~~",
        "````md\n```\n### U9 — No\n```\n````",
        "- item\n  ```\n  ### U9 — No\n  ```",
        "<!--\n### U9 — No\n-->",
        "    ### U9 — No",
    ],
)
def test_a_heading_in_code_or_a_comment_is_not_one(hidden):
    plan = parse_document(PLAN_PATH, f"{hidden}\n\n### U1 — Yes\n")
    assert ([unit.id for unit in plan.units], plan.faults) == (["U1"], [])


@pytest.mark.parametrize(
    ("written", "command"),
    [
        ("Verify: `a` and `b`", "a && b"),
        ("Verify: `a || b` and `c`", "(a || b) && c"),
        ("Verify: `a` (see `b`) — it replaces `c` and `d`", "a"),
        ("Verify: ``grep '`x`' a``", "grep '`x`' a"),
        ("Verify: `grep -q x\n  wrapped.txt`", "grep -q x wrapped.txt"),
        ("Verify:\n- `a`\n- `b`", "a && b"),
        ("**Verify:**\n\n```sh\na\n```", "a"),
        ("Verify: none, because `a` runs only after the release", None),
        ("Verify: `a`\n\nPhase gate: all is well\n\nVerify: `whole suite`", "a"),
    ],
)
def test_the_command_of_a_unit(written, command):
    assert parse_document(PLAN_PATH, f"### U1 — One\n\n{written}\n").units[0].verify == command


def test_a_file_line_above_units_names_their_file():
    text = "## Changes\n\n**File**: `a.py`\n\n#### U1 — One\n\nText.\n\n#### U2 — Two\n\nText.\n\n**File**: `app/(shop)/b.ts:4` (like `c.ts`)\n\n#### U3 — Three\n"
    assert [u.files for u in parse_document(PLAN_PATH, text).units] == [
        ["a.py"],
        ["a.py"],
        ["app/(shop)/b.ts"],
    ]


def test_a_page_from_another_tool_is_read_by_what_it_shows():
    page = parse_document("retry.html", FOREIGN_PAGE)
    _, title, units, (live, struck), *_ = meaning(page)
    assert (title, page.front["tags"], page.field("detail_level")) == (
        "Retry failed uploads",
        ["uploads", "retry"],
        "standard",
    )
    assert units == [
        (
            "U1",
            "Wrap `send` in a retry",
            "npm test -- upload && grep -q 'a  b' web/upload.js",
            ["web/upload.js", "web/upload.test.js"],
            ["AC1"],
            None,
            False,
        ),
        ("U2", "Resume uploads", None, [], [], None, True),
        ("U3", "Give up when refused", "npm test -- errors", ["web/errors.js"], ["AC2"], None, False),
    ]
    assert (live[1], struck) == (("AC2", "401 is never tried again"), [("AC3", "Uploads resume")])
    assert faults(FOREIGN_PAGE, "retry.html") == []
    [(rule, line)] = faults(
        edited(FOREIGN_PAGE, "<summary>Verify</summary><pre>npm test -- errors</pre>", ""), "retry.html"
    )
    assert rule == "no-verify" and "Give up when refused" in line


def test_a_page_with_no_header_is_not_a_plan_to_run():
    assert faults("<h1>Ideas</h1><p>U1 comes first", "docs/plans/ideas.html")[0][0] == "plan-schema"


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("a.md", b"x" * (MAX_MARKDOWN_BYTES + 1), "limit is 1,000,000 bytes"),
        ("a.html", b"x" * (MAX_PAGE_BYTES + 1), "limit is 10,000,000 bytes"),
        ("a.md", "# Plan\ncafé".encode("cp1252"), "a.md:2 is not UTF-8"),
        ("a.md", "# Plan".encode("utf-16-le"), "a.md:1 has a NUL"),
    ],
    ids=["large", "large page", "cp1252", "utf-16"],
)
def test_a_file_that_cannot_be_read_is_refused_with_the_cause(box, name, content, reason):
    with pytest.raises(DwError, match=reason):
        read_document(box.write({name: content}).repo, name)


@pytest.mark.parametrize(
    ("ask", "parts"),
    [
        ("Please export orders, and email them. Thanks!", ["export orders", "email them"]),
        ("Add import and export", ["Add import and export"]),
        ("Read `a. b and c d` (e.g. one, and two more)", ["Read `a. b and c d` (e.g. one, and two more)"]),
        ("Fix these:\n- the header\n- the footer", ["Fix these", "the header", "the footer"]),
    ],
)
def test_the_clauses_of_an_ask(ask, parts):
    assert clauses(ask) == parts
