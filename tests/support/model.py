"""A scripted model behind the Messages API.

A script is a list of replies, or `{lane: replies}`. A conversation whose first message holds
`lane("name")`, as a subagent's prompt can, is answered from that lane, and any other from "main".
Requests without tools are the host's own chores, and use "chores". A lane that has run out says "done".
A reply may be a function, which gets the request and returns the reply.
"""

import json
import re
import uuid
from http.server import BaseHTTPRequestHandler


def say(text):
    return {"type": "text", "text": text}


def call(tool, /, **arguments):
    return {"type": "tool_use", "name": tool, "input": arguments}


def shell(command):
    return call("Bash", command=command)


def lane(name):
    return f"<lane {name}>"


def delegate(agent, lane_name):
    """Start a subagent that is answered from its own lane, and wait for it."""
    return call(
        "Agent", subagent_type=agent, description="a task", prompt=lane(lane_name), run_in_background=False
    )


def text_of(value):
    """All the text in a request, or in a part of one."""
    if isinstance(value, list):
        return "\n".join(map(text_of, value))
    if isinstance(value, dict):
        return text_of([value[key] for key in ("system", "messages", "content", "text") if key in value])
    return value or ""


class ScriptedModel:
    def __init__(self, script=()):
        lanes = script if isinstance(script, dict) else {"main": script}
        self._replies = {name: list(replies) for name, replies in lanes.items()}
        self._requests = {}
        self._calls = {}

    def add(self, *replies, lane="main"):
        self._replies.setdefault(lane, []).extend(replies)

    def requests(self, lane="main"):
        return self._requests.get(lane, [])

    def saw(self, text, lane="main"):
        return any(text in text_of(request) for request in self.requests(lane))

    def results(self, lane="main"):
        """What each of the lane's tool calls returned, in order."""
        returned = {
            block["tool_use_id"]: text_of(block)
            for request in self.requests(lane)
            for message in request["messages"]
            for block in message["content"]
            if isinstance(block, dict) and block["type"] == "tool_result"
        }
        return [returned[call_id] for call_id in self._calls.get(lane, []) if call_id in returned]

    def reply_to(self, request):
        marked = re.search(lane(r"([\w-]+)"), text_of(request["messages"][0]))
        name = "chores" if not request.get("tools") else marked[1] if marked else "main"
        self._requests.setdefault(name, []).append(request)
        reply = self._replies[name].pop(0) if self._replies.get(name) else say("done")
        block = reply(request) if callable(reply) else reply
        if block["type"] == "tool_use":
            block = block | {"id": f"toolu_{uuid.uuid4().hex}"}
            self._calls.setdefault(name, []).append(block["id"])
        return block

    def handler(self, *connection):
        return _MessagesApi(self, *connection)


class _MessagesApi(BaseHTTPRequestHandler):
    def __init__(self, model, *connection):
        self.model = model
        super().__init__(*connection)

    def log_message(self, *_):
        pass

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.path.partition("?")[0] != "/v1/messages":
            return self.send_error(404)
        request = json.loads(body)
        events = _events(self.model.reply_to(request), request["model"])
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        stream = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
        self.wfile.write(stream.encode())
        return None


def _events(block, model_name):
    if block["type"] == "text":
        opening, delta, ending = say(""), {"type": "text_delta", "text": block["text"]}, "end_turn"
    else:
        opening, ending = block | {"input": {}}, "tool_use"
        delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
    usage = {"input_tokens": 100, "output_tokens": 10}
    message = {"type": "message", "id": f"msg_{uuid.uuid4().hex}", "role": "assistant", "content": []}
    return [
        {"type": "message_start", "message": message | {"model": model_name, "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": opening},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": ending}, "usage": usage},
        {"type": "message_stop"},
    ]
