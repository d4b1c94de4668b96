import json

from donewell.flow.replying import take_reply
from donewell.project.change import Change
from donewell.project.snapshot import take_snapshot
from donewell.review.record import standing_review
from support.projects import break_add, calculator
from support.secrets import github_token

FAULT = "## High\n- `a.py:1` (confidence: 75) wrong"


def files_in(review, *words):
    scope = review(*words)["scope"]
    return Change(review.box.repo, scope["base"]["tree"], scope["tree"]).paths


def standing(box):
    return standing_review(box.repo, take_snapshot(box.repo).identity)


def test_the_scope_is_detected(review, box):
    assert "nothing to review" in review()["error"]
    box.commit({"first.py": "1"}).commit({"a.py": "1"}).commit({"b.py": "1"})
    assert files_in(review) == ["a.py", "b.py"]
    box.write({"edited.py": "1", "staged.py": "1"})
    assert files_in(review) == ["edited.py", "staged.py"]
    box.git("add", "staged.py")
    assert files_in(review) == ["staged.py"]
    assert files_in(review, "branch") == ["edited.py", "staged.py"]
    box.git("switch", "-qc", "topic")
    box.git("commit", "-qm", "Add one")
    assert files_in(review) == ["edited.py", "staged.py"]


def test_the_scope_can_be_named(review, box):
    box.commit({"first.py": "1"}).commit({"a.py": "1"}).git("switch", "-qc", "other$(x)")
    box.commit({"other.py": "1"}).git("switch", "-q", "main")
    box.commit({"b.py": "1"}).git("switch", "-qc", "topic")
    box.commit({"c.py": "1"}).write({"d.py": "1"})
    for given, expected in {
        "HEAD": ["c.py"],
        box.git("rev-parse", "--short=12", "main"): ["b.py"],
        "main": ["c.py", "d.py"],
        "HEAD~2": ["b.py", "c.py", "d.py"],
        "main~1..": ["b.py", "c.py"],
        "other$(x)": ["other.py"],
        "main...other$(x)": ["other.py"],
    }.items():
        assert files_in(review, given) == expected, given
    assert "names no commit" in review("mian")["error"]
    assert "GitHub or GitLab" in review("#12")["error"]


def test_the_ledger_has_the_persons_own_reviewers(review, box, home):
    def front(name, description):
        return f"---\nname: {name}\ndescription: {description}\n---\n"

    files = {
        ".claude/agents/team/py.md": front("python-reviewer", "Use it: when tests change. Example: x"),
        ".claude/agents/rails.md": front("dhh", ">\n  Reviews Rails\n  code").replace("\n", "\r\n").encode(),
        ".claude/agents/planner.md": front("planner", "Plans Python work"),
        ".claude/skills/security/SKILL.md": front("security", "Audits code for vulnerabilities"),
    }
    box.commit(files).write({"a.py": "x = 1\n"})
    for name in ("on", "off"):
        (home / name / "agents").mkdir(parents=True)
        (home / name / "agents/code-reviewer.md").write_text("---\ndescription: General\n---\n")
    (home / ".claude/plugins").mkdir(parents=True)
    installed = {f"{name}@shop": [{"installPath": str(home / name)}] for name in ("on", "off")}
    (home / ".claude/plugins/installed_plugins.json").write_text(json.dumps({"plugins": installed}))
    (home / ".claude/settings.json").write_text('{"enabledPlugins": {"on@shop": true, "off@shop": false}}')

    own = {row["name"]: (row["selected"], row["overlaps"]) for row in review()["ledger"] if row["known_as"]}
    assert own == {
        "dhh": (False, []),
        "python-reviewer": (True, ["test-coverage"]),
        "security-skill": (False, ["security"]),
        "on-code-reviewer": (False, []),
    }
    started = review("run", "on:code-reviewer", "security-skill", "agent:Mine2", "security")["subagents"]
    assert [row["agent"] for row in started] == [
        "on:code-reviewer",
        "general-purpose",
        "Mine2",
        "dw:reviewer",
    ]
    assert "Choose from" in review("run", "secruity")["error"]


def test_the_brief_has_the_gates_findings_and_a_numbered_diff(review, box):
    calculator(box).dw("init", "--yes", check=True)
    break_add(box).write({"uv.lock": "pinned\n", "docs/reviews/2027-01-01-000000-x/summary.md": "hearsay\n"})
    review()
    assert review("run")["gate"] == "fail"
    assert "test_add fails" in review.brief and "    2 +    return a - b" in review.brief
    assert "pinned" not in review.brief and "hearsay" not in review.brief


def test_only_a_whole_review_of_the_whole_change_goes_on_record(review, box):
    box.commit({"first.py": "1"}).git("switch", "-qc", "topic")
    box.commit({"b.py": "1"}).commit({"a.py": "1"})
    review("HEAD")
    assert review.hear({"security": FAULT})["exit"] == 0 and not standing(box)
    review()
    merged = review.hear({"security": FAULT, "complexity": "API Error: 529"})
    assert (merged["exit"], merged["unreadable"], standing(box)) == (3, ["complexity"], None)
    take_reply(box.repo, "reviewer", "complexity", "No findings.", relayed=True)
    assert review("merge")["findings"] == review("merge")["findings"] == merged["findings"]
    assert (standing(box).reviewers, standing(box).relayed) == (["complexity", "security"], True)


def test_only_a_person_accepts_a_blocking_finding(review, box):
    box.commit().write({"a.py": "1"})
    review()
    accept = ["accept", review.hear({"security": FAULT})["findings"][0]["id"], "--reason", "it's known"]
    assert review(*accept)["exit"] == review(*accept)["exit"] == 3
    assert standing(box).open_blocking
    box.person("approve", check=True)
    assert review(*accept)["exit"] == 0
    assert (standing(box).open_blocking, [*standing(box).reasons.values()]) == ([], ["it's known"])


def test_plain_files_are_merged_and_persisted_with_nothing_set_up(box, tmp_path):
    box.commit({"pkg/a.py": "1", ".gitignore": "x\n"})
    paths = [tmp_path / "one/summary.md", tmp_path / "two/summary.md", tmp_path / "clean.txt"]
    for path, text in zip(paths, [f"{FAULT} {github_token()}", FAULT, "No findings."], strict=True):
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)
    merged = box.dw_json("review", "merge", paths[0], "--persist", *paths, cwd="pkg")
    (found,) = merged["findings"]
    assert (found["path"], found["line"], found["severity"], found["confidence"]) == (
        "pkg/a.py",
        1,
        "High",
        100,
    )
    assert (len(found["reviewers"]), merged["suppressed"], merged["dropped"], merged["exit"]) == (2, [], 0, 0)
    saved = [path.read_text() for path in (box.root / merged["folder"]).iterdir()]
    assert len(saved) == 4 and github_token() not in "".join(saved)
    assert box.git("status", "--porcelain") == "?? docs/" and not standing(box)
    assert "cannot be read" in box.dw("review", "merge", "absent.md").stderr


def test_a_plan_is_anchored_as_its_reviewers_read_it(review, box):
    plan = "# Export\n\n## Units\n\n### U1 — Write rows\n\nFiles: `a.py`\n"
    box.commit({"docs/plans/2026-01-01-old-plan.md": plan, "docs/plans/2026-02-01-new-plan.md": plan})
    opened = review("plan")
    assert opened["plan"] == "docs/plans/2026-02-01-new-plan.md"
    assert [row["name"] for row in opened["ledger"] if row["selected"]] == ["test-coverage"]
    review("run")
    box.write({opened["plan"]: "# Rewritten\n"})
    take_reply(box.repo, "reviewer", "test-coverage", "## Must Address\n- `U1` No scenario")
    assert [(found["anchor"], found["line"]) for found in review("merge")["findings"]] == [("U1", 5)]
    assert "no test scenarios in U1" in review.brief
