"""The difference between two trees, file by file and line by line."""

import re
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, NamedTuple

from donewell.project.repo import Repo

if TYPE_CHECKING:
    from donewell.project.kinds import Kind

MAX_TEXT_BYTES = 2_000_000  # a larger file is treated like a binary one: changed, but not read
_MOST_NAMED = 100  # on git's command line
_HASH = re.compile("[0-9a-f]{40,64}")
_HUNK_OR_FILE = re.compile(
    rb"^(?:index (\w+)\.\.(\w+)|@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@)", re.MULTILINE
)


class Entry(NamedTuple):
    """One side of a changed file."""

    path: str
    mode: str
    blob: str

    @property
    def is_file(self) -> bool:
        return self.mode.startswith("100")  # neither a symbolic link nor a submodule


class Hunk(NamedTuple):
    """The line numbers, from 1, that one edit removed and added."""

    removed: range
    added: range


class ChangedFile:
    def __init__(self, change: "Change", old: Entry | None, new: Entry | None) -> None:
        self._change = change
        self.old = old
        self.new = new
        self.path = new.path if new else old.path if old else ""

    @cached_property
    def kind(self) -> "Kind":
        from donewell.project.kinds import kind_of

        return kind_of(self.path)

    @cached_property
    def language(self) -> str | None:
        from donewell.project.kinds import language_of

        return language_of(self.path)

    @property
    def old_text(self) -> str:
        """Empty when the file is new, binary or too large to read."""
        return self._change.texts.get(self.old.blob, "") if self.old else ""

    @property
    def new_text(self) -> str:
        return self._change.texts.get(self.new.blob, "") if self.new else ""

    @cached_property
    def hunks(self) -> list[Hunk]:
        if self.old and self.new:
            return self._change.hunks.get((self.old.blob, self.new.blob), [])
        removed, added = len(lines_of(self.old_text)), len(lines_of(self.new_text))
        return [Hunk(range(1, removed + 1), range(1, added + 1))]

    @cached_property
    def added_lines(self) -> set[int]:
        return {line for hunk in self.hunks for line in hunk.added}

    @cached_property
    def removed_lines(self) -> set[int]:
        return {line for hunk in self.hunks for line in hunk.removed}


class Change:
    """Reads git's objects only, so it stays true while the working tree moves on."""

    def __init__(self, repo: Repo, base: str, tree: str, *, renames: bool = True) -> None:
        self.repo = repo
        self.base = base
        self.tree = tree
        self._options = ["-r", "--find-renames" if renames else "--no-renames", base, tree]

    @cached_property
    def files(self) -> list[ChangedFile]:
        if self.base == self.tree:
            return []
        files = []
        are_hashes = _HASH.fullmatch(self.base) and _HASH.fullmatch(self.tree)
        fields = iter((_differences_once if are_hashes else _differences)(self.repo, *self._options))
        for header in fields:
            old_mode, new_mode, old_blob, new_blob, status = header[1:].split(" ")
            old_path = next(fields)
            new_path = next(fields) if status.startswith("R") else old_path
            old = None if status == "A" else Entry(old_path, old_mode, old_blob)
            new = None if status == "D" else Entry(new_path, new_mode, new_blob)
            files.append(ChangedFile(self, old, new))
        return files

    @cached_property
    def paths(self) -> list[str]:
        """Every path that differs, both names of a renamed file included."""
        return sorted({entry.path for file in self.files for entry in (file.old, file.new) if entry})

    @cached_property
    def texts(self) -> dict[str, str]:
        entries = [entry for file in self.files for entry in (file.old, file.new) if entry and entry.is_file]
        if not entries:
            return {}
        blobs = sorted({entry.blob for entry in entries})
        sizes = self.repo.git(
            "cat-file", "--buffer", "--batch-check=%(objectsize)", stdin="\n".join(blobs).encode()
        )
        small = [
            blob
            for blob, size in zip(blobs, sizes.split("\n"), strict=True)
            if size.isdigit() and int(size) <= MAX_TEXT_BYTES
        ]
        contents = zip(small, self.repo.read_blobs(small), strict=True)
        return {blob: decode(content) for blob, content in contents if content and b"\0" not in content}

    @cached_property
    def hunks(self) -> dict[tuple[str, str], list[Hunk]]:
        # Keyed by blobs, because git quotes odd paths in a patch.
        patch = self.repo.git_bytes(
            *("-c", f"core.bigFileThreshold={MAX_TEXT_BYTES}", "diff-tree", "--unified=0", "--full-index"),
            *("--diff-filter=MR", "--ignore-cr-at-eol", "--no-ext-diff", "--no-textconv", *self._options),
        )
        hunks: dict[tuple[str, str], list[Hunk]] = {}
        current: list[Hunk] = []
        for old_blob, new_blob, old_start, old_count, new_start, new_count in _HUNK_OR_FILE.findall(patch):
            if old_blob:
                current = hunks[old_blob.decode(), new_blob.decode()] = []
            else:
                current.append(Hunk(_span(old_start, old_count), _span(new_start, new_count)))
        return hunks

    def only(self, files: list[ChangedFile]) -> "Change":
        """The same change, of which no more is read than these files need."""
        if len(files) > _MOST_NAMED or len(files) == len(self.files):
            return self
        part = Change(self.repo, self.base, self.tree)
        part.files = [ChangedFile(part, file.old, file.new) for file in files]
        part._options = [*self._options, "--", *(f":(literal){path}" for path in part.paths)]
        return part

    def read(self, tree: str, paths: list[str]) -> dict[str, str]:
        """The text of files in `self.base` or `self.tree`, changed or not. Absent ones are left out."""
        paths = [path for path in paths if "\n" not in path]
        contents = self.repo.read_blobs([f"{tree}:{path}" for path in paths])
        return {path: decode(text) for path, text in zip(paths, contents, strict=True) if text is not None}


def _differences(repo: Repo, *options: str) -> list[str]:
    # Git would load the whole index, which comparing two trees does not need.
    return repo.git_list("diff-tree", "-z", *options, index=repo.local_state("no-index"))


_differences_once = lru_cache(maxsize=8)(_differences)  # one command often compares the same two trees again


def decode(content: bytes) -> str:
    return content.decode("utf-8-sig", errors="replace").replace("\r\n", "\n")


def lines_of(text: str) -> list[str]:
    """Lines as git counts them. `str.splitlines` would also break at a form feed."""
    return text.removesuffix("\n").split("\n") if text else []


def _span(start: bytes, count: bytes) -> range:
    return range(int(start), int(start) + int(count or 1))
