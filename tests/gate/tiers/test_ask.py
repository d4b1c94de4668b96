import pytest
from hypothesis import given, strategies

from donewell.gate.tiers import floor_of_ask

ASKS_BY_TIER = {
    0: [
        "fix the typo in the login docs",
        "Please fix a typo in the README.",
        "Update README file",
        "Document the OAuth flow",
        "Mention the Stripe webhook in the changelog",
        "Write a migration guide for version 2",
        "Add tests for the password reset",
        "Fix the outdated comment in billing.py",
        "Run black on the payments package",
        "\N{MEMO} docs(auth): explain sessions (#12)",
    ],
    1: [
        "",
        "Show the author of each post",
        "Fix the off-by-one in pagination",
        "The tokenizer drops the last token",
        "Log in debug mode how long a poll takes",
        "git checkout fails on odd branch names",
        "Bump the requests dependency to 2.32",
        "Release the lock when the poll fails",
        "Migrate from tap to node:test",
        "Add a --verbose flag to the export command",
        "Add a column to the report table",
        "Fix the crash in the new export endpoint",
        "Sort the list by name without adding a new dependency",
        "Speed up the parser. Don't touch the login code.",
        "Fix the typo in the docs and fix the rounding of halves",
        "Fix the typo that causes a crash on empty input",
        "Fix the rounding and add a test",
        "Fix this crash:\n```\nFile auth.py, in login\n```",
    ],
    2: [
        "Add CSV export",
        "Add a /health endpoint that returns the uptime",
        "Create a settings page",
        "feat!: drop the old option",
        "Update the README, then add a `sync` subcommand",
    ],
    3: [
        "Backfill the slugs of old posts",
        "Convert all existing orders to the new format",
        "Split the monolith into microservices",
        "Cut the 2.0 release",
        "Publish v1.7.1",
    ],
}


@pytest.mark.parametrize(
    ("tier", "ask"), [(tier, ask) for tier, asks in ASKS_BY_TIER.items() for ask in asks]
)
def test_an_ask_without_a_trigger(tier, ask):
    floor = floor_of_ask(ask)
    assert (floor.tier, floor.risks) == (tier, []), floor.reasons


@pytest.mark.parametrize(
    ("ask", "risk", "tier"),
    [
        ("Let users reset their password", "authentication", 2),
        ("fix(auth): accept capitals in names", "authentication", 2),
        ("Allow access without logging in to unauthenticated users", "authentication", 2),
        ("Fix the README typo and add OAuth support", "authentication", 2),
        ("Add login and tests for it", "authentication", 2),
        ("Support partial refunds", "money", 2),
        ("Fix the XSS vulnerability in search", "security", 2),
        ("Store each customer's date of birth", "personal data", 2),
        ("Let people upload an avatar", "uploads", 2),
        ("Speed up the report with a raw SQL query", "raw SQL", 2),
        ("Shell out to ffmpeg for thumbnails", "shell execution", 2),
        ("Summarise each ticket with an LLM", "LLM integration", 2),
        ("Fetch the forecast from the OpenWeather API", "external APIs", 2),
        ("Add httpx as a dependency", "new dependencies", 2),
        ("Add a nickname column to the users table", "migrations", 3),
    ],
)
def test_a_trigger_raises_the_tier_and_is_named(ask, risk, tier):
    floor = floor_of_ask(ask)
    assert (floor.tier, floor.risks) == (tier, [risk])
    assert floor.reasons[0].startswith(f"{risk} in the ask")


@given(strategies.text())
def test_any_text_has_a_tier_and_a_reason(ask):
    floor = floor_of_ask(ask)
    assert floor.tier in range(4) and floor.reasons
