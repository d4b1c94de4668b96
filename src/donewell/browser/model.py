"""What a visit to a page showed."""

import re
from typing import Literal

import msgspec

from donewell.project.findings import Finding, finding

WIDTHS = {"desktop": 1280, "phone": 390}
SAVED_FILE = re.compile(r"(screenshot|step)[\w-]*\.png|dom\.html")
SITE_VARIABLE = "DW_SANDBOX_SITE"  # set only in the sandbox


class StepResult(msgspec.Struct, frozen=True):
    line: int  # 0 for opening the first page, which no line asked for
    text: str
    status: Literal["passed", "failed", "not run"]
    error: str = ""


class Screenshot(msgspec.Struct, frozen=True):
    name: str  # of its file
    width: int
    path: str


class Visit(msgspec.Struct, kw_only=True):
    steps: list[StepResult] = []
    findings: list[Finding] = []
    screenshots: list[Screenshot] = []
    seconds: float = 0

    @property
    def failure(self) -> StepResult | None:
        return next((step for step in self.steps if step.status == "failed"), None)


class Unavailable(Exception):
    """Nothing could be looked at. That accuses nobody, and rules out a pass."""

    def __init__(self, cause: str, message: str, remedy: str, detail: str = "") -> None:
        super().__init__(f"{message}. {remedy}")
        self.cause, self.parts = cause, (cause, message, remedy, detail)
        self.finding = finding(f"incomplete/{cause}", "notice", f"browser: {message}", remedy, detail=detail)
