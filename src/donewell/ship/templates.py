"""The repository's own request template. It ends the description, blank, and from then on is the author's."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from donewell.project.change import decode
from donewell.project.repo import Repo
from donewell.ship.destination import Target
from donewell.ship.markdown import lines_and_fences, outside_code, plain
from donewell.ship.preserved import TEMPLATE_MARK
from donewell.ship.remotes import site_of

LONGEST_TEMPLATE = 16_000
_NOTE = "_This repository's template follows. Donewell fills in none of it._"
_GITLAB = ".gitlab/merge_request_templates/"
_GITHUB = (".github/", "", "docs/")  # the first wins
_NAME = "pull_request_template"
_MOST_TEMPLATES = 30
_TICK = r"^([ \t>]*+(?:[-+*]|\d+[.)])[ \t]++)\[[xX]\]"
_CLOSES_AN_ISSUE = r"(?i)\b(?:clos|fix|resolv|implement)\w{0,3}:? +[\w/.-]{0,200}#\d+"
_COMMIT_VARIABLE = r"%\{(?:\w*commit\w*|co_authored_by)\}"  # GitLab's. The text above says all that


class Template(NamedTuple):
    path: str
    text: str

    @property
    def is_gitlabs(self) -> bool:
        return self.path.startswith(_GITLAB)

    @property
    def is_default(self) -> bool:
        """The forge offers it unasked."""
        stem = self.path.rpartition("/")[2].partition(".")[0].lower()
        return stem in (_NAME, "default")


def templates_for(repo: Repo, target: Target | None, fallback: str) -> list[Template]:
    """From the default branch, where the forges read them. Without one, from the `fallback` revision."""
    default = target and target.default and f"refs/remotes/{target.remotes.target}/{target.default}"
    found = _templates_in(repo, default or fallback)
    site = site_of(repo, target.remotes.target) if target and found else None
    return [template for template in found if not site or template.is_gitlabs == site.is_gitlab]


def _templates_in(repo: Repo, revision: str) -> list[Template]:
    """In the places that GitHub and GitLab document, in their order."""
    entries = _entries(repo, revision, [*_GITHUB, _GITLAB])
    names = [_NAME + ending for ending in ("", ".md", ".markdown", ".txt")]
    wanted = [folder + name for folder in _GITHUB for name in names]
    spelled = {path.lower(): path for path in entries}
    places = [spelled[path] for path in wanted if path in spelled]
    folders = [f"{path}/" for path in places if entries[path] == "040000"]
    entries |= _entries(repo, revision, folders) if folders else {}
    choices = [
        path for path in entries if path.startswith((*folders, _GITLAB)) and path[-3:].lower() == ".md"
    ]
    paths = [path for path in places + choices if entries[path].startswith("100") and "\n" not in path]
    contents = repo.read_blobs([f"{revision}:{path}" for path in paths[:_MOST_TEMPLATES]])
    return [Template(path, decode(content or b"")) for path, content in zip(paths, contents, strict=False)]


def usual_one(templates: list[Template]) -> Template | None:
    """The default, or the only one. Among several, only the author knows which applies."""
    defaults = [template for template in templates if template.is_default]
    return next(iter(defaults or (templates if len(templates) == 1 else [])), None)


def blank_form(template: Template, branch: str, base: str) -> str:
    """As the team wrote it, but that it ticks no box and its example closes no issue."""
    text = plain(template.text).strip()
    if template.is_gitlabs:
        text = re.sub(_COMMIT_VARIABLE, "", text)
        text = text.replace("%{source_branch}", branch).replace("%{target_branch}", base)
    lines = [line if fence else _without_claims(line) for line, fence in lines_and_fences(text)]
    return f"{TEMPLATE_MARK}\n\n---\n\n{_NOTE}\n\n{''.join(lines).strip()}" if text.strip() else ""


def form_start(description: str, templates: Iterable[Template], own_headings: Iterable[str]) -> int | None:
    """Where a template begins that a person put into a description themselves."""
    own = re.search(r"\bGate: \**(?:pass|incomplete)", description)
    landmarks = {_landmark(line) for template in templates for line in template.text.split("\n")}
    landmarks -= {"", *(map(_landmark, own_headings) if own else ())}
    position = 0
    for line, _ in lines_and_fences(description):
        if _landmark(line) in landmarks and (not own or position > own.start()):
            return position if own else 0
        position += len(line)
    return None


def _landmark(line: str) -> str:
    """The words of a heading, a box, a hint or a label, which stay when a person fills the form in."""
    is_form = re.match(r"\s*(?:#|<!--|\*\*|[-+*] +\[)", line) or line.rstrip().endswith((":", "?"))
    return " ".join(re.findall(r"\w{2,}", line.lower())) if is_form else ""


def _without_claims(line: str) -> str:
    unticked = re.sub(_TICK, r"\1[ ]", line)
    return outside_code(unticked, lambda part: re.sub(_CLOSES_AN_ISSUE, r"`\g<0>`", part))


def _entries(repo: Repo, revision: str, folders: list[str]) -> dict[str, str]:
    """The mode of each path directly in those folders."""
    rows = repo.git_list("ls-tree", "-z", revision, "--", *(folder or "." for folder in folders))
    return {row.partition("\t")[2]: row[:6] for row in rows}
