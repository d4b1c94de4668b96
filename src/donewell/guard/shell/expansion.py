"""Turns a parsed word into arguments: braces, `~`, variables, substitutions, splitting and globs."""

import os

from donewell.guard.effects import Effects
from donewell.guard.globs import has_wildcard, matches
from donewell.guard.limits import MAX_CHARACTERS, PastLimit, clock
from donewell.guard.paths import UNKNOWN, absolute
from donewell.guard.shell.syntax import Parameter, Substitution, Text, Word

_MOST_BRACE_WORDS = 256
_LONGEST_PATTERN = 1000


class Expander:
    def __init__(self, effects: Effects, cwd: str, variables: dict[str, list[str]]) -> None:
        self.effects = effects
        self.cwd = cwd
        self.variables = variables  # a plain variable is an array of one

    def substitute(self, substitution: Substitution) -> str:
        raise NotImplementedError

    def value_of(self, name: str) -> str:
        return self.cwd if name == "PWD" else next(iter(self.variables.get(name, [UNKNOWN])), "")

    def expand_text(self, word: Word) -> str:
        """As one string, the way that an assignment or a heredoc is expanded."""
        return "".join(" ".join(self._values(part)) for part in self._with_home(word))

    def expand(self, word: Word) -> list[str]:
        fields = [field for choice in _brace_choices(word) for field in self._fields(self._with_home(choice))]
        return [argument for field in fields for argument in self._globbed(field)]

    def glob(self, pattern: str) -> list[str]:
        found = [""]
        *folders, last = pattern.split("/")
        for part in folders:
            found = [f"{start}{name}/" for start in found for name in self._names_like(part, start)]
        found = [start + name for start in found for name in self._names_like(last, start)]
        if self.effects.entries_left <= 0:
            return [pattern.replace("*", UNKNOWN)]
        return [name for name in found if os.path.lexists(absolute(name, self.cwd))]

    def _names_like(self, part: str, folder: str) -> list[str]:
        if not _is_pattern(part):
            return [part]
        names = (entry.name for entry in self.effects.entries_in(absolute(folder or ".", self.cwd)))
        return [name for name in names if (name[0] != "." or part[0] == ".") and _fits_glob(part, name)]

    def _globbed(self, field: list[Text]) -> list[str]:
        plain = "".join(piece.text for piece in field)
        if len(plain) > _LONGEST_PATTERN or not _is_pattern("".join(p.text for p in field if not p.quoted)):
            return [plain]
        pattern = "".join(_escaped(piece.text) if piece.quoted else piece.text for piece in field)
        return (plain not in ("[", "[[") and self.glob(pattern)) or [plain]

    def _fields(self, word: Word) -> list[list[Text]]:
        fields: list[list[Text]] = [[]]
        for part in word:
            values = self._values(part)
            if not part.quoted and not isinstance(part, Text):
                values = " ".join(values).replace("\n", " ").replace("\t", " ").split(" ")
            for position, value in enumerate(values):
                if position:
                    fields.append([])
                if value or part.quoted:
                    fields[-1].append(Text(value, part.quoted))
        return [field for field in fields if field]

    def _with_home(self, word: Word) -> Word:
        if not word or not isinstance(first := word[0], Text) or first.quoted or first.text[:1] != "~":
            return word
        user, slash, rest = first.text.partition("/")
        home = self.value_of("HOME") if user == "~" else os.path.expanduser(user.replace("\0", ""))
        return [Text(home, quoted=True), Text(slash + rest, quoted=False), *word[1:]]

    def _values(self, part: Text | Parameter | Substitution) -> list[str]:
        clock.check()
        if isinstance(part, Text):
            return [part.text]
        values = [self.substitute(part)] if isinstance(part, Substitution) else self._parameter(part)
        self.effects.characters_made += sum(map(len, values))
        if self.effects.characters_made > 4 * MAX_CHARACTERS:
            raise PastLimit(f"it expands to more than {4 * MAX_CHARACTERS:,} characters")
        return values

    def _parameter(self, parameter: Parameter) -> list[str]:
        name, operator = parameter.name, parameter.operator.removeprefix(":")
        if name in ("@", "*") or operator == "all":
            return self.variables.get("@" if name == "*" else name, [UNKNOWN])
        value = self.value_of(name)
        if not operator:
            return [value]
        operand = self.expand_text(parameter.operand)
        is_set = bool(value) and (name in self.variables or name == "PWD")
        if operator in ("-", "="):
            if operator == "=" and not is_set:
                self.variables[name] = [operand]
            return [value if is_set else operand]
        if operator == "+":
            return [operand if is_set else ""]
        if operator == "?":
            return [value if is_set else 2 * UNKNOWN]  # unknown, but surely not empty
        return [_edited(value, operator, operand)]


def _is_pattern(text: str) -> bool:
    return has_wildcard(text) or "!(" in text or "@(" in text


def _fits_glob(part: str, name: str) -> bool:
    if part.startswith(("!(", "@(")) and part.endswith(")"):
        return any(matches(choice, name) for choice in part[2:-1].split("|")) != (part[0] == "!")
    return matches(part, name)


def _edited(value: str, operator: str, pattern: str) -> str:
    """`${name%suffix}` and its relatives."""
    if not pattern or len(value) + len(pattern) > _LONGEST_PATTERN:
        return UNKNOWN
    if operator in ("/", "//") and not has_wildcard(pattern):
        old, _, new = pattern.partition("/")
        return value.replace(old, new, 1 if operator == "/" else -1)
    cuts = range(len(value) + 1)
    if operator in ("#", "##"):
        found = [value[cut:] for cut in cuts if matches(pattern, value[:cut])]
    elif operator in ("%", "%%"):
        found = [value[:cut] for cut in reversed(cuts) if matches(pattern, value[cut:])]
    else:
        return UNKNOWN
    return found[-1 if len(operator) == 2 else 0] if found else value


def _escaped(text: str) -> str:
    return text.replace("[", "[[]").replace("*", "[*]").replace("?", "[?]")


def _brace_choices(word: Word) -> list[Word]:
    """`a{b,c}` is `ab` and `ac`."""
    finished, waiting = [], [word]
    while waiting:
        word = waiting.pop()
        for position, part in enumerate(word):
            if isinstance(part, Text) and not part.quoted and (texts := _first_braces(part.text)):
                waiting += [
                    [*word[:position], Text(text, False), *word[position + 1 :]] for text in texts[::-1]
                ]
                break
        else:
            finished.append(word)
        if len(finished) + len(waiting) > _MOST_BRACE_WORDS:
            raise PastLimit(f"its braces make more than {_MOST_BRACE_WORDS} words")
    return finished


def _first_braces(text: str) -> list[str]:
    close = text.find("}") if len(text) <= _LONGEST_PATTERN else -1
    start = text.rfind("{", 0, max(close, 0))
    if start < 0:
        return []
    inner = text[start + 1 : close]
    choices = inner.split(",") if "," in inner else inner.split("..")[:2]  # a range's ends stand for it
    return [text[:start] + choice + text[close + 1 :] for choice in choices] if len(choices) > 1 else []
