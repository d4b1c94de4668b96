"""Parses bash's grammar: lists, pipelines, compound commands, redirections and heredocs."""

from donewell.guard.limits import MAX_CHARACTERS, MAX_COMMANDS, PastLimit
from donewell.guard.shell.syntax import (
    Assignment,
    Command,
    NotShell,
    Parameter,
    Pipeline,
    Redirect,
    Script,
    Text,
    Word,
)
from donewell.guard.shell.words import WORD_ENDS, WordReader

_CLOSERS = ("then", "elif", "else", "fi", "do", "done", "esac", "}")
_REDIRECTS = ("&>>", "<<<", "<<-", "&>", ">>", ">|", ">&", "<<", "<>", "<&", ">", "<")
_DECLARATIONS = ("export", "local", "declare", "readonly", "typeset")


def parse(source: str) -> Script:
    if len(source) > MAX_CHARACTERS:
        raise PastLimit(f"it is longer than {MAX_CHARACTERS:,} characters")
    return Parser(source.removeprefix("\ufeff").replace("\r\n", "\n")).read_whole()


class Parser(WordReader):
    def __init__(self, source: str, depth: int = 0) -> None:
        super().__init__(source, depth)
        self.commands_read = 0
        self.awaiting_text: list[Redirect] = []  # heredocs, whose text starts on the next line

    def read_whole(self) -> Script:
        script = self._read_list()
        if self.peek():
            raise self._unexpected()
        self._read_heredocs()
        return script

    def read_substitution(self) -> Script:
        outer, self.awaiting_text = self.awaiting_text, []
        script = self._read_list()
        self._expect(")")
        self.awaiting_text = outer + self.awaiting_text
        return script

    def _read_list(self) -> Script:
        self.descend()
        script: Script = []
        self._skip_lines()
        while not self._at_end_of_list():
            script.append(pipeline := self._read_pipeline())
            if self.peek(2) in (";;", ";&"):
                break
            ending = next((sign for sign in ("&&", "||", "&", ";") if self.take(sign)), "")
            if not ending and self.peek() != "\n":
                break
            pipeline.ending = ending or ";"
            self._skip_lines()
            if ending in ("&&", "||") and self._at_end_of_list():
                raise self._unexpected()
        self.depth -= 1
        return script

    def _read_pipeline(self) -> Pipeline:
        prefixed = False
        while self._take_keyword("!") or self._take_keyword("time"):
            self._take_keyword("-p")
            prefixed = True
        if prefixed and self.peek() in ";\n":
            return Pipeline([])
        commands = [self._read_command()]
        while self.peek(2) != "||" and (self.take("|&") or self.take("|")):
            self._skip_lines()
            commands.append(self._read_command())
        return Pipeline(commands)

    def _read_command(self) -> Command:
        self.commands_read += 1
        if self.commands_read > MAX_COMMANDS:
            raise PastLimit(f"it holds more than {MAX_COMMANDS:,} commands")
        command = self._read_compound()
        if not command:
            return self._read_simple()
        while self._read_redirect(command):
            pass
        return command

    def _read_compound(self) -> Command | None:
        if self.at_arithmetic():
            command = Command("test")
            command.words.append(self.read_enclosed("(", ")"))
            return command
        if self.take("("):
            return Command("subshell", self._read_body(")"))
        keyword = self._keyword()
        if keyword in (*_CLOSERS, "in", "]]", "!"):
            raise self._unexpected()
        if keyword not in _COMPOUNDS:
            return None
        self._take_keyword(keyword)
        return _COMPOUNDS[keyword](self)

    def _read_simple(self) -> Command:
        command = Command("simple")
        while True:
            if self._read_redirect(command) or self._read_assignment(command):
                continue
            if word := self.read_word():
                command.words.append(word)
            elif self.peek() == "(" and len(command.words) == 1 and not command.assignments:
                return self._read_function(command.words[0])
            elif command.words or command.assignments or command.redirects:
                return command
            else:
                raise self._unexpected()

    def _read_assignment(self, command: Command) -> bool:
        if command.words and _spelling(command.words[0]) not in _DECLARATIONS:
            return False
        start = self.at
        name = self.read_name()
        if name and self.peek() == "[" and "]=" in self.peek(80).partition("\n")[0]:
            self.read_enclosed("[", "]")
        appends = self.take("+=")
        if not name.isidentifier() or not (appends or self.take("=")):
            self.at = start
            return False
        values = self._read_array() if self.take("(") else [self.read_word()]
        command.assignments.append(Assignment(name, values, appends))
        return True

    def _read_array(self) -> list[Word]:
        values = []
        while self._skip_lines() != ")":
            values.append(self._require_word())
        self._expect(")")
        return values

    def _read_redirect(self, command: Command) -> bool:
        self._skip_blanks()
        start = self.at
        while self.peek().isdigit():
            self.at += 1
        descriptor = self.source[start : self.at]
        could_be = self.peek() in "<>&" and self.peek(2) not in ("<(", ">(")
        operator = next((sign for sign in _REDIRECTS if self.take(sign)), "") if could_be else ""
        if not operator:
            self.at = start
            return False
        command.redirects.append(redirect := Redirect(descriptor, operator, self._require_word()))
        if operator in ("<<", "<<-"):
            self.awaiting_text.append(redirect)
        return True

    def _read_heredocs(self) -> None:
        waiting, self.awaiting_text = self.awaiting_text, []
        for redirect in waiting:
            is_literal = any(part.quoted for part in redirect.target)
            text = self._read_lines(_spelling(redirect.target), strip_tabs=redirect.operator == "<<-")
            redirect.target = [Text(text, quoted=True)]
            if not is_literal and ("$" in text or "`" in text or "\\" in text):
                redirect.target = Parser(text, self.depth + 1)._read_heredoc_text()

    def _read_heredoc_text(self) -> Word:
        try:
            return self.read_quoted("")
        except NotShell:  # a lone backtick in prose: bash complains when it runs, and goes on
            return [Text(self.source, quoted=True)]

    def _read_lines(self, delimiter: str, strip_tabs: bool) -> str:
        lines = []
        while self.at < len(self.source):
            end = self.source.find("\n", self.at) + 1 or len(self.source)
            line = self.source[self.at : end].lstrip("\t" if strip_tabs else "")
            if self.depth > 1 and line.startswith(f"{delimiter})"):  # ends a substitution too
                self.at = end - len(line) + len(delimiter)
                break
            self.at = end
            if line.removesuffix("\n") == delimiter:
                break
            lines.append(line)
        return "".join(lines)

    def _read_group(self) -> Command:
        return Command("group", self._read_body("}"))

    def _read_if(self) -> Command:
        command = Command("if")
        while not command.bodies or self._take_keyword("elif"):
            command.bodies += [self._read_body("then"), self._read_body()]
        if self._take_keyword("else"):
            command.bodies.append(self._read_body())
        self._expect("fi")
        return command

    def _read_while(self) -> Command:
        return Command("while", self._read_body("do"), self._read_body("done"))

    def _read_for(self) -> Command:
        command = Command("for")
        if self.at_arithmetic():
            command.words.append(self.read_enclosed("(", ")"))
        else:
            command.name = _spelling(self._require_word())
            self._skip_lines()
            if not self._take_keyword("in"):
                command.words.append([Parameter("@", quoted=True)])
            else:
                while self._skip_blanks() not in ";\n":
                    command.words.append(self._require_word())
        self._skip_blanks()
        self.take(";")
        self._skip_lines()
        braced = self._take_keyword("{")
        if not braced:
            self._expect("do")
        command.bodies.append(self._read_body("}" if braced else "done"))
        return command

    def _read_case(self) -> Command:
        command = Command("case")
        command.words.append(self._require_word())
        self._skip_lines()
        self._expect("in")
        while self._skip_lines() != "e" or not self._take_keyword("esac"):
            self.take("(")
            command.words.append(self._require_word())
            while self._skip_blanks() and self.take("|"):
                command.words.append(self._require_word())
            self._expect(")")
            command.bodies.append(self._read_list())
            if not any(self.take(sign) for sign in (";;&", ";;", ";&")) and self._keyword() != "esac":
                raise self._unexpected()
        return command

    def _read_test(self) -> Command:
        command = Command("test")
        while self._skip_lines() != "]" or not self._take_keyword("]]"):
            if word := self.read_word():
                command.words.append(word)
            elif not any(self.take(sign) for sign in "&|()<>"):
                raise self._unexpected()
        return command

    def _read_function(self, name: Word | None = None) -> Command:
        name = name or self._require_word()
        self._skip_blanks()
        if self.take("("):
            self._expect(")")
        self._skip_lines()
        self.descend()
        body = self._read_command()
        self.depth -= 1
        if body.kind in ("simple", "function"):
            raise NotShell("a function has no body")
        return Command("function", [Pipeline([body])], name=_spelling(name))

    def _read_body(self, closer: str = "") -> Script:
        if not (script := self._read_list()):
            raise self._unexpected()
        if closer:
            self._expect(closer)
        return script

    def _require_word(self) -> Word:
        self._skip_blanks()
        if word := self.read_word():
            return word
        raise self._unexpected()

    def _at_end_of_list(self) -> bool:
        return self.peek() in ("", ")") or self.peek(2) in (";;", ";&") or self._keyword() in _CLOSERS

    def _keyword(self) -> str:
        """The next word, if it is short enough to be a reserved one."""
        ahead = self.peek(9)
        return ahead[: next((n for n, character in enumerate(ahead) if character in WORD_ENDS), 9)]

    def _take_keyword(self, keyword: str) -> bool:
        if not self.source.startswith(keyword, self.at) or self._keyword() != keyword:
            return False
        self.at += len(keyword)
        self._skip_blanks()
        return True

    def _expect(self, closer: str) -> None:
        self._skip_blanks()
        if not (self.take(")") if closer == ")" else self._take_keyword(closer)):
            raise self._unexpected(f", where `{closer}` should be")

    def _skip_blanks(self) -> str:
        """Skip spaces and a comment, and return the character that follows."""
        while self.take(" ") or self.take("\t") or self.take("\\\n"):
            pass
        if self.peek() == "#":
            end = self.source.find("\n", self.at)
            self.at = len(self.source) if end < 0 else end
        return self.peek()

    def _skip_lines(self) -> str:
        while self._skip_blanks() and self.take("\n"):
            self._read_heredocs()
        return self.peek()

    def _unexpected(self, expected: str = "") -> NotShell:
        found = f"`{self.peek(12).split()[0]}`" if self.peek(12).strip() else "end"
        return NotShell(f"unexpected {found} on line {self.source.count(chr(10), 0, self.at) + 1}{expected}")


def _spelling(word: Word) -> str:
    return "".join(part.text for part in word if isinstance(part, Text))


_COMPOUNDS = {
    "{": Parser._read_group,
    "if": Parser._read_if,
    "while": Parser._read_while,
    "until": Parser._read_while,
    "for": Parser._read_for,
    "select": Parser._read_for,
    "case": Parser._read_case,
    "[[": Parser._read_test,
    "function": Parser._read_function,
}
