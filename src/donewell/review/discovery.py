"""Finds the reviewing agents and skills in a person's own set-up, and gives each a row in the ledger."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from donewell.documents.text import shortened, words
from donewell.hosts.claude import settings
from donewell.project.change import Change
from donewell.project.errors import DwError
from donewell.project.repo import Repo
from donewell.review.selection import LENSES, Choice

_MOST_SELECTED = 2
_HEAD_CHARACTERS = 20_000
_BY_NAME = r"\b(?:review(?:er)?|audit(?:or)?|critic)\b"
_BY_PURPOSE = r"\b(?:review|audit)(?:s|ing)? (?:\w+ ){0,3}(?:code|changes|diffs?|pull requests?)\b"
# What a reviewer may specialise in: the words that say so, and the files that give it work.
_SUBJECTS = {
    "Python": ("python|django|flask", r"\.py$"),
    "TypeScript or JavaScript": ("typescript|javascript|node ?js", r"\.[cm]?[jt]sx?$"),
    "Go": ("golang|go (?:code|review\\w*)", r"\.go$"),
    "Rust": ("rust", r"\.rs$"),
    "Ruby": ("ruby|rails", r"\.e?rb$"),
    "JVM": ("java|kotlin", r"\.(java|kt)$"),
    "Swift": ("swift|ios", r"\.swift$"),
    "UI": ("react|vue|svelte|css|ui|frontend|accessibility|a11y", r"\.([jt]sx|vue|svelte|s?css|html)$"),
    "database": ("sql|database|migrations?", r"\.(sql|prisma)$|(^|/)migrat\w+/"),
    "infrastructure": ("terraform|docker|kubernetes|devops", r"\.tf$|Dockerfile|^\.github/workflows/"),
}
_LENS_WORDS = {
    "architecture": "architect\\w*",
    "security": "security|vulnerabilit\\w+",
    "simplification": "simpl\\w+|yagni|over engineering",
    "error-handling": "error handling|edge cases|silent failures?",
    "test-coverage": "tests?|coverage",
    "deep-modules": "interfaces?|api design|type design",
    "complexity": "complexity|readability|maintainability",
}


class _Found(NamedTuple):
    source: str  # "agent" or "skill"
    name: str  # as the host knows it
    description: str
    file: str


def discovered_reviewers(repo: Repo, change: Change, *, may_run: bool = True) -> list[Choice]:
    """A specialist is selected if the change has files of its kind. The lenses do a generalist's work."""
    choices: list[Choice] = []
    taken = set(LENSES)
    for found in _reviewers(repo):
        said = words(f"{found.name} {found.description[:300]}")
        has_work, reason = _work_of(_subjects_in(words(found.name)) or _subjects_in(said), change)
        if has_work and not may_run:
            has_work, reason = False, f"{reason}, but it could run someone else's code"
        elif has_work and sum(choice.selected for choice in choices) >= _MOST_SELECTED:
            has_work, reason = False, f"{reason}, but {_MOST_SELECTED} of yours are selected already"
        overlaps = [lens for lens, pattern in _LENS_WORDS.items() if re.search(rf"\b(?:{pattern})\b", said)]
        taken.add(label := label_for(found.name, found.source, taken))
        choices.append(Choice(label, has_work, reason, overlaps, found.source, found.name, found.file))
    return choices


def label_for(name: str, source: str, taken: set[str]) -> str:
    """A name that fits a `Lens:` line, by which the hook files the reply."""
    label = "-".join(re.findall("[a-z]+", name.lower())) or "reviewer"
    while label in taken:
        label += f"-{source}"
    return label


def _subjects_in(said: str) -> list[str]:
    return [name for name, (pattern, _) in _SUBJECTS.items() if re.search(rf"\b(?:{pattern})\b", said)]


def _work_of(subjects: list[str], change: Change) -> tuple[bool, str]:
    for subject in subjects:
        is_its_kind = re.compile(_SUBJECTS[subject][1]).search
        if path := next(filter(is_its_kind, change.paths), None):
            return True, f"it reviews {subject} files, such as {shortened(path)}"
    return False, f"no {subjects[0]} file changed" if subjects else "it is tied to no kind of file"


def _reviewers(repo: Repo) -> list[_Found]:
    """The project's own win over the user's of the same name, as they do in the host."""
    found: dict[tuple[str, str], _Found] = {}
    for prefix, folder in _folders(repo):
        agents = [("agent", path, path.stem) for path in sorted(folder.glob("agent*/**/*.md"))]
        skills = [("skill", path, path.parent.name) for path in sorted(folder.glob("skills/*/SKILL.md"))]
        for source, path, default in [*agents, *skills]:
            front = _front_of(path)
            name, description = prefix + front.get("name", default), front.get("description", "")
            is_reviewer = re.search(_BY_NAME, words(name)) or re.search(_BY_PURPOSE, words(description[:300]))
            is_ours = name.startswith(("dw:", "dw-"))
            if (
                description
                and is_reviewer
                and not is_ours
                and front.get("disable-model-invocation") != "true"
            ):
                found.setdefault((source, name), _Found(source, name, description, str(path)))
    return list(found.values())


def _folders(repo: Repo) -> Iterator[tuple[str, Path]]:
    """Those that hold agents and skills, each with the prefix that the host gives their names."""
    root = Path(repo.root)
    user_config = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
    of_project = [root / name for name in (".claude", ".opencode", ".agents")]
    of_user = [settings.config_folder(), user_config / "opencode", Path.home() / ".agents"]
    yield from (("", folder) for folder in [*of_project, *of_user])
    with suppress(DwError):  # `dw doctor` reports a broken settings file
        yield from ((f"{name}:", folder) for name, folder in settings.enabled_plugins(root))


def _front_of(path: Path) -> dict[str, str]:
    """Line by line, as the hosts read it: real descriptions are often not valid YAML."""
    try:
        with open(path, encoding="utf-8-sig", errors="replace") as file:
            head = file.read(_HEAD_CHARACTERS)
    except OSError:
        return {}
    flat = re.sub(r"(?m)(?: [|>]-?)?\n[ \t]+", " ", head.partition("\n---")[0])
    entries = re.findall(r"(?m)^([\w-]+): *(.+)", flat) if flat.lstrip().startswith("---") else []
    return {key: value.strip(" '\"") for key, value in entries}
