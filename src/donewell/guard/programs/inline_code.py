"""Follows plain inline scripts: calls that name a path or a command by literals and simple variables.

The languages are alike enough for one reader. What it cannot follow is left to the comparison of trees.
"""

import re
from itertools import groupby, islice

from donewell.guard.effects import Run
from donewell.guard.paths import DOWNLOADED, UNKNOWN

_TOKEN = re.compile(
    r'''(?P<text>[rbfRBF]{0,2}(?:"""(?:[^\\"]|\\.|"(?!""))*+(?:""")?|\'\'\'(?:[^\\']|\\.|'(?!''))*+(?:\'\'\')?'''
    r"""|"(?:[^\\"\n]|\\.)*+"?|'(?:[^\\'\n]|\\.)*+'?|`(?:[^\\`]|\\.)*+`?))"""
    r"|(?:\#|(?<![^\s;])//)[^\n]*|(?P<other>[\w$]+|[=!]=+|=>|\S|\n)",
    re.DOTALL,
)
_ARGUMENT = re.compile(r"(?:sys|process)\.argv\[(\d)\]")
_PLACEHOLDER = re.compile(r"[$#]?\{([^{}]*)\}")
# function: what it does to its first argument, and to its second
_ROWS = {
    "writeFile createWriteStream outputFile writeTextFile file_put_contents": "write",
    "File.write IO.write Bun.write to_csv to_json savefig": "write",
    "appendFile": "append",
    "readFile createReadStream readTextFile file_get_contents File.read IO.read dotenv_values": "read",
    "os.remove Deno.remove File.delete unlink rm rm_f": "delete",
    "rmtree rm_rf rm_r remove_tree removeSync emptyDir rimraf": "delete-tree",
    "mkdir makedirs mkdir_p": "mkdir",
    "touch chmod truncate": "touch",
    "rename os.replace shutil.move mv": "move write",
    "shutil.copy copy2 copyfile copyFile copytree cp": "read write",
    "system popen exec execFile spawn Popen getoutput check_output check_call": "start",
    "subprocess.call": "start",
    "chdir": "enter",
    "open": "open",
}
_FUNCTIONS = {name: actions.split() for names, actions in _ROWS.items() for name in names.split()}
# A method of a path object: what it does to that path.
_METHODS = {
    **dict.fromkeys(("write_text", "write_bytes"), "write"),
    **dict.fromkeys(("read_text", "read_bytes"), "read"),
    "unlink": "delete",
    "touch": "touch",
    "mkdir": "mkdir",
    "rename": "move",
    "open": "open",
}
_JOINERS = ("join", "resolve", "Path", "joinpath", "glob", "rglob", "globSync")
_TRANSPARENT = """
    os path pathlib glob require str sorted list split abspath realpath expanduser environ getenv process
    env"""
_PLACES = {
    "home": "~",
    "homedir": "~",
    "HOME": "~",
    "getcwd": ".",
    "cwd": ".",
    "gettempdir": "/tmp",
    "tmpdir": "/tmp",
}
_MOST_TOKENS = 10_000  # a longer script is a program, not a plain inline one
_LONGEST_EXPRESSION = 100
_MOST_VALUES = 50


def follow_code(run: Run, arguments: list[str]) -> None:
    _Code(run, arguments).follow()


class _Code:
    """A token that starts with a quote is a string, whose value is the rest of it."""

    def __init__(self, run: Run, arguments: list[str]) -> None:
        self.run = run
        code = _ARGUMENT.sub(r"argument_\1", run.code)
        self.tokens = [
            _token(match) for match in islice(_TOKEN.finditer(code), _MOST_TOKENS) if match.lastgroup
        ]
        self.libraries = {name for name in ("subprocess", "child_process") if name in code}
        self.variables = {f"argument_{number}": [word] for number, word in enumerate(arguments, start=1)}

    def follow(self) -> None:
        tokens = self.tokens
        for at, token in enumerate(tokens[:-1]):
            following = tokens[at + 1]
            if following in ("=", "in", "of") and token.lstrip("$").isidentifier():
                self.variables[token] = self._values(self._expression(at + 2, "\n;,:"))
            elif following == "(" or (following[0] == '"' and self.run.program in ("perl", "ruby")):
                self._call(at)
        for line in (
            re.findall(r"`([^`]*)`", self.run.code) if self.run.program in ("ruby", "perl", "php") else []
        ):
            self.run.tries(line)
        if "dotenv_values()" in self.run.code:
            self.run.does("read", ".env")
        if re.search(r"load_dotenv\(|dotenv\S*\.config\(|dotenv/config", self.run.code):
            self.run.does("load", ".env")
        if re.search(r"\b(exec|eval)\s*\(.{0,60}(urlopen|requests\.get|fetch)\(", self.run.code):
            self.run.starts([DOWNLOADED])

    def _call(self, at: int) -> None:
        name = self.tokens[at]
        is_method = at > 1 and self.tokens[at - 1] == "."
        owner = self.tokens[at - 2] if is_method else ""
        actions = (
            _FUNCTIONS.get(f"{owner}.{name}")
            or _FUNCTIONS.get(name)
            or _FUNCTIONS.get(name.removesuffix("Sync"))
        )
        if name == "run" and "subprocess" in self.libraries:
            actions = ["start"]
        if name == "exec" and self.run.program != "php" and "child_process" not in self.libraries:
            return  # a regular expression's method, or Python's own `exec`
        if not actions and name not in _METHODS:
            return
        arguments = self._arguments(at + 1 + (self.tokens[at + 1] == "("))
        if is_method and name in _METHODS and (paths := self._receiver(at - 2)):
            actions = [_METHODS[name], "write"] if name == "rename" else [_METHODS[name]]
            values = [paths, *map(self._values, arguments)]
        else:
            values = list(map(self._values, arguments))
        if not actions or not values:
            return
        if actions == ["start"]:
            self._start(values)
        elif actions == ["enter"]:
            self.run.cwd = self.run.path(values[0][0])
        elif actions == ["open"]:
            self._open(values, arguments)
        else:
            is_tree = actions == ["delete-tree"] or any("recursive" in argument for argument in arguments)
            for action, names in zip(actions, values, strict=False):
                self._does(action.removesuffix("-tree"), names, is_tree and action != "mkdir")

    def _start(self, values: list[list[str]]) -> None:
        words = values[0] + (values[1] if len(values) > 1 and values[1] != [UNKNOWN] else [])
        if len(words) == 1:
            self.run.tries(words[0])
        else:
            self.run.starts(words)

    def _open(self, values: list[list[str]], arguments: list[list[str]]) -> None:
        if self.run.program == "perl":  # open(HANDLE, ">", PATH), or with the sign glued to the path
            spelled = "".join(value[0] for value in values[1:] if value)
            self._does("write" if spelled[:1] == ">" else "read", [spelled.lstrip("<> ")])
            return
        texts = [token[1:] for argument in arguments for token in argument if token[0] == '"']
        mode = "".join(text for text in texts if text and not text.strip("rwaxbt+"))
        self._does("append" if "a" in mode else "write" if set(mode) & set("wx+") else "read", values[0])

    def _does(self, action: str, names: list[str], tree: bool = False) -> None:
        home = self.run.shell.value_of("HOME")
        for name in names:
            name = home + name[1:] if name.partition("/")[0] == "~" else name
            found = self.run.shell.glob(name) if "*" in name else []
            self.run.does(action, *(found or [name]), tree=tree)

    def _expression(self, start: int, ends: str) -> list[str]:
        unclosed = 0
        tokens = self.tokens[start : start + _LONGEST_EXPRESSION]
        for length, token in enumerate(tokens):
            unclosed += (token in ("(", "[", "{")) - (token in (")", "]", "}"))
            if unclosed < 0 or (not unclosed and len(token) == 1 and token in ends):
                return tokens[:length]
        return tokens

    def _arguments(self, start: int) -> list[list[str]]:
        arguments: list[list[str]] = []
        while len(arguments) < 4 and (argument := self._expression(start, ",;")):
            arguments.append(argument)
            start += len(argument) + 1
            if self.tokens[start - 1 : start] != [","]:
                break
        return arguments

    def _receiver(self, end: int) -> list[str]:
        """The paths behind `p.` or `Path(...).`, or nothing if that is no path object."""
        if self.tokens[end] != ")":
            known = self.variables.get(self.tokens[end], [])
            return [] if known == [UNKNOWN] or self.tokens[end] == "fs" else known
        unclosed = 0
        for start in range(end, max(end - _LONGEST_EXPRESSION, -1), -1):
            unclosed += (self.tokens[start] == ")") - (self.tokens[start] == "(")
            if not unclosed:
                called = self.tokens[start - 1]
                if called in ("expanduser", "resolve"):
                    return self._receiver(start - 3)
                return (
                    []
                    if called in ("require", "__import__")
                    else self._values(["Path", *self.tokens[start : end + 1]])
                )
        return []

    def _values(self, tokens: list[str]) -> list[str]:
        """What an expression may be. A list gives each of its members."""
        tokens = [token for token in tokens if token != "\n"]
        if tokens[:1] == ["["]:
            members = [list(group) for is_comma, group in groupby(tokens[1:-1], ",".__eq__) if not is_comma]
            return [self._joined(member)[0] for member in members] or [UNKNOWN]
        return self._joined(tokens)

    def _joined(self, tokens: list[str]) -> list[str]:
        values = [""]
        for at, token in enumerate(tokens):
            pieces = self._pieces(token, tokens[max(at - 2, 0) : at])
            values = list(
                islice((value[:4096] + piece for value in values for piece in pieces), _MOST_VALUES)
            )
        return [UNKNOWN if value.startswith(UNKNOWN) else value for value in values]

    def _pieces(self, token: str, before: list[str]) -> list[str]:
        if before == ["require", "("]:
            return [""]
        if token == '"HOME':
            return ["~"]
        if token[:1] == '"':
            return [_PLACEHOLDER.sub(lambda found: self.variables.get(found[1], [UNKNOWN])[0], token[1:])]
        if token in (",", "/"):
            return ["/"]
        if token in ("glob", "rglob", "joinpath") and before[:1] not in ([], ["glob"]):
            return ["/**/" if token == "rglob" else "/"]
        if token in self.variables and before[-1:] != ["."]:
            return self.variables[token]
        if token in _JOINERS or token in _TRANSPARENT.split() or token in "()[].+":
            return [""]
        return [_PLACES.get(token, UNKNOWN)]


def _token(match: re.Match[str]) -> str:
    if match.lastgroup == "other":
        return match[0]
    text = match[0].lstrip("rbfRBF")
    width = 3 if text[:3] in ('"""', "'''") else 1
    return '"' + text[width:-width].replace('\\"', '"').replace("\\'", "'")
