"""Finds the code that Python, Node, Ruby, Perl or PHP is about to run."""

from donewell.guard.arguments import Arguments
from donewell.guard.effects import Run, Stream
from donewell.guard.paths import DOWNLOADED

# programs: (the options that carry code, other options that take a value)
_ROWS = {
    "python pypy py": ("-c", "-m -W -X"),
    "node nodejs deno tsx ts-node": ("-e -p --eval --print", "-r --require --import --loader --env-file"),
    "ruby": ("-e", "-r -I"),
    "perl": ("-e -E", "-M -m -I"),
    "php": ("-r", "-d -S"),
}
_OPTIONS = {program: row for programs, row in _ROWS.items() for program in programs.split()}
# Code with none of these words touches no file and starts no program, and is not worth taking apart.
_TELLING_WORDS = """
    open write read rm remove unlink delete rename replace move copy cp mkdir makedirs touch append truncate
    system run call popen exec spawn eval check_output chmod dotenv file_ to_csv savefig `"""


def interpreter(run: Run) -> Stream | None:
    code_options, valued = _OPTIONS[run.program]
    words, in_place = _without_in_place(run)
    if run.program == "deno" and words[:1] in (["eval"], ["run"]):
        words = ["-e", *words[1:]] if words[0] == "eval" else words[1:]
    if module := _module_and_arguments(run, words):
        return run.starts(module)
    given = Arguments(words, f"{code_options} {valued}", leading=True)
    if given.has(code_options):
        run.code = "\n".join(given.values(code_options))
        if run.program in ("perl", "ruby") and given.has("-p -n"):
            run.does("edit" if in_place else "read", *given.operands)
    elif given.operand(0) in ("", "-", "/dev/stdin"):
        run.code = "" if given.has("-V -v --version --test") else run.stdin.text
    elif "://" in given.operand(0):
        run.code = DOWNLOADED
    elif fresh := run.effects.made_here(run.path(given.operand(0))):
        run.code = fresh.text
    lowered = run.code.lower()
    if run.code.startswith(DOWNLOADED):
        run.starts([DOWNLOADED])
    elif any(word in lowered for word in _TELLING_WORDS.split()):
        from donewell.guard.programs.inline_code import follow_code

        follow_code(run, given.operands[not given.has(code_options) :])
    run.understood = False
    return None


def _module_and_arguments(run: Run, words: list[str]) -> list[str]:
    """`python -m pip` is `pip`."""
    for position, word in enumerate(words if run.program.startswith("py") else []):
        if word == "-c" or not (word.startswith("-") or words[position - 1] in ("-W", "-X")):
            break
        if word.startswith("-m"):
            return [word[2:]] * (word != "-m") + words[position + 1 :]
    return []


def _without_in_place(run: Run) -> tuple[list[str], bool]:
    """Perl and Ruby take the rest of the word after `-i` as a backup suffix, as in `-pi.bak`."""
    if run.program not in ("perl", "ruby"):
        return run.arguments, False
    words, in_place = [], False
    for word in run.arguments:
        before, letter, _ = word.partition("i")
        if letter and before[:1] == "-" and not before[1:].strip("pnlaw0123456789"):
            in_place, word = True, f"{before}p"
        words.append(word)
    return words, in_place
