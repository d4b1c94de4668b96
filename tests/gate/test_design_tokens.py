import re
from itertools import product

import pytest

from donewell.documents.creating import TEMPLATES
from donewell.gate.engine import run_gate
from donewell.gate.subject import Request
from donewell.gate.tokens import token_findings
from donewell.gate.tokens.sources import has_styles, tokens_in
from donewell.gate.tokens.values import colour_of

CSS = {
    "ui/tokens.css": """
        /* The tokens */
        :root { --color-surface: #fff; --color-text-inverse: #fff; --color-brand: #3355ff;
          --space-1: .25rem; --space-2: .5rem; --space-4: 1rem; --text-body: 1rem; --sidebar-gap: 12px }
        @media (prefers-color-scheme: dark) { :root { --color-surface: #111; } }
        """
}
SASS = {"ui/_colours.scss": "$brand: #3355ff !default;\n"}
TAILWIND = {
    "tailwind.config.js": "module.exports = { theme: { extend: { colors: { brand: { 500: '#3355ff' } } } } }"
}
DOCUMENT = {
    "docs/design-system.md": "| Token | Value |\n|---|---|\n| `--brand` | `#3355FF` | \n\nAvoid: red text.\n"
}


def noticed(box, tokens, files):
    return token_findings(box.commit(tokens).write(files).change())


@pytest.mark.parametrize(
    ("tokens", "path", "text", "remedy"),
    [
        (
            CSS,
            "ui/a.css",
            "a {\n  color: rgb(51 85 255);\n}",
            "Use `var(--color-brand)`, from ui/tokens.css.",
        ),
        (CSS, "ui/a.css", "a {\n  color: white }", "Use `var(--color-text-inverse)`"),
        (CSS, "ui/a.css", "a {\n  background: url(a#fff) white }", "Use `var(--color-surface)`"),
        (CSS, "ui/a.css", "a {\n  border: 1px solid #35e }", "Use the nearest, `var(--color-brand)`"),
        (CSS, "ui/a.css", "a { padding:\n 0 13px }", "Use the nearest, `var(--space-4)`"),
        (CSS, "ui/a.html", '<p>\n<b style="font-size: 16px">', "Use `var(--text-body)`"),
        (CSS, "ui/a.tsx", "<p\n style={{ marginTop: 8 }} />", "Use `var(--space-2)`"),
        (CSS, "ui/a.js", "// Paint it\nrow.style.color = '#3355ff';", "Use `var(--color-brand)`"),
        (SASS, "ui/a.vue", '<style lang="scss">\na { color: #35f }</style>', "Use `$brand`"),
        (TAILWIND, "ui/a.jsx", '<p\n className="hover:bg-[#3355ff]" />', "Use `colors.brand.500`"),
        (DOCUMENT, "ui/a.css", "a {\n  color: #3355ff }", "Use `var(--brand)`, from docs/design-system.md."),
    ],
)
def test_a_value_that_bypasses_the_tokens_is_told_its_token(box, tokens, path, text, remedy):
    (found,) = noticed(box, tokens, {path: text})
    assert found.anchor == f"{path}:2" and found.remedy.startswith(remedy)


def test_honest_styles_are_left_alone(box):
    files = {
        "ui/old.css": None,
        "ui/a.css": """
            #fff, a:hover { /* color: #3355ff */ color: var(--x, #3355ff); --own: #f0f; content: "red";
              margin: 0 1px 2em; padding: calc(1rem - 3px); width: 16px; background: rgb(0 0 0 / 50%) }
            .moved { color: #123456 }
            @media print { a { color: #000 } }
            """,
        "ui/chart.js": "chart({ color: '#3355ff' }); link('#fff');",
        "tests/a.css": "a { color: red }",
        "emails/a.html": '<p style="color: red">',
    }
    assert noticed(box, CSS | {"ui/old.css": ".was {\n  color: #123456;\n}"}, files) == []


@pytest.mark.parametrize(
    "tokens",
    [
        {},
        {"ui/b.css": ".card {" + "".join(f"--glow-{n}: #fff;" for n in range(9)) + "}"},
        {"ui/b.css": ":root { --text-inverse: #fff }"},
        SASS,
        {"site/package.json": "{}", "site/a.css": ":root { --a: #fff }"},
    ],
)
def test_without_tokens_at_hand_nothing_is_said(box, tokens):
    assert noticed(box, tokens, {"ui/a.css": "a { background: #fff; padding: 13px }"}) == []


def test_spellings_of_one_colour_are_equal():
    spellings = (
        "red",
        "#F00",
        "#ff0000ff",
        "rgb(100%, 0%, 0%)",
        "hsl(360deg 100% 50%)",
        "oklch(62.8% 0.2577 29.23)",
    )
    assert {colour_of(text) for text in spellings} == {(255, 0, 0, 1)}


def test_the_gate_shows_it_and_still_passes(box):
    box.commit(CSS | {".dev-workflows.toml": '[commands]\nlint = "true"'}).write(
        {"ui/a.css": "a { color: #35f }"}
    )
    report = run_gate(box.repo, Request())
    assert (report.verdict, [found.rule for found in report.findings]) == ("pass", ["design-token"])


def contrast(one, other):
    def luminance(colour):
        shares = [channel / 255 for channel in colour[:3]]
        linear = [share / 12.92 if share <= 0.04045 else ((share + 0.055) / 1.055) ** 2.4 for share in shares]
        return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]

    darker, lighter = sorted(map(luminance, (one, other)))
    return (lighter + 0.05) / (darker + 0.05)


def test_the_starter_is_read_as_tokens_and_its_pairs_meet_wcag_aa(box):
    starter = (TEMPLATES / "design-system.md").read_text()
    (found,) = noticed(box, {"docs/design-system.md": starter}, {"ui/a.css": "a { padding: 16px }"})
    assert found.remedy.startswith("Use `var(--space-3)`")
    tokens = tokens_in(box.change())
    assert [token.name for token in tokens] == [
        f"var({name})" for name in re.findall(r"(--[\w-]+): [#\d]", starter)
    ]

    assert round(contrast(colour_of("#767676"), colour_of("white")), 2) == 4.54
    colours = {
        token.name[len("var(--color-") : -1]: token.value for token in tokens if token.kind == "colour"
    }
    paired = set()
    for use, *sides in re.findall(r"^\| (.*) \| (`.*`) \| (`.*`) \|", starter, re.MULTILINE):
        for front, back in product(*(re.findall(r"`(.*?)`", side) for side in sides)):
            assert contrast(colours[front], colours[back]) >= (3 if "edge" in use else 4.5), (front, back)
            paired |= {front, back}
    assert paired == colours.keys()


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"ui/a.html": "<p>Plain</p>", "ui/empty.css": "", "docs/site.css": "a { color: red }"}, False),
        ({"ui/a.css": "a { color: red }"}, True),
        ({"ui/a.html": '<link rel="stylesheet" href="https://example.com/look">'}, True),
        ({"web/package.json": '{"dependencies": {"@mui/material": "7"}}'}, True),
    ],
)
def test_whether_there_is_a_look_to_derive_from(box, files, expected):
    assert has_styles(box.commit(files).repo, "HEAD") is expected
