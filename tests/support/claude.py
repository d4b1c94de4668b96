"""The rig of Claude Code, with an interactive session."""

import json

from donewell.selftest.rigs import claude
from donewell.selftest.rigs.claude import PERMISSIONS
from donewell.selftest.rigs.rig import DUMMY_KEY
from support.rig import Rig


def program(path, body):
    """Write a shell script, never through a link to a real program."""
    path.unlink(missing_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)


class Claude(claude.Claude, Rig):
    ready = "accept edits on"

    def interactive(self, script=(), *flags):
        self._answer_first_run_dialogs()
        return super().interactive(script, *PERMISSIONS, *flags)

    def _answer_first_run_dialogs(self):
        path = self.config / ".claude.json"
        answers = {
            "hasCompletedOnboarding": True,
            "customApiKeyResponses": {"approved": [DUMMY_KEY], "rejected": []},
            "projects": {str(self.project): {"hasTrustDialogAccepted": True}},
        }
        path.write_text(json.dumps((json.loads(path.read_text()) if path.exists() else {}) | answers))
