"""A tool call in terms that fit any host, and all that a rule needs in order to judge it."""

import os

from donewell.guard.checkout import Checkout
from donewell.guard.effects import Effects, Run, text_on_disk
from donewell.guard.host import current_host
from donewell.guard.paths import UNKNOWN, inside, readable, real
from donewell.guard.policy import GuardPolicy
from donewell.guard.roles import WORKPLACES, role_of

TYPE_CHECKING = False  # hooks cannot afford to import `typing`
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Protocol

    class Engine(Protocol):
        """Answers that are slow to get, and that few calls need."""

        def item_tier(self) -> int: ...

        def conversation_start(self) -> float: ...

        def package_fault(self, role: str, folder: str, ecosystem: str, specs: list[str]) -> str: ...

        def manifest_fault(self, role: str, path: str, text: str) -> str: ...


_TEMP_FOLDERS = ("/tmp", "/var/tmp", "/private/tmp", "/var/folders", "/private/var/folders", "/dev/shm")


class ToolCall:
    """`kind` is shell, patch, read, write, edit or other. `subject` is the command, the patch or the path.

    `agent` is the agent's name. `agent_id` is empty for the main agent, which may still have a name.
    """

    def __init__(self, kind: str, subject: str, cwd: str, agent: str = "", agent_id: str = "") -> None:
        self.kind = kind
        self.subject = subject
        self.cwd = cwd.replace(os.sep, "/")
        self.agent = agent
        self.agent_id = agent_id
        self.tool = ""  # its name in a role's list of tools
        self.may_not_be_bash = False
        self.new_text: Callable[[], str] | None = None  # the file's content after a write or an edit


class Objection:
    """`decision` is `deny`, or `ask` where the person might want it."""

    def __init__(self, rule: str, decision: str, reason: str, run: Run | None = None) -> None:
        self.rule = rule
        self.decision = decision
        self.reason = readable(reason, limit=1500)
        self.run = run


class Case:
    def __init__(
        self, call: ToolCall, checkout: Checkout | None, policy: GuardPolicy, engine: "Engine"
    ) -> None:
        self.call = call
        self.checkout = checkout
        self.policy = policy
        self.engine = engine
        self.host = current_host()
        self.effects = Effects()
        self.root = real(checkout.root if checkout else call.cwd)
        self.home = real(os.path.expanduser("~"))
        self.role = role_of(call.agent, policy.configured_roles)
        if self.role and os.path.isdir(workplace := f"{self.root}/{WORKPLACES}/{self.role}"):
            self.root = workplace
        self.folder = self.relative(real(call.cwd)) or ""

    @property
    def item_is_open(self) -> bool:
        return bool(self.checkout and os.path.exists(self.checkout.local_state("item")))

    @property
    def step(self) -> list[str]:
        """The roles whose step it is, then the folders in which anyone may write. Empty for a free step."""
        path = self.checkout.local_state("item-step") if self.checkout else ""
        return text_on_disk(path).splitlines() if os.path.exists(path) else []

    def runs_of(self, *programs: str) -> list[Run]:
        return [run for run in self.effects.runs if run.program in programs]

    def relative(self, path: str) -> str | None:
        """From the project's root, or None for a path outside it."""
        return path[len(self.root) :].lstrip("/") if inside(self.root, path) else None

    def shown(self, path: str) -> str:
        if (inner := self.relative(path)) is not None:
            return readable(inner.removesuffix(f"/{UNKNOWN}") or ".")
        return readable("~" + path[len(self.home) :] if inside(self.home, path) else path)

    def place_of(self, path: str) -> str:
        """One of project, scratch, device, unknown and outside."""
        if path.startswith(UNKNOWN):
            return "unknown"
        if inside(self.root, path) and (self.checkout or self.root not in ("/", self.home)):
            return "project"
        given = [real(os.environ[name]) for name in ("TMPDIR", "TEMP") if os.environ.get(name)]
        temp = max(
            (folder for folder in (*_TEMP_FOLDERS, *given) if inside(folder, path)), key=len, default=""
        )
        if temp and path != temp and not (inside(temp, self.home) and inside(self.home, path)):
            return "scratch"
        return "device" if path.startswith("/dev/") else "outside"

    def place_of_run(self, run: Run) -> str:
        return self.place_of(self.effects.resolve(run.cwd))

    def is_new(self, path: str) -> bool:
        """Whether the file was written during this conversation."""
        return os.path.lexists(path) and os.lstat(path).st_mtime >= self.engine.conversation_start()
