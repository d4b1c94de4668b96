"""OMP without a person: `omp -p`."""

import re

from donewell.hosts.unattended.contract import Event, Invocation, Order, Reading, tokens_in
from donewell.hosts.unattended.logins import LoginRows
from donewell.hosts.unattended.providers import addresses_of, key_names, provider_of
from donewell.hosts.unattended.settings import folder_of, only, read_settings, variables
from donewell.project.files import write_json

LOGIN = "omp, then /login"


def invocation(order: Order) -> Invocation:
    theirs = folder_of("PI_CODING_AGENT_DIR", ".omp/agent")
    settings = read_settings(theirs / "config.yml")
    model = order.model or (settings.get("modelRoles") or {}).get("default")
    name = provider_of(model, "OMP")
    providers = only(read_settings(theirs / "models.yml").get("providers") or {}, re.escape(name))
    unattended = {
        # It would wait out a rate limit for many minutes, and then turn to a model with another bill.
        "retry": {"maxRetries": 1, "modelFallback": False},
        "startup": {"checkUpdate": False},
        "marketplace": {"autoUpdate": "off"},
        "disabledProviders": [local for local in ("ollama", "llama.cpp", "lm-studio") if local != name],
    }
    write_json(order.folder / "config.yml", only(settings, "defaultThinkingLevel") | unattended)
    write_json(order.folder / "models.yml", {"providers": providers})
    tools = "bash,read,glob,grep" + (",edit,write" if order.writes else "")
    return Invocation(
        arguments=[
            *(
                order.program,
                "-p",
                "--mode=json",
                "--no-session",
                "--no-title",
                "--no-extensions",
                "--no-lsp",
            ),
            *("--approval-mode=yolo", f"--tools={tools}", f"--model={model}"),
            *([f"--thinking={order.effort}"] if order.effort else []),
        ],
        variables=variables(key_names(name, providers)) | {"PI_CODING_AGENT_DIR": str(order.folder)},
        addresses=addresses_of(name, providers.get(name, {}).get("baseUrl")),
        logins=[
            LoginRows(
                theirs / "agent.db", order.folder / "agent.db", "auth_credentials", "data", ("provider", name)
            )
        ],
    )


def read(reading: Reading, event: Event) -> None:
    if event["type"] == "tool_execution_start":
        reading.uses(event["toolName"], event["args"])
    elif event["type"] == "message_end" and (message := event["message"])["role"] == "assistant":
        tokens = tokens_in(message["usage"], "input", "output", "cacheRead", "cacheWrite")
        if tokens.total or message["stopReason"] != "error":
            reading.add_turn(tokens, message["usage"]["cost"]["total"])
        reading.reply = "\n".join(block["text"] for block in message["content"] if block["type"] == "text")
        reading.is_finished = message["stopReason"] == "stop"
        reading.error, reading.status = message.get("errorMessage", ""), message.get("errorStatus")
