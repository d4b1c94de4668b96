"""The three APIs behind which the scripted model answers: Messages, Chat Completions and Responses.

Every reply reports 100 input tokens and 10 output tokens. In the last two APIs, 40 of the 100 are cached.
"""

import json
import uuid
from collections.abc import Callable, Sequence
from http.server import BaseHTTPRequestHandler
from typing import Any

Block = dict[str, Any]

_ERROR_TYPES = {401: "authentication_error", 429: "rate_limit_error"}


class ModelApi(BaseHTTPRequestHandler):
    def __init__(self, reply_to: Callable[[Block], Block], *connection: Any) -> None:
        self.reply_to = reply_to
        super().__init__(*connection)

    def log_message(self, *_: Any) -> None:
        pass

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if not (api := _APIS.get(self.path.partition("?")[0])):
            return self.send_error(404)
        as_messages, events_for = api
        request = json.loads(body)
        block = self.reply_to(as_messages(request))
        if block["type"] == "error":
            error = {"type": _ERROR_TYPES.get(block["status"], "api_error"), "message": block["message"]}
            return self._send(json.dumps({"type": "error", "error": error}), status=block["status"])
        if events_for is _chat_events and not request.get("stream"):
            return self._send(json.dumps(_chat_completion(block, request["model"])))
        return self._send("".join(map(_framed, events_for(block, request["model"]))), "text/event-stream")

    def _send(self, text: str, kind: str = "application/json", status: int = 200) -> None:
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())


def _framed(event: Block | str) -> str:
    if isinstance(event, str):
        return f"data: {event}\n\n"
    return f"event: {event['type']}\ndata: {json.dumps(event)}\n\n"


def _messages_events(block: Block, model: str) -> list[Block]:
    if block["type"] == "text":
        opening, ending = block | {"text": ""}, "end_turn"
        delta = {"type": "text_delta", "text": block["text"]}
    else:
        opening, ending = block | {"input": {}}, "tool_use"
        delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
    usage = {"input_tokens": 100, "output_tokens": 10}
    message = {"type": "message", "id": f"msg_{uuid.uuid4().hex}", "role": "assistant", "content": []}
    return [
        {"type": "message_start", "message": message | {"model": model, "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": opening},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": ending}, "usage": usage},
        {"type": "message_stop"},
    ]


def _chat_completion(block: Block, model: str) -> Block:
    message: Block = {"role": "assistant", "content": block.get("text")}
    ending = "stop"
    if block["type"] == "tool_use":
        function = {"name": block["name"], "arguments": json.dumps(block["input"])}
        message["tool_calls"] = [{"index": 0, "id": block["id"], "type": "function", "function": function}]
        ending = "tool_calls"
    usage = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}
    return {
        "id": f"chat_{uuid.uuid4().hex}",
        "object": "chat.completion",
        "created": 1,
        "model": model,
        "choices": [{"index": 0, "message": message, "finish_reason": ending}],
        "usage": usage | {"prompt_tokens_details": {"cached_tokens": 40}},
    }


def _chat_events(block: Block, model: str) -> list[str]:
    whole: Block = _chat_completion(block, model) | {"object": "chat.completion.chunk"}
    (choice,) = whole["choices"]
    opening = whole | {"choices": [{"index": 0, "delta": choice["message"]}], "usage": None}
    closing = whole | {"choices": [{"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]}]}
    return [json.dumps(opening), json.dumps(closing), "[DONE]"]


def _responses_events(block: Block, model: str) -> list[Block]:
    if block["type"] == "text":
        content = [{"type": "output_text", "text": block["text"], "annotations": []}]
        item = {"type": "message", "role": "assistant", "content": content}
    else:
        namespace, _, name = block["name"].rpartition(".")
        item = {"call_id": block["id"], "name": name} | ({"namespace": namespace} if namespace else {})
        if "freeform" in block["input"]:  # a tool that takes text, not JSON
            item |= {"type": "custom_tool_call", "input": block["input"]["freeform"]}
        else:
            item |= {"type": "function_call", "arguments": json.dumps(block["input"])}
    item |= {"id": f"item_{uuid.uuid4().hex}", "status": "completed"}
    usage: Block = {"input_tokens": 100, "output_tokens": 10, "total_tokens": 110}
    usage |= {"input_tokens_details": {"cached_tokens": 40}, "output_tokens_details": {"reasoning_tokens": 0}}
    response = {"id": f"resp_{uuid.uuid4().hex}", "model": model}
    completed = response | {"status": "completed", "output": [item], "usage": usage}
    return [
        {"type": "response.created", "response": response},
        {"type": "response.output_item.done", "output_index": 0, "item": item},
        {"type": "response.completed", "response": completed},
    ]


def _as_messages(request: Block) -> Block:
    """A request to either of OpenAI's APIs, in the shape of the Messages API."""
    messages: list[Block] = []
    system, tools = [request.get("instructions")], list(request.get("tools") or [])
    for item in request.get("messages") or request["input"]:
        role = item.get("role", "user")
        if item.get("type") == "additional_tools":
            tools += item["tools"]
        elif role in ("system", "developer") and not messages:
            system.append(item["content"])
        elif role == "assistant" or item.get("type", "").endswith("_call"):
            messages.append({"role": "assistant", "content": _blocks(item)})
        elif messages and messages[-1]["role"] == "user":
            messages[-1]["content"] += _blocks(item)
        else:
            messages.append({"role": "user", "content": _blocks(item)})
    tools = [tool.get("function", tool) for tool in tools]
    return {"model": request["model"], "system": system, "messages": messages, "tools": tools}


def _blocks(item: Block) -> list[Block]:
    if "output" in item or "tool_call_id" in item:
        call_id, content = (
            item.get("call_id") or item["tool_call_id"],
            item.get("output", item.get("content")),
        )
        return [{"type": "tool_result", "tool_use_id": call_id, "content": content}]
    return [{"type": "text", "text": item.get("content")}]


_APIS: dict[str, tuple[Callable[[Block], Block], Callable[[Block, str], Sequence[Block | str]]]] = {
    "/v1/messages": (dict, _messages_events),
    "/v1/chat/completions": (_as_messages, _chat_events),
    "/v1/responses": (_as_messages, _responses_events),
}
