"""A job travels as a git bundle, is done in a repository of its own, and comes back as a bundle."""

import os
import tempfile
import threading
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from donewell.loop.jobs import Done, Job, Watch, perform
from donewell.loop.places import Places, Reach, commit_of
from donewell.models.billing import billing_for
from donewell.models.spending import Call, Ticket
from donewell.project.errors import DwError
from donewell.project.models_config import BillingMode
from donewell.project.repo import Repo
from donewell.run.answers import Answer
from donewell.run.calling import find_host


class Parcel(NamedTuple):
    job: Job
    call: Call
    ticket: Ticket
    billing_mode: BillingMode | None
    reach: Reach
    bundle: bytes


class Returned(NamedTuple):
    done: Done
    ticket: Ticket
    bundle: bytes = b""


def pack(places: Places, job: Job, call: Call, ticket: Ticket, billing_mode: BillingMode | None) -> Parcel:
    """The commit and its parent, which a reviewer compares. The rest of the history stays here."""
    repo, commit = places.repo, None
    for original in filter(None, [repo.resolve(f"{job.commit}^"), job.commit]):
        commit = commit_of(repo, repo.tree_of(original), "chore: snapshot\n", commit)
    assert commit
    bundle = _bundle(repo, commit)
    return Parcel(
        replace(job, commit=commit), call, ticket.travelling_copy(), billing_mode, places.reach, bundle
    )


def carry_out(
    parcel: Parcel,
    folder: Path | None = None,
    watch: Watch = lambda reading: None,
    cancel: threading.Event | None = None,
) -> Returned:
    """Needs nothing from the sender's disk."""
    job, call, ticket = parcel.job, parcel.call, parcel.ticket
    with tempfile.TemporaryDirectory(prefix="dw-", dir=folder, ignore_cleanup_errors=True) as name:
        scratch = Path(name).resolve()
        try:
            _check_this_machine(parcel)
            repo = new_repository(scratch / "repository", like=job.commit)
            _unbundle(repo, parcel.bundle)
            places = Places(repo, scratch / "work", parcel.reach)
        except DwError as error:
            ticket.never_ran()
            return Returned(Done(Answer(failure="host", detail=str(error))), ticket)
        if job.kit:
            from donewell.loop.trials.kit_arm import through_the_kit

            done = through_the_kit(places, job, call, ticket, cancel)
        else:
            done = perform(places, job, call, ticket, watch, cancel or threading.Event())
        if not done.tree:
            return Returned(done, ticket)
        result = commit_of(repo, done.tree, "chore: result\n", job.commit)
        return Returned(done, ticket, _bundle(repo, result, f"^{job.commit}"))


def unpack(repo: Repo, returned: Returned, ticket: Ticket) -> Done:
    ticket.take_back(returned.ticket)
    if returned.bundle:
        _unbundle(repo, returned.bundle)
    return returned.done


def new_repository(folder: Path, like: str = "") -> Repo:
    """It runs no hook. `like` is a commit that it must be able to hold."""
    folder.mkdir(parents=True, exist_ok=True)
    repo = Repo(str(folder), str(folder / ".git"), str(folder / ".git"))
    object_format = "sha256" if len(like) == 64 else "sha1"
    repo.git("init", "--quiet", "--template=", "--initial-branch=main", f"--object-format={object_format}")
    settings = {
        "core.hooksPath": os.devnull,
        "core.fsmonitor": "false",
        "commit.gpgSign": "false",
        "user.name": "Donewell",
        "user.email": "donewell@example.invalid",
    }
    for key, value in settings.items():
        repo.git("config", key, value)
    return repo


def _check_this_machine(parcel: Parcel) -> None:
    """The ledger allowed the call as it would be billed where it was planned."""
    call = parcel.call
    find_host(call.host)
    here = billing_for(call.host, call.model, parcel.billing_mode, os.environ)
    if (here.kind, here.account) != (call.billing.kind, call.billing.account):
        raise DwError(f"the call was allowed as `{call.billing.why}`, but on the worker it is `{here.why}`.")


def _bundle(repo: Repo, commit: str, *known: str) -> bytes:
    ref = f"refs/donewell/parcels/{os.urandom(6).hex()}"  # a bundle holds only what a ref leads to
    repo.git("update-ref", ref, commit)
    try:
        return repo.git_bytes("bundle", "create", "--quiet", "-", ref, *known)
    finally:
        repo.git("update-ref", "-d", ref)


def _unbundle(repo: Repo, bundle: bytes) -> None:
    with tempfile.TemporaryDirectory(prefix="dw-") as folder:
        path = Path(folder, "work.bundle")
        path.write_bytes(bundle)
        repo.git("bundle", "unbundle", str(path))
