import html
import json
import re
from xml.etree import ElementTree

from hypothesis import example, given, strategies
from markdown_it import MarkdownIt

from donewell.cli.formats import render
from donewell.gate.verdict import Report, Row, gap, status_of
from donewell.project.findings import finding
from support.projects import break_add, calculator

MARKUP = [
    "`",
    "```",
    "\n",
    " ",
    "\\",
    "|",
    "*",
    "_",
    "<b>",
    "[a](b)",
    "![a](b)",
    "# ",
    "- ",
    "1. ",
    "&amp;",
    "~~",
    "a",
]
markup = strategies.lists(strategies.sampled_from(MARKUP), max_size=8).map("".join)
ODD = "a b#\udce9\x1b<&>\N{SNOWMAN}.py"
FINDINGS = [
    finding("test/failed", "block", "got {0} from [a](b)", "Fix it.", path=ODD, line=3, detail="]]>\0"),
    gap("missing-tool", "types", "mypy is not installed", "Install it."),
    finding("new-dependency", "notice", "httpx is new", "", path="pyproject.toml"),
    finding("lint/F401", "debt", "unused import", "", path="old.py", line=1),
]
ROWS = [Row(name=status, status=status) for status in ("pass", "fail", "incomplete", "stopped")]


def report(findings, checks=ROWS, reason="a local change"):
    return Report(
        verdict=status_of(findings),
        tier=1,
        tier_floor=1,
        tier_reasons=[reason],
        risks=[],
        base="main",
        base_tree="",
        tree="",
        files=1,
        checks=checks,
        findings=findings,
    )


def as_html(markdown):
    return MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(markdown)


def test_sarif_places_every_finding_and_owns_up_to_gaps():
    [run] = json.loads(render(report(FINDINGS), "sarif"))["runs"]
    places = [result["locations"][0]["physicalLocation"] for result in run["results"]]
    assert [result["level"] for result in run["results"]] == ["error", "warning", "warning", "note"]
    assert places[0] == {
        "artifactLocation": {"uri": "a%20b%23%E9%1B%3C%26%3E%E2%98%83.py"},
        "region": {"startLine": 3},
    }
    assert places[1]["artifactLocation"]["uri"] == ".dev-workflows.toml"
    assert run["results"][0]["message"]["text"] == "got {{0}} from \\[a\\](b)\nFix it."
    assert {rule["id"] for rule in run["tool"]["driver"]["rules"]} == {item.rule for item in FINDINGS}
    assert not run["invocations"][0]["executionSuccessful"]


def test_junit_is_well_formed_and_counts_each_outcome():
    root = ElementTree.fromstring(render(report(FINDINGS), "junit").encode("ascii"))
    assert root.attrib == {"name": "Donewell", "tests": "8", "failures": "2", "errors": "2", "skipped": "3"}
    assert "Fix it." in root.find("testsuite[@name='findings']//failure").text


def test_markdown_has_a_section_for_each_kind_of_finding():
    page = render(report(FINDINGS), "markdown").encode().decode()
    assert re.findall(r"^#+ (.*)", page, re.MULTILINE) == [
        "Donewell gate: fail",
        *("To fix (1)", "Not checked (1)", "Notices (1)", "Already on the base (1)"),
    ]


@given(markup)
@example("`a` `` <b> `")
@example("`\\`<b>")
def test_no_text_becomes_markup(text):
    def tags(text):
        item = finding("rule", "block", f"{text}a", f"{text}a", path=f"a{text}a", detail=f"a\n{text}")
        page = as_html(
            render(report([item], [Row(name=text, status="fail", summary=text)], text), "markdown")
        )
        return [tag for tag in re.findall(r"<(\w+)", page) if tag != "code"]

    assert tags(text) == tags("plain")


def test_text_reads_as_it_was_written_and_mentions_nobody():
    message = "a_b * 2 < [x] | @team http://h.example \\ &lt;"
    page = html.unescape(as_html(render(report([finding("rule", "block", message, "")]), "markdown")))
    assert message.replace("@", "@\N{WORD JOINER}") in page


def test_a_long_summary_is_cut_to_fit_and_says_so():
    many = [
        finding("rule", "block", f"fault {n} \N{SNOWMAN}", "Fix it.", detail="x\n" * 5000)
        for n in range(6000)
    ]
    page = render(report(many), "markdown")
    assert len(page.encode()) < 65_536
    assert "To fix (6,000)" in page and as_html(page).endswith("lists everything.</p>\n")
    assert json.loads(render(report(many), "sarif"))["runs"][0]["properties"]["findingsLeftOut"] == 1000


def test_the_gate_prints_only_the_form_and_keeps_its_exit_code(box):
    done = break_add(calculator(box)).dw("gate", "--format", "sarif")
    assert done.returncode == 1
    assert "test_add" in json.loads(done.stdout)["runs"][0]["results"][0]["message"]["text"]
