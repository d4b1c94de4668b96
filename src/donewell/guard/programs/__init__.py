"""What the guard knows about programs. To teach it another, add its name to a table."""

from donewell.guard.effects import Run, Stream

TYPE_CHECKING = False  # hooks cannot afford to import `typing`
if TYPE_CHECKING:
    from collections.abc import Callable

# "module.function": the programs that it describes. A module is loaded only when one of them is run.
_DESCRIBED_BY = {
    "builtins.change_folder": "cd pushd popd",
    "builtins.control": "set exit return read unset",
    "builtins.evaluate": "eval trap",
    "builtins.source": "source .",
    "builtins.printed": "echo printf pwd mktemp dirname basename realpath readlink which ls true :",
    "wrappers.wrapper": """
        sudo doas env command builtin exec nohup nice ionice time timeout gtimeout stdbuf setsid caffeinate
        unbuffer chronic flock taskset strace busybox npx bunx pnpx uvx cross-env dotenv xvfb-run corepack
        shx winpty""",
    "wrappers.runner": """
        uv poetry pipenv pdm hatch rye pipx conda mamba micromamba pixi npm pnpm yarn bun bundle direnv mise
        asdf op doppler""",
    "wrappers.shell": "sh bash zsh dash ksh ash fish",
    "wrappers.command_line": "script su watch tmux screen expect concurrently",
    "wrappers.elsewhere": "ssh docker docker-compose podman kubectl heroku",
    "wrappers.xargs": "xargs parallel",
    "readers.reader": """
        cat tac bat batcat nl less more head tail sort uniq cut tr rev fold column paste comm diff sdiff cmp
        strings xxd od hexdump base64 base32 jq yq iconv envsubst zcat pbcopy xclip wc md5sum md5 shasum
        sha1sum sha256sum sha512sum cksum view pygmentize highlight glow""",
    "readers.search": "grep egrep fgrep rg ag ack",
    "readers.sed": "sed gsed",
    "readers.awk": "awk gawk mawk",
    "files.simple": """
        rm unlink rmdir shred srm rimraf del-cli trash trash-put touch mkfifo mkdir truncate chmod chown
        chgrp chattr tee sponge dos2unix unix2dos ed ex vi vim nvim nano sd rename split gzip gunzip bzip2
        xz""",
    "files.copy": "cp mv ln install rsync scp",
    "files.tar": "tar",
    "files.zip_archive": "zip unzip",
    "files.converter": "convert magick ffmpeg sass lessc",
    "files.dd": "dd",
    "files.download": "curl wget http https xh",
    "files.uploader": "gh aws gsutil gcloud openssl",
    "find.find": "find",
    "find.fd": "fd fdfind",
    "git.git": "git",
    "patches.patch": "patch apply_patch",
    "interpreters.interpreter": "python pypy py node nodejs deno tsx ts-node ruby perl php",
    "formatters.formatter": """
        prettier eslint biome stylelint dprint ruff black isort autopep8 autoflake yapf gofmt goimports
        rustfmt clang-format shfmt markdownlint rubocop""",
}
_DESCRIBERS = {program: where for where, programs in _DESCRIBED_BY.items() for program in programs.split()}
_CHANGE_NOTHING = """
    test [ false sleep date stat file du df tree type whoami id uname hostname ps printenv export local
    declare readonly wait seq shift break continue"""
# Whatever the program, these options name where it writes.
_OUTPUT_OPTIONS = (
    "--out",
    "--output",
    "--outdir",
    "--out-dir",
    "--output-dir",
    "--outfile",
    "--out-file",
    "--output-file",
    "-out",
    "-o",
)


def describe(run: Run) -> Stream | None:
    """Put on record what the program does. The result is what it prints, where that is known."""
    if "/" in run.typed and run.effects.made_here(run.path(run.typed)):
        return _load("wrappers.fresh_script")(run)
    if where := _DESCRIBERS.get(run.program):
        run.understood = not where.startswith(("wrappers", "interpreters"))
        output = _load(where)(run)
    else:
        run.understood, output = run.program in _CHANGE_NOTHING.split(), None
    if not run.understood and (not where or where == "files.uploader"):
        run.does("generate", *_outputs_named_in(run.arguments))
    return output


def _outputs_named_in(words: list[str]) -> list[str]:
    found = []
    for word, following in zip(words, [*words[1:], ""], strict=False):
        option, _, value = word.partition("=")
        if option.lower() in _OUTPUT_OPTIONS:
            found.append(value or following)
    return [name for name in found if ("/" in name or "." in name) and "=" not in name]  # not `--output json`


def _load(where: str) -> "Callable[[Run], Stream | None]":
    module, _, function = where.partition(".")
    describer: Callable[[Run], Stream | None] = getattr(
        __import__(f"{__name__}.{module}", fromlist=["*"]), function
    )
    return describer
