"""`dw loop`."""

import argparse
import itertools
import os
from pathlib import Path
from typing import TYPE_CHECKING

from donewell.cli.loop_display import LiveFront, styled
from donewell.cli.loop_reach import cluster_of, reach_of, reach_options
from donewell.cli.output import print_json
from donewell.project.config import CONFIG_NAME
from donewell.project.environment import folders_up
from donewell.project.errors import DwError
from donewell.project.findings import counted
from donewell.project.repo import Repo

if TYPE_CHECKING:
    from donewell.loop.cluster import Cluster
    from donewell.loop.planning import Setup
    from donewell.loop.state import Run

_ACTIONS = {
    "plan": "Check the evaluator, the sandbox, the gate and the models. It calls no agent",
    "run": "Measure a baseline, then try for the target",
    "status": "Show a run's scores and attempts, and write its report",
    "resume": "Go on with a run that was stopped, paused or killed",
    "stop": "Let the calls in flight finish, and start no more",
}
_EXIT_CODES = {"success": 0, "exhausted": 1, "interrupted": 130}
_EXAMPLE = """\
in .dev-workflows.toml:
  [loop]
  enabled = true
  tier = 1
  max_iterations = 10
  max_minutes = 30
  max_stagnant = 3
  min_improvement = 100
  [loop.goal]
  name = "page_weight"
  unit = "bytes"
  direction = "minimize"
  target = 5000
  [loop.evaluator]
  argv = ["python3", "/outside/the/checkout/evaluate.py"]
  trusted_sha256 = "what sha256sum prints for it"
  required_checks = ["test"]"""


def loop_options(parser: argparse.ArgumentParser) -> None:
    parser.epilog = _EXAMPLE
    actions = parser.add_subparsers(dest="action", required=True, metavar="ACTION")
    for name, summary in _ACTIONS.items():
        action = actions.add_parser(name, help=summary, description=f"{summary}.", allow_abbrev=False)
        action.add_argument(
            "--config", type=Path, metavar="FILE", help=f"the nearest {CONFIG_NAME} by default"
        )
        if name in ("status", "resume", "stop"):
            action.add_argument("--run", dest="run_id", metavar="ID", help="the newest by default")
        if name in ("plan", "run", "resume"):
            reach_options(action)
        action.add_argument(
            "--json", action="store_true", default=argparse.SUPPRESS, help="print one JSON object"
        )


def loop_command(options: argparse.Namespace) -> int:
    actions = {"plan": _plan, "run": _run, "status": _status, "resume": _resume, "stop": _stop}
    return actions[options.action](options)


def _plan(options: argparse.Namespace) -> int:
    from donewell.loop.planning import Look, Setup, plan

    setup, reach, looks = Setup(_config_path(options)), reach_of(options), []
    with cluster_of(options) as cluster:
        first = [Look("cluster", "pass", counted(cluster.workers, "worker"))] if cluster else []
    for look in itertools.chain(first, plan(setup, reach)):
        looks.append(look)
        if not options.json:
            print(styled(f"  {look.status:<8}{look.name:<16}  {look.detail}".rstrip()), flush=True)
    has_failed = any(look.status == "fail" for look in looks)
    is_ready = all(look.status == "pass" for look in looks)
    if options.json:
        print_json({"ready": is_ready, "checks": [look._asdict() for look in looks], "loop": setup.loop})
    else:
        loop = setup.loop
        limits = f"{counted(loop.max_iterations, 'attempt')}, {loop.max_minutes:g} minutes"
        print(f"\nA run takes at most {limits} and ${loop.max_paid_usd} in paid calls.")
        print("Start it with `dw loop run`." if is_ready else "Settle the above, then start `dw loop run`.")
    return 2 if has_failed else 0


def _run(options: argparse.Namespace) -> int:
    from donewell.loop.controller import only_loop
    from donewell.loop.planning import Setup, roles_of
    from donewell.loop.state import Started, new_run

    setup, reach = Setup(_config_path(options)), reach_of(options)
    inputs = setup.check_all()
    if changes := setup.not_clean():
        raise DwError(changes)
    for role in roles_of(setup.loop):
        setup.route_of(role)
    with only_loop(setup.repo), cluster_of(options) as cluster:
        run = new_run(setup.repo, Started(setup.config_path, setup.loop, inputs, reach))
        return _drive(run, setup, cluster, options)


def _resume(options: argparse.Namespace) -> int:
    from msgspec.structs import replace

    from donewell.loop.controller import check_unchanged, only_loop
    from donewell.loop.planning import Setup
    from donewell.loop.state import find_run

    repo, reach = _repo(options), reach_of(options)
    with only_loop(repo):
        run = find_run(repo, options.run_id)
        if run.stood.status in ("success", "exhausted"):
            _status(options)
            return _EXIT_CODES[run.stood.status]
        setup = Setup(Path(repo.root, run.started.config_path))
        check_unchanged(run, setup)
        run.note(replace(run.started, reach=run.started.reach | reach))
        with cluster_of(options) as cluster:
            return _drive(run, setup, cluster, options)


def _drive(run: "Run", setup: "Setup", cluster: "Cluster | None", options: argparse.Namespace) -> int:
    from donewell.loop import summary
    from donewell.loop.controller import Controller

    with LiveFront(run.repo, summary.resume_command(run), lambda: summary.describe_standing(run)) as front:
        front.say(f"Run {run.id}. `dw loop stop` ends it once the calls in flight have finished.")
        Controller(run, setup, front, cluster).go()
    if options.json:
        print_json(summary.facts_of(run))
    else:
        print(f"\n{styled(summary.describe_ending(run))}")
    return _EXIT_CODES.get(run.stood.status, 3)


def _status(options: argparse.Namespace) -> int:
    from donewell.loop import summary
    from donewell.loop.state import find_run

    run = find_run(_repo(options), options.run_id)
    if run.stood.status == "running" or not (run.folder / "report.html").exists():
        from donewell.loop.report import write_report

        write_report(run)
    if options.json:
        print_json(summary.facts_of(run))
    else:
        attempts = [summary.describe_attempt(run, attempt) for attempt in run.attempts.values()]
        print(styled("\n".join([*attempts, "", summary.describe_ending(run)]).lstrip("\n")))
    return 0


def _stop(options: argparse.Namespace) -> int:
    from donewell.loop.state import find_run

    run = find_run(_repo(options), options.run_id)
    if run.status() == "running":
        run.stop_request.touch()
    return _status(options)


def _repo(options: argparse.Namespace) -> Repo:
    return Repo.around(options.config.resolve().parent if options.config else os.getcwd())


def _config_path(options: argparse.Namespace) -> Path:
    if options.config:
        return Path(options.config)
    repo = _repo(options)
    paths = [folder / CONFIG_NAME for folder in folders_up(repo.root, repo.relative(os.getcwd()))]
    return next((path for path in paths if path.is_file()), paths[-1])
