"""Follows a parsed command as the shell would run it, and runs nothing.

Every branch is taken, so the result holds all that the command might do.
"""

from donewell.guard.effects import Effects, Run, Stream, joined
from donewell.guard.limits import MAX_COMMANDS, MAX_NESTING, PastLimit
from donewell.guard.paths import UNKNOWN, absolute, standing_for
from donewell.guard.programs import describe
from donewell.guard.sensitive import names_a_secret
from donewell.guard.shell.expansion import Expander
from donewell.guard.shell.parser import parse
from donewell.guard.shell.syntax import Command, NotShell, Parameter, Pipeline, Script, Substitution, Text

TYPE_CHECKING = False  # hooks cannot afford to import `typing`
if TYPE_CHECKING:
    from collections.abc import Iterator

FORK_BOMB = "a function that pipes into itself"
_MOST_ROUNDS = 200
_NUMBERS = dict.fromkeys(("?", "$", "!", "#", "RANDOM", "SECONDS"), "99")  # which number makes no difference
_LOADERS = ("export", "env", "eval", "source", ".", "declare", "local", "readonly")
_WRITING = {
    ">": "write",
    ">|": "write",
    "&>": "write",
    ">&": "write",
    ">>": "append",
    "&>>": "append",
    "<>": "edit",
}


def analyse(command: str, cwd: str, environment: dict[str, str]) -> Effects:
    # A credential's value is left unknown, so that no message can repeat it.
    known = {name: [value] for name, value in (environment | _NUMBERS).items() if not names_a_secret(name)}
    shell = Shell(Effects(), cwd, known)
    shell.follow(parse(command), Stream(""))
    return shell.effects


class Shell(Expander):
    def __init__(self, effects: Effects, cwd: str, variables: dict[str, list[str]]) -> None:
        super().__init__(effects, cwd, variables)
        self.exported: dict[str, str] = {}
        self.functions: dict[str, Script] = {}
        self.calling: list[str] = []
        self.folder_stack: list[str] = []
        self.cwd_after_failure: str | None = None  # where the next line runs, after a `cd` that must fail
        self.stops_on_failure = False
        self.is_captured = False
        self.depth = 0

    def child(self, cwd: str = "", settings: dict[str, str] | None = None) -> "Shell":
        child = Shell(self.effects, cwd or self.cwd, dict(self.variables))
        child.functions, child.calling, child.depth = dict(self.functions), self.calling, self.depth
        child.stops_on_failure, child.is_captured = self.stops_on_failure, self.is_captured
        for name, value in (self.exported | (settings or {})).items():
            child.export(name, value)
        return child

    def export(self, name: str, value: str) -> None:
        self.variables[name] = [value]
        self.exported[name] = value

    def set_arguments(self, arguments: list[str]) -> None:
        self.variables["@"] = arguments
        for number in range(1, 10):
            self.variables[str(number)] = arguments[number - 1 : number]

    def interpret(self, source: str, stdin: Stream) -> Stream:
        """Follow text that only turns into commands when it runs, as with `eval` or `sh -c`."""
        try:
            return self.follow(parse(source), stdin)
        except NotShell:
            if UNKNOWN not in source:
                raise
            return self.launch([UNKNOWN], stdin, {})

    def follow(self, script: Script, stdin: Stream) -> Stream:
        outputs = []
        for pipeline in script:
            outputs.append(self._pipeline(pipeline, stdin))
            if self.cwd_after_failure and pipeline.ending == ";":
                self.cwd, self.cwd_after_failure = self.cwd_after_failure, None
        return joined(outputs)

    def launch(self, words: list[str], stdin: Stream, settings: dict[str, str]) -> Stream:
        if not words:
            return Stream("")
        self.depth += 1
        if self.depth > MAX_NESTING:
            raise PastLimit(f"it nests more than {MAX_NESTING} levels deep")
        if len(self.effects.runs) >= MAX_COMMANDS:
            raise PastLimit(f"it holds more than {MAX_COMMANDS:,} commands")
        self.effects.runs.append(run := Run(self, words, stdin, self.exported | settings))
        output = self._call(run) if words[0] in self.functions else describe(run)
        self.depth -= 1
        return output or stdin.scrambled()

    def rounds(self, items: list[str]) -> "Iterator[str]":
        """A long loop ends with one round that stands for all the remaining items."""
        for position, item in enumerate(items):
            if position == _MOST_ROUNDS or len(self.effects.runs) > MAX_COMMANDS // 10:
                yield standing_for(items[position:]) if items[position + 1 :] else item
                return
            yield item

    def substitute(self, substitution: Substitution) -> str:
        child = self.child()
        child.is_captured = True
        output = child.follow(substitution.body, Stream())
        if substitution.sign == "$":
            return output.text.rstrip("\n")
        pipe = f"/dev/fd/{63 + len(self.effects.written)}"
        self.effects.written[pipe] = output
        return pipe

    def _pipeline(self, pipeline: Pipeline, stream: Stream) -> Stream:
        first_access = len(self.effects.accesses)
        is_alone = len(pipeline.commands) == 1 and pipeline.ending != "&"
        for command in pipeline.commands:
            shell = self if is_alone else self.child()
            shell.is_captured |= command is not pipeline.commands[-1]
            runs_before = len(self.effects.runs)
            stream = shell._command(command, stream)
            if command.kind == "simple" and any(
                run.hides_input for run in self.effects.runs[runs_before:][-1:]
            ):
                self._soften_reads(first_access, "peek")
        return stream

    def _command(self, command: Command, stdin: Stream) -> Stream:
        first_access, first_run = len(self.effects.accesses), len(self.effects.runs)
        targets = []
        for redirect in command.redirects:
            if redirect.operator.startswith("<<"):
                stdin = Stream(self.expand_text(redirect.target))
                continue
            name = next(iter(self.expand(redirect.target)), "")
            if redirect.operator == "<":
                self.effects.add("read", absolute(name, self.cwd))
                stdin = self.effects.content_of(absolute(name, self.cwd))
            elif redirect.operator in _WRITING and not (redirect.operator == ">&" and _is_descriptor(name)):
                targets.append((redirect, absolute(name, self.cwd)))
        was_captured = self.is_captured
        self.is_captured |= any(redirect.descriptor in ("", "1") for redirect, _ in targets)
        output = self._simple(command, stdin) if command.kind == "simple" else self._compound(command, stdin)
        self.is_captured = was_captured
        run = self.effects.runs[first_run] if first_run < len(self.effects.runs) else None
        for redirect, path in targets:
            is_output = redirect.descriptor in ("", "1")
            if is_output and path == "/dev/null":
                self._soften_reads(first_access, "peek")
            self.effects.add(
                _WRITING[redirect.operator], path, run, content=output if is_output else Stream()
            )
            output = Stream("") if is_output else output
        return output

    def _simple(self, command: Command, stdin: Stream) -> Stream:
        first_access = len(self.effects.accesses)
        words = [argument for word in command.words for argument in self.expand(word)]
        is_declaration = not words or words[0] in _LOADERS
        settings = {}
        loaded_from = first_access if is_declaration else len(self.effects.accesses)
        for assignment in command.assignments:
            if len(assignment.values) == 1:
                values = [self.expand_text(assignment.values[0])]
            else:
                values = [value for word in assignment.values for value in self.expand(word)]
            settings[assignment.name] = " ".join(values)
            if is_declaration:
                before = self.variables.get(assignment.name, []) if assignment.appends else []
                self.variables[assignment.name] = before + values
        if words[:1] == ["export"]:
            self.exported |= settings
        self._soften_reads(loaded_from, "load")
        position = len(self.effects.runs)
        output = self.launch(words, stdin, settings)
        for run in self.effects.runs[position : position + 1]:
            run.variables_used = _variables_in(command)
        return output

    def _compound(self, command: Command, stdin: Stream) -> Stream:
        if command.kind == "function":
            self.functions[command.name] = command.bodies[0]
            return Stream("")
        items = [argument for word in command.words for argument in self.expand(word)]
        if command.kind == "for":
            return self._loop(command.name, items, command.bodies[0])
        if command.kind == "while" and (name := _variable_read_by(command.bodies[0])):
            return self._loop(name, stdin.text.splitlines(), command.bodies[1])
        shell = self.child() if command.kind == "subshell" else self
        return joined([shell.follow(body, stdin) for body in command.bodies])

    def _loop(self, name: str, items: list[str], body: Script) -> Stream:
        outputs = []
        for item in self.rounds(items or [UNKNOWN]):
            self.variables[name] = [item]
            outputs.append(self.follow(body, Stream()))
        return joined(outputs)

    def _call(self, run: Run) -> Stream:
        run.understood = True
        if run.typed in self.calling:
            run.program = FORK_BOMB if self.is_captured and not run.arguments else run.program
            return Stream()
        outer = self.variables.get("@", [UNKNOWN])
        self.calling.append(run.typed)
        self.set_arguments(run.arguments)
        output = self.follow(self.functions[run.typed], run.stdin)
        self.set_arguments(outer)
        self.calling.pop()
        return output

    def _soften_reads(self, first: int, action: str) -> None:
        for access in self.effects.accesses[first:]:
            if access.action == "read":
                access.action = action


def _variables_in(command: Command) -> list[str]:
    parts = (part for word in command.words for part in word if isinstance(part, Parameter))
    return [part.name for part in parts if part.name and part.operator in ("", ":-", "-", ":?")]


def _is_descriptor(name: str) -> bool:
    return name == "-" or name.removesuffix("-").isdigit()


def _variable_read_by(condition: Script) -> str:
    """The `line` of `while read -r line`."""
    parts = [word[0] for command in condition[0].commands[:1] for word in command.words]
    words = [part.text for part in parts if isinstance(part, Text)]
    names = [word for word in words[1:] if word.isidentifier()]
    return names[0] if words[:1] == ["read"] and len(names) == 1 else ""
