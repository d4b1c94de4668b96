"""A scripted model, for every host.

A script is a list of replies, or `{lane: replies}`. A conversation whose first message holds
`lane("name")`, as a subagent's prompt can, is answered from that lane, and any other from "main".
Requests without tools are the host's own chores, and use "chores". A lane that has run out says "done".
A reply may be a function, which gets the request and returns the reply.

`say`, `fail`, `shell`, `read`, `write` and `delegate` work on every host, since its rig turns them into its
own tool calls. `call` names one host's tool. Requests have the shape of the Messages API, whichever was used.
"""

import re
import uuid

from donewell.selftest.rigs.model_apis import ModelApi


def say(text):
    return {"type": "text", "text": text}


def fail(status, message="scripted failure"):
    """An HTTP error, for this request and for every later one in the lane."""
    return {"type": "error", "status": status, "message": message}


def call(tool, /, **arguments):
    return {"type": "tool_use", "name": tool, "input": arguments}


def shell(command):
    return _verb("shell", command=command)


def read(path):
    return _verb("read", path=str(path))


def write(path, content):
    return _verb("write", path=str(path), content=content)


def delegate(agent, lane_name, prompt=""):
    """Start a subagent that is answered from its own lane, and wait for it."""
    return _verb("delegate", agent=agent, prompt=f"{prompt}\n{lane(lane_name)}".lstrip())


def _verb(name, **arguments):
    return {"type": "verb", "name": name, "input": arguments}


def lane(name):
    return f"<lane {name}>"


def text_of(value):
    """All the text in a request, or in a part of one."""
    if isinstance(value, list):
        return "\n".join(map(text_of, value))
    if isinstance(value, dict):
        keys = ("system", "messages", "content", "text", "encrypted_content")
        return text_of([value[key] for key in keys if key in value])
    return value or ""


class ScriptedModel:
    def __init__(self, script=(), translate=lambda reply, request: [reply]):
        """`translate` gives the replies that stand for one reply on a host."""
        lanes = script if isinstance(script, dict) else {"main": script}
        self._replies = {name: list(replies) for name, replies in lanes.items()}
        self._translate = translate
        self._under_way = {}
        self._requests = {}
        self._calls = {}

    def add(self, *replies, lane="main"):
        self._replies.setdefault(lane, []).extend(replies)

    def requests(self, lane="main"):
        return self._requests.get(lane, [])

    def saw(self, text, lane="main"):
        return any(text in text_of(request) for request in self.requests(lane))

    def results(self, lane="main"):
        """What each of the script's tool calls returned, in order."""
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
        if not self._under_way.get(name):
            reply = self._replies[name].pop(0) if self._replies.get(name) else say("done")
            self._under_way[name] = self._translate(_resolved(reply, request), request)
        block = _resolved(self._under_way[name].pop(0), request)
        if block["type"] == "error":
            self._under_way[name] = [block]
        if block["type"] == "tool_use":
            block = block | {"id": f"toolu_{uuid.uuid4().hex}"}
            if not self._under_way[name]:
                self._calls.setdefault(name, []).append(block["id"])
        return block

    def handler(self, *connection):
        return ModelApi(self, *connection)


def _resolved(reply, request):
    return reply(request) if callable(reply) else reply
