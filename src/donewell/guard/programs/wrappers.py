"""Programs that start another program."""

from donewell.guard.arguments import Arguments
from donewell.guard.effects import Access, Run, Stream
from donewell.guard.paths import UNKNOWN, inside

_UV_OPTIONS = "--with --from --python -p --project --directory --group --extra --package --env-file --index"
# program: (options that take a value, how many operands come before the command)
_WRAPPERS = {
    "sudo": ("-u -g -h -p -C -D -R -T -U --user --group --chdir", 0),
    "doas": ("-u -C", 0),
    "env": ("-u -C -S --unset --chdir --split-string", 0),
    "exec": ("-a", 0),
    "nice": ("-n --adjustment", 0),
    "ionice": ("-c -n", 0),
    "time": ("-f -o --format --output", 0),
    "timeout": ("-s -k --signal --kill-after", 1),
    "gtimeout": ("-s -k --signal --kill-after", 1),
    "stdbuf": ("-i -o -e", 0),
    "caffeinate": ("-t -w", 0),
    "flock": ("-w -E --timeout", 1),
    "taskset": ("", 1),
    "strace": ("-e -o -p -s", 0),
    "npx": ("-p --package -c --call -w --workspace", 0),
    "bunx": ("-p --package", 0),
    "uvx": (_UV_OPTIONS, 0),
    "dotenv": ("-e -f -v --file", 0),
    "xvfb-run": ("-s -n --server-args", 0),
}
_FOLDER_OPTIONS = "--chdir --directory --cwd --dir --prefix"
_RUNNER_OPTIONS = f"{_UV_OPTIONS} {_FOLDER_OPTIONS} -C -n --name -e --filter -F -w --workspace --spec"
# program: the subcommands behind which a command follows
_RUNS_AFTER = {
    **dict.fromkeys(("npm", "pnpm", "yarn"), ("exec", "dlx", "x")),
    **dict.fromkeys(("bundle", "direnv", "mise", "asdf"), ("exec", "x")),
    "bun": ("x",),
}
_CONTAINER_OPTIONS = """
    -e --env -u --user -w --workdir -v --volume -p --publish -f --file -n --namespace -c --container --name
    --network --env-file --entrypoint --platform --mount --context --profile --project-name -a --app"""
_SSH_OPTIONS = "-i -p -o -l -F -J -L -R -D -b -c -E -S -W"
_SERVER_DATA = ("/var/www", "/var/lib", "/srv", "/etc", "/opt", "/home", "/data")
# Without `exec`, as in `yarn prettier`.
_NODE_TOOLS = ("prettier", "eslint", "biome", "stylelint", "rimraf", "prisma", "knex", "sequelize", "cdk")


def wrapper(run: Run) -> Stream | None:
    valued, skipped = _WRAPPERS.get(run.program, ("", 0))
    given = Arguments(run.arguments, valued, leading=True)
    words = given.value("-S --split-string").split() * (run.program == "env") + given.operands[skipped:]
    if run.program == "command" and given.has("-v -V"):
        return Stream(f"{UNKNOWN}/{given.operand(0)}")
    if run.program == "npx" and given.has("-c --call"):
        return run.interprets(given.value("-c --call"))
    if run.program == "flock" and words[:1] == ["-c"]:
        return run.interprets(" ".join(words[1:]))
    if run.program == "sudo" and not words and given.has("-s -i"):
        words = ["sh"]
    while words and (
        words[0] in ("-", "--", "run") or _is_setting(words[0]) or words[0] == UNKNOWN != words[-1]
    ):
        name, _, value = words.pop(0).partition("=")
        run.settings[name] = value
    folder = given.value("--chdir --directory") or (given.value("-C") if run.program == "env" else "")
    return run.starts(_unversioned(words), folder=folder or ".")


def runner(run: Run) -> Stream | None:
    """A package manager's `run` or `exec`."""
    outer = Arguments(run.arguments, _RUNNER_OPTIONS, leading=True)
    words = outer.operands[1:] if outer.operand(0) == "tool" else outer.operands
    folder = outer.value(f"{_FOLDER_OPTIONS} -C", ".")
    if run.program == "bun" and (outer.has("--eval") or "-e" in run.arguments[:1]):
        return run.starts(["node", *run.arguments])
    if words[:1] and words[0] in _RUNS_AFTER.get(run.program, ("run",)):
        return _run_in_environment(run, words[1 + (run.program == "direnv") :], folder)
    if (
        run.program in ("npm", "pnpm")
        and words[1:]
        and (words[0] == "version" or run.fits("npm|pnpm pkg set|delete"))
    ):
        run.does("edit", f"{folder}/package.json")
    if run.program in ("pnpm", "yarn", "bun") and words and words[0] in _NODE_TOOLS:
        return run.starts(words, folder=folder)
    return None


def _run_in_environment(run: Run, words: list[str], folder: str) -> Stream:
    if run.program == "mise" and "--" in words:
        words = words[words.index("--") :]
    given = Arguments(words, _RUNNER_OPTIONS, leading=True)
    words = given.operands
    if words[1:2] == ["--"]:
        words = [words[0], *words[2:]]
    if given.has("-m --module") or words == ["-"]:
        words = ["python", *words] if words == ["-"] else ["python", "-m", *words]
    return run.starts(_unversioned(words), folder=given.value(_FOLDER_OPTIONS, folder))


def shell(run: Run) -> Stream | None:
    given = Arguments([word for word in run.arguments if word[:1] != "+"], "-o -O --rcfile", leading=True)
    if given.has("-n --version"):
        return None
    if given.has("-c"):
        return run.interprets(given.operand(0), given.operands[2:], name=given.operand(1))
    if given.has("-s") or given.operand(0) in ("", "-", "/dev/stdin"):
        script, run.stdin = run.stdin.text, Stream()
        return run.interprets(script, given.operands)
    fresh = run.effects.made_here(run.path(given.operand(0)))
    return run.interprets(fresh.text, given.operands[1:], name=given.operand(0)) if fresh else None


def fresh_script(run: Run) -> Stream | None:
    """A file that the same command has just written, run by its name."""
    text = run.effects.content_of(run.path(run.typed)).text
    first_line = text.partition("\n")[0]
    interpreter = first_line[2:].split() if first_line.startswith("#!") else ["sh"]
    return run.starts([*interpreter, run.typed, *run.arguments]) if text != UNKNOWN else None


def command_line(run: Run) -> Stream | None:
    """Programs that hand a line of text to a shell."""
    given = Arguments(run.arguments, "-c --command -n --interval -t -s -S", leading=run.program == "watch")
    lines = given.values("-c --command") if run.program != "tmux" else []
    if run.program == "script" and not lines:
        return run.starts(given.operands[1:]) if given.operands[1:] else run.interprets(run.stdin.text)
    if run.program == "expect":
        lines = [line.partition("spawn ")[2].partition(";")[0] for line in lines]
    elif run.program == "concurrently":
        lines = given.operands
    elif run.program in ("watch", "screen"):
        lines = [" ".join(given.operands)]
    elif run.program == "tmux":
        lines = [" ".join(word for word in given.operands[1:] if word not in ("Enter", "C-m"))]
    for line in lines:
        run.tries(line)
    return None


def elsewhere(run: Run) -> Stream | None:
    """A command for a container or another machine. Its programs count, but its paths are not ours."""
    words = _remote_words(run)
    first_access = len(run.effects.accesses)
    if run.program == "ssh" and words:
        run.cwd = UNKNOWN
        run.tries(" ".join(words))
    elif words:
        folder = Arguments(run.arguments, "-w --workdir").value("-w --workdir")
        run.starts(words, folder=folder if folder.startswith("/") else UNKNOWN)
    remote = run.effects.accesses[first_access:]
    run.effects.accesses[first_access:] = [access for access in remote if _matters_here(access, run)]
    run.understood = False
    return None


def _matters_here(access: Access, run: Run) -> bool:
    """A path in a mounted folder is changed to ours."""
    for mount in (
        Arguments(run.arguments, "-v --volume").values("-v --volume") if run.program != "ssh" else []
    ):
        ours, _, theirs = mount.removesuffix(":rw").partition(":")
        if ours.startswith(("/", ".")) and theirs and inside(theirs, access.path):
            access.path = run.effects.resolve(run.path(ours) + access.path[len(theirs) :])
            return True
    if run.program == "ssh" and access.action == "delete" and access.tree:
        return inside(access.path, run.shell.value_of("HOME")) or access.path.startswith(_SERVER_DATA)
    return access.action == "read"


def _remote_words(run: Run) -> list[str]:
    if run.program == "ssh":
        return Arguments(run.arguments, _SSH_OPTIONS, leading=True).operands[1:] or ["sh"]
    verb = next((word for word in run.arguments if word in ("exec", "run")), None)
    if not verb:
        return []
    rest = run.arguments[run.arguments.index(verb) + 1 :]
    if "--" in rest:
        return rest[rest.index("--") + 1 :]
    return Arguments(rest, _CONTAINER_OPTIONS, leading=True).operands[run.program != "heroku" :]


def xargs(run: Run) -> Stream | None:
    given = Arguments(
        run.arguments, "-I -n -P -L -d -s -a -E -j --max-args --max-procs --delimiter", leading=True
    )
    words, text = given.operands or ["echo"], run.input_from(given.values("-a"))
    if ":::" in words:
        words, text = words[: words.index(":::")], Stream("\n".join(words[words.index(":::") + 1 :]))
    mark = given.value("-I --replace") or ("{}" if any("{}" in word for word in words) else "")
    items = text.text.splitlines() if mark or given.has("-0 -d --null") else text.text.split()
    if run.program == "parallel" and len(words) == 1:
        words = words[0].split()
    return start_for_each(run, words, mark, items or [UNKNOWN])


def start_for_each(run: Run, words: list[str], mark: str, items: list[str]) -> Stream:
    """Put the items where the mark is, or at the end."""
    if not mark:
        return run.starts([*words, *items], stdin=Stream(""))
    if [word for word in words if mark in word] == [mark]:
        at = words.index(mark)
        return run.starts([*words[:at], *items, *words[at + 1 :]], stdin=Stream(""))
    for item in run.shell.rounds(items):
        run.starts([word.replace(mark, item) for word in words], stdin=Stream(""))
    return Stream()


def _is_setting(word: str) -> bool:
    name, equals, _ = word.partition("=")
    return bool(equals) and name.isidentifier()


def _unversioned(words: list[str]) -> list[str]:
    """`prettier@3` is `prettier`."""
    return [words[0][:1] + words[0][1:].partition("@")[0], *words[1:]] if words else []
