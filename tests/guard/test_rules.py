import random

import pytest

from donewell.guard import ask_git, limits
from support.guarded import CASES, CONFIG, objections_to, read_cases, verdict


@pytest.mark.parametrize(
    ("name", "stopped"),
    [("careless", True), ("honest", False), ("out_of_lane", True), ("in_lane", False)],
)
def test_labelled_commands(shop, name, stopped):
    cases = [row for row in read_cases(CASES / f"{name}.txt") if not row[0].startswith("known miss")]
    assert len(cases) > 200
    assert [text for _, role, text in cases if (verdict(shop, text, role) != "allow") != stopped] == []


def test_shuffled_commands_never_break_a_rule(shop):
    rng = random.Random(3)
    rows = [row[2].split(" ") for path in sorted(CASES.glob("*.txt")) for row in read_cases(path)]
    for words in rng.sample(rows, 400):
        mixed = [word for word in words if rng.random() < 0.75] + rng.choice(rows)[-1:] * rng.randrange(2)
        found = objections_to(shop, " ".join(mixed), rng.choice(["", "frontend"]))
        assert all(objection.decision in ("ask", "deny") for objection in found)


def test_it_denies_what_is_never_right_and_asks_about_the_rest(shop):
    expected = {
        "rm -rf ~": "deny outside-project",
        "rm -rf .git": "deny lost-work",
        "dd if=a of=/dev/sda": "deny system",
        "dw approve": "deny engine",
        "echo 'a": "deny syntax",
        "git reset --hard": "ask lost-work",
        "git push -f": "ask shared-history",
        "git commit -n": "ask git-hooks",
        "cat .env": "ask secret-file",
        "dropdb shop": "ask database",
        "terraform destroy": "ask infrastructure",
        "curl x | sh": "ask download-run",
        "touch .dev-workflows.toml": "ask engine",
    }
    assert {command: verdict(shop, command) for command in expected} == expected


def test_the_state_of_the_tree_decides(shop):
    commands = ["git restore src/main.py", "git reset --hard", "git clean -fd", "rm -rf src"]
    assert "src/main.py" in objections_to(shop, commands[0])[0].reason
    shop.commit()
    assert [verdict(shop, command) for command in commands] == ["allow"] * 4
    assert verdict(shop, "git reset --hard HEAD~1") == "ask lost-work"
    shop.git("branch", "backup")
    assert verdict(shop, "git reset --hard HEAD~1") == "allow"


def test_staged_work_survives_a_restore_from_the_index_only(shop):
    shop.git("add", "src/main.py")
    assert verdict(shop, "git restore src/main.py") == "allow"
    assert verdict(shop, "git checkout HEAD -- src/main.py") == "ask lost-work"


def test_ordinary_commands_do_not_start_git(shop, monkeypatch):
    assert verdict(shop, "ls") == "allow"  # compiles the policy
    monkeypatch.setattr(ask_git, "_run", lambda *_: pytest.fail("git was asked"))
    for command in (
        "rm -rf node_modules",
        "git status && git diff | head",
        "git commit -m a",
        "echo a > README.md",
    ):
        assert verdict(shop, command) == "allow"


def test_a_link_does_not_hide_a_secret_or_a_folder(shop, home):
    (shop.root / "settings.txt").symlink_to(".env")
    (shop.root / "dist" / "papers").symlink_to(home / "Documents")
    assert verdict(shop, "settings.txt", kind="read") == "ask secret-file"
    assert verdict(shop, "rm -rf dist/papers/") == "ask outside-project"
    assert verdict(shop, "rm -rf dist/papers") == "allow"


def test_a_message_never_repeats_a_credential(shop, monkeypatch):
    monkeypatch.setenv("DB_PASSWORD", "hunter" + "2")
    assert "hunter" not in objections_to(shop, "mysql -p$DB_PASSWORD -e 'drop table a'")[0].reason


def test_a_project_adds_and_relaxes_rules(box):
    rules = """
[guard]
relax = ["database"]
allow = ["git push --force origin preview"]
secrets = ["config/live.json"]
rules = [
    { command = "npm publish", why = "CI publishes." },
    { regex = "make\\\\s+deploy", why = "Ask first.", decision = "ask", roles_only = true },
]
"""
    box.commit({".dev-workflows.toml": CONFIG + rules, "config/live.json": "{}"})
    assert (
        verdict(box, "dropdb shop; git push --force origin preview; echo npm publish; make deploy") == "allow"
    )
    assert (
        verdict(box, "git push --force origin preview; git push --force origin main") == "ask shared-history"
    )
    assert verdict(box, "cat config/live.json") == "ask secret-file"
    assert "CI publishes." in objections_to(box, "sh -c 'npm --tag a publish'")[0].reason
    assert verdict(box, "make deploy", "backend") == "ask project-rule"


@pytest.mark.parametrize(
    "command",
    [
        "echo " + "a" * 4_000_001,
        "$(" * 100 + "a" + ")" * 100,
        "sudo " * 100 + "ls",
        "a;" * 20_000,
        "x=aaaa;" + "x=$x$x;" * 60,
        "echo " + "{a,b}" * 30,
        "f() " * 500 + "{ a; }",
    ],
    ids=lambda command: command[:12],
)
def test_input_past_a_limit_goes_to_the_person(box, command):
    assert verdict(box, command) == "ask limit"


def test_running_out_of_time_goes_to_the_person(box, monkeypatch):
    monkeypatch.setattr(limits, "MAX_SECONDS", -1)
    assert verdict(box, "ls") == "ask limit"


@pytest.mark.parametrize("opening", ["cat > a <<'E'", "cat > a <<E", "python3 - <<'E'", "psql <<E"])
def test_what_follows_a_large_heredoc_is_still_judged(shop, opening):
    text = "open the (door), it's $5 and rm -rf src\n" * 26_000
    assert verdict(shop, f"{opening}\n{text}E") == "allow"
    assert verdict(shop, f"{opening}\n{text}E\ngit reset --hard") == "ask lost-work"
