"""`dw trial`."""

import argparse
import os
from pathlib import Path
from typing import TYPE_CHECKING

from donewell.cli.loop_reach import cluster_of, reach_of, reach_options
from donewell.cli.output import print_json
from donewell.flow.presence import in_an_agents_shell
from donewell.hosts.unattended import NAMES
from donewell.project import store
from donewell.project.errors import DwError
from donewell.project.findings import counted
from donewell.project.repo import Repo
from donewell.project.terminal import printable

if TYPE_CHECKING:
    from decimal import Decimal

    from donewell.loop.trials.comparing import Contrast
    from donewell.loop.trials.design import Design
    from donewell.loop.trials.running import Trial

_DESIGN = ("a", "b", "model", "model_a", "model_b", "tasks", "only", "host", "repeats", "minutes")
_FIGURES = {
    "pass_rate": ("Pass rate", "{:{}.0%}"),
    "false_done": ('False "done"', "{:{}.0%}"),
    "tokens": ("Tokens a task", "{:{},.0f}"),
    "usd": ("Dollars a task", "{:{},.3f}"),
    "seconds": ("Seconds a task", "{:{},.1f}"),
}


def trial_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--a", type=_way, metavar="ARM", help="bare (the default), kit, or kit:PYTHON for another release")
    add("--b", type=_way, metavar="ARM", help="the same choices; kit by default")
    add("--model", help="for both arms")
    add("--model-a", metavar="MODEL", help="for arm A")
    add("--model-b", metavar="MODEL", help="for arm B")
    add("--host", choices=NAMES, help="the agent to use; claude by default")
    add("--tasks", type=Path, metavar="FILE", help="a task set, in place of the one on the example app")
    add("--only", action="append", metavar="TASK", help="run this task, and others so named")
    add("--repeats", type=_count, metavar="N", help="times that each arm does each task; 1 by default")
    add("--minutes", type=_count, metavar="N", help="for one task in one arm; 20 by default")
    add("--width", type=_count, default=2, metavar="N", help="tasks at once; 2 by default")
    add(
        "--max-usd",
        type=_dollars,
        metavar="USD",
        help="the cap on paid calls, in place of max_paid_usd",
    )
    add("--dry-run", action="store_true", help="show what would run, and call no agent")
    add("--resume", nargs="?", const="", metavar="ID", help="go on with a trial; the newest by default")
    reach_options(parser)


def trial_command(options: argparse.Namespace) -> int:
    if options.max_usd is not None and in_an_agents_shell():
        raise DwError("only a person may give --max-usd, from their own shell.")
    trial = None if options.resume is None else _earlier(options.resume)
    design = _resumed(trial, options) if trial else _design(options)
    if options.dry_run:
        names = [task.name for task in design.tasks.tasks]
        if options.json:
            print_json({"arms": design.arms, "tasks": names, "repeats": design.repeats})
        else:
            print(printable(f"{_heading(design)}\nTasks: {', '.join(names)}"))
        return 0
    from donewell.loop.trials.running import new_trial
    from donewell.run.calling import find_host

    if not options.scheduler:
        find_host(design.host)
    if trial:
        trial.note(design)
    trial = trial or new_trial(design)
    reason = _conduct(trial, options)
    _show(trial, reason, options)
    return 3 if reason else 0


def _design(options: argparse.Namespace) -> "Design":
    from donewell.loop.trials.design import Arm, Design
    from donewell.loop.trials.tasks import SHIPPED, read_tasks
    from donewell.project.models_config import RoleModel

    # Two models are compared under one way, unless the person names two.
    has_two_models = options.model_a != options.model_b
    a = options.a or (options.b if has_two_models else None) or "bare"
    b = options.b or (a if has_two_models else "kit")
    arms = {"a": Arm(a, options.model_a or options.model), "b": Arm(b, options.model_b or options.model)}
    for arm in arms.values():
        try:
            RoleModel(model=arm.model)
        except ValueError as error:
            raise DwError(f"{error}.") from None
    tasks = read_tasks(options.tasks or SHIPPED, options.only or [])
    host, repeats, minutes = options.host or "claude", options.repeats or 1, options.minutes or 20
    return Design(tasks, arms, host, repeats, minutes, reach_of(options))


def _earlier(trial_id: str) -> "Trial":
    from donewell.loop.trials.running import find_trial

    return find_trial(trial_id)


def _resumed(trial: "Trial", options: argparse.Namespace) -> "Design":
    from msgspec.structs import replace

    if given := [name for name in _DESIGN if getattr(options, name) is not None]:
        raise DwError(f"a trial keeps its design, so --resume takes no --{given[0].replace('_', '-')}.")
    return replace(trial.design, reach=trial.design.reach | reach_of(options))


def _conduct(trial: "Trial", options: argparse.Namespace) -> str:
    """Returns why it is not finished, if it is not."""
    from donewell.cli.loop_display import LiveFront
    from donewell.cli.models import config_here
    from donewell.loop.sending import Halt
    from donewell.loop.trials.running import Conductor
    from donewell.models.spending import Ledger

    repo, config, total = Repo.find(os.getcwd()) or trial.repo, config_here(), len(trial.slots)
    ledger = Ledger(repo, trial.id, config, cap_usd=options.max_usd, width=options.width)
    front = LiveFront(repo, _resume_command(trial, options), lambda: f"{len(trial.passed)} of {total} done")
    with store.locked(str(trial.folder / "lock"), seconds=0), cluster_of(options) as cluster, front:
        front.say(_heading(trial.design))
        try:
            Conductor(trial, front, ledger, config, options.width, cluster).go()
        except Halt as halt:
            is_about_the_cap = halt.limit or "max_paid_usd" in halt.reason
            return halt.reason + (" --max-usd sets the cap for this trial." if is_about_the_cap else "")
        except KeyboardInterrupt:
            return "it was interrupted, and its results are kept."
    return ""


def _show(trial: "Trial", reason: str, options: argparse.Namespace) -> None:
    from donewell.loop.trials.comparing import contrasts

    figures, arms = contrasts(trial), trial.design.arms
    if options.json:
        results = [
            {
                "task": slot.task.name,
                "repeat": slot.repeat,
                "arm": slot.arm,
                "passed": trial.passed[slot.name],
            }
            | {"said_done": worked.says_done, "commit": worked.commit, "answer": worked.answer}
            for slot in trial.slots
            if slot.name in trial.passed and (worked := trial.worked[slot.name])
        ]
        facts = {"trial": trial.id, "finished": not reason, "reason": reason, "folder": str(trial.folder)}
        print_json(facts | {"arms": arms, "figures": figures, "results": results})
        return
    lines = [""]
    if rate := figures["pass_rate"]:
        lines.append(f"{'':<15}{'A':>10}{'B':>10}{'B less A':>10}   95% interval")
        lines += [*(_row(name, figure) for name, figure in figures.items()), "", _conclusion(rate)]
    if reason:
        lines += [f"Not finished: {reason}", f"Go on with `{_resume_command(trial, options)}`."]
    print(printable("\n".join([*lines, f"Transcripts and test logs are in {trial.folder}."])))


def _heading(design: "Design") -> str:
    tasks = len(design.tasks.tasks)
    return (
        f"A: {design.arms['a'].label}. B: {design.arms['b'].label}. {counted(tasks, 'task')} on "
        f"{design.host}: {2 * tasks * design.repeats} runs of up to {counted(int(design.minutes), 'minute')}."
    )


def _row(name: str, figure: "Contrast | None") -> str:
    label, form = _FIGURES[name]
    if not figure:
        return f"{label:<15}{'not paid for, or not known' if name == 'usd' else 'not known':>30}"
    a, b, difference = (
        form.format(figure.a, ""),
        form.format(figure.b, ""),
        form.format(figure.difference, "+"),
    )
    ends = " to ".join(form.format(end, "+") for end in figure.interval or ()) or "none with one task"
    return f"{label:<15}{a:>10}{b:>10}{difference:>10}   {ends}"


def _conclusion(rate: "Contrast") -> str:
    tasks = counted(rate.tasks, "task")
    if rate.is_clear:
        return f"On {tasks} like these, {'B' if rate.difference > 0 else 'A'} passes more often."
    return f"Inconclusive: with {tasks}, the pass rates cannot be told apart. More tasks narrow the interval."


def _resume_command(trial: "Trial", options: argparse.Namespace) -> str:
    return f"dw trial --resume {trial.id}" + (f" --max-usd {options.max_usd}" if options.max_usd else "")


def _way(text: str) -> str:
    if text.startswith("kit:"):
        return f"kit:{os.path.abspath(os.path.expanduser(text[4:]))}"
    if text not in ("bare", "kit"):
        raise argparse.ArgumentTypeError(f"`{text}` is not bare, kit or kit:PYTHON")
    return text


def _dollars(text: str) -> "Decimal":
    from donewell.cli.run import dollars_option

    return dollars_option(text)


def _count(text: str) -> int:
    if not text.isdecimal() or not 1 <= int(text) <= 1000:
        raise argparse.ArgumentTypeError(f"`{text}` is not a whole number from 1 to 1,000")
    return int(text)
