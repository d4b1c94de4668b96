"""Reads one word of a shell command: its quotes, variables and substitutions."""

from donewell.guard.limits import MAX_NESTING, MAX_WORDS, PastLimit
from donewell.guard.shell.syntax import NotShell, Parameter, Script, Substitution, Text, Word

WORD_ENDS = " \t\n;&|()<>"
_NAME_CHARACTERS = frozenset("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_")
_SPECIAL_PARAMETERS = tuple("@*#?$!-0123456789")
_OPERATORS = (":-", ":=", ":?", ":+", "##", "%%", "//", "-", "=", "?", "+", "#", "%", "/")
_ESCAPES = dict(zip("abefnrtv\\'\"", "\a\b\x1b\f\n\r\t\v\\'\"", strict=True))


class WordReader:
    def __init__(self, source: str, depth: int = 0) -> None:
        self.source = source
        self.at = 0
        self.depth = depth
        self.parts_read = 0

    def read_substitution(self) -> Script:
        """The commands up to the closing parenthesis."""
        raise NotImplementedError

    def read_whole(self) -> Script:
        raise NotImplementedError

    def peek(self, length: int = 1) -> str:
        return self.source[self.at : self.at + length]

    def take(self, text: str) -> bool:
        found = self.source.startswith(text, self.at)
        self.at += found * len(text)
        return found

    def descend(self) -> None:
        self.depth += 1
        if self.depth > MAX_NESTING:
            raise PastLimit(f"it nests more than {MAX_NESTING} levels deep")

    def read_word(self) -> Word:
        word: Word = []
        while True:
            word += self.read_unquoted(WORD_ENDS)
            if self.peek(2) in ("<(", ">("):
                sign = self.peek()
                self.at += 2
                word.append(Substitution(sign, self.read_substitution(), quoted=True))
            elif self.peek() == "(" and word and self.source[self.at - 1] in "?*+@!":
                word += self.read_enclosed("(", ")")  # an extended glob
            else:
                return word

    def read_unquoted(self, ends: str) -> Word:
        word: Word = []
        while True:
            if plain := self._read_plain(ends + "\\'\"$`"):
                word.append(Text(plain, quoted=False))
            character = self.peek()
            if character in ends:  # also true at the end of the source
                return word
            if self.take("\\\n"):
                continue
            if self.take("\\"):
                word.append(Text(self.peek() or "\\", quoted=True))
                self.at += len(self.peek())
            elif self.take("'"):
                word.append(Text(self._read_up_to("'", escapes=False), quoted=True))
            elif self.take("$'"):
                word.append(Text(unescape(self._read_up_to("'", escapes=True)), quoted=True))
            elif self.take('"') or self.take('$"'):
                word += self.read_quoted('"')
            else:
                word += self._read_expansion(quoted=False)

    def read_quoted(self, closer: str) -> Word:
        """The inside of double quotes. Without a closer, all of the source, as a heredoc is read."""
        word: Word = []
        text: list[str] = []
        while True:
            text.append(self._read_plain(closer + "\\$`"))
            if self.take("\\"):
                escaped = self.peek()
                self.at += len(escaped)
                text.append(
                    "" if escaped == "\n" else escaped if escaped in closer + "\\$`" else f"\\{escaped}"
                )
                continue
            word.append(Text("".join(text), quoted=True))
            text.clear()
            if not self.peek() and closer:
                raise NotShell(f"a {closer} is never closed")
            if not self.peek() or (closer and self.take(closer)):
                return word
            word += self._read_expansion(quoted=True)

    def read_enclosed(self, opener: str, closer: str) -> Word:
        """From an opening bracket to the one that closes it, both included."""
        word: Word = []
        unclosed = 0
        while True:
            bracket = self.peek()
            if not bracket:
                raise NotShell(f"a {opener} is never closed")
            self.at += 1
            word.append(Text(bracket, quoted=False))
            unclosed += 1 if bracket == opener else -1
            if not unclosed:
                return word
            word += self.read_unquoted(opener + closer)

    def at_arithmetic(self) -> bool:
        """Whether `((` starts a sum here, and not one subshell inside another."""
        if self.peek(2) != "((":
            return False
        unclosed = 0
        for at in range(self.at + 1, len(self.source)):
            unclosed += (self.source[at] == "(") - (self.source[at] == ")")
            if not unclosed:
                return self.source.startswith("))", at)
        raise NotShell("a (( is never closed")

    def read_name(self) -> str:
        start = self.at
        while self.peek() in _NAME_CHARACTERS:
            self.at += 1
        return self.source[start : self.at]

    def _read_plain(self, stops: str) -> str:
        self.parts_read += 1
        if self.parts_read > 5 * MAX_WORDS:
            raise PastLimit(f"it has more than {MAX_WORDS:,} words")
        source, start = self.source, self.at
        at, end = start, len(source)
        while at < end and source[at] not in stops:
            at += 1
        self.at = at
        return source[start:at]

    def _read_up_to(self, closer: str, escapes: bool) -> str:
        start = end = self.at
        while True:
            end = self.source.find(closer, end)
            if end < 0:
                raise NotShell(f"a {closer} is never closed")
            before = end
            while escapes and before > start and self.source[before - 1] == "\\":
                before -= 1
            end += 1
            if (end - before) % 2:
                self.at = end
                return self.source[start : end - 1]

    def _read_expansion(self, quoted: bool) -> Word:
        self.descend()
        part = self._read_backticks(quoted) if self.take("`") else self._read_dollar(quoted)
        self.depth -= 1
        return [part]

    def _read_backticks(self, quoted: bool) -> Substitution:
        pieces = self._read_up_to("`", escapes=True).split("\\\\")
        inner = "\\".join(piece.replace("\\`", "`").replace("\\$", "$") for piece in pieces)
        try:
            return Substitution("$", type(self)(inner, self.depth).read_whole(), quoted)
        except NotShell:
            return Substitution("$", [], quoted)  # bash finds this out only later, and carries on

    def _read_dollar(self, quoted: bool) -> Text | Parameter | Substitution:
        self.at += 1
        if self.at_arithmetic():
            return Parameter("", quoted, "sum", self.read_enclosed("(", ")"))
        if self.take("("):
            return Substitution("$", self.read_substitution(), quoted)
        if self.take("{"):
            return self._read_braced(quoted)
        if (name := self.peek()) in _SPECIAL_PARAMETERS:
            self.at += 1
        else:
            name = self.read_name()
        return Parameter(name, quoted) if name else Text("$", quoted)

    def _read_braced(self, quoted: bool) -> Parameter:
        name = "@" if self.take("@") or self.take("*") else self.read_name()
        if self.take("[@]") or self.take("[*]"):
            operator = "all"
        else:
            operator = next((sign for sign in _OPERATORS if self.take(sign)), "")
        operand = self.read_unquoted("}")
        if not self.take("}"):
            raise NotShell("a ${ is never closed")
        return Parameter(name, quoted, operator or ("other" if operand else ""), operand)


def unescape(text: str) -> str:
    """Backslash escapes, as `$'...'` and `printf` read them."""
    pieces = []
    at = 0
    while 0 <= (slash := text.find("\\", at)) < len(text) - 1:
        pieces.append(text[at:slash])
        is_hex = text[slash + 1] == "x"
        ahead = text[slash + 1 + is_hex : slash + 4]
        digits = ahead[: len(ahead) - len(ahead.lstrip("0123456789abcdefABCDEF" if is_hex else "01234567"))]
        if digits:
            pieces.append(chr(int(digits, 16 if is_hex else 8)))
        else:
            pieces.append(_ESCAPES.get(text[slash + 1], text[slash : slash + 2]))
        at = slash + 1 + (is_hex + len(digits) if digits else 1)
    return "".join(pieces) + text[at:]
