"""Criteria and comments in the Atlassian Document Format, the tree in which Jira keeps rich text."""

import copy
import uuid
from typing import Any

from donewell.ship.markdown import one_line
from donewell.ship.trackers.in_markdown import HEADING, OPENS_CRITERIA
from donewell.ship.trackers.ticket import Criterion, Edit

Node = dict[str, Any]

_LISTS = ("bulletList", "orderedList", "taskList")


class AdfDescription:
    def __init__(self, document: Node | None, *, is_all_criteria: bool) -> None:
        """A field of their own holds nothing but criteria. In a description they follow a heading."""
        self._document = document or _document([])
        self._is_all_criteria = is_all_criteria

    @property
    def criteria(self) -> list[Criterion]:
        return [_criterion(item) for _, item in self._items(self._document)]

    def edited(self, changed: dict[int, Edit], added: list[Edit]) -> Node:
        document = copy.deepcopy(self._document)
        items = self._items(document)
        self._add(document, added, items[-1] if items else None)
        for index, edit in changed.items():
            parent, item = items[index]
            if edit.new is None:
                _remove(parent, item)
                if not parent["content"] and parent is not document:  # an empty list is not valid
                    _remove(document, parent)
                continue
            if edit.new != edit.old:
                _holder(item)["content"] = [_text(edit.new)]
            if item["type"] == "taskItem":
                item["attrs"]["state"] = "DONE" if edit.tick else "TODO"
        return document

    def _section(self, document: Node) -> slice | None:
        blocks = document.setdefault("content", [])
        if self._is_all_criteria:
            return slice(0, len(blocks))
        labels = (at for at, block in enumerate(blocks) if OPENS_CRITERIA.fullmatch(as_text(block)[:100]))
        if (label := next(labels, None)) is None:
            return None
        end, has_list = label + 1, False
        for block in blocks[end:]:
            if block["type"] == "heading" or (has_list and block["type"] not in _LISTS and as_text(block)):
                break
            end, has_list = end + 1, has_list or block["type"] in _LISTS
        return slice(label + 1, end)

    def _items(self, document: Node) -> list[tuple[Node, Node]]:
        """Each criterion's node, after its parent."""
        section = self._section(document)
        blocks = document["content"][section] if section else []
        if lists := [block for block in blocks if block["type"] in _LISTS]:
            listed = [(block, item) for block in lists for item in block["content"]]
            return [(block, item) for block, item in listed if item["type"] not in _LISTS and as_text(item)]
        paragraphs = [block for block in blocks if block["type"] == "paragraph" and as_text(block)]
        return [(document, block) for block in paragraphs if self._is_all_criteria]

    def _add(self, document: Node, added: list[Edit], last: tuple[Node, Node] | None) -> None:
        kind = last[1]["type"] if last else "taskItem"
        if not (items := [_item(kind, edit.new, edit.tick) for edit in added if edit.new]):
            return
        if last:
            last[0]["content"] += items
            return
        tasks = {"type": "taskList", "attrs": {"localId": str(uuid.uuid4())}, "content": items}
        if section := self._section(document):
            document["content"].insert(section.stop, tasks)
        else:
            document["content"] += [
                {"type": "heading", "attrs": {"level": 2}, "content": [_text(HEADING)]},
                tasks,
            ]


def as_text(node: Node | None) -> str:
    """Near to Markdown, for reading."""
    if not node:
        return ""
    kind, attributes = node.get("type"), node.get("attrs") or {}
    children = [as_text(child) for child in node.get("content") or []]
    match kind:
        case "text":
            links = [mark["attrs"]["href"] for mark in node.get("marks") or [] if mark["type"] == "link"]
            return str(node["text"]) + "".join(f" ({link})" for link in links if link != node["text"])
        case "hardBreak":
            return "\n"
        case "paragraph" | "decisionItem":
            return "".join(children)
        case "heading":
            return f"{'#' * attributes.get('level', 2)} {''.join(children)}"
        case "codeBlock":
            return f"```\n{''.join(children)}\n```"
        case "taskItem":
            return f"[{'x' if attributes.get('state') == 'DONE' else ' '}] {''.join(children)}"
        case "bulletList" | "orderedList" | "taskList":
            return "\n".join("- " + child.replace("\n", "\n  ") for child in children)
        case "tableRow":
            return " | ".join(children)
        case "listItem" | "table":
            return "\n".join(children)
    # Mentions, emoji, cards and status pills keep their words in attributes.
    return "\n\n".join(filter(None, children)) or str(attributes.get("text") or attributes.get("url") or "")


def comment(link: str, deviations: list[str]) -> Node:
    blocks = []
    if link:
        linked = _text(link) | {"marks": [{"type": "link", "attrs": {"href": link}}]}
        blocks.append({"type": "paragraph", "content": [{"type": "text", "text": "Proposed in "}, linked]})
    if deviations:
        listed = {"type": "bulletList", "content": [_item("listItem", text) for text in deviations]}
        blocks += [_item("paragraph", "Deviations from the plan:"), listed]
    return _document(blocks)


def _criterion(item: Node) -> Criterion:
    text = " ".join("".join(map(as_text, _holder(item).get("content", []))).split())
    return Criterion(text, item["attrs"]["state"] == "DONE" if item["type"] == "taskItem" else None)


def _holder(item: Node) -> Node:
    """The node whose children are the item's own words."""
    holder: Node = item["content"][0] if item["type"] == "listItem" else item
    return holder


def _remove(parent: Node, child: Node) -> None:
    parent["content"] = [other for other in parent["content"] if other is not child]


def _item(kind: str, text: str, done: bool = False) -> Node:
    if kind == "taskItem":
        attributes = {"localId": str(uuid.uuid4()), "state": "DONE" if done else "TODO"}
        return {"type": kind, "attrs": attributes, "content": [_text(text)]}
    paragraph = {"type": "paragraph", "content": [_text(text)]}
    return {"type": kind, "content": [paragraph]} if kind == "listItem" else paragraph


def _text(text: str) -> Node:
    return {"type": "text", "text": one_line(text, 5_000)}


def _document(blocks: list[Node]) -> Node:
    return {"type": "doc", "version": 1, "content": blocks}
