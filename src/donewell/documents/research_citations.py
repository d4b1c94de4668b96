"""Finds the `path:line` citations of a research document, checks them, and makes them permalinks."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from donewell.documents.checks.subject import Subject
from donewell.documents.editing import rewrite
from donewell.documents.model import Document
from donewell.documents.research_permalinks import forge_of, newest_pushed_commit
from donewell.documents.text import CODE_SPAN, without_code
from donewell.project.findings import Finding, counted, listing
from donewell.project.repo import Repo

_LINES = r"(?::L?|#L)(?P<lines>\d{1,9}(?:(?:[-\u2013]|, ?)L?\d{1,9})*)(?::\d+)?"
_IN_CODE = re.compile(rf"(?P<name>.+?){_LINES}")
_IN_PROSE = re.compile(rf"(?<![^\s(\[|*])(?P<name>[\w.@/-]{{1,300}}){_LINES}(?![\w/]|\.\d)")
_LINK = re.compile(r"\[[^\[\]]*\]\((?P<address>[^\s()]*)\)")
_PINNED = re.compile(r"([0-9a-f]{40,64})/")
_REMEDY = "Open the file, and cite a line that it has, with its path from the repository's root."


class Citation(NamedTuple):
    line: int  # of the document
    start: int
    end: int
    name: str  # of the file, as it is written
    numbers: list[int]
    address: str | None  # where it links to, if it is in a link


class Linked(NamedTuple):
    citations: int
    permalinks: int
    why_not: str  # for the rest


class _Files:
    """The project's files, each read once."""

    def __init__(self, repo: Repo) -> None:
        self.repo = repo
        self._lines: dict[str, list[bytes]] = {}

    @cached_property
    def by_name(self) -> dict[str, list[str]]:
        paths = defaultdict(list)
        for path in self.repo.git_list("ls-files", "-z", "--cached", "--others", "--exclude-standard"):
            paths[path.rpartition("/")[2]].append(path)
        return paths

    @cached_property
    def endings(self) -> set[str]:
        return {os.path.splitext(name)[1] for name in self.by_name} - {""}

    def meant_by(self, name: str) -> list[str]:
        """The file at this path, or else those whose path ends in it."""
        name = name.replace("\\", "/")
        if os.path.isfile(place := os.path.join(self.repo.root, name)):
            return [self.repo.relative(place)]
        paths = [path for path in self.by_name.get(name.rpartition("/")[2], []) if path.endswith(f"/{name}")]
        return [path for path in paths if os.path.isfile(os.path.join(self.repo.root, path))]

    def could_be_a_file(self, name: str) -> bool:
        """`localhost:3000`, `example.com:80` and `node:20` are not citations."""
        ending = os.path.splitext(name)[1]
        is_shaped_so = ending in self.endings or ("/" in name and ending[1:2].isalpha())
        return "://" not in name and (bool(self.meant_by(name)) or (is_shaped_so and " " not in name))

    def lines(self, path: str) -> list[bytes]:
        if path not in self._lines:
            self._lines[path] = Path(self.repo.root, path).read_bytes().splitlines()
        return self._lines[path]

    def lines_at(self, versions: set[str]) -> dict[str, list[bytes]]:
        """For each `commit:path` that exists."""
        names = sorted(versions)
        return {
            name: blob.splitlines()
            for name, blob in zip(names, self.repo.read_blobs(names), strict=True)
            if blob
        }


def check(subject: Subject) -> Iterator[Finding]:
    """A permalink is checked at its commit, so it holds however the code moves on."""
    if not subject.repo:
        return
    files = _Files(subject.repo)
    citations = list(_citations(subject.document, files))
    pinned = _pinned_versions(subject.repo, citations)
    earlier = files.lines_at(set(pinned.values()))
    for citation in citations:
        if citation.address in pinned:
            version = earlier.get(pinned[citation.address])
            fault = _past_the_end(citation, version) if version else "its commit does not have that file"
        elif citation.address and "://" in citation.address:
            continue  # another project's code
        else:
            fault = _fault_today(citation, files)
        if fault:
            message = f"`{citation.name}:{'-'.join(map(str, citation.numbers))}`: {fault}."
            yield subject.block("dead-citation", citation.line, message, _REMEDY)


def add_permalinks(repo: Repo, document: Document) -> Linked:
    """Link each citation whose lines are the same at the newest commit that the forge has."""
    files = _Files(repo)
    citations = list(_citations(document, files))
    plain = [found for found in citations if found.address is None and not _fault_today(found, files)]
    linked = sum("://" in (found.address or "") for found in citations)
    if not (forge := forge_of(repo)):
        return Linked(len(citations), linked, "no remote is on GitHub or GitLab")
    if not (commit := newest_pushed_commit(repo, forge.remote)):
        return Linked(len(citations), linked, f"no commit has been pushed to {forge.remote}")
    paths = {found.name: files.meant_by(found.name)[0] for found in plain}
    pushed = files.lines_at({f"{commit}:{path}" for path in paths.values() if not path.startswith("../")})
    lines = document.text.split("\n")
    for found in reversed(plain):
        path, first, last = paths[found.name], min(found.numbers), max(found.numbers)
        if pushed.get(f"{commit}:{path}", [])[first - 1 : last] == files.lines(path)[first - 1 : last]:
            line, address = lines[found.line - 1], forge.permalink(commit, path, first, last)
            link = f"[{line[found.start : found.end]}]({address})"
            lines[found.line - 1] = line[: found.start] + link + line[found.end :]
            linked += 1
    if (text := "\n".join(lines)) != document.text:
        rewrite(repo, document.path, text)
    return Linked(len(citations), linked, f"their lines are not on {forge.remote} as they are here")


def _citations(document: Document, files: _Files) -> Iterator[Citation]:
    """In order. Code fences hold quotations, such as a trace, and the question is the person's."""
    quoted = {line for fence in document.fences for line in range(fence.line, fence.end + 1)}
    if question := document.section("Question"):
        quoted.update(range(question.line, question.end + 1) if question.level > 1 else ())
    for number, line in enumerate(document.text.split("\n"), 1):
        if number <= document.front_end or number in quoted or line.startswith("**Question:**"):
            continue
        prose = without_code(line)
        found = [(span.span(), _IN_CODE.fullmatch(span[2].strip())) for span in CODE_SPAN.finditer(line)]
        found += [(cited.span(), cited) for cited in _IN_PROSE.finditer(prose)]
        links = {at: link["address"] for link in _LINK.finditer(prose) for at in range(*link.span())}
        for (start, end), cited in sorted(found, key=lambda pair: pair[0]):
            if cited and files.could_be_a_file(cited["name"]):
                numbers = [int(digits) for digits in re.findall(r"\d+", cited["lines"])]
                yield Citation(number, start, end, cited["name"], numbers, links.get(start))


def _pinned_versions(repo: Repo, citations: list[Citation]) -> dict[str | None, str]:
    """The `commit:path` behind each permalink into this project."""
    from urllib.parse import unquote

    addresses = {found.address for found in citations if found.address}
    if not addresses or not (forge := forge_of(repo)):
        return {}
    return {
        address: f"{pin[1]}:{unquote(re.split('[?#]', address[pin.end() :])[0])}".partition("\n")[0]
        for address in addresses
        if address.startswith(forge.files_address)
        and (pin := _PINNED.match(address, len(forge.files_address)))
    }


def _fault_today(citation: Citation, files: _Files) -> str | None:
    paths = files.meant_by(citation.name)
    if len(paths) > 1:
        return f"that could be {listing(paths, 3)}"
    return _past_the_end(citation, files.lines(paths[0])) if paths else "there is no such file"


def _past_the_end(citation: Citation, lines: list[bytes]) -> str | None:
    is_inside = min(citation.numbers) >= 1 and max(citation.numbers) <= len(lines)
    return None if is_inside else f"the file has {counted(len(lines), 'line')}"
