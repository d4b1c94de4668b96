"""Programs that create, copy, move, unpack, download and delete files."""

import os

from donewell.guard.arguments import Arguments
from donewell.guard.effects import Access, Run, Stream
from donewell.guard.paths import DOWNLOADED, UNKNOWN, absolute, name_of

_EDITORS = "ed ex vi vim nvim nano"
# programs: (what they do to each operand, options that take a value, operands that come before the paths)
_SIMPLE_ROWS = {
    "rm unlink rimraf del-cli srm": ("delete", "", 0),
    "shred": ("delete", "-n -s", 0),
    "rmdir": ("mkdir", "", 0),  # an empty folder holds nothing to lose
    "trash trash-put": ("move", "", 0),
    "touch mkfifo": ("touch", "-d -r -t", 0),
    "mkdir": ("mkdir", "-m", 0),
    "truncate": ("write", "-s -r --size", 0),
    "chmod chown chgrp chattr": ("touch", "", 1),
    "tee sponge": ("write", "", 0),
    "dos2unix unix2dos gzip gunzip bzip2 xz": ("edit", "", 0),
    _EDITORS: ("edit", "-c -u --cmd", 0),
    "sd": ("edit", "-f", 2),
    "rename": ("move", "", 1),
    "split": ("generate", "-l -b -n -a", 1),
}
_SIMPLE = {program: row for programs, row in _SIMPLE_ROWS.items() for program in programs.split()}
_COPY_OPTIONS = {
    "install": "-m -o -g -t",
    "rsync": "-e -f --exclude --include --exclude-from --filter",
    "scp": "-i -P -o -F -J",
}
_SENDING = (
    "gh gist create",
    "gh release upload",
    "aws|gsutil|gcloud cp|sync",
    "openssl rsa|ec|pkey|pkcs8|pkcs12|base64|enc -in !-pubout|-noout|-out",
    "openssl rsa|ec|pkey -text",
)
_CURL_SENDS = "-d --data --data-binary --data-urlencode --json -F --form"


def simple(run: Run) -> Stream | None:
    action, valued, skipped = _SIMPLE[run.program]
    given = Arguments(run.arguments, valued)
    if run.program == "chmod" and given.has("-x -w -r"):  # a mode that looks like an option
        skipped = 0
    names = [name for name in given.operands[skipped:] if not name.startswith("+")]
    if given.has("--help --version") or (
        run.program.endswith(("zip", "zip2", "xz")) and given.has("-c -t -l")
    ):
        return None
    if run.program in _EDITORS.split():
        run.does("read", *names)
    if run.program in ("tee", "sponge"):
        run.does("append" if given.has("-a --append") else "write", *names, content=run.stdin)
        return run.stdin
    is_tree = given.has("-r -R --recursive") and action in ("delete", "touch") and run.program != "touch"
    is_tree |= run.program in ("rimraf", "del-cli", "trash", "trash-put")
    if run.program in ("rimraf", "del-cli"):
        names = [found for name in names for found in run.shell.glob(name) or [name]]
    run.does(action, *names, tree=is_tree, content=Stream("") if run.program == "truncate" else None)
    return None


def copy(run: Run) -> Stream:
    given = Arguments(run.arguments, _COPY_OPTIONS.get(run.program, "-t -S --target-directory"))
    sources = list(given.operands)
    into = given.value("-t --target-directory") if run.program not in ("rsync", "scp") else ""
    if run.program == "install" and given.has("-d"):
        run.does("mkdir", *sources)
    elif sources and not (run.program == "rsync" and given.has("-n --dry-run")):
        target = into or (sources.pop() if len(sources) > 1 else ".")
        is_folder = bool(into) or target.endswith("/") or run.effects.is_folder(run.path(target))
        for source in sources:
            spills = source.endswith("/.") or (run.program == "rsync" and source.endswith("/"))
            keeps_name = is_folder and not spills and not given.has("-T")
            _transfer(run, given, source, f"{target}/{name_of(source)}" if keeps_name else target)
    return Stream("")


def _transfer(run: Run, given: Arguments, source: str, target: str) -> None:
    is_tree = os.path.isdir(run.path(source))
    if run.program == "ln":
        link = run.effects.resolve(run.path(target), follow=False)
        run.effects.accesses.append(Access("write", link, run))
        run.effects.links[link] = absolute(source, os.path.dirname(link) if given.has("-s") else run.cwd)
        return
    if run.program == "mv" or given.has("--remove-source-files"):
        run.does("delete" if target == "/dev/null" else "move", source, tree=is_tree)
    elif not _is_remote(source):
        run.does("read", source, tree=is_tree)
    if _is_remote(target):
        return
    if any(option.startswith("--del") for option in given.options):
        run.does("delete", target, tree=True)
    if is_tree:
        run.does("mkdir", target)
        run.does("write", f"{target}/{UNKNOWN}")
    elif not (given.has("-n --no-clobber") and os.path.lexists(run.path(target))):
        run.does("write", target, content=run.input_from([source]))


def _is_remote(name: str) -> bool:
    return name.partition("/")[0].find(":") > 1


def tar(run: Run) -> None:
    words = [f"-{word.lstrip('-')}" if word[:2] != "--" else word for word in run.arguments[:1]]
    given = Arguments(words + run.arguments[1:], "-f -C --file --directory --exclude")
    folder = run.path(given.value("-C --directory", "."))
    if given.has("-x --extract") and not given.has("-O --to-stdout"):
        run.does("write", f"{folder}/{UNKNOWN}")
        if any(other.arguments[0] == "archive" and other.is_captured for other in run.earlier_git):
            run.does("revert", folder, tree=True)
    elif given.has("-c -r -u --create"):
        members = [absolute(name, folder) for name in given.operands]
        run.does("write", given.value("-f --file"))
        run.does("move" if given.has("--remove-files") else "read", *members, tree=True)


def zip_archive(run: Run) -> None:
    words = run.arguments[: run.arguments.index("-x")] if "-x" in run.arguments else run.arguments
    given = Arguments(words, "-d")
    if run.program == "zip":
        run.does("write", given.operand(0))
        run.does("read", *given.operands[1:], tree=True)
    elif not given.has("-l -t -p -v -Z"):
        run.does("write", f"{given.value('-d', '.')}/{UNKNOWN}")


def converter(run: Run) -> None:
    run.does("generate", *(name for name in run.arguments[1:][-1:] if "." in name and name[0] != "-"))


def uploader(run: Run) -> Stream | None:
    """Programs that send or print the files that they are given, with some of their subcommands."""
    if any(map(run.fits, _SENDING)):
        sources = run.arguments[:-1] if "cp" in run.arguments else run.arguments
        run.does("read", *(word for word in sources if os.path.exists(run.path(word))))
    run.understood = False
    return Stream(DOWNLOADED) if run.fits("gh api|gist") or run.fits("aws|gsutil cp|cat") else None


def dd(run: Run) -> None:
    given = dict(word.partition("=")[::2] for word in run.arguments)
    source = given.get("if", "-")
    run.does("read", source)
    run.does(
        "write",
        given.get("of", ""),
        content=Stream("") if source == "/dev/zero" else run.input_from([source]),
    )


def download(run: Run) -> Stream:
    if run.program in ("curl", "http", "https", "xh"):
        given = Arguments(
            run.arguments, f"{_CURL_SENDS} -o --output --output-dir -T --upload-file -H -X -u -w -A -m"
        )
        sent = [
            value.partition("@")[2].partition(";")[0] for value in given.values(_CURL_SENDS) if "@" in value
        ]
        run.does("read", *sent, *given.values("-T --upload-file"))
        targets, keeps_name = given.values("-o --output"), given.has("-O --remote-name")
    else:
        given = Arguments(
            run.arguments, "-O --output-document -P --directory-prefix --post-file --body-file -T -t"
        )
        run.does("read", *given.values("--post-file --body-file"))
        targets = given.values("-O --output-document")
        keeps_name = not targets and not given.has("--spider --version")
    if keeps_name:
        targets = [name_of(address.partition("?")[0]) for address in given.operands]
    folder = given.value("--output-dir -P --directory-prefix")
    run.does(
        "write", *(f"{folder}/{name}" if folder else name for name in targets), content=Stream(DOWNLOADED)
    )
    return Stream(DOWNLOADED)
