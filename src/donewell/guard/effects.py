"""What a tool call will do: the programs that it runs, and the paths that it touches."""

import os

from donewell.guard.arguments import fits
from donewell.guard.limits import clock
from donewell.guard.paths import DOWNLOADED, UNKNOWN, absolute, real, standing_for
from donewell.guard.shell.syntax import NotShell

TYPE_CHECKING = False  # hooks cannot afford to import `typing`
if TYPE_CHECKING:
    from collections.abc import Callable

    from donewell.guard.shell.analyser import Shell

_LARGEST_FILE = 1_000_000
# The other actions change something: write, append, edit, generate, touch, mkdir, revert, move, delete.
# `read` shows or sends the content, `load` puts it in variables, `search` tells where a pattern is,
# and `peek` only counts or tests it.
LOOKING = ("read", "load", "search", "peek")


class Stream:
    """Text in a pipe or a file. It is worked out only if someone asks, since that may walk a folder."""

    def __init__(self, source: "str | Callable[[], str]" = UNKNOWN, lists_files: bool = False) -> None:
        self._source = source
        self.lists_files = lists_files

    @property
    def text(self) -> str:
        clock.check()
        if not isinstance(self._source, str):
            produce, self._source = self._source, UNKNOWN
            self._source = produce()
        return self._source

    def scrambled(self) -> "Stream":
        """After an unknown filter. A download stays a download, and a list of files stays in its folder."""
        if self.lists_files:
            return Stream(lambda: standing_for(self.text.splitlines()), True)
        return Stream(lambda: DOWNLOADED if DOWNLOADED in self.text else UNKNOWN)


class Access:
    """`tree` takes in everything below the path. `content` is what gets written, where that is known."""

    def __init__(
        self, action: str, path: str, run: "Run | None", tree: bool = False, content: Stream | None = None
    ) -> None:
        self.action = action
        self.path = path
        self.run = run
        self.tree = tree
        self.content = content


class Effects:
    def __init__(self) -> None:
        self.runs: list[Run] = []
        self.accesses: list[Access] = []
        # What earlier parts of the same command will have made by the time that later parts run.
        self.written: dict[str, Stream] = {}
        self.appended: dict[str, list[Stream]] = {}
        self.links: dict[str, str] = {}
        self.folders: set[str] = set()
        self.entries_left = 20_000  # how many more names globs and `find` may look at
        self.characters_made = 0

    @property
    def changes(self) -> list[Access]:
        clock.check()
        return [access for access in self.accesses if access.action not in LOOKING]

    def add(
        self,
        action: str,
        path: str,
        run: "Run | None" = None,
        tree: bool = False,
        content: Stream | None = None,
    ) -> None:
        """`path` is absolute. Deleting or moving a link leaves its target alone."""
        path = self.resolve(path, follow=action not in ("delete", "move"))
        self.accesses.append(Access(action, path, run, tree, content))
        if action == "mkdir":
            self.folders.add(path)
        elif action == "append" and content:
            self.appended.setdefault(path, []).append(content)
        elif action == "write":
            self.written[path] = content or Stream()
            self.appended.pop(path, None)

    def resolve(self, path: str, follow: bool = True) -> str:
        clock.check()
        path = real(path, follow)
        for link, target in self.links.items():
            if path.startswith(f"{link}/") or (follow and path == link):
                return real(target + path[len(link) :])
        return path

    def is_folder(self, path: str) -> bool:
        return os.path.isdir(path) or self.resolve(path) in self.folders

    def content_of(self, path: str) -> Stream:
        path = self.resolve(path)
        start = self.written.get(path) or Stream(lambda: text_on_disk(path))
        return joined([start, *self.appended.get(path, [])])

    def made_here(self, path: str) -> Stream | None:
        """The content of a file that an earlier part of the same command wrote."""
        return self.content_of(path) if self.resolve(path) in self.written else None

    def entries_in(self, folder: str) -> "list[os.DirEntry[str]]":
        if self.entries_left <= 0:
            return []
        try:
            entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
        except OSError:
            return []
        self.entries_left -= len(entries) + 1
        return entries


class Run:
    """One program, started. The tables in `programs` describe what it does by calling these methods."""

    def __init__(self, shell: "Shell", words: list[str], stdin: Stream, settings: dict[str, str]) -> None:
        self.shell = shell
        self.effects = shell.effects
        self.position = len(shell.effects.runs)
        self.typed = words[0]
        self.program = program_name(words[0])
        self.arguments = words[1:]
        self.cwd = shell.cwd
        self.stdin = stdin
        self.settings = settings  # environment variables that the command sets for it
        self.variables_used: list[str] = []
        self.code = ""  # an inline script
        self.is_captured = shell.is_captured  # its output goes into a substitution, a pipe or a file
        self.hides_input = False  # it prints only counts, names or sums of what it reads
        self.understood = False  # all that it changes is on record

    def __str__(self) -> str:
        return " ".join([self.program, *self.arguments])

    @property
    def earlier_git(self) -> "list[Run]":
        """The git commands shortly before this one."""
        return [
            run
            for run in self.effects.runs[max(self.position - 50, 0) : self.position]
            if run.program == "git"
        ]

    def fits(self, pattern: str) -> bool:
        """A pattern for `arguments.fits`, behind the program's name."""
        clock.check()
        programs, _, rest = pattern.strip().partition(" ")
        return self.program in map(program_name, programs.split("|")) and fits(rest, self.arguments)

    def path(self, name: str) -> str:
        return absolute(name, self.cwd)

    def does(self, action: str, *names: str, tree: bool = False, content: Stream | None = None) -> None:
        for name in names:
            if name and name != "-":
                self.effects.add(action, self.path(name), self, tree, content)

    def input_from(self, names: list[str]) -> Stream:
        """The files' content, or standard input when there are none."""
        streams = [self.stdin if name == "-" else self.effects.content_of(self.path(name)) for name in names]
        return joined(streams) if streams else self.stdin

    def starts(self, words: list[str], *, folder: str = ".", stdin: Stream | None = None) -> Stream:
        self.understood = True
        return self.shell.child(self.path(folder), self.settings).launch(words, stdin or self.stdin, {})

    def interprets(self, script: str, arguments: list[str] | None = None, name: str = "sh") -> Stream:
        self.understood = True
        child = self.shell.child(self.cwd, self.settings)
        child.set_arguments(arguments or [])
        child.variables["0"] = [name]
        return child.interpret(script, self.stdin)

    def tries(self, text: str) -> None:
        """Follow text that may be a shell command, or only a piece of one."""
        try:
            self.shell.child(self.cwd, self.settings).interpret(text, self.stdin)
        except NotShell:
            self.understood = False


def joined(streams: list[Stream]) -> Stream:
    return streams[0] if len(streams) == 1 else Stream(lambda: "".join(stream.text for stream in streams))


def program_name(typed: str) -> str:
    """`/usr/bin/python3.12` and `Python.exe` are both `python`."""
    if DOWNLOADED in typed:
        return DOWNLOADED
    name = typed.replace("\\", "/").rpartition("/")[2].lower().removesuffix(".exe").removesuffix(".cmd")
    unversioned = name.rstrip("0123456789.")
    return unversioned if unversioned in ("python", "pypy", "pip") else name


def text_on_disk(path: str) -> str:
    try:
        if not os.path.isfile(path):
            return "" if path == "/dev/null" else UNKNOWN
        if os.path.getsize(path) > _LARGEST_FILE:
            return UNKNOWN
        with open(path, "rb") as file:
            return file.read().decode(errors="replace").removeprefix("\ufeff").replace("\r\n", "\n")
    except OSError:
        return UNKNOWN
