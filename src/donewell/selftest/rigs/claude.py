"""The real Claude Code, with a scratch home, a dummy key, a scripted model and no network.

claude = Claude(tmp_path / "host", box.root)
run = claude.ask("go", [shell("touch x"), say("Made it.")], "--plugin-dir", plugin)
run.model.results(), run.model.saw("text"), run.hook_outputs("Stop"), run.session
"""

from pathlib import Path

from donewell.selftest.rigs.model import Block, Reply, Script, call
from donewell.selftest.rigs.rig import DUMMY_KEY, MODEL_URL, Rig, Run

PERMISSIONS = ("--permission-mode", "acceptEdits", "--allowedTools", "Bash,Skill")


class ClaudeRun(Run):
    @property
    def session(self) -> str:
        return str(self.events[-1]["session_id"])

    def hook_results(self, event: str) -> list[Block]:
        responses = [found for found in self.events if found.get("subtype") == "hook_response"]
        return [response for response in responses if response["hook_event"] == event]

    def hook_outputs(self, event: str) -> list[str]:
        return [result["output"] for result in self.hook_results(event)]


class Claude(Rig):
    host = "claude"
    Result = ClaudeRun

    def __init__(self, folder: Path, project: Path) -> None:
        super().__init__(folder, project)
        self.link("claude")
        self.config = self.home / ".claude"
        self.config.mkdir()
        self.env |= {
            "CLAUDE_CONFIG_DIR": self.config,
            "ANTHROPIC_API_KEY": DUMMY_KEY,
            "ANTHROPIC_BASE_URL": MODEL_URL,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "BASH_DEFAULT_TIMEOUT_MS": "280000",  # a busy machine must not change what a test sees
        }

    def ask(self, prompt: str, script: Script = (), *flags: str) -> Run:
        """One headless turn, in which edits, the shell and skills are allowed."""
        output = ("--output-format", "stream-json", "--verbose", "--include-hook-events")
        return self.cli("-p", prompt, *PERMISSIONS, *output, *flags, script=script)

    def _shell(self, command: str) -> list[Reply]:
        return [call("Bash", command=command)]

    def _read(self, path: str) -> list[Reply]:
        return [call("Read", file_path=path)]

    def _write(self, path: str, content: str) -> list[Reply]:
        return [*self._read(path), call("Write", file_path=path, content=content)]  # or it will not overwrite

    def _delegate(self, agent: str, prompt: str) -> list[Reply]:
        task = {"description": "a task", "prompt": prompt, "run_in_background": False}
        return [call("Agent", subagent_type=agent, **task)]
