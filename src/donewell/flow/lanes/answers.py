"""Answers the questions that the guard cannot answer from the standard library alone."""

import os
import time

from donewell.flow.lanes import dependencies
from donewell.guard.effects import text_on_disk
from donewell.guard.policy import GuardPolicy
from donewell.project.repo import Repo


class Answers:
    def __init__(self, root: str, policy: GuardPolicy) -> None:
        self.repo = Repo.find(root)
        self.policy = policy

    def conversation_start(self) -> float:
        return time.time()  # outside a conversation, no file is the agent's own

    def item_tier(self) -> int:
        from donewell.flow.items import open_item

        item = open_item(self.repo) if self.repo else None
        return item.tier if item else 0

    def package_fault(self, role: str, folder: str, ecosystem: str, specs: list[str]) -> str:
        return dependencies.package_fault(self.repo, self.policy, role, folder, ecosystem, specs)

    def manifest_fault(self, role: str, path: str, text: str) -> str:
        if not self.repo:
            return ""
        old = text_on_disk(os.path.join(self.repo.root, path))
        return dependencies.manifest_fault(self.repo, self.policy, role, path, old, text)
