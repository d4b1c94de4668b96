import json

import pytest

from donewell.models.billing import billing_for
from donewell.models.choosing import model_for
from donewell.project.config import parse_config
from donewell.project.errors import DwError

LONG_FORM = """
[models]
benchmark_metric = "aa_coding_agent_index_v1.5"
allow_proxy_score = false
max_price_age_hours = 24
max_score_age_days = 30
bands = { leve = [10, 20], media = [20, 50], alta = [50, 100] }

[models.roles.implementer]
model_key = "sonnet"
billing_mode = "claude_subscription"
manual_unranked_approval = true

[models.roles.explorer]
band = "leve"
max_loss_points = 3
"""


def models(text):
    return parse_config(f"[models]\n{text}")


def test_the_long_form():
    config = parse_config(LONG_FORM)
    choice = model_for(config, "implementer", "claude", {})
    assert (choice.model, choice.billing.kind, choice.ranked) == ("sonnet", "subscription", False)
    assert model_for(config, "implementer", "claude", {"ANTHROPIC_API_KEY": "x"}).billing.kind == "paid"
    assert model_for(config, "locator", "claude", {}).model == "haiku"
    assert model_for(config, "reviewer", "claude", {}) is None


@pytest.mark.parametrize(
    ("text", "role", "host", "expected"),
    [
        ("", "reviewer", "claude", None),
        ('roles.default.model = "auto"', "reviewer", "claude", ("opus", None)),
        ('roles.default.model = "auto"', "locator", "codex", ("gpt-6-luna", None)),
        ('roles.default.model = "auto"', "reviewer", "opencode", None),
        (
            'roles.implementer = {model = "sonnet", effort = "low"}',
            "backend",
            "codex",
            ("gpt-6.2-sol", "low"),
        ),
        ('roles.qa.effort = "high"', "qa", "omp", (None, "high")),
        ('roles.qa.model = "a/b#max"', "qa", "opencode", ("a/b", "max")),
        ('roles.qa.model = "a/b"', "qa", "claude", None),
        ('roles.qa.model = "openai/gpt-5.5"', "qa", "codex", ("gpt-5.5", None)),
        ('roles.qa.model = "opus"\naliases.opencode.high = "a/b"', "qa", "opencode", ("a/b", None)),
        ('ceiling = "sonnet"', "reviewer", "claude", ("sonnet", None)),
        ('ceiling = "sonnet"', "locator", "claude", ("haiku", None)),
        ('ceiling = "medium"\nroles.qa.model = "claude-opus-5-5[1m]"', "qa", "claude", ("sonnet", None)),
        ('ceiling = "opus"\nroles.qa.model = "fable"', "qa", "claude", ("opus", None)),
        ('ceiling = "opus"\nroles.qa.model = "claude-haiku-4-5"', "qa", "claude", ("claude-haiku-4-5", None)),
    ],
)
def test_the_simple_form(text, role, host, expected):
    choice = model_for(models(text), role, host, {})
    assert (choice and (choice.model, choice.effort)) == expected


def test_a_model_above_the_ceiling_is_never_used():
    with pytest.raises(DwError, match=r"models\.aliases\.omp"):
        model_for(models('ceiling = "light"\nroles.qa.model = "a/claude-opus-5"'), "qa", "omp", {})


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('roles.reveiwer.model = "opus"', "Did you mean `reviewer`"),
        ('roles.qa.efort = "low"', "`models.roles.qa.efort`"),
        ('roles.qa.model = "--help"', "not a model's name"),
        ("max_paid_usd = nan", "`max_paid_usd` must be"),
        ("max_paid_usd = -1", "`max_paid_usd` must be"),
        ("bands.high = [40, 100]", "fixed"),
    ],
)
def test_faults_in_the_config(text, said):
    with pytest.raises(DwError, match=said):
        models(text)


@pytest.mark.parametrize(
    ("host", "model", "declared", "variable", "kind"),
    [
        ("claude", None, None, "OPENAI_API_KEY", "subscription"),
        ("claude", "opus", "subscription", "ANTHROPIC_AUTH_TOKEN", "paid"),
        ("claude", "opus", None, "CLAUDE_CODE_USE_BEDROCK", "paid"),
        ("claude", "opus", "local", "ANTHROPIC_API_KEY", "paid"),
        ("codex", None, None, "CODEX_API_KEY", "paid"),
        ("opencode", None, None, "", "paid"),
        ("opencode", None, "claude_subscription", "", "paid"),
        ("opencode", None, "subscription", "", "subscription"),
        ("opencode", None, "subscription", "OPENROUTER_API_KEY", "paid"),
        ("opencode", "opencode/x", "subscription", "", "paid"),
        ("opencode", "opencode-go/x", "subscription", "", "quota"),
        ("omp", "github-copilot/x", None, "", "subscription"),
        ("omp", "ollama/x", None, "", "local"),
        ("omp", "mine/x", "local", "", "local"),
    ],
)
def test_who_pays(host, model, declared, variable, kind):
    assert billing_for(host, model, declared, {variable: "1"}).kind == kind


@pytest.mark.parametrize(
    ("host", "path", "content"),
    [
        ("claude", ".claude.json", {"primaryApiKey": "dummy"}),
        ("claude", ".claude/settings.json", {"apiKeyHelper": "get-key"}),
        ("claude", "project/.claude/settings.local.json", {"env": {"ANTHROPIC_API_KEY": "dummy"}}),
        ("codex", ".codex/auth.json", {"OPENAI_API_KEY": "dummy"}),
        ("opencode", ".local/share/opencode/auth.json", {"anthropic": {"type": "api", "key": "dummy"}}),
    ],
)
def test_a_key_in_the_hosts_own_files_counts_too(home, host, path, content):
    environment = {"HOME": str(home), "PWD": str(home / "project")}
    assert billing_for(host, None, "subscription", environment).kind == "subscription"
    (home / path).parent.mkdir(parents=True, exist_ok=True)
    (home / path).write_text(json.dumps(content))
    billing = billing_for(host, None, "subscription", environment)
    assert billing.kind == "paid" and "dummy" not in billing.why


def test_roles_and_route_show_the_simple_form(dw, box):
    box.commit({".dev-workflows.toml": LONG_FORM})
    assert dw("roles", "--json").json["roles"]["backend"]["model"] == "sonnet"
    selected = dw("route", "--tool", "claude", "--role", "planner", "--json").json["selected"]
    assert (selected["model_key"], selected["score"]) == ("opus", "unranked")
    assert "dw approve" not in dw("roles").out
    box.replace(".dev-workflows.toml", '"sonnet"', '"opus"')
    assert "dw approve" in dw("roles").out
