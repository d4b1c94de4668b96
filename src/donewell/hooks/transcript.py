"""Reads from the transcripts of Claude Code and Codex when things happened."""

import json
import os
from collections.abc import Iterator
from datetime import datetime
from functools import cache

from donewell import kit


@cache
def first_moment(transcript: str) -> float:
    """When the conversation began. Without a record, nothing counts as made during it."""
    return next((moment for moment, _ in _rows(transcript)), float("inf"))


def call_endings(transcript: str) -> dict[str, float]:
    """When each tool call returned, by its id."""
    return {
        block["tool_use_id"]: moment
        for moment, blocks in _rows(transcript)
        for block in blocks
        if block.get("type") == "tool_result"
    }


def first_prompt(transcript: str) -> str:
    """Codex encrypts it for its newer models. There the task's name stands in, if it begins with a lens's."""
    texts = (block.get("text", "") for _, blocks in _rows(transcript) for block in blocks)
    return next(filter(None, texts), "") or _lens_in_task_name(transcript)


def _lens_in_task_name(transcript: str) -> str:
    try:
        with open(transcript, "rb") as file:
            name = json.loads(file.readline())["payload"]["agent_path"].rpartition("/")[2]
    except (OSError, ValueError, KeyError, AttributeError):
        return ""
    fitting = [lens for lens in kit.lens_names() if f"{name}_".startswith(f"{lens.replace('-', '_')}_")]
    return f"Lens: {max(fitting, key=len)}" if fitting else ""


def _rows(transcript: str) -> Iterator[tuple[float, list[dict[str, str]]]]:
    if not os.path.isfile(transcript):
        return
    with open(transcript, "rb") as file:
        for line in file:
            try:
                row = json.loads(line)
                moment = datetime.fromisoformat(row["timestamp"]).timestamp()
            except (ValueError, KeyError):
                continue  # half written, or a row without a time
            content = row.get("message", {}).get("content")
            if (item := row.get("payload", {}).get("item", {})).get("type") == "UserMessage":  # Codex
                content = item["content"]
            yield moment, content if isinstance(content, list) else [{"text": content or ""}]
