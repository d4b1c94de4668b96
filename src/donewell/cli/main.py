"""Picks the subcommand, loads only its module, and turns errors into exit codes."""

import argparse
import atexit
import gc
import importlib
import io
import os
import sys

from donewell import __version__
from donewell.guard.host import current_host
from donewell.project.errors import DwError

# name: (module in this package, summary). A module has `NAME_options(parser)`, if the command takes
# any, and `NAME_command(options) -> int`.
COMMANDS = {
    "init": ("init", "Detect the project's checks, write its config and trust it"),
    "gate": ("gate", "Judge the whole change"),
    "start": ("steps", "Open a work item for an ask"),
    "next": ("steps", "Show the next step, and run nothing"),
    "done": ("steps", "Have the current step checked, and move on"),
    "ask": ("steps", "Put a question to the person, and wait"),
    "reply": ("steps", "Hand over a subagent's reply, on a host whose hooks cannot"),
    "status": ("status", "Show where the work stands"),
    "execute": ("build", "Open a work item that carries out a plan"),
    "brief": ("build", "Print the brief of the role whose step it is"),
    "signatures": ("build", "Show what source files offer, without how they work"),
    "restore": ("build", "Put files back as the present step found them, and keep a copy"),
    "simplify": ("build", "Guard a clean-up: no test is edited, and each keeps its result"),
    "run": ("run", "Take an ask to a verified commit, unattended, in a sandbox"),
    "loop": ("loop", "Improve a measured score, and keep only the gains that are real"),
    "trial": ("trial", "Run the same tasks two ways, and say whether they differ"),
    "backlog": ("backlog", "Queue asks, list them, or number the next one"),
    "approve": ("person", "Give the go, or accept an edited config (person only)"),
    "answer": ("person", "Answer the open question (person only)"),
    "waive": ("person", "Accept one finding, with a reason (person only)"),
    "tier": ("person", "Set the work item's tier (only a person lowers it)"),
    "reopen": ("person", "Go back to an earlier step (person only)"),
    "pause": ("person", "Put the work item aside (person only)"),
    "resume": ("person", "Take up a paused work item (person only)"),
    "abandon": ("person", "Close the work item and keep its files (person only)"),
    "new": ("documents", "Write the scaffold of a brainstorm, a spec, a plan or a note"),
    "check": ("documents", "Validate a document, with line numbers"),
    "render": ("documents", "Turn a document into one self-contained page, or back"),
    "review": ("review", "Choose reviewers for a change or a plan, merge their findings, and check fixes"),
    "research": ("memory", "Find earlier research, append a follow-up, or check and link citations"),
    "recall": ("recall", "Find learnings by words, an error message or the files in play"),
    "learn": ("memory", "File the draft of a learning, or add it to an earlier one"),
    "lens": ("memory", "Print a lens: a short brief that a role is handed"),
    "propose": ("propose", "Commit, push, and open a pull request that carries its proof"),
    "tracker": ("tracker", "Connect Linear, Jira or GitHub Issues, and sync a ticket"),
    "browse": ("browse", "Start the app, drive it in a real browser, and keep pictures and errors"),
    "handoff": ("handoff", "Write down where the work stands, for a fresh session"),
    "models": ("models", "Choose each role's model, compare prices, and account for spending"),
    "guard": ("guard", "Show how the guard judges a shell command"),
    "scrub": ("scrub", "Copy standard input to standard output without its secrets"),
    "install": ("install", "Install Donewell into an agent host"),
    "uninstall": ("install", "Remove Donewell from an agent host"),
    "doctor": ("doctor", "Check the tools, config, trust and installed hooks"),
    "report-issue": ("report_issue", "Write up a problem with Donewell, as a file or a secret gist"),
    "demo": ("demo", "Watch a scripted agent go through the real engine"),
    "smoke": ("smoke", "Drive the whole chain through Claude Code, in a throwaway project"),
    "conformance": ("conformance", "Run the smoke test against every tracker, and mend what it finds"),
}


def main(arguments: list[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    # Loading modules makes many objects and no garbage. Collecting it, then and at exit, costs a tenth.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # a file name need not be valid text
    if (host := current_host()) != "claude":
        from donewell.cli.host_output import speak_as

        speak_as(host)
    try:
        options = parse(arguments)
        return int(options.run(options))
    except DwError as error:
        return _refuse(str(error), as_json="--json" in arguments)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except OSError as error:
        return _refuse(str(error), as_json="--json" in arguments)
    except KeyboardInterrupt:
        print("dw: interrupted. Nothing was lost; run the command again.", file=sys.stderr)
        return 130
    except Exception as error:
        if os.environ.get("DW_TRACEBACK"):
            raise
        _refuse(
            f"a fault in Donewell itself stopped this command, and nothing was verified: {error!r}. "
            "DW_TRACEBACK=1 shows the details for a bug report.",
            as_json="--json" in arguments,
        )
        return 3


def parse(arguments: list[str]) -> argparse.Namespace:
    name = arguments[0] if arguments else "--help"
    if name not in COMMANDS:
        _overview().parse_args([name])
        raise DwError(f"there is no command `{name}`.{_instead_of(name)} See `dw --help`.")
    return parser_for(name).parse_args(arguments[1:])


def _instead_of(name: str) -> str:
    from donewell import kit
    from donewell.project.config_faults import suggestion

    if name == "setup":
        return " At a terminal it is `dw init`."
    if name in os.listdir(os.path.join(os.path.dirname(kit.__file__), "skills")):
        return f" Type `/dw:{name}` in your agent."
    return suggestion(name, list(COMMANDS))


def parser_for(name: str) -> argparse.ArgumentParser:
    module_name, summary = COMMANDS[name]
    module = importlib.import_module(f"donewell.cli.{module_name}")
    parser = argparse.ArgumentParser(
        prog=f"dw {name}", description=f"{summary}.", allow_abbrev=False, formatter_class=_any_width
    )
    name = name.replace("-", "_")
    if add_options := getattr(module, f"{name}_options", None):
        add_options(parser)
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.set_defaults(run=getattr(module, f"{name}_command"))
    is_laid_out = "\n" in (parser.epilog or "")
    parser.formatter_class = argparse.RawDescriptionHelpFormatter if is_laid_out else argparse.HelpFormatter
    return parser


def _any_width(prog: str) -> argparse.HelpFormatter:
    """argparse formats each option once to check it, and would load `shutil` to ask for the width."""
    return argparse.HelpFormatter(prog, width=80)


def _overview() -> argparse.ArgumentParser:
    rows = "\n".join(f"  {name:<14}{summary}" for name, (_, summary) in COMMANDS.items())
    parser = argparse.ArgumentParser(
        prog="dw",
        description="Takes a coding agent from an ask to a verified commit.",
        epilog=f"commands:\n{rows}\n\nExit codes: 0 pass, 1 fail, 2 bad usage or config, 3 incomplete.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("command", metavar="COMMAND", help="one of those below; each has its own --help")
    parser.add_argument("--version", action="version", version=f"dw {__version__}")
    return parser


def _refuse(message: str, *, as_json: bool) -> int:
    print(f"dw: {message}", file=sys.stderr)
    if as_json:
        from donewell.cli.output import print_json

        print_json({"error": message})
    return 2
