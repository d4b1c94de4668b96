"""Records a look at the app, and binds it to the tree that was looked at."""

import os
import re
import shutil
import time
from contextlib import suppress
from pathlib import Path
from typing import Literal
from urllib.parse import urlsplit

import msgspec
from msgspec.structs import replace

from donewell.browser.model import SAVED_FILE, SITE_VARIABLE, Screenshot, StepResult, Unavailable, Visit
from donewell.browser.steps import Step, read_steps
from donewell.project import store
from donewell.project.app_config import PORT, App
from donewell.project.base import Base, choose_base
from donewell.project.change import Change
from donewell.project.config import CONFIG_NAME, Config
from donewell.project.environment import project_environment
from donewell.project.errors import DwError
from donewell.project.files import write_atomic
from donewell.project.findings import Finding, digest, finding, listing
from donewell.project.kinds import kind_of
from donewell.project.policy import Policy, choose_policy_for
from donewell.project.repo import GitError, Repo
from donewell.project.snapshot import Snapshot, take_snapshot
from donewell.sandbox import is_confined

REPORT = "browse.json"
_KEPT = 60
_LOOK_SECONDS = 900
_BESIDE_THE_DOCS = re.compile(
    r"(^|/)docs/(research|brainstorms|specs|plans|solutions|reviews|qa|design-reviews|pipeline)/"
    r"|(^|/)docs/.*\.(png|jpe?g|gif|webp|svg)$"
)


class Evidence(msgspec.Struct, frozen=True, kw_only=True):
    version: Literal[1] = 1
    verdict: Literal["pass", "fail", "incomplete"]
    tree: str | None  # the snapshot's identity. None for a page that Donewell did not serve from a tree
    folder: str = ""  # of the project whose app it was
    page: str
    steps_file: str | None = None
    steps: list[StepResult] = []
    findings: list[Finding] = []
    screenshots: list[Screenshot] = []  # with a tree, their paths lead to the engine's own copies
    out: str
    files: list[str] = []  # the names of those written to `out`
    written: list[str] = []  # paths in the repository that the look itself made
    at: float = msgspec.field(default_factory=time.time)


def capture(
    repo: Repo | None,
    folder: str,
    *,
    path_or_url: str,
    out: Path,
    steps: Path | None = None,
    pinned: Base | None = None,
) -> Evidence:
    """Look at a page of the app that serves `folder`, or at any other address. Only the first is kept.

    `pinned` is a work item's base, whose config then says how the app starts, whatever was committed since.
    """
    import tempfile

    repo, snapshot, policy = _site(repo, pinned)
    folder, app = _app_for(policy, folder)
    path = _path_in(app, path_or_url)
    out = out.resolve()
    if out.is_file():
        raise DwError(f"{out} is a file. Name a folder for the pictures.")
    steps_file = (_inside(repo, steps) or str(steps)) if steps else None
    script = read_steps(steps, steps_file) if steps and steps_file else []
    with tempfile.TemporaryDirectory(prefix="dw-browse-") as name:
        drafts = Path(name)
        served = snapshot is not None and path is not None
        visit = _look(repo, folder, app, path or path_or_url, script, drafts)
        evidence = Evidence(
            verdict="pass",
            tree=snapshot.identity if snapshot and served else None,
            folder=folder,
            page=path or path_or_url,
            steps_file=steps_file,
            steps=visit.steps,
            findings=_failures(visit, steps_file) + visit.findings,
            screenshots=list({picture.name: picture for picture in visit.screenshots}.values()),
            out=str(out),
            files=[*sorted(os.listdir(drafts)), REPORT],
        )
        if repo and served:
            return _publish(_keep(repo, _judged(_bound(repo, evidence)), drafts), drafts)
        return _publish(_pictures_in(out, _judged(evidence)), drafts)


def evidence_for(repo: Repo, tree: str) -> list[Evidence]:
    """The newest look at each page and steps file that still shows this tree, the oldest first."""
    kept = _all_kept(repo)
    written = {path for evidence in kept for path in evidence.written}
    fresh = {seen for seen in {e.tree for e in kept} if seen and not _differences(repo, seen, tree, written)}
    newest = {(e.folder, e.page, e.steps_file): e for e in kept if e.tree in fresh}
    return sorted(newest.values(), key=lambda evidence: evidence.at)


def _app_for(policy: Policy | None, folder: str) -> tuple[str, App | None]:
    """The nearest app at or above a folder, or else the repository's only one."""
    apps = policy.apps if policy else {}
    owner = policy.app_owner(folder) if policy else None
    if owner is None and len(apps) == 1:
        (owner,) = apps
    return (folder, None) if owner is None else (owner, apps[owner])


def _path_in(app: App | None, address: str) -> str | None:
    """The path of an address in the app. None for an address elsewhere."""
    if not re.match("(https?|file)://", address, re.IGNORECASE):
        if not app:
            raise DwError(
                f"`{address}` is a path, and no app is set up here to serve it. Give a whole address, or add "
                f'[app] with `start = "COMMAND --port $PORT"` to {CONFIG_NAME} and run `dw approve`.'
            )
        return "/" + address.lstrip("/\\")
    if not app or PORT.search(app.url):
        return None
    ours, theirs = (urlsplit(url.replace("//127.0.0.1", "//localhost", 1)) for url in (app.url, address))
    if (ours.scheme, ours.netloc.lower()) != (theirs.scheme, theirs.netloc.lower()):
        return None
    return "/" + theirs._replace(scheme="", netloc="").geturl().lstrip("/\\")


def _site(repo: Repo | None, pinned: Base | None) -> tuple[Repo | None, Snapshot | None, Policy | None]:
    """In the sandbox git cannot be written, so a look from there is bound to no tree."""
    if SITE_VARIABLE in os.environ:
        from donewell.browser.sandboxed import Site

        root, apps = Site.given()
        nowhere = os.path.join(root, ".git")
        return Repo(root, nowhere, nowhere), None, Policy({at: Config(app=app) for at, app in apps.items()})
    if not repo:
        return None, None, None
    snapshot = take_snapshot(repo)
    base = choose_base(repo, snapshot, pinned=pinned)
    return repo, snapshot, choose_policy_for(repo, base, snapshot.tree).policy


def _look(repo: Repo | None, folder: str, app: App | None, page: str, steps: list[Step], out: Path) -> Visit:
    """`page` is a path in the app, or a whole address."""
    from donewell.browser.trips import Journey, Trip, take

    browser = app.browser if app else None
    trip = Trip(app if page.startswith("/") else None, browser, [Journey(page, steps, str(out))])
    cwd, environment = (Path(repo.root, folder), project_environment(repo, folder)) if repo else (Path(), {})
    try:
        if not repo or not is_confined(repo):
            return take(trip, cwd, environment)[0]
        from donewell.browser.sandboxed import take_in_the_sandbox
        from donewell.sandbox.checkouts import Walls

        seconds = _LOOK_SECONDS + (app.timeout if app else 0)
        return take_in_the_sandbox(Walls.around(repo), trip, cwd, environment, seconds)[0]
    except Unavailable as error:
        return Visit(findings=[error.finding])


def _failures(visit: Visit, steps_file: str | None) -> list[Finding]:
    if not (step := visit.failure):
        return []
    message, remedy = f"`{step.text}` failed: {step.error}", "Fix the page, or the step if it is wrong."
    path = steps_file if step.line else None
    return [finding("browser/failed", "block", message, remedy, path=path, line=step.line or None)]


def _judged(evidence: Evidence) -> Evidence:
    if any(found.level == "block" for found in evidence.findings):
        return replace(evidence, verdict="fail")
    is_whole = not any(found.rule.startswith("incomplete/") for found in evidence.findings)
    return evidence if is_whole else replace(evidence, verdict="incomplete")


def _bound(repo: Repo, evidence: Evidence) -> Evidence:
    """An app may create a database or a log as it runs. Any other edit means that two trees were seen."""
    before, now = evidence.tree or "", take_snapshot(repo)
    files = Change(repo, before.partition("+")[0], now.tree, renames=False).files
    written = {file.path for file in files if not file.old and file.kind == "asset"}
    written |= {path for name in evidence.files if (path := _inside(repo, Path(evidence.out, name)))}
    earlier = {path for kept in _all_kept(repo) for path in kept.written}
    if moved := _differences(repo, before, now.identity, written | earlier):
        message = f"browser: {listing(moved)} changed while the app was looked at"
        remedy = "Look again when nothing is editing. If the app writes there, have git ignore the file."
        gap = finding("incomplete/tree-changed", "notice", message, remedy)
        evidence = replace(evidence, findings=[gap, *evidence.findings])
    return replace(evidence, written=sorted(written))


def _differences(repo: Repo, seen: str, tree: str, written: set[str]) -> list[str]:
    """What differs between two snapshots and could show in the app."""
    (before, _, inner_before), (after, _, inner_after) = seen.partition("+"), tree.partition("+")
    try:
        paths = Change(repo, before, after, renames=False).paths
    except GitError:  # git has pruned a tree that old
        return ["the tree"]
    showing = [path for path in paths if path not in written and not _is_documentation(path)]
    return showing + (["a submodule"] if inner_before != inner_after else [])


def _is_documentation(path: str) -> bool:
    return kind_of(path) == "docs" or bool(_BESIDE_THE_DOCS.search(path))


def _keep(repo: Repo, evidence: Evidence, drafts: Path) -> Evidence:
    """With the receipts, where the guard lets no agent write. The copies in `out` are anyone's to edit."""
    home = Path(repo.shared_state("evidence", f"{time.time_ns()}-{digest(evidence)[:8]}"))
    shutil.copytree(drafts, home)
    evidence = _pictures_in(home, evidence)
    store.save(str(home / REPORT), evidence)
    for old in sorted(home.parent.iterdir())[:-_KEPT]:
        shutil.rmtree(old, ignore_errors=True)
    return evidence


def _all_kept(repo: Repo) -> list[Evidence]:
    reports = sorted(Path(repo.shared_state("evidence")).glob(f"*/{REPORT}"))
    return [evidence for report in reports if (evidence := store.load(str(report), Evidence))]


def _pictures_in(folder: Path, evidence: Evidence) -> Evidence:
    pictures = [replace(picture, path=str(folder / picture.name)) for picture in evidence.screenshots]
    return replace(evidence, screenshots=pictures)


def _publish(evidence: Evidence, drafts: Path) -> Evidence:
    """The report in `out` may be committed, so it names no path of this machine."""
    out = Path(evidence.out)
    earlier = store.load(str(out / REPORT), Evidence)
    for name in set(earlier.files if earlier else []) - set(evidence.files):
        with suppress(FileNotFoundError):  # an old picture must not pass for one of this look
            if SAVED_FILE.fullmatch(name):
                (out / name).unlink()
    for draft in drafts.iterdir():
        write_atomic(out / draft.name, draft.read_bytes())
    portable = _pictures_in(Path(), replace(evidence, out="."))
    write_atomic(out / REPORT, msgspec.json.format(msgspec.json.encode(portable)) + b"\n")
    return evidence


def _inside(repo: Repo | None, path: Path) -> str | None:
    return repo.relative(path) if repo and path.resolve().is_relative_to(repo.root) else None
