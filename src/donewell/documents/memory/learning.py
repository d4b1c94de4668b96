"""One learning, as the index and the search for near-duplicates see it."""

import os
import re
from typing import NamedTuple

from donewell.documents.memory.words import paths_in
from donewell.documents.model import Document
from donewell.documents.paths import FOLDERS, stem
from donewell.documents.reading import read_document
from donewell.documents.text import code_spans
from donewell.project.errors import DwError
from donewell.project.repo import Repo

_SYMPTOM_FIELDS = ("symptom", "symptoms", "also_seen_as", "problem", "error", "applies_when")
_KEYWORD_FIELDS = ("tags", "category", "module", "component", "root_cause", "files")
_FILE_FIELDS = ("files", "file", "related_files")
_ADDRESS = re.compile(r"\w+://\S+")
_LINE_NUMBERS = re.compile(r"(?::L?\d[\d,:-]*|#L\d.*|::.*)$")
# `cache.py` is a file and `os.path` is not, which only the ending tells.
_BARE_FILE = re.compile(
    r".+\.(?:py|[cm]?[jt]sx?|go|rs|rb|java|kt|swift|php|cs|cpp|c|h|sh|sql|vue|toml|ya?ml)"
)
_NOT_OURS = re.compile(r"^(?:/|\.\.|\.git/|[\w-]+\.(?:com|org|io|dev|net)/)|node_modules/|site-packages/")


class Learning(NamedTuple):
    title: str
    symptom: str = ""
    keywords: str = ""
    body: str = ""
    cites: frozenset[str] = frozenset()  # every file and folder that it names
    rests_on: tuple[str, ...] = ()  # its `files`, or else those in its module and text


def learning_or_name(repo: Repo, path: str) -> Learning:
    """A file that cannot be read is still found by its name. `dw check` says what is wrong with it."""
    try:
        return learning_in(read_document(repo, path))
    except (DwError, OSError):
        return Learning(_name_in_words(path))


def learning_in(document: Document) -> Learning:
    lines = document.text.split("\n")
    # An error message that was pasted into the front matter is often not valid YAML.
    unparsed = [lines[fault.line - 1] for fault in document.faults if fault.line < document.front_end]
    declared = [_tidy(name) for name in listed(document, *_FILE_FIELDS)]
    module = [_tidy(word) for text in listed(document, "module") for word in text.split()]
    mentioned = _mentioned([*listed(document, "module"), *(block.text for block in document.blocks)])
    folder = os.path.dirname(document.path).removeprefix(FOLDERS["solution"])
    return Learning(
        title=" ".join(document.title.split()) or _name_in_words(document.path),
        symptom="\n".join([*_texts(document, _SYMPTOM_FIELDS), *unparsed]),
        keywords="\n".join([*_texts(document, _KEYWORD_FIELDS), folder, _name_in_words(document.path)]),
        body="\n".join(lines[document.front_end :]),
        cites=frozenset([*declared, *module, *mentioned]) - {""},
        rests_on=tuple(dict.fromkeys(filter(None, declared or mentioned))),
    )


def listed(document: Document, *fields: str) -> list[str]:
    """The entries of fields that people write as a list, or as one text with commas."""
    entries: list[str] = []
    for field in fields:
        texts = _texts(document, (field,))
        entries += texts if isinstance(document.front.get(field), list) else re.split("[,\n]", "".join(texts))
    return [entry.strip() for entry in entries if entry.strip()]


def _texts(document: Document, fields: tuple[str, ...]) -> list[str]:
    values = [document.front.get(field) or [] for field in fields]
    parts = [part for value in values for part in (value if isinstance(value, list) else [value])]
    return [
        " ".join(f"{key}: {value}" for key, value in part.items()) if isinstance(part, dict) else str(part)
        for part in parts
    ]


def _mentioned(texts: list[str]) -> list[str]:
    names = []
    for text in texts:
        quoted = {_tidy(span) for span in code_spans(text)}
        names += [
            name
            for name in map(_tidy, paths_in(_ADDRESS.sub("", text)))
            if "/" in name or (name in quoted and _BARE_FILE.fullmatch(name))
        ]
    return [name for name in names if not _NOT_OURS.search(name)]


def _tidy(path: str) -> str:
    return _LINE_NUMBERS.sub("", path.strip("`,; ").replace("\\", "/")).removeprefix("./").rstrip("/")


def _name_in_words(path: str) -> str:
    name = os.fsencode(os.path.basename(stem(path))).decode(errors="replace")
    return re.sub(r"^\d{4}-\d\d-\d\d-", "", name).replace("-", " ")
