"""What one run of one check showed, before any comparison with the base."""

import re
from functools import cached_property
from typing import Literal

import msgspec

from donewell.project.findings import Finding

# Failures that mean "this name is not there", whatever the code behind the name would do.
_MISSING_NAME = re.compile(
    r"^(ImportError|ModuleNotFoundError|NameError|ReferenceError|BuildError)\b"
    r"|^AttributeError.*(module|type object|'(?!NoneType)\w+' object|<.*>)"
    r".* (has no|does not have the) attribute"
    r"|unexpected keyword argument|positional arguments? but|missing \d+ required"
    r"|is not a (function|constructor)|Cannot find (module|package)|does not provide an export"
    r"|Failed to (load url|resolve import)"
)


class TestResult(msgspec.Struct, frozen=True, omit_defaults=True):
    __test__ = False  # not a pytest class, despite its name

    id: str  # as the runner names it; the same in every tree
    status: Literal["passed", "failed", "skipped"]
    path: str | None = None  # from the repository's root
    line: int | None = None
    titles: list[str] = []  # from the outermost class or suite to the test itself, without its parameters
    seconds: float = 0
    error: str = ""  # "Type: message"
    statement: str = ""  # the test's own line at which it failed
    detail: str = ""
    whole_file: bool = False  # a file or package that could not be loaded, so none of its tests ran
    inherited_from: str | None = None  # the file that defines it, if that is another

    @property
    def home(self) -> str | None:
        return self.inherited_from or self.path

    @property
    def lacks_a_name(self) -> bool:
        return bool(_MISSING_NAME.search(self.error))


class Diagnostic(msgspec.Struct, frozen=True, omit_defaults=True):
    path: str
    line: int | None
    message: str
    code: str = ""
    is_warning: bool = False
    source: str = ""  # the text of the line, by which it is known again after a move


class Selection(msgspec.Struct, frozen=True):
    """Test files to run, likeliest to fail first. A runner may run more than this, never less."""

    files: list[str]
    ids: list[str] = []  # if given, only these tests of those files
    whole_files: list[str] = []  # those of the files that `ids` does not narrow

    @classmethod
    def of(cls, tests: list[TestResult]) -> "Selection | None":
        if not all(test.path for test in tests):
            return None
        files = list(dict.fromkeys(test.path for test in tests if test.path))
        return cls(files, [] if any(test.whole_file for test in tests) else [test.id for test in tests])


class Outcome(msgspec.Struct, kw_only=True, dict=True):
    ending: Literal["exited", "timeout", "cancelled", "missing-tool", "unreadable"]
    problem: str = ""  # the cause of a `missing-tool` or an `unreadable` ending
    gap: Finding | None = None  # the whole story of an `unreadable` ending, where the run knows it
    exit_code: int = 0
    seconds: float = 0
    log: str | None = None
    log_is_whole: bool = True
    tests: list[TestResult] | None = None  # None when the tool does not report test by test
    stopped_early: bool = False
    diagnostics: list[Diagnostic] = []
    complaints: list[str] = []  # of an unknown tool: the lines of output that say what is wrong
    tail: str = ""
    cached: bool = False

    @cached_property
    def failures(self) -> list[TestResult]:
        return [test for test in self.tests or [] if test.status == "failed"]

    @property
    def executed(self) -> list[TestResult]:
        return [test for test in self.tests or [] if test.status != "skipped" and not test.whole_file]

    @cached_property
    def by_id(self) -> dict[str, TestResult]:
        return {test.id: test for test in self.tests or []}
