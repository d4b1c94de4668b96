"""The ten roles, and where each may write when the project says nothing."""

from donewell.guard.globs import covers

# A lane may name one of these in place of a path.
PATH_SETS = {
    "@tests": """
        **/test/ **/tests/ **/__tests__/ **/__mocks__/ **/__snapshots__/ **/testdata/ **/e2e/ **/cypress/
        test_*.py *_test.py *_test.go *_spec.rb *.snap **/conftest.py **/test.py **/tests.py **/test.rs
        **/tests.rs **/test.[jt]s **/tests.[jt]s **/test.[cm][jt]s **/tests.[cm][jt]s
        *[._-]test.[jt]s *[._-]test.[jt]sx *[._-]test.[cm][jt]s *[._-]test-d.ts
        *[._-]spec.[jt]s *[._-]spec.[jt]sx *[._-]spec.[cm][jt]s
        **/Tests/ **/*.Tests/ **/androidTest/ **/spec/**/*.rb *_test.c *_test.cc *_test.cpp""",
    "@docs": "docs/ doc/ *.md *.mdx *.rst *.adoc README* CHANGELOG* CHANGES*",
    "@workflow": """
        docs/research/ docs/brainstorms/ docs/specs/ docs/plans/ docs/reviews/ docs/qa/
        docs/design-reviews/ docs/pipeline/ docs/backlog.md docs/design-system.md""",
}
_SPOKEN = {"**": "everything", "@tests": "tests", "@docs": "docs", "@workflow": "specs, plans and reviews"}
WORKPLACES = ".dw-lanes"  # holds a worktree for each role that works beside another
READ_ONLY = ("locator", "researcher", "reviewer")
_PRODUCT = ["**", "!@tests", "!@workflow"]
DEFAULT_LANES: dict[str, list[str]] = {
    **{role: [] for role in READ_ONLY},
    "test-writer": ["@tests"],
    "implementer": _PRODUCT,
    "frontend": _PRODUCT,
    "backend": _PRODUCT,
    "designer": ["docs/specs/", "docs/design-system.md", "docs/design-reviews/"],
    "qa": ["@tests", "docs/qa/"],
    "writer": ["@docs", "!@tests", "!@workflow"],
}
# What a `.claude/lanes.json` calls the same roles.
OTHER_NAMES = {
    "ux-designer": "designer",
    "frontend-developer": "frontend",
    "backend-developer": "backend",
    "qa-engineer": "qa",
    "technical-writer": "writer",
}


def role_of(agent: str, configured: set[str]) -> str | None:
    """The role behind an agent's name. Another plugin's `reviewer` is one only if it was given a lane."""
    plugin, _, name = agent.rpartition(":")
    for candidate in (agent, name, OTHER_NAMES.get(name)):
        if candidate in configured:
            return candidate
    return name if plugin in ("", "dw") and name in DEFAULT_LANES else None


def includes(patterns: list[str], path: str) -> bool:
    """The last pattern that covers the path decides. One that starts with `!` takes the path out."""
    for pattern in reversed(patterns):
        name = pattern.removeprefix("!")
        members = PATH_SETS[name].split() if name in PATH_SETS else [name]
        if any(covers(member, path) for member in members):
            return name == pattern
    return False


def in_words(pattern: str) -> str:
    name = pattern.removeprefix("!")
    return "not " * (name != pattern) + _SPOKEN.get(name, name)
