"""Stop: gate the change if the tree changed in this conversation."""

import os

from donewell.flow.conversation import Conversation, watched_repo
from donewell.hooks.boundary import answers_errors
from donewell.hooks.payload import answer, load_installed_packages, read_payload
from donewell.project.snapshot import take_snapshot


@answers_errors
def main() -> None:
    payload = read_payload()
    if os.environ.get("DW_GATE", "").lower() == "off" or not (repo := watched_repo(payload["cwd"])):
        return
    if any(task.get("status", "running") == "running" for task in payload.get("background_tasks") or []):
        return
    conversation = Conversation(repo, payload["session_id"])
    snapshot = take_snapshot(repo)
    if not payload.get("stop_hook_active"):
        conversation.turn_blocks, conversation.turn_seconds = 0, 0
    conversation.resting_tree = snapshot.tree
    if snapshot.identity != conversation.settled:
        load_installed_packages()
        from donewell.flow.stopping import BLOCKS_PER_TURN, rule_on_stop

        if payload.get("is_too_late"):  # the host cannot send the agent back, so the person is told
            conversation.turn_blocks = BLOCKS_PER_TURN
        ruling = rule_on_stop(repo, repo.relative(payload["cwd"]), conversation, snapshot)
        if ruling.is_final:
            conversation.settled = snapshot.identity
        if ruling.block:
            conversation.resting_tree = None
            answer({"decision": "block", "reason": ruling.block})
        elif ruling.tell:
            answer({"systemMessage": ruling.tell})
    conversation.save()
