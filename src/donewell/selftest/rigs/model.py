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
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from donewell.selftest.rigs.model_apis import Block as Block
from donewell.selftest.rigs.model_apis import ModelApi

Reply = Block | Callable[[Block], Block]
Script = Iterable[Reply] | dict[str, list[Reply]]


def say(text: str) -> Block:
    return {"type": "text", "text": text}


def fail(status: int, message: str = "scripted failure") -> Block:
    """An HTTP error, for this request and for every later one in the lane."""
    return {"type": "error", "status": status, "message": message}


def call(tool: str, /, **arguments: Any) -> Block:
    return {"type": "tool_use", "name": tool, "input": arguments}


def shell(command: str) -> Block:
    return _verb("shell", command=command)


def read(path: str | Path) -> Block:
    return _verb("read", path=str(path))


def write(path: str | Path, content: str) -> Block:
    return _verb("write", path=str(path), content=content)


def delegate(agent: str, lane_name: str, prompt: str = "") -> Block:
    """Start a subagent that is answered from its own lane, and wait for it."""
    return _verb("delegate", agent=agent, prompt=f"{prompt}\n{lane(lane_name)}".lstrip())


def _verb(name: str, **arguments: str) -> Block:
    return {"type": "verb", "name": name, "input": arguments}


def lane(name: str) -> str:
    return f"<lane {name}>"


def text_of(value: Any) -> str:
    """All the text in a request, or in a part of one."""
    if isinstance(value, list):
        return "\n".join(map(text_of, value))
    if isinstance(value, dict):
        keys = ("system", "messages", "content", "text", "encrypted_content")
        return text_of([value[key] for key in keys if key in value])
    return value or ""


class ScriptedModel:
    def __init__(
        self,
        script: Script = (),
        translate: Callable[[Block, Block], list[Reply]] = lambda reply, request: [reply],
    ) -> None:
        """`translate` gives the replies that stand for one reply on a host."""
        lanes: Mapping[str, Iterable[Reply]] = script if isinstance(script, dict) else {"main": script}
        self._replies = {name: list(replies) for name, replies in lanes.items()}
        self._translate = translate
        self._under_way: dict[str, list[Reply]] = {}
        self._requests: dict[str, list[Block]] = {}
        self._calls: dict[str, list[str]] = {}

    def add(self, *replies: Reply, lane: str = "main") -> None:
        self._replies.setdefault(lane, []).extend(replies)

    def requests(self, lane: str = "main") -> list[Block]:
        return self._requests.get(lane, [])

    def saw(self, text: str, lane: str = "main") -> bool:
        return any(text in text_of(request) for request in self.requests(lane))

    def results(self, lane: str = "main") -> list[str]:
        """What each of the script's tool calls returned, in order."""
        returned = {
            block["tool_use_id"]: text_of(block)
            for request in self.requests(lane)
            for message in request["messages"]
            for block in message["content"]
            if isinstance(block, dict) and block["type"] == "tool_result"
        }
        return [returned[call_id] for call_id in self._calls.get(lane, []) if call_id in returned]

    def reply_to(self, request: Block) -> Block:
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

    def handler(self, *connection: Any) -> ModelApi:
        return ModelApi(self.reply_to, *connection)


def _resolved(reply: Reply, request: Block) -> Block:
    return reply(request) if callable(reply) else reply
