"""Writes the scaffold of a document at its conventional path."""

import datetime
import os
import re
import unicodedata
from collections.abc import Collection, Sequence
from pathlib import Path
from string import Template

from donewell.documents.clauses import clauses, without_secrets
from donewell.documents.conventions import project_rules
from donewell.documents.front import yaml_value
from donewell.documents.grammar import EXCLUSIONS
from donewell.documents.paths import FOLDERS, follow, on_disk, present_form
from donewell.documents.reading import read_document
from donewell.documents.research import prepare_research
from donewell.documents.specs import requirement_number, requirement_paths, spec_documents
from donewell.documents.text import words
from donewell.project.errors import DwError
from donewell.project.repo import Repo

TEMPLATES = Path(__file__).parent.parent / "kit" / "templates"
KINDS = ("brainstorm", "spec", "requirement", "adr", "plan", "research", "solution")
DEPTHS = {"brainstorm": ("fast-track", "standard", "full"), "plan": ("minimal", "standard", "comprehensive")}
_NAMES = {
    "brainstorm": "{date}-{slug}-brainstorm",
    "plan": "{date}-{type}-{slug}-plan",
    "research": "{date}-{slug}-research",
    "solution": "{category}/{date}-{slug}",
}
# A template's lines between `?a b` and `?` are kept when one of those words is among the choices.
_OPTIONAL = re.compile(r"^\?([\w -]+)\n(.*?)^\?\n", re.MULTILINE | re.DOTALL)
_FIRST_CRITERION = (
    "AC1: [TODO: something a user can observe, either true or false; one line for each. "
    "End it with (manual) if no test can show it]"
)

Values = dict[str, str | list[str]]


def new_document(
    repo: Repo,
    kind: str,
    title: str,
    *,
    ask: str = "",
    depth: str | None = None,
    output: str = "md",
    brainstorm: str | None = None,
    approach: str | None = None,
    interface: bool = False,
    spec: str | None = None,
    requirements: Sequence[str] = (),
    item: str | None = None,
    change_type: str = "feat",
    fields: Values | None = None,
) -> list[str]:
    """Write the files of a new document, and return their paths. Nothing is ever overwritten.

    `spec` is the folder that a plan takes its criteria from, or that a requirement or an ADR joins.
    `item` names a new spec's folder after a work item. `fields` fills further `$names` of a template.
    """
    kind = "spec" if kind == "requirements" else kind
    title = " ".join(without_secrets(title).split())
    depth = _validate(kind, title, depth)
    spec = _spec_folder(repo, spec) if spec else None
    values: Values = {
        "title": title,
        "slug": slug(title),
        "date": datetime.date.today().isoformat(),
        "ask": without_secrets(ask).strip(),
        "depth": depth,
        "type": slug(change_type),
        "output": "html" if output == "html" else "",
        "spec": spec or "",
        "item": item or "",
        **(fields or {}),
    }
    if kind == "spec":
        files = _spec(repo, values, item, requirements or [title])
    elif kind == "requirement":
        files = _next_requirement(repo, values, spec)
    elif kind == "adr":
        files = {_adr_path(repo, slug(title), spec): _fill("adr", values)}
    else:
        if kind == "plan":
            values |= _from_brainstorm(repo, brainstorm, approach) | _from_ask_and_spec(repo, values, spec)
        if kind == "research":
            values |= prepare_research(repo, " ".join(str(values["ask"]).split()) or title)
        if kind in DEPTHS:
            values["conventions"] = _conventions(repo)
        choices = {depth, output, "interface" if interface else "undecided"}
        values["category"] = slug(str(values.get("category") or "general"))
        name = _NAMES[kind].format_map(values)
        files = {f"{FOLDERS[kind]}/{name}.md": _fill(kind, values, choices)}
    return _write(repo, files)


def slug(title: str) -> str:
    plain = "".join(c for c in unicodedata.normalize("NFKD", title) if not unicodedata.combining(c))
    return "-".join(unicodedata.normalize("NFC", words(plain)).split()[:8])[:50].strip("-") or "untitled"


def _validate(kind: str, title: str, depth: str | None) -> str:
    if kind not in KINDS:
        raise DwError(f"there is no kind of document `{kind}`. Choose from {', '.join(KINDS)}.")
    if not words(title):
        raise DwError(f"a {kind} needs a title. Give a few words that say what it is about.")
    depth = (depth or "standard").lower()
    if kind in DEPTHS and depth not in DEPTHS[kind]:
        raise DwError(f"a {kind} has no depth `{depth}`. Choose from {', '.join(DEPTHS[kind])}.")
    return depth


def _fill(name: str, values: Values, choices: Collection[str] = ()) -> str:
    """A line of front matter whose value is empty is left out."""
    template = (TEMPLATES / f"{name}.md").read_text(encoding="utf-8")
    template = _OPTIONAL.sub(
        lambda part: part[2] if set(part[1].split()).intersection(choices) else "", template
    )
    front, divider, body = template.partition("\n---\n")
    front = Template(front).safe_substitute({key: yaml_value(value) for key, value in values.items()})
    kept = [line for line in front.split("\n") if not re.fullmatch(r'\w+: ""', line)]
    return "\n".join(kept) + divider + Template(body).safe_substitute(values).rstrip() + "\n"


def _write(repo: Repo, files: dict[str, str]) -> list[str]:
    for path in files:
        if existing := present_form(repo, path):
            raise DwError(f"{existing} already exists. Edit it, or choose another title.")
    for path, text in files.items():
        os.makedirs(os.path.dirname(on_disk(repo, path)), exist_ok=True)
        with open(on_disk(repo, path), "x", encoding="utf-8", errors="replace", newline="\n") as file:
            file.write(text)
    return list(files)


def _bullets(texts: Sequence[str]) -> str:
    return "\n".join(f"- {text}" for text in texts)


def _conventions(repo: Repo) -> str:
    rules = project_rules(repo)
    if not rules:
        return "The project has no rules in a CLAUDE.md or AGENTS.md."
    template = Template((TEMPLATES / "conventions.md").read_text(encoding="utf-8"))
    listed = "\n".join(rule.listed_as(number) for number, rule in enumerate(rules, 1))
    return template.substitute(all=f"C1-C{len(rules)}" if len(rules) > 1 else "C1", rules=listed)


def _from_brainstorm(repo: Repo, path: str | None, approach: str | None) -> Values:
    decisions: list[str] = []
    exclusions: list[str] = []
    criteria: list[str] = []
    chosen = approach or ""
    if path:
        brainstorm = read_document(repo, path)
        path, decisions = brainstorm.path, brainstorm.decisions
        excluded = brainstorm.section(*EXCLUSIONS)
        exclusions = [block.text for block in excluded.entries] if excluded else []
        criteria = [f"{criterion.id}: {criterion.text}" for criterion in brainstorm.criteria]
        chosen = _chosen([option.title for option in brainstorm.approaches], chosen)
    return {
        "origin": path or "",
        "approach": chosen,
        "criteria": _bullets(criteria or [_FIRST_CRITERION]),
        "decisions": _bullets(decisions or ["[TODO: each decision that shapes the work, with its reason]"]),
        "exclusions": _bullets(exclusions or ["[TODO: what a reader might expect and will not get]"]),
    }


def _chosen(titles: list[str], approach: str) -> str:
    if not approach or not titles:
        return titles[0] if len(titles) == 1 else approach
    if number := re.fullmatch(r"a?([1-9])", words(approach)):
        matches = titles[int(number[1]) - 1 : int(number[1])]
    else:
        matches = [title for title in titles if words(title) == words(approach)]
        matches = matches or [t for t in titles if words(approach) in words(t) or words(t) in words(approach)]
    if len(matches) != 1:
        raise DwError(
            f'"{approach}" does not name one approach of the brainstorm. It has: {"; ".join(titles)}.'
        )
    return matches[0]


def _from_ask_and_spec(repo: Repo, values: Values, spec: str | None) -> Values:
    rows = [f'"{clause}": [TODO: AC1]' for clause in clauses(str(values["ask"]))]
    guide = (
        '[TODO: answer each clause with its criteria, or "excluded, REASON", or "context"; delete this line]'
    )
    found: Values = {"ledger": f"## The Ask\n\n{guide}\n\n{_bullets(rows)}\n\n" if rows else ""}
    if spec:
        names = [criterion.id for document in spec_documents(repo, spec) for criterion in document.criteria]
        found["criteria"] = f"The units cover those of [the spec](<../../{spec}>): {', '.join(names)}."
    return found


def _spec_folder(repo: Repo, spec: str) -> str:
    found = follow(repo, f"{FOLDERS['requirements']}/", spec)
    if not found or found.startswith("../"):
        raise DwError(f"there is no spec {spec}. Give its folder, or start one with `dw new spec TITLE`.")
    return found if os.path.isdir(on_disk(repo, found)) else os.path.dirname(found)


def _next_number(repo: Repo, folder: str, slug: str) -> int:
    """The number after the highest in a folder, or the one that this slug already has."""
    names = os.listdir(on_disk(repo, folder)) if os.path.isdir(on_disk(repo, folder)) else []
    taken = {int(m[1]): m[2] for name in names if (m := re.match(r"(\d{3,4})-(?!\d\d-\d\d)([^.]*)", name))}
    return next((number for number, name in taken.items() if name == slug), max(taken, default=0) + 1)


def _spec(repo: Repo, values: Values, item: str | None, titles: Sequence[str]) -> dict[str, str]:
    specs, name = FOLDERS["requirements"], str(values["slug"])
    folder = f"{specs}/{item or f'{_next_number(repo, specs, name):03}-{name}'}"
    numbered = list(enumerate((" ".join(title.split()) for title in titles), 1))
    values = values | {
        "index": _bullets([f"[FR{number}](FR{number}.md): {title}" for number, title in numbered]),
        "coverage": _bullets(
            [f"AC{number}: [TODO: the test file, and what it observes]" for number, _ in numbered]
        ),
    }
    files = {f"{folder}/{part}.md": _fill(part, values) for part in ("requirements", "technical", "testing")}
    for number, title in numbered:
        own: Values = {"title": title, "id": f"FR{number}", "criterion": f"AC{number}"}
        files[f"{folder}/FR{number}.md"] = _fill("requirement", values | own)
    return files


def _next_requirement(repo: Repo, values: Values, spec: str | None) -> dict[str, str]:
    if not spec:
        raise DwError("a requirement joins a spec. Name its folder with `--spec`.")
    number = max(map(requirement_number, requirement_paths(repo, spec)), default=0) + 1
    taken = [
        int(c.id[2:]) for part in spec_documents(repo, spec) for c in (*part.criteria, *part.struck_criteria)
    ]
    own: Values = {"id": f"FR{number}", "criterion": f"AC{max(taken, default=0) + 1}"}
    return {f"{spec}/FR{number}.md": _fill("requirement", values | own)}


def _adr_path(repo: Repo, name: str, spec: str | None) -> str:
    if spec:
        return f"{spec}/adr-{name}.md"
    return f"{FOLDERS['adr']}/{_next_number(repo, FOLDERS['adr'], name):04}-{name}.md"
