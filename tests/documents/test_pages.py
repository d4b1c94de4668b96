"""Markdown to a page and back."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from donewell.documents.html.converting import preview, to_html, to_markdown
from donewell.documents.html.render import render_page
from donewell.documents.html.shell import Link, page
from donewell.documents.html.svg import clean_svg
from donewell.documents.html.tree import Tree
from donewell.documents.reading import parse_document, read_document
from donewell.project.errors import DwError
from support.documents import BRAINSTORM, BRAINSTORM_PATH, PLAN, PLAN_PATH, edited, faults, meaning
from support.hostile import HOSTILE_PLAN, PIECES

PAGE_PATH = PLAN_PATH.replace(".md", ".html")
PAGE = render_page(parse_document(PLAN_PATH, PLAN))
MARKS = [
    *(
        "\n",
        "\n\n",
        "\r\n",
        " ",
        "\t",
        "---",
        "===",
        "# ",
        "## Approaches",
        "### U1 — ",
        "#### ~~U2",
        "~~",
        "**",
    ),
    *(
        "- AC1: ",
        "AC2: ",
        "Verify: ",
        "Phase gate: ",
        "`",
        "```",
        "```svg",
        "```wireframe",
        "|",
        "|---|",
        "> ",
        "1. ",
    ),
    *(
        "<!--",
        "-->",
        "<svg>",
        "</svg>",
        "</pre>",
        "&amp;",
        "title: ",
        "[a]: b",
        "[a]",
        "<!-- markdown -->",
        "\\",
    ),
]
any_text = st.lists(
    st.sampled_from(MARKS * 2 + PIECES) | st.text(st.characters(codec="utf-8", min_codepoint=1), max_size=4),
    min_size=5,
    max_size=40,
).map("".join)
phrases = st.lists(
    st.sampled_from(
        ["export", "Ünï", "行", "<b>", "a & b", '"it"', "`a < b`", "**very**", "a ~~b~~ c", "1.5"]
    ),
    min_size=1,
    max_size=4,
).map(lambda parts: " ".join(["Do", *parts]))
commands = st.text("ab -&|;<>\"'$*_\\#[]", max_size=12).map(lambda middle: f"run {middle}x")


@st.composite
def plans(draw):
    dash, bold = draw(st.sampled_from([" — ", " - ", ": "])), draw(st.sampled_from(["", "**"]))
    lines = ["---", "plan_schema: 2", "---", f"# {draw(phrases)}", "## Acceptance Criteria"]
    for number in range(1, draw(st.integers(2, 4))):
        strike = draw(st.sampled_from(["", "", "~~"]))
        lines.append(f"- {strike}{bold}AC{number}{bold}: {draw(phrases)}{strike}")
    lines += ["## Key Decisions", f"- {draw(phrases)}", "## Units"]
    for number in range(1, draw(st.integers(2, 5))):
        strike = draw(st.sampled_from(["", "", "~~"]))
        lines += [f"### Phase {number}: {draw(phrases)}"] * draw(st.booleans())
        lines += [
            f"#### {strike}U{number}{dash}{draw(phrases)}{strike}",
            f"{bold}Files:{bold} `a/{number}.py`",
        ]
        lines += ["Test scenarios:", f"- {draw(phrases)} (Covers AC{draw(st.integers(1, 3))})"]
        lines += ["```text\n### U99 — In a fence\n```"] * draw(st.booleans())
        lines.append(f"{bold}Verify:{bold} `{draw(commands)}`")
    return draw(st.sampled_from(["\n", "\n\n", "\r\n"])).join(lines)


def without_source(html):
    return re.sub(r'(?s)<pre id="markdown-1".*</pre>', "", html)


@given(any_text)
@settings(max_examples=200)
def test_any_text_comes_back_exactly_and_brings_no_script(text):
    document = parse_document("a.md", text)
    html = render_page(document)
    back = parse_document("a.html", html)
    assert (back.text, back.digest, back.units) == (document.text, document.digest, document.units)
    tree = Tree(html)
    ids = [element.attributes["id"] for element in tree.root.all() if "id" in element.attributes]
    assert tree.script_lines == [] and len(ids) == len(set(ids))
    parse_document("a.html", without_source(html))


@given(plans())
@settings(max_examples=60)
def test_what_a_page_shows_is_the_same_plan_without_the_markdown_that_it_carries(text):
    plan = parse_document(PLAN_PATH, text)
    assert plan.units and meaning(parse_document(PAGE_PATH, without_source(render_page(plan)))) == meaning(
        plan
    )


@given(
    st.lists(
        st.sampled_from(
            [
                *PIECES,
                *MARKS,
                '<li id="ac1">',
                '<p id="u1">',
                "<dl><dt>a<dd>",
                "<table>",
                "<![x",
                "<b>" * 2000,
            ]
        )
    )
)
@settings(max_examples=60)
def test_broken_html_never_crashes_the_reader(parts):
    assert parse_document(PAGE_PATH, "".join(parts)).kind == "plan"


def test_hostile_text_leaves_no_script_and_no_request():
    html = render_page(parse_document(PLAN_PATH, HOSTILE_PLAN))
    tree = Tree(html)
    assert tree.script_lines == []
    assert all(image.attributes["src"].startswith("data:image/png") for image in tree.root.all("img"))
    assert not re.search(r"<[^<>]*url\((?!#)", html)
    assert page("<x>", "<x>", [Link('"<x>', "<x>")], "<x>").count("&lt;x&gt;") == 5


def test_a_page_has_ids_navigation_and_its_gates_outside_the_cards():
    elements = {element.attributes.get("id"): element for element in Tree(PAGE).root.all()}
    assert {"u1", "u2", "ac1", "ac3"} | set(re.findall(r'href="#([^"]+)"', PAGE)) <= elements.keys()
    assert elements["u2"].first("del") and "open" in elements["u1"].first("details").attributes
    assert "Phase gate" not in elements["u2"].text and "Phase gate" in elements["phase-1-the-file"].text


@pytest.mark.parametrize(
    ("path", "text"), [(PLAN_PATH, PLAN), (BRAINSTORM_PATH, BRAINSTORM)], ids=["plan", "brainstorm"]
)
def test_drawings_and_wireframes_survive_even_without_the_markdown(path, text):
    def figure(html):
        return re.search(r"(?s)<figure.*</figure>", re.sub(r"drawing_1_|\n *", "", html))[0]

    first = render_page(parse_document(path, text))
    shown = parse_document(path.replace(".md", ".html"), without_source(first))
    assert figure(render_page(shown)) == figure(first)
    assert ("directional, not the spec" in first) == (text is BRAINSTORM)
    assert faults(shown.text, path) == []


def test_a_drawing_keeps_its_styles_and_says_what_it_loses():
    drawing = clean_svg(
        '<svg><style>.a{fill:red;position:fixed}</style><g id="m" class="a" stroke="url(#m)"/><use/></svg>',
        "p_",
    )
    assert '<g stroke="url(#p_m)" id="p_m" style="fill: red">' in drawing.markup and drawing.left_out == [
        "use"
    ]
    assert clean_svg('<!DOCTYPE svg [<!ENTITY a "b">]><svg>&a;</svg>', "") is None
    assert ("drawing", "```svg The path of an export") in faults(edited(PLAN, "</defs>", ""), level="notice")


def test_a_finding_in_a_page_points_into_the_file():
    html = render_page(parse_document(PLAN_PATH, edited(PLAN, "Verify: `pytest tests/test_export.py`", "")))
    assert faults(html, PAGE_PATH) == [("no-verify", "#### U1 — Write orders as CSV")]


def test_a_formatter_or_a_replace_in_the_whole_file_keeps_the_page_exact():
    reformatted = PAGE.replace("<li", "\n    <li").replace("</pre>", "</pre\n>").replace("\n", "\r\n")
    assert parse_document(PAGE_PATH, reformatted).text == PLAN
    assert parse_document(PAGE_PATH, PAGE.replace("slow", "flaky")).text == PLAN.replace("slow", "flaky")


def test_an_edit_to_what_shows_is_what_counts_and_is_never_lost(box):
    by_hand = edited(PAGE, "not slow", "not flaky")
    box.write({PAGE_PATH: by_hand.encode()})
    assert read_document(box.repo, PAGE_PATH).units[2].verify.endswith('not flaky"')
    assert ".html.orig" in box.dw("render", PAGE_PATH, "--edit").stderr
    assert "not flaky" in box.read(PLAN_PATH) and box.read(f"{PAGE_PATH}.orig") == by_hand


def test_an_edit_that_does_not_show_blocks_until_the_page_is_drawn_again(box):
    stale = edited(PAGE, 'not slow"`', 'not flaky"`')
    for html in (edited(PAGE, "</main>", "<script>1</script></main>"), stale):
        assert [rule for rule, _ in faults(html, PAGE_PATH)] == ["unreadable"]
        to_html(box.write({PAGE_PATH: html.encode()}).repo, PAGE_PATH)
        assert faults(box.read(PAGE_PATH), PAGE_PATH) == []
    assert box.read(PAGE_PATH).count("not flaky") == 2
    with pytest.raises(DwError, match="both edited"):
        parse_document(PAGE_PATH, edited(stale, "not slow", "quick"))


@pytest.mark.parametrize("text", [PLAN, "# No front matter\n"], ids=["plan", "note"])
def test_a_document_has_one_format_at_a_time_and_one_digest(box, text):
    digest = read_document(box.write({PLAN_PATH: text.encode()}).repo, PLAN_PATH).digest
    for convert, path in ((to_html, PAGE_PATH), (to_markdown, PLAN_PATH), (to_html, PAGE_PATH)):
        assert convert(box.repo, PLAN_PATH) == path
        assert [file.name for file in box.commit().root.glob("docs/plans/*")] == [path.rpartition("/")[2]]
        assert read_document(box.repo, PLAN_PATH).digest == digest


def test_a_document_keeps_its_first_format_and_nothing_is_overwritten(box):
    box.commit({PLAN_PATH: PLAN.encode(), "index.html": "mine"})
    with pytest.raises(DwError, match="keeps its first format"):
        to_html(box.repo, PLAN_PATH)
    for taken in ("index.html", PAGE_PATH, PLAN_PATH):
        with pytest.raises(DwError):
            preview(box.repo, PLAN_PATH, str(box.root / taken))
    for _ in range(2):
        preview(box.repo, PLAN_PATH, str(box.root / "look.html"))
    assert box.git("status", "--porcelain") == "?? look.html"
    box.write({PAGE_PATH: PAGE.encode()})
    assert [rule for rule, _ in faults(PLAN, repo=box.repo)] == ["two-formats"]
    with pytest.raises(DwError, match="both"):
        to_markdown(box.repo, PAGE_PATH)
