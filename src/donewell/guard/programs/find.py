"""Works out which paths `find` and `fd` select, by walking the same folders."""

import os

from donewell.guard.arguments import Arguments
from donewell.guard.effects import Run, Stream
from donewell.guard.globs import matches
from donewell.guard.limits import MAX_NESTING, PastLimit
from donewell.guard.paths import UNKNOWN, name_of
from donewell.guard.programs.wrappers import start_for_each

_TOO_BIG_TO_ENTER = ("node_modules", ".venv", "venv", "target", "objects")
_STARTERS = ("-exec", "-execdir", "-ok", "-okdir")
_WITHOUT_VALUE = """
    -print -print0 -delete -prune -empty -depth -ls -quit -xdev -mount -follow -true -false -executable
    -readable -writable -nouser -nogroup -daystart"""
_ALWAYS_TRUE = ("-maxdepth", "-mindepth", "-depth", "-xdev", "-mount", "-follow", "-true", "-printf", "-ls")


class _Test:
    """One node of the expression. `name` is an option, or `and`, `or` or `not` with `parts`."""

    def __init__(self, name: str, values: list[str], parts: "list[_Test] | None" = None) -> None:
        self.name = name
        self.values = values
        self.parts = parts or []
        self.reached: list[str] = []  # for an action: the paths that get this far


class _Search:
    def __init__(self, run: Run, roots: list[str], words: list[str]) -> None:
        self.run = run
        self.roots = roots
        self.words = words[::-1]
        self.leaves: list[_Test] = []
        self.pruned = False
        self.expression = self._read_choices(0)
        if not self.leaves_named("-print", "-print0", "-delete", *_STARTERS):
            self.leaves.append(printing := _Test("-print", []))
            self.expression = _Test("and", [], [self.expression, printing])

    def leaves_named(self, *names: str) -> list[_Test]:
        return [leaf for leaf in self.leaves if leaf.name in names]

    def walk(self) -> None:
        least, most = self._depth("-mindepth", 0), self._depth("-maxdepth", 99)
        waiting = [(root, os.path.isdir(self.run.path(root)), 0) for root in self.roots]
        for path, is_folder, depth in waiting:
            self.pruned = False
            if depth >= least and (depth or os.path.lexists(self.run.path(path))):
                self._holds(self.expression, path, is_folder)
            if (
                is_folder
                and depth < most
                and not self.pruned
                and not (depth and name_of(path) in _TOO_BIG_TO_ENTER)
            ):
                entries = self.run.effects.entries_in(self.run.path(path))
                start = path.rstrip("/")
                waiting += [
                    (f"{start}/{e.name}", e.is_dir(follow_symlinks=False), depth + 1) for e in entries
                ]

    def selected_for(self, action: _Test) -> list[str]:
        """With a stand-in where the walk was cut short or found nothing, so that the aim still shows."""
        is_whole = self.run.effects.entries_left > 0
        if action.reached and is_whole:
            return action.reached
        before = self.leaves[: self.leaves.index(action)]
        name = next((leaf.values[0] for leaf in before[::-1] if leaf.name in ("-name", "-iname")), "*")
        name = name if is_whole else UNKNOWN + name.replace("*", UNKNOWN)
        return action.reached + [f"{root.rstrip('/')}/{name}" for root in self.roots]

    def _depth(self, option: str, default: int) -> int:
        given = [leaf.values[0] for leaf in self.leaves_named(option) if leaf.values[0].isdecimal()]
        return int(given[0][:4]) if given else default

    def _holds(self, test: _Test, path: str, is_folder: bool) -> bool | None:
        """None where the guard cannot tell, as for a file's age. Such a path counts as selected."""
        if test.name == "not":
            result = self._holds(test.parts[0], path, is_folder)
            return None if result is None else not result
        if test.name in ("and", "or"):
            decisive = test.name == "or"
            result = not decisive
            for part in test.parts:
                found = self._holds(part, path, is_folder)
                if found is decisive:
                    return decisive
                result = None if found is None else result
            return result
        if test.name in ("-print", "-print0", "-delete", "-prune", *_STARTERS):
            self.pruned |= test.name == "-prune"
            test.reached.append(path)
            return True
        return self._describes(test, path, is_folder)

    def _describes(self, test: _Test, path: str, is_folder: bool) -> bool | None:
        value = test.values[0]
        if test.name in ("-name", "-path", "-wholename"):
            return matches(value, name_of(path) if test.name == "-name" else path)
        if test.name in ("-iname", "-ipath"):
            return matches(value.lower(), (name_of(path) if test.name == "-iname" else path).lower())
        if test.name in ("-regex", "-iregex"):
            return _fits_regex(value, path)
        if test.name in ("-type", "-xtype"):
            return os.path.islink(self.run.path(path)) if value == "l" else is_folder == (value == "d")
        if test.name == "-empty" or (test.name, value) == ("-size", "0"):
            full = self.run.path(path)
            return not (self.run.effects.entries_in(full) if is_folder else os.lstat(full).st_size)
        return True if test.name in _ALWAYS_TRUE else None

    def _read_choices(self, depth: int) -> _Test:
        choices: list[list[_Test]] = [[]]
        while self.words and (word := self.words.pop()) != ")":
            if word in ("-o", "-or"):
                choices.append([])
            elif word not in ("-a", "-and"):
                choices[-1].append(self._read_test(word, depth))
        return _Test("or", [], [_Test("and", [], parts) for parts in choices])

    def _read_test(self, word: str, depth: int) -> _Test:
        if depth > MAX_NESTING:
            raise PastLimit(f"it nests more than {MAX_NESTING} levels deep")
        if word == "(":
            return self._read_choices(depth + 1)
        if word in ("!", "-not") and self.words:
            return _Test("not", [], [self._read_test(self.words.pop(), depth + 1)])
        values = []
        if word in _STARTERS:
            while self.words and (value := self.words.pop()) not in (";", "+"):
                values.append(value)
        elif self.words and word not in _WITHOUT_VALUE.split():
            values.append(self.words.pop())
        self.leaves.append(test := _Test(word, values or [""]))
        return test


def _fits_regex(pattern: str, path: str) -> bool | None:
    import re

    try:
        plain = re.sub(r"\\([()|])", r"\1", pattern)
        # A repeated group can take for ever to match.
        return None if re.search(r"\)[*+{]", plain) else bool(re.fullmatch(plain, path, re.IGNORECASE))
    except re.error:
        return None


def find(run: Run) -> Stream:
    words = [word for word in run.arguments[:1] if word not in ("-H", "-L", "-P", "-E")] + run.arguments[1:]
    first = next((n for n, word in enumerate(words) if word[:1] in "-(!"), len(words))
    return _carry_out(_Search(run, words[:first] or ["."], words[first:]))


def fd(run: Run) -> Stream:
    starters = ("-x", "-X", "--exec", "--exec-batch")
    split = next((n for n, word in enumerate(run.arguments) if word in starters), len(run.arguments))
    given = Arguments(run.arguments[:split], "-e -t -d -E --extension --type --max-depth --exclude")
    pattern = given.operand(0).strip("^$").replace("\\", "").replace(".*", "*")
    words = ["-mindepth", "1", "-name", f"*{pattern.strip('.')}*"]
    words += [] if given.has("-H -u --hidden") else ["-not", "-path", "*/.*"]
    words += ["-name", f"*.{given.value('-e --extension')}"] if given.has("-e --extension") else []
    if command := run.arguments[split + 1 :]:
        words += ["-exec", *command, *([] if "{}" in "".join(command) else ["{}"]), ";"]
    return _carry_out(_Search(run, given.operands[1:] or ["."], words))


def _carry_out(search: _Search) -> Stream:
    run = search.run
    actions = search.leaves_named("-delete", *_STARTERS)
    if actions:
        search.walk()
    outputs = []
    for action in actions:
        if action.name == "-delete":
            # A folder goes only if it is empty by then.
            run.does("delete", *(n for n in search.selected_for(action) if not os.path.isdir(run.path(n))))
        else:
            outputs.append(start_for_each(run, action.values, "{}", search.selected_for(action)))

    def printed() -> str:
        if not actions:
            search.walk()
        printing = search.leaves_named("-print", "-print0")
        lines = [path for action in printing for path in search.selected_for(action)]
        return "\n".join([*lines, *(output.text for output in outputs)])

    return Stream(printed, lists_files=True)
