import random
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from donewell.documents.reading import parse_document
from donewell.review.anchors import CodeAnchors, PlanAnchors
from donewell.review.merging import merge
from donewell.review.wording import describe_merged, describe_remarks

PLAN = """\
# Export

## Acceptance Criteria

- AC1: Rows are exported
- ~~AC2: Rows are zipped~~

## What We're NOT Doing

- Imports

## Units

### U1 — Write the rows

Files: `export.py`

### ~~U2 — Zip them~~
"""
PLAN_ANCHORS = PlanAnchors(parse_document("docs/plans/export-plan.md", PLAN))
TWENTY = "".join(f"value_{number} = {number}\n" for number in range(1, 21))


@pytest.fixture
def anchors(box):
    box.commit({"src/app.py": TWENTY, "same.py": TWENTY, "gone.py": "a\nb\n", ".gitignore": "built.py\n"})
    box.replace("src/app.py", "= 12", "= -12")
    box.write({"gone.py": None, "my notes (1).py": "x = 1\n", "built.py": "x = 1\n"})
    return CodeAnchors(box.change())


def rows(remarks):
    return [(remark.anchor, remark.severity, remark.confidence) for remark in remarks]


def test_the_arithmetic(anchors):
    merged = merge(
        {
            "a": "## Critical\n- `same.py:1` (confidence: 50) a\n- `same.py:2` (confidence: 25) b\n"
            "## High\n- `same.py:3` (confidence: 50) c\n- `same.py:4` (confidence: 50) d\n"
            "- `same.py:4` (confidence: 50) d again\n- `same.py:5` (confidence: 100) e\n"
            "## Low\n- `same.py:6` (confidence: 62) f\n- `same.py:7` (confidence: 63) g\n- `same.py:8` h",
            "b": "## Medium\n- `same.py:3` (confidence: 25) c\n- `same.py:4` (confidence: 0) d\n"
            "- `same.py:5` (confidence: 100) e\n## Musings\n- `same.py:9` (confidence: 75) i",
            "old": "## Must Address\n- `same.py:10` j\n## Consider\n- `same.py:11` k",
        },
        anchors,
    )
    assert [(r.line, r.severity, r.confidence) for r in merged.findings] == [
        *[(1, "Critical", 50), (5, "High", 100), (3, "High", 75), (10, "High", 75), (11, "Medium", 75)],
        *[(7, "Low", 75), (8, "Low", 75), (9, "Low", 75)],
    ]
    assert [(r.line, r.confidence) for r in merged.suppressed] == [(2, 25), (4, 50), (6, 50)]
    assert [r.line for r in merged.blocking] == [1, 5, 3, 10]
    assert merged.findings[1].reviewers == ["a", "b"]


def test_which_anchors_resolve(anchors):
    good = ["src/app.py:12", "src/app.py:3", "same.py:20", "gone.py:2", "my notes (1).py:1"]
    bad = ["src/app.py:21", "src/app.py:0", "built.py:1", "nowhere.py:1", "../same.py:1", "src:1", "same.py"]
    merged = merge({"a": "## High\n" + "".join(f"- `{place}` bad\n" for place in good + bad)}, anchors)
    assert sorted(remark.anchor for remark in merged.findings) == sorted(good)
    assert {remark.anchor for remark in merged.findings if remark.off_diff} == {"src/app.py:3", "same.py:20"}
    assert Counter(stray.fault for stray in merged.strays) == {"not found": 6, "no anchor": 1}
    assert "7 dropped" in describe_merged(merged)


SPELLINGS = [
    "## High\n- `src/app.py:12` (confidence: 50) Sign flips",
    "## High-level view\n- Tidy\n## High security concerns\n- `src/app.py:12` (confidence: 50) Sign flips",
    "Looks good.\n- [High] `src/app.py:12` (confidence: 50) Sign flips",
    "\ufeff## High\r\n\r\n* `src/app.py:12`\u00a0(confidence:\u00a050) Sign flips\r\n",
    "### 🟠 HIGH severity issues (1)\n1. **`src/app.py:12`** (Confidence: 50%) — Sign flips",
    "**High**\n- **src/app.py:12** *(confidence: 50)* Sign flips",
    "High:\n  - src/app.py:12 [conf: 0.5]: Sign flips",
    "##High\n• `./src/app.py:12-14` (confidence 50) Sign flips",
    "High\n----\n- [src/app.py:12](src/app.py#L12) (**confidence**: 50) Sign flips",
    "## 2. High\n- `src\\app.py:12:5` Sign flips (confidence: 50)",
    "## High\n- `app.py` line 12 (confidence: medium) Sign flips",
    "## High\n- `b/src/app.py#L12` (50% confidence) Sign flips",
    "## High\n- `{root}/src/app.py:12` (50) Sign flips",
    "## High\n- (confidence: 5/10) `src/app.py`:12 - Sign flips",
    "## High\n`src/app.py:12` (confidence: 50) Sign flips",
    "## High: `src/app.py:12` (confidence: 50) Sign flips",
    "Here it is:\n\n```markdown\n## High\n- `src/app.py:12` (confidence: 50) Sign flips\n```\nThat is all.",
    "    ## High\n    - `src/app.py:12` (confidence: 50) Sign flips",
    "> ## High\n> - `src/app.py:12` (confidence: 50) Sign flips",
    "## Findings\n- [High] `src/app.py:12` (confidence: 50) Sign flips",
    "- **High**: `src/app.py:12` (confidence: 50) Sign flips",
    "- `src/app.py:12` (severity: high, confidence: 50) Sign flips",
    "| Severity | Where | Confidence | What |\n|---|---|---|---|\n| High | `src/app.py:12` | 50 | Sign flips |",
    "## Critical\n- None.\n## High\n- `src/app.py:12` (confidence: 50) Sign flips\n## Low\n_No issues found._",
    "## High\n- `src/app.py:12` (confidence: 50) Sign flips\n## Looks Good\n- `same.py:1` fine\n## Summary\n- One fault",
]
LONGER = [
    "## High\n- `src/app.py:12` (confidence: 50) Sign flips\nwhen `same.py:3` calls it\n  - Fix: see `same.py:4`",
    "## High\n- `src/app.py:12` (confidence: 50) Sign flips\n  ```\n## Critical\n- `same.py:1` (confidence: 100) x\n  ```",
    "## High\n### 1. Sign flips\n- **File:** `src/app.py:12`\n- **Confidence:** 50\n\nIt is negative.",
    "## High\n- **Sign flips** at 10:30, in `src/app.py:12` (confidence: 50)",
    "## High\n### src/app.py\n- `src/app.py:12` (confidence: 50) Sign flips with a low | high cache",
]


def test_near_spellings_are_read(anchors):
    for reply in SPELLINGS + LONGER:
        merged = merge({"a": reply.replace("{root}", anchors.change.repo.root)}, anchors)
        read = (rows(merged.suppressed), merged.findings, merged.dropped)
        assert read == ([("src/app.py:12", "High", 50)], [], 0), reply
        text = merged.suppressed[0].text
        assert text == "Sign flips" if reply in SPELLINGS else "Sign flips" in text, reply


def test_a_moved_file_is_placed_by_its_own_edit_though_others_are_not_read(box):
    box.commit({"old [1].py": TWENTY, "other.py": "x = 1\n"})
    box.write({"old [1].py": None, "src/new.py": TWENTY.replace("= 12", "= -12"), "other.py": "x = 2\n"})
    reply = "## High\n- `old [1].py:12` Sign flips\n- `src/new.py:2` Unused\n"
    found = merge({"a": reply}, CodeAnchors(box.change())).findings
    assert [(r.anchor, r.off_diff) for r in found] == [("src/new.py:2", True), ("src/new.py:12", False)]


def test_a_word_in_a_finding_does_not_regrade_the_next(anchors):
    reply = "## High\n- `same.py:1` a\n  Consider: a set\n  - Minor\n\nNit: b\n- `same.py:2` c\n- None of it is tested"
    merged = merge({"a": reply}, anchors)
    assert ([remark.severity for remark in merged.findings], merged.dropped) == (["High", "High"], 1)


def test_a_review_that_found_nothing_is_told_from_no_review(anchors):
    clean = ["## Looks Good", "No findings.", "LGTM", "I could not find any issues.", "## High\nNone"]
    failed = [
        "",
        " \n",
        "API Error: 529 Overloaded",
        "I couldn't read the diff, so no findings.",
        "Let me look.",
    ]
    merged = merge({text: text for text in clean + failed}, anchors)
    assert (merged.reviewers, merged.unreadable, merged.dropped) == (sorted(clean), sorted(failed), 0)


def test_plans_have_their_own_anchors_and_floors():
    merged = merge(
        {
            "a": "## Must Address\n- `U1` (confidence: 50) a\n- `U2` b\n- `ac2` c\n- `U9` d\n- `Rollout` e\n- vague\n"
            "## Consider\n- **what we’re not doing** (confidence: 50) f\n- Units (confidence: 75) g",  # noqa: RUF001
            "b": "## High\n- `### u1 — Write the rows` (confidence: 25) h\n- AC1: i\n- **Vague** (confidence: 0) AC1 k\n"
            "## Low\n- `docs/plans/export-plan.md:16` (confidence: 0) j",
        },
        PLAN_ANCHORS,
    )
    assert rows(merged.findings) == [
        ("U1", "Must Address", 75),
        ("AC1", "Must Address", 50),
        ("Units", "Consider", 75),
    ]
    assert rows(merged.suppressed) == [("What We're NOT Doing", "Consider", 50)]
    assert [(remark.line, remark.text) for remark in merged.findings] == [(14, "a"), (5, "i"), (12, "g")]
    assert Counter(stray.fault for stray in merged.strays) == {"struck": 2, "not found": 2, "no anchor": 1}


def test_the_short_form_is_short_and_cannot_steer_a_terminal(anchors):
    reply = "## High\n" + "".join(f"- `same.py:{line}` \x1b[2J{'word ' * 500}\n" for line in range(1, 21))
    said = describe_remarks(merge({"a": reply}, anchors).findings)
    assert len(said) < 15_000 and "\x1b" not in said and said.endswith("and 8 more")


BULLETS = st.lists(
    st.tuples(
        st.sampled_from("abcd"),
        st.sampled_from(["Critical", "High", "Medium", "Low", "Must Address", "Consider", "Other"]),
        st.sampled_from(["U1", "U2", "AC1", "Units", "Nowhere"]),
        st.integers(0, 100),
    ),
    max_size=12,
)


def replies_of(bullets):
    replies = {}
    for number, (reviewer, heading, anchor, confidence) in bullets:
        bullet = f"## {heading}\n- `{anchor}` (confidence: {confidence}) fault {number}\n"
        replies[reviewer] = replies.get(reviewer, "") + bullet
    return replies


@given(BULLETS, st.integers())
def test_order_does_not_matter(bullets, seed):
    numbered = list(enumerate(bullets))
    shuffled = random.Random(seed).sample(numbered, len(numbered))
    assert merge(replies_of(shuffled), PLAN_ANCHORS) == merge(replies_of(numbered), PLAN_ANCHORS)


@given(BULLETS)
def test_every_finding_is_shown_suppressed_or_counted(bullets):
    merged = merge(replies_of(enumerate(bullets)), PLAN_ANCHORS)
    kept = [vote.text for remark in merged.findings + merged.suppressed for vote in remark.votes]
    assert sorted(kept) == sorted(
        f"fault {n}" for n, b in enumerate(bullets) if b[2] not in ("U2", "Nowhere")
    )
    assert len(kept) + merged.dropped == len(bullets)


@given(BULLETS)
def test_a_reviewer_repeating_itself_is_one_vote(bullets):
    once, twice = (merge(replies_of(enumerate(said)), PLAN_ANCHORS) for said in (bullets, bullets * 2))
    assert (rows(twice.findings), rows(twice.suppressed)) == (rows(once.findings), rows(once.suppressed))


@settings(max_examples=300)
@given(st.lists(st.sampled_from([*"\n\n`*-|:() #0\x00é", "## High", "U1", "confidence", "```", "a.py:1"])))
def test_any_text_can_be_merged(pieces):
    merged = merge({"a": "".join(pieces)}, PLAN_ANCHORS)
    assert merged.reviewers + merged.unreadable == ["a"]
