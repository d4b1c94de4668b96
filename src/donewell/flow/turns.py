"""The start of a turn: whatever changed while the agent rested is the person's work, not the agent's."""

import os

from donewell.flow.conversation import Conversation
from donewell.project.repo import Repo
from donewell.project.snapshot import Snapshot


def is_quiet(conversation: Conversation, snapshot: Snapshot) -> bool:
    return conversation.resting_tree in (None, snapshot.tree)


def begin_turn(repo: Repo, conversation: Conversation, snapshot: Snapshot, *, working: bool) -> None:
    """`working` is False at the start of a session, when nobody has asked for anything yet."""
    rested = conversation.resting_tree
    if conversation.found_tree is None:
        conversation.begin(snapshot)
    elif rested and rested != snapshot.tree:
        _credit_edits(repo, conversation, rested, snapshot)
    conversation.resting_tree = None if working else snapshot.tree
    conversation.save()
    if working and os.path.exists(repo.local_state("question.json")):
        os.remove(repo.local_state("question.json"))  # outside a work item, the next prompt is the answer


def _credit_edits(repo: Repo, conversation: Conversation, rested: str, snapshot: Snapshot) -> None:
    from donewell.flow.items import one_at_a_time, open_item
    from donewell.flow.ownership import credit_to_person
    from donewell.project.trees import take_files, transplant

    found = conversation.found_tree or rested
    found, entangled = transplant(repo, before=rested, after=snapshot.tree, onto=found)
    # Where both edited the same lines, the person has taken the file over.
    conversation.found_tree = take_files(repo, entangled, source=snapshot.tree, onto=found)
    conversation.found_head, conversation.settled = snapshot.head, snapshot.identity
    conversation.clean_tree = snapshot.tree
    if conversation.was_alone():
        with one_at_a_time(repo):
            if item := open_item(repo):
                credit_to_person(repo, item, rested, snapshot.tree)
