"""One rig for each real host. `support.rig` shows how to use them."""

import json
import re
from typing import ClassVar

from donewell.selftest.rigs.model import call, text_of
from donewell.selftest.rigs.rig import DUMMY_KEY, MODEL_URL
from support.claude import Claude
from support.rig import Rig, put

PRICES = {"input": 3, "output": 15}  # dollars for a million tokens


class OpenCode(Rig):
    host = "opencode"
    installed = ""
    flags: ClassVar = []

    def __init__(self, folder, project):
        super().__init__(folder, project)
        self.link("node")
        self.link("opencode", f"{self.installed}/node_modules/.bin")
        self.config = self.home / ".config" / "opencode"
        switches = ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "SHARE")
        self.env |= {f"OPENCODE_DISABLE_{name}": "1" for name in switches}
        model = {"cost": PRICES | {"cache_read": 0.3}, "limit": {"context": 200_000, "output": 8000}}
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{MODEL_URL}/v1", "apiKey": DUMMY_KEY},
            "models": {"m1": model, "gpt-5.5": model},  # the second edits with patches
        }
        put(self.config / "opencode.json", {"model": "scripted/m1", "provider": {"scripted": provider}})

    def ask(self, prompt, script=(), *flags):
        return self.cli("run", "--format", "json", "--title", "t", *self.flags, *flags, prompt, script=script)


class OpenCode1(OpenCode):
    installed = "opencode1"

    def __init__(self, folder, project):
        super().__init__(folder, project)
        self.seed(self.config)

    @staticmethod
    def seed(folder):
        """The host fetches a package into each of its folders, and offline waits 90 s for it."""
        wanted = {"dependencies": {"@opencode-ai/plugin": "*"}}
        put(folder / "package.json", wanted)
        put(folder / "package-lock.json", {"packages": {"": wanted}})
        (folder / "node_modules").mkdir()

    def _shell(self, command):
        return [call("bash", command=command, description="a command")]

    def _read(self, path):
        return [call("read", filePath=path)]

    def _write(self, path, content):
        return [call("write", filePath=path, content=content)]

    def _delegate(self, agent, prompt):
        return [call("task", subagent_type=agent.replace(":", "-"), description="a task", prompt=prompt)]


class OpenCode2(OpenCode):
    installed = "opencode2"
    flags: ClassVar = ["--standalone"]

    def _shell(self, command):
        return [call("shell", command=command)]

    def _read(self, path):
        return [call("read", path=path)]

    def _write(self, path, content):
        return [call("write", path=path, content=content)]

    def _delegate(self, agent, prompt):
        return [call("subagent", agent=agent.replace(":", "-"), description="a task", prompt=prompt)]


class Omp(Rig):
    host = "omp"
    ready = "π >"

    def __init__(self, folder, project):
        super().__init__(folder, project)
        self.link("bun", "omp/node_modules/.bin")
        self.link("omp", "omp/node_modules/.bin")
        self.config = self.home / ".omp" / "agent"
        cost = PRICES | {"cacheRead": 0.3, "cacheWrite": 0}
        provider = {
            "baseUrl": f"{MODEL_URL}/v1",
            "apiKey": DUMMY_KEY,
            "api": "openai-completions",
            "models": [{"id": "m1", "contextWindow": 200_000, "maxTokens": 8000, "cost": cost}],
        }
        put(self.config / "models.yml", {"providers": {"scripted": provider}})
        settings = {
            "modelRoles": {"default": "scripted/m1"},
            "startup": {"checkUpdate": False, "setupWizard": False},
            "marketplace": {"autoUpdate": "off"},
            "disabledProviders": ["ollama", "llama.cpp", "lm-studio"],
        }
        put(self.config / "config.yml", settings)

    def ask(self, prompt, script=(), *flags):
        return self.cli("-p", "--mode", "json", *flags, prompt, script=script)

    def translate(self, reply, request):
        if reply["type"] == "text" and any(tool["name"] == "yield" for tool in request["tools"]):
            return [call("yield", data=reply["text"])]  # how a subagent ends here
        return super().translate(reply, request)

    def _shell(self, command):
        return [call("bash", command=command)]

    def _read(self, path):
        return [call("read", path=path)]

    def _write(self, path, content):
        return [call("write", path=path, content=content)]

    def _delegate(self, agent, prompt):
        return [call("task", context="a task", tasks=[{"agent": agent.replace(":", "-"), "task": prompt}])]


class Hermes(Rig):
    host = "hermes"
    ready = "❯"  # noqa: RUF001

    def __init__(self, folder, project):
        super().__init__(folder, project)
        self.link("hermes", "hermes/bin")
        self.config = self.home / ".hermes"
        self.env["HERMES_DISABLE_LAZY_INSTALLS"] = "1"
        put(
            self.config / "config.yaml",
            "model:\n  provider: custom\n  default: m1\n  context_length: 200000\n"
            f"  base_url: {MODEL_URL}/v1\n  api_key: {DUMMY_KEY}\n"
            "security:\n  tirith_enabled: false\n  allow_lazy_installs: false\n"
            "model_catalog:\n  enabled: false\n",
        )

    def ask(self, prompt, script=(), *flags):
        return self.cli(*flags, "-z", prompt, script=script)

    def _shell(self, command):
        return [call("terminal", command=command)]

    def _read(self, path):
        return [call("read_file", path=path)]

    def _write(self, path, content):
        return [call("write_file", path=path, content=content)]

    def _delegate(self, agent, prompt):
        return [call("delegate_task", goal=f"Role: {agent.removeprefix('dw:')}\n{prompt}")]


class Codex(Rig):
    host = "codex"

    def __init__(self, folder, project):
        super().__init__(folder, project)
        self.link("node")
        self.link("codex", "codex/node_modules/.bin")
        self.config = self.home / ".codex"
        self.env["SCRIPTED_KEY"] = DUMMY_KEY
        put(
            self.config / "config.toml",
            'model = "gpt-5.5"\nmodel_provider = "scripted"\ncheck_for_update_on_startup = false\n\n'
            "[analytics]\nenabled = false\n\n[features]\nplugins = false\n\n"
            f'[model_providers.scripted]\nname = "scripted"\nbase_url = "{MODEL_URL}/v1"\n'
            'env_key = "SCRIPTED_KEY"\nwire_api = "responses"\n\n'
            f'[projects.{json.dumps(str(self.project))}]\ntrust_level = "trusted"\n',
        )

    def ask(self, prompt, script=(), *flags):
        return self.cli("exec", "--json", "--sandbox", "workspace-write", *flags, prompt, script=script)

    def _shell(self, command):
        return [call("exec_command", cmd=command, login=False, yield_time_ms=30_000)]

    def _read(self, path):
        return self._shell(f"cat '{path}'")

    def _write(self, path, content):
        added = "".join(f"+{line}\n" for line in content.splitlines())
        return [call("apply_patch", freeform=f"*** Begin Patch\n*** Add File: {path}\n{added}*** End Patch")]

    def _delegate(self, agent, prompt):
        def wait(request):
            started = re.findall(r'"agent_id": ?"([\w-]+)"', text_of(request))
            return call("multi_agent_v1.wait_agent", targets=started[-1:], timeout_ms=120_000)

        return [call("multi_agent_v1.spawn_agent", agent_type=agent.replace(":", "-"), message=prompt), wait]


RIGS = {
    "claude": Claude,
    "opencode1": OpenCode1,
    "opencode2": OpenCode2,
    "omp": Omp,
    "hermes": Hermes,
    "codex": Codex,
}
