"""Reads `.dev-workflows.toml` into typed values, and explains what is wrong with it."""

import re
from typing import Annotated, Literal

import msgspec

from donewell.project.app_config import App
from donewell.project.errors import DwError
from donewell.project.guard_config import Dependencies, GuardSettings, Lane
from donewell.project.loop_config import Loop
from donewell.project.models_config import ModelSettings

CONFIG_NAME = ".dev-workflows.toml"
MAX_CONFIG_BYTES = 200_000

Tier = Annotated[int, msgspec.Meta(ge=0, le=3)]
Seconds = Annotated[float, msgspec.Meta(gt=0, le=86_400)]
Command = Annotated[str, msgspec.Meta(pattern=r"\S")]
CheckKind = Literal["lint", "test", "build", "security", "audit"]

# A check's name says what it is, so that the short form needs no other key.
_KIND_BY_WORD: dict[str, CheckKind] = {
    **dict.fromkeys(("test", "tests", "pytest", "unit", "integration", "e2e"), "test"),
    **dict.fromkeys(("security", "sast", "semgrep", "bandit"), "security"),
    **dict.fromkeys(("audit", "vulnerabilities"), "audit"),
    "build": "build",
}
_TIER_BY_KIND = {"lint": 0, "test": 0, "build": 2, "security": 2, "audit": 3}


class Table(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A table of the config file. An unknown key is an error, so that a typo cannot pass unseen."""


class CheckOptions(Table, frozen=True):
    command: Command | None = None
    kind: CheckKind | None = None
    tier: Tier | None = None
    inputs: list[str] = []
    report: str | None = None
    timeout: Seconds = 600


class GateSettings(Table, frozen=True):
    coverage: Annotated[float, msgspec.Meta(ge=0, le=100)] = 80
    mutation_seconds: Annotated[float, msgspec.Meta(ge=0, le=3600)] = 30
    stop_seconds: Annotated[float, msgspec.Meta(gt=0, le=840)] = 180
    attempts: Annotated[int, msgspec.Meta(ge=1, le=20)] = 3


class Check(msgspec.Struct, frozen=True, kw_only=True):
    name: str
    folder: str  # the project's, from the repository's root
    command: str
    kind: CheckKind
    tier: int
    inputs: list[str]
    report: str | None
    timeout: float
    app: App | None = None  # for the check that follows the steps files. Its command starts the app

    @property
    def label(self) -> str:
        return f"{self.folder}:{self.name}" if self.folder else self.name


class Config(Table, frozen=True):
    version: int = 1
    needs: list[str] = []
    commits: Literal["per-unit", "on-approval"] = "per-unit"
    commands: dict[str, Command] = {}
    checks: dict[str, CheckOptions] = {}
    format: dict[str, Command] = {}
    gate: GateSettings = GateSettings()
    guard: GuardSettings = msgspec.field(default_factory=GuardSettings)
    app: App | None = None
    lanes: dict[str, Lane] = {}
    dependencies: Dependencies = msgspec.field(default_factory=Dependencies)
    models: ModelSettings = msgspec.field(default_factory=ModelSettings)
    loop: Loop | None = None

    @property
    def all_commands(self) -> dict[str, str]:
        return self.commands | ({self._steps_check: self.app.start} if self.app else {})

    @property
    def _steps_check(self) -> str:
        """The name of the check that follows the steps files. A project may have a `browser` of its own."""
        is_taken = "browser" in self.commands or self.checks.get("browser", CheckOptions()).command
        return "browser-steps" if is_taken else "browser"

    def checks_in(self, folder: str) -> list[Check]:
        checks = []
        commands = self.all_commands
        for name in dict.fromkeys([*commands, *self.checks]):
            options = self.checks.get(name, CheckOptions())
            app = self.app if name == self._steps_check else None
            kind = "test" if app else options.kind or _kind_named(name)
            checks.append(
                Check(
                    name=name,
                    folder=folder,
                    command=options.command or commands[name],
                    kind=kind,
                    tier=_TIER_BY_KIND[kind] if options.tier is None else options.tier,
                    inputs=options.inputs,
                    report=options.report,
                    timeout=options.timeout,
                    app=app,
                )
            )
        return checks


def parse_config(text: str, source: str = CONFIG_NAME) -> Config:
    """`source` names the file in errors."""
    import tomllib

    if len(text) > MAX_CONFIG_BYTES:
        raise DwError(f"{source} is larger than {MAX_CONFIG_BYTES:,} bytes, the limit for a config file.")
    try:
        data = tomllib.loads(text.replace("\u00a0", " "))  # as pasted from a web page
    except tomllib.TOMLDecodeError as error:
        raise DwError(f"{source} is not valid TOML: {error}.") from None
    if isinstance(data.get("version"), int) and data["version"] != 1:
        raise DwError(f"{source} has `version = {data['version']}`; this release reads 1. Upgrade Donewell.")
    try:
        config = msgspec.convert(data, Config)
    except msgspec.ValidationError:
        from donewell.project.config_faults import describe_faults

        raise DwError(f"{source}: {describe_faults(data, Config)}") from None
    for name, options in config.checks.items():
        if not options.command and name not in config.all_commands:
            from donewell.project.config_faults import suggestion

            raise DwError(
                f"{source}: [checks.{name}] has no command.{suggestion(name, list(config.commands))} "
                f'Add `command = "..."` there, or `{name} = "..."` under [commands].'
            )
    return config


def _kind_named(name: str) -> CheckKind:
    words = re.split(r"[\W_]+", name.lower())
    if "lint" in words or "types" in words:
        return "lint"
    return next((_KIND_BY_WORD[word] for word in words if word in _KIND_BY_WORD), "lint")
