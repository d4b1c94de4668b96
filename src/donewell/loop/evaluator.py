"""Runs the person's evaluator on one commit, and believes only a result that keeps the whole contract."""

import hashlib
import os
import re
import shlex
import shutil
import tempfile
from pathlib import Path

import msgspec

from donewell.loop.places import Places
from donewell.project.environment import project_environment
from donewell.project.errors import DwError
from donewell.project.findings import listing
from donewell.project.loop_config import LARGEST_SCORE, Evaluator, Goal, Loop
from donewell.project.process import Finished
from donewell.project.repo import Repo
from donewell.project.secrets import scrub
from donewell.sandbox.access import Access, is_inside
from donewell.sandbox.checkouts import confinement_of
from donewell.sandbox.rechecking import Tampered
from donewell.sandbox.toolchains import installation_of

MOST_OUTPUT_BYTES = 1_000_000
_INTERPRETER = re.compile(r"(python|pypy)[\d.]*|node|bun|ruby|perl|(ba|da|z)?sh")


class Invalid(DwError):
    """The evaluator gave no score that counts."""


class Evidence(msgspec.Struct, frozen=True):
    file: str
    sha256: str


class Measurement(msgspec.Struct, frozen=True):
    value: float
    checks: list[str]
    evidence: list[Evidence]


class _Output(msgspec.Struct, frozen=True):
    schema_version: int
    metric: str
    value: float | str
    unit: str
    direction: str
    checks: dict[str, object]
    evidence: list[str]


def trusted_script(evaluator: Evaluator, repo: Repo) -> Path:
    """The file that the digest is of. Raises unless it is the one that the person approved."""
    program, *arguments = evaluator.argv
    if _INTERPRETER.fullmatch(os.path.basename(program)):
        program = next((word for word in arguments if not word.startswith("-")), program)
    if not os.path.isabs(program) or not os.path.isfile(program):
        raise DwError(f"the evaluator `{program}` is not the full path of a file. Correct `argv`.")
    script = Path(program).resolve()
    if is_inside(str(script), [repo.root]):
        raise DwError(f"the evaluator {script} is inside the checkout, which an agent edits. Move it out.")
    if (found := _sha256(script)) != evaluator.trusted_sha256.strip().lower():
        raise DwError(
            f"the SHA-256 of {script} is {found}, which is not `trusted_sha256`. "
            "Read the evaluator, and if you trust it, put that digest in the config."
        )
    return script


def evaluate(places: Places, loop: Loop, commit: str, folder: Path, seconds: float) -> Measurement:
    """Each time in a new worktree, so that nothing is left from the agent, the gate or the last time."""
    script = trusted_script(loop.evaluator, places.repo)
    shutil.rmtree(folder, ignore_errors=True)
    reports = folder / "reports"
    reports.mkdir(parents=True)
    seconds = min(seconds, loop.evaluator.timeout_seconds)
    with places.fresh(commit) as worktree:
        try:
            finished = _run(worktree, loop.evaluator, _readable(script, places), reports, seconds)
        except Tampered as error:
            raise Invalid(str(error)) from None
        edited = worktree.git_list("diff", "--name-only", "-z", "--no-ext-diff", commit)
    trusted_script(loop.evaluator, places.repo)
    if finished.ending != "exited":
        raise Invalid(f"the evaluator did not finish in {seconds:.0f} s")
    if finished.exit_code:
        said = scrub((folder / "errors").read_text(encoding="utf-8", errors="replace")[-2000:]).strip()
        last_words = f": {said.splitlines()[-1][:300]}" if said else ""
        raise Invalid(f"the evaluator exited with {finished.exit_code}{last_words}")
    if edited:
        raise Invalid(f"{listing(edited)} changed while the evaluator ran")
    with (folder / "output").open("rb") as output:
        return read_output(output.read(MOST_OUTPUT_BYTES + 1), loop.goal, reports)


def read_output(output: bytes, goal: Goal, reports: Path) -> Measurement:
    if len(output) > MOST_OUTPUT_BYTES:
        raise Invalid(f"the evaluator printed over {MOST_OUTPUT_BYTES:,} bytes. Detail belongs in evidence")
    try:
        said = msgspec.json.decode(output.decode("utf-8-sig"), type=_Output)
        value = float(said.value)
    except (ValueError, RecursionError, msgspec.DecodeError) as error:
        raise Invalid(f"the evaluator's output is not one JSON result: {str(error)[:200]}") from None
    expected = {"schema_version": 1, "metric": goal.name, "unit": goal.unit, "direction": goal.direction}
    for key, wanted in expected.items():
        if (given := getattr(said, key)) != wanted:
            raise Invalid(f"the evaluator's `{key}` is {given!r:.100}, not {wanted!r}")
    if not abs(value) < LARGEST_SCORE:
        raise Invalid(f"the evaluator's `value` is {value}, and not a finite number below {LARGEST_SCORE:g}")
    if failed := [name[:100] for name, state in said.checks.items() if state != "pass"]:
        raise Invalid(f"these checks of the evaluator did not pass: {listing(failed)}")
    for key in ("checks", "evidence"):
        if not getattr(said, key):
            raise Invalid(f"the evaluator's `{key}` is empty")
    evidence = [_evidence(name, reports) for name in dict.fromkeys(said.evidence)]
    return Measurement(value, list(said.checks), evidence)


def _run(worktree: Repo, evaluator: Evaluator, read: list[str], reports: Path, seconds: float) -> Finished:
    confinement = confinement_of(worktree)
    assert confinement
    program = installation_of(evaluator.argv[0]) if os.path.isabs(evaluator.argv[0]) else []
    return confinement.run(
        worktree,
        confinement.access_to(worktree) | Access(write=[str(reports)], read=[*read, *program]),
        f"exec {shlex.join(evaluator.argv)}",
        cwd=worktree.root,
        environment=project_environment(worktree, "") | {"DW_REPORT_DIR": str(reports), "UV_NO_SYNC": "1"},
        log=reports.parent / "errors",
        seconds=seconds,
        redirection=f">{shlex.quote(str(reports.parent / 'output'))}",
        variables=["DW_REPORT_DIR"],
    )


def _readable(script: Path, places: Places) -> list[str]:
    """Its data lies beside it. But a folder that holds far more than that stays closed."""
    more = [Path.home(), Path(tempfile.gettempdir()), Path(places.repo.root), places.folder]
    is_its_own = not any(is_inside(os.path.realpath(path), [str(script.parent)]) for path in more)
    return [str(script.parent if is_its_own else script)]


def _evidence(name: str, reports: Path) -> Evidence:
    path = os.path.realpath(os.path.join(reports, name.replace("\0", "?")))
    if not is_inside(path, [os.path.realpath(reports)]):
        raise Invalid(f"the evidence {name[:200]} is outside DW_REPORT_DIR")
    if not os.path.isfile(path) or not os.access(path, os.R_OK):
        raise Invalid(f"the evidence {name[:200]} is missing")
    return Evidence(path, _sha256(Path(path)))


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
