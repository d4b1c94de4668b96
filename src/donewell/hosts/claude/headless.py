"""Claude Code without a person: `claude -p`."""

from functools import reduce

from donewell.hosts.unattended.contract import Event, Invocation, Order, Reading, add_tokens, tokens_in
from donewell.hosts.unattended.logins import LoginFile
from donewell.hosts.unattended.providers import addresses_of
from donewell.hosts.unattended.settings import folder_of, only, read_settings, variables
from donewell.project.files import write_json

LOGIN = "claude auth login"
_VARIABLES = r"ANTHROPIC_\w+|CLAUDE_CODE_(OAUTH_TOKEN|USE_\w+|MAX_\w+)|(API|BASH)_\w*TIMEOUT_MS"
_OF_A_TURN = ("input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
_OF_A_MODEL = ("inputTokens", "outputTokens", "cacheReadInputTokens", "cacheCreationInputTokens")


def invocation(order: Order) -> Invocation:
    theirs = folder_of("CLAUDE_CONFIG_DIR", ".claude")
    settings = read_settings(theirs / "settings.json")
    account = read_settings(folder_of("CLAUDE_CONFIG_DIR", "") / ".claude.json")
    write_json(order.folder / "settings.json", only(settings, "model|effortLevel|apiKeyHelper"))
    write_json(order.folder / ".claude.json", only(account, "oauthAccount|primaryApiKey"))
    login = only(read_settings(theirs / ".credentials.json"), "claudeAiOauth")
    passed = variables(_VARIABLES) | {k: str(v) for k, v in only(settings.get("env", {}), _VARIABLES).items()}
    tools = "Bash,Read,Glob,Grep" + (",Edit,Write" if order.writes else "")
    return Invocation(
        arguments=[
            *(order.program, "-p", "--output-format=stream-json", "--verbose", "--no-session-persistence"),
            *("--permission-mode=acceptEdits", f"--tools={tools}", f"--allowedTools={tools}"),
            *("--strict-mcp-config", "--disable-slash-commands", f"--max-turns={order.turns}"),
            *([f"--max-budget-usd={order.usd:f}"] if order.usd else []),
            *([f"--model={order.model}"] if order.model else []),
            *([f"--effort={order.effort}"] if order.effort else []),
        ],
        variables=passed
        | {
            "CLAUDE_CONFIG_DIR": str(order.folder),
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1",
        },
        addresses=addresses_of("anthropic", passed.get("ANTHROPIC_BASE_URL")),
        logins=[LoginFile(theirs / ".credentials.json", order.folder / ".credentials.json", login)],
        keeps_limits=True,
    )


def read(reading: Reading, event: Event) -> None:
    if event["type"] == "assistant":
        _read_message(reading, event["message"])
    elif event["type"] == "result":
        _read_result(reading, event)
    elif event.get("subtype") == "api_retry":
        reading.activity = f"waits to try again, after {event.get('error')}"


def _read_message(reading: Reading, message: Event) -> None:
    """Each block of a message is an event, and repeats the usage."""
    if message["id"] not in reading.counted:
        reading.counted.add(message["id"])
        reading.add_turn(tokens_in(message["usage"], *_OF_A_TURN))
    for block in message["content"]:
        if block["type"] == "tool_use":
            reading.uses(block["name"], block["input"])


def _read_result(reading: Reading, result: Event) -> None:
    """A provider's refusal has the subtype `success` too."""
    if used := [tokens_in(usage, *_OF_A_MODEL) for usage in result.get("modelUsage", {}).values()]:
        reading.set_total(reduce(add_tokens, used))
    reading.usd = result.get("total_cost_usd") or None
    if result["subtype"] == "error_max_turns":
        reading.limit = "turns"
    elif result["subtype"] == "error_max_budget_usd":
        reading.limit = "spending"
    elif result.get("is_error") or not result.get("num_turns"):
        reading.error = result.get("result") or "; ".join(result.get("errors", [])) or result["subtype"]
        reading.status = result.get("api_error_status")
    else:
        reading.reply, reading.is_finished = result.get("result") or "", True
