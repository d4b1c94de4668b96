"""The parts of a parsed shell command."""


class NotShell(Exception):
    """Bash would report a syntax error."""


class Text:
    def __init__(self, text: str, quoted: bool) -> None:
        self.text = text
        self.quoted = quoted


class Parameter:
    """`$name`, or `${name<operator><operand>}`."""

    def __init__(self, name: str, quoted: bool, operator: str = "", operand: "Word | None" = None) -> None:
        self.name = name
        self.quoted = quoted
        self.operator = operator
        self.operand = operand or []


class Substitution:
    """`$(body)`, `<(body)` or `>(body)`, told apart by `sign`."""

    def __init__(self, sign: str, body: "Script", quoted: bool) -> None:
        self.sign = sign
        self.body = body
        self.quoted = quoted


Word = list[Text | Parameter | Substitution]


class Redirect:
    """For a heredoc, `target` is its text."""

    def __init__(self, descriptor: str, operator: str, target: Word) -> None:
        self.descriptor = descriptor
        self.operator = operator
        self.target = target


class Assignment:
    """An array has several values."""

    def __init__(self, name: str, values: list[Word], appends: bool) -> None:
        self.name = name
        self.values = values
        self.appends = appends


class Command:
    """`kind` is simple, group, subshell, if, case, while, for, function or test.

    `words` are a simple command's arguments, a loop's items, or what a `case` or a test looks at.
    `name` is a function's, or that of a loop's variable.
    """

    def __init__(self, kind: str, *bodies: "Script", name: str = "") -> None:
        self.kind = kind
        self.name = name
        self.bodies = list(bodies)
        self.words: list[Word] = []
        self.assignments: list[Assignment] = []
        self.redirects: list[Redirect] = []


class Pipeline:
    """`ending` is what follows it: `;`, `&`, `&&` or `||`."""

    def __init__(self, commands: list[Command]) -> None:
        self.commands = commands
        self.ending = ";"


Script = list[Pipeline]
