"""What git's subcommands do to the working tree. The rules about history are in `rules.history`."""

import os

from donewell.guard.arguments import Arguments
from donewell.guard.ask_git import ask_git, git_names
from donewell.guard.checkout import find_checkout
from donewell.guard.effects import Run, Stream
from donewell.guard.paths import UNKNOWN, absolute, name_of, real

TYPE_CHECKING = False  # hooks cannot afford to import `typing`
if TYPE_CHECKING:
    from collections.abc import Callable

_GLOBAL_OPTIONS = "-C -c --git-dir --work-tree --namespace --config-env"
_VALUED = {
    "checkout": "-b -B --orphan",
    "switch": "-c -C",
    "restore": "-s --source",
    "clean": "-e --exclude",
    "stash": "-m --message",
    "apply": "-p -C --directory --include --exclude",
    "commit": "-m -F -C -c -t --message --file --author --date --fixup --squash --trailer",
    "rebase": "-x --exec --onto",
    "merge": "-m -s -X -F",
    "push": "-o --push-option --repo",
    "tag": "-m -F -u",
    "config": "-f --file",
    "clone": "-b --branch --depth -o -c",
    "worktree": "-b -B",
    "archive": "-o --output",
    "format-patch": "-o --output-directory",
    "grep": "-e -A -B -C",
}
_ONLY_LOOK = """
    blame ls-tree ls-remote rev-list describe shortlog merge-base check-ignore for-each-ref show-ref fetch
    add tag remote config reflog help version push"""
_OTHERS = "merge pull cherry-pick revert am init gc prune update-ref bisect notes commit"


def git(run: Run) -> Stream | None:
    """Leaves the run with its subcommand first, in the folder that `-C` names."""
    outer = Arguments(run.arguments, _GLOBAL_OPTIONS, leading=True)
    for folder in outer.values("-C --work-tree") or run.settings.get("GIT_WORK_TREE", "").splitlines():
        run.cwd = run.path(folder)
    run.settings |= {name.lower(): value for name, _, value in (c.partition("=") for c in outer.values("-c"))}
    run.arguments = outer.operands or ["help"]
    name = run.arguments[0]
    if "--help" in run.arguments[1:2] or "-h" in run.arguments[1:2]:
        run.arguments = ["help", name]
    elif name in _EFFECTS:
        return _EFFECTS[name](run, arguments_of(run))
    elif name not in f"{_ONLY_LOOK} {_OTHERS}".split():
        return _alias(run, name)
    run.understood = run.arguments[0] in _ONLY_LOOK.split()
    return None


def arguments_of(run: Run) -> Arguments:
    return Arguments(run.arguments[1:], _VALUED.get(run.arguments[0], ""))


def root_of(run: Run) -> str:
    checkout = None if UNKNOWN in run.cwd else find_checkout(run.cwd)
    return real(checkout.root) if checkout else run.cwd


def _alias(run: Run, name: str) -> Stream | None:
    meaning = run.settings.pop(f"alias.{name}", None) or ask_git(run.cwd, "config", "--get", f"alias.{name}")
    run.understood = False
    if not meaning or meaning.split()[0] == name:
        return None
    line = meaning[1:] if meaning.startswith("!") else f"git {meaning}"
    return run.interprets(f'{line.strip()} "$@"', run.arguments[1:])


def _on_paths(run: Run, action: str, pathspecs: list[str]) -> None:
    for spec in pathspecs:
        if spec.startswith((":!", ":^", ":(exclude")):
            continue
        name = f"{root_of(run)}/{spec[2:]}" if spec.startswith(":/") else spec
        name = name.replace("*", UNKNOWN)
        run.does(
            action,
            f"./{name}" if name[:1] == UNKNOWN else name,
            tree=True,
        )


def _checkout(run: Run, given: Arguments) -> None:
    paths = given.after_dashes
    if paths is None and run.arguments[0] == "checkout" and not given.has("-b -B --orphan"):
        first = given.operand(0)
        names_a_path = "*" in first or first == ":/" or (bool(first) and os.path.lexists(run.path(first)))
        paths = given.operands if names_a_path else given.operands[1:]
    if paths:
        _on_paths(run, "edit" if given.has("--ours --theirs -p -m") else "revert", paths)
    elif given.has("-f --force --discard-changes"):
        run.does("revert", root_of(run), tree=True)
    run.understood = bool(paths)


def _restore(run: Run, given: Arguments) -> None:
    if given.has("-W --worktree") or not given.has("-S --staged"):
        _on_paths(run, "edit" if given.has("--ours --theirs -p -m") else "revert", given.operands)


def _reset(run: Run, given: Arguments) -> None:
    is_forced = given.has("--hard") or (given.has("-u") and given.has("--reset")) or given.has("-f --force")
    if is_forced and not given.has("--prefix"):
        run.does("revert", root_of(run), tree=True)


def _clean(run: Run, given: Arguments) -> None:
    if given.has("-n --dry-run -i --interactive"):
        return
    options = [option for option in ("-d", "-x", "-X") if given.has(option)]
    excluded = [f"--exclude={pattern}" for pattern in given.values("-e --exclude")]
    listing = ask_git(run.cwd, "clean", "--dry-run", *options, *excluded, "--", *given.operands) or ""
    names = [
        line.removeprefix("Would remove ")
        for line in listing.splitlines()
        if line.startswith("Would remove ")
    ]
    run.does("delete", *(name.strip('"').rstrip("/") for name in names), tree=True)


def _remove(run: Run, given: Arguments) -> None:
    if not given.has("--cached -n --dry-run"):
        # Unless it is forced, git itself refuses to remove a file with changes.
        _on_paths(run, "delete" if given.has("-f --force") else "move", given.operands)


def _move(run: Run, given: Arguments) -> None:
    if not given.has("-n --dry-run"):
        run.starts(["mv", "--", *given.operands])


def _apply(run: Run, given: Arguments) -> None:
    from donewell.guard.programs.patches import apply, strip_count, undo_changes_if_reversed

    if given.has("--apply") or not given.has("--check --stat --numstat --summary --cached"):
        text = run.input_from(given.operands).text
        folder = root_of(run) if "diff --git " in text else run.cwd
        apply(run, text, absolute(given.value("--directory", "."), folder), strip_count(given))
        undo_changes_if_reversed(run, given)


def _stash(run: Run, given: Arguments) -> None:
    paths = given.after_dashes or (given.operands[1:] if given.operand(0) == "push" else [])
    _on_paths(run, "edit", paths)
    run.understood = bool(paths) or given.operand(0) in ("list", "show")


def _worktree(run: Run, given: Arguments) -> None:
    if given.operand(0) == "remove" and given.has("-f --force"):
        run.does("revert", given.operand(1), tree=True)
    elif given.operand(0) == "add":
        _make_folder(run, given.operand(1))


def _submodule(run: Run, given: Arguments) -> None:
    run.understood = given.operand(0) in ("", "status")
    if given.operand(0) == "foreach":
        run.tries(" ".join(Arguments(run.arguments[2:], leading=True).operands))
    elif given.operand(0) in ("deinit", "update") and given.has("-f --force"):
        entries = git_names(run.cwd, "ls-files", "--stage", "--", *given.operands[1:])
        run.does("revert", *(e.partition("\t")[2] for e in entries if e.startswith("160000")), tree=True)


def _clone(run: Run, given: Arguments) -> None:
    _make_folder(run, given.operand(1) or name_of(given.operand(0)).removesuffix(".git"))


def _make_folder(run: Run, name: str) -> None:
    run.does("mkdir", name)
    run.does("write", f"{name or '.'}/{UNKNOWN}")


def _show(run: Run, given: Arguments) -> Stream | None:
    run.does("write", given.value("--output") or given.value("-o") * (run.arguments[0] == "archive"))
    if given.has("--no-index"):
        run.does("read", *given.operands)
    elif run.arguments[0] in ("show", "cat-file"):
        run.does("read", *(name.partition(":")[2] for name in given.operands))
    if run.arguments[0] != "diff" or given.has("--no-index"):
        return None
    plain = [word for word in run.arguments[1:] if not word.startswith(("--out", "--ext"))]
    names = _listing(run, "diff", ["--name-only", *plain])
    if given.has("--name-only --name-status"):
        return names
    return Stream(lambda: "".join(f"--- a/{name}\n+++ b/{name}\n" for name in names.text.splitlines()))


def _listing(run: Run, subcommand: str, words: list[str]) -> Stream:
    return Stream(lambda: "\n".join(git_names(run.cwd, subcommand, *words)) or UNKNOWN, lists_files=True)


def _rebase(run: Run, given: Arguments) -> None:
    for line in given.values("-x --exec"):
        run.tries(line)
    run.understood = False


def _grep(run: Run, given: Arguments) -> Stream | None:
    places = given.operands[not given.has("-e") :] or ["."]
    found = [f"{place}/{UNKNOWN}" if os.path.isdir(run.path(place)) else place for place in places]
    return Stream("\n".join(found)) if given.has("-l --name-only --files-with-matches") else None


def _rev_parse(run: Run, given: Arguments) -> Stream | None:
    if given.has("--show-toplevel"):
        return Stream(root_of(run))
    if given.has("--git-dir --git-common-dir --absolute-git-dir --git-path"):
        return Stream(f"{root_of(run)}/.git/{given.operand(0)}".rstrip("/"))
    return Stream(lambda: ask_git(run.cwd, *run.arguments) or UNKNOWN) if given.has("--abbrev-ref") else None


def _branch(run: Run, given: Arguments) -> Stream | None:
    if given.has("--show-current"):
        return Stream(lambda: ask_git(run.cwd, "branch", "--show-current") or UNKNOWN)
    return None


_EFFECTS: "dict[str, Callable[[Run, Arguments], Stream | None]]" = {
    **dict.fromkeys(("checkout", "switch"), _checkout),
    **dict.fromkeys(("reset", "read-tree", "checkout-index"), _reset),
    **dict.fromkeys(("show", "diff", "log", "cat-file", "archive"), _show),
    "restore": _restore,
    "clean": _clean,
    "rm": _remove,
    "mv": _move,
    "apply": _apply,
    "stash": _stash,
    "worktree": _worktree,
    "submodule": _submodule,
    "clone": _clone,
    "grep": _grep,
    "rev-parse": _rev_parse,
    "branch": _branch,
    "ls-files": lambda run, _: _listing(run, "ls-files", run.arguments[1:]),
    "status": lambda run, given: Stream(f"{given.operand(0) or '.'}/{UNKNOWN}", lists_files=True),
    "rebase": _rebase,
}
