"""Carries out a proposal that has a person's go. Every step is safe to run again."""

import shutil
from pathlib import Path
from typing import NamedTuple

from donewell.flow.proposing.proposal import Destination, Proposal
from donewell.flow.tracking.tickets import News, send_news
from donewell.project import store
from donewell.project.committing import bring_index_along, commit_tree, refuse_during_git_operation
from donewell.project.errors import DwError
from donewell.project.files import write_atomic
from donewell.project.findings import digest
from donewell.project.repo import Repo
from donewell.ship import pushing
from donewell.ship.compose import own_headings
from donewell.ship.destination import target_for
from donewell.ship.forges import Forge, ForgeError, Request, forge_between
from donewell.ship.preserved import TEMPLATE_MARK, with_preserved, without_preserved
from donewell.ship.pushing import NotPublished
from donewell.ship.remotes import Remotes
from donewell.ship.templates import form_start, templates_for


class Published(NamedTuple):
    url: str  # empty where the branch could only be pushed
    notes: list[str]  # what was done, and what is left, for the person


def publish(repo: Repo, proposal: Proposal) -> Published:
    """Commits, pushes, opens or updates the request, and tells the tracker. Raises `NotPublished`."""
    if not (place := proposal.destination):
        raise DwError("there is no remote to publish to. Add one with `git remote add`, and fetch it.")
    with store.locked(repo.local_state("publish.lock")):
        check_publishable(repo, proposal)
        notes = enter_branch(repo, place)
        commit = _commit(repo, proposal)
        pushing.push(repo, place.remotes.push, place.branch, commit, place.replaces)
        notes.append(f"Pushed {commit[:10]} to {place.remotes.push}/{place.branch}.")
        try:
            url, said = _open_or_update(repo, proposal, place)
        except ForgeError as error:
            raise NotPublished(f"the branch is pushed, but its request is not up to date. {error}") from None
    if proposal.ticket:
        news = News(
            status="review" if url else None, link=url, deviations=proposal.deviations, met=proposal.met
        )
        said.append(send_news(repo, proposal.ticket, news) or f"Updated {proposal.ticket}.")
    return Published(url, notes + said)


def check_publishable(repo: Repo, proposal: Proposal) -> None:
    """Raises what publishing would, so that nobody is asked for a go in vain."""
    refuse_during_git_operation(repo)
    if proposal.blockers:
        raise NotPublished(f"this cannot be published: {proposal.blockers[0]}")
    if (place := proposal.destination) and place.replaces:
        pushing.refuse_to_overwrite(repo, place.remotes.push, place.branch, place.replaces)
    if place and proposal.head:
        pushing.refuse_secrets_in_history(repo, place.remotes, proposal.head, proposal.tree)


def usable_forge(repo: Repo, remotes: Remotes) -> Forge | None:
    forge = forge_between(repo, remotes)
    return forge if forge and shutil.which(forge.program) else None


def was_edited_there(repo: Repo, request: Request) -> bool:
    """Whether an update would replace words that Donewell did not write."""
    return not _is_ours(repo, request, marked_body(repo, request))


def marked_body(repo: Repo, request: Request) -> str:
    """Its description, in which a template that a person put there is marked to be kept."""
    body = request.body
    if TEMPLATE_MARK in body or _is_ours(repo, request, body):
        return body
    start = form_start(body, templates_for(repo, target_for(repo, request.branch), "HEAD"), own_headings())
    return body if start is None else f"{body[:start]}{TEMPLATE_MARK}\n\n{body[start:]}"


def _is_ours(repo: Repo, request: Request, body: str) -> bool:
    rest = without_preserved(body)
    return not rest or digest(rest) == store.load(_request_file(repo, request, "json"), str)


def finish_killed_commit(repo: Repo) -> None:
    """A kill between the commit and the index's update would leave git showing the commit as undone."""
    if trees := store.load(repo.local_state("publishing.json"), tuple[str, str]):
        if repo.tree_of(repo.resolve("HEAD")) == trees[1]:
            bring_index_along(repo, *trees)
        Path(repo.local_state("publishing.json")).unlink()


def enter_branch(repo: Repo, place: Destination) -> list[str]:
    if (current := repo.git("branch", "--show-current")) == place.branch:
        return []
    repo.git("switch", "--quiet", "--no-track", "--create", place.branch)
    return [f"Made the branch {place.branch}." + (f" {current} is as it was." if current else "")]


def _commit(repo: Repo, proposal: Proposal) -> str:
    head = repo.resolve("HEAD")
    if proposal.message and head == proposal.head:
        store.save(repo.local_state("publishing.json"), (repo.tree_of(head), proposal.tree))
        if refusal := commit_tree(repo, proposal.tree, proposal.message, head):
            raise NotPublished(f"{refusal}\nNothing was pushed, and your files are as the hook left them.")
    finish_killed_commit(repo)
    head = repo.resolve("HEAD")
    is_rewritten = proposal.head and repo.run("merge-base", "--is-ancestor", proposal.head, "HEAD").returncode
    if not head or repo.tree_of(head) != proposal.tree or is_rewritten:
        raise NotPublished("the branch has changed since the go, so nothing was pushed. Propose it again.")
    return head


def _open_or_update(repo: Repo, proposal: Proposal, place: Destination) -> tuple[str, list[str]]:
    if not (forge := usable_forge(repo, place.remotes)):
        path = repo.local_state("request.md")
        write_atomic(path, f"{proposal.title}\n\n{proposal.body}\n".encode())
        return "", [f"Open the request by hand. Its title and body are in {path}"]
    # Asked for only now, since a bot may have written to it during the preview.
    if not (request := forge.open_request(place.branch)):
        request = forge.create(branch=place.branch, base=place.base, title=proposal.title, body=proposal.body)
        notes = [f"Opened {request.url}"]
        if TEMPLATE_MARK in proposal.body:
            notes.append("The repository's template is blank: fill it in there.")
    elif not request.is_mine:
        return request.url, [f"{request.url} is {request.author}'s, so its text is left as it is."]
    else:
        notes = [f"Updated {request.url}"]
        if len(body := with_preserved(proposal.body, marked_body(repo, request))) > forge.longest_body:
            raise ForgeError(
                f"With the blocks that are kept, its description would be over {forge.longest_body:,} "
                f"characters. Shorten them at {request.url}, then try again."
            )
        if was_edited_there(repo, request):
            copy = _request_file(repo, request, f"{digest(request.body)[:8]}.md")
            write_atomic(copy, request.body.encode())
            notes.append(f"Its earlier description is kept in {copy}")
        base = place.base if place.moves_base else request.base
        request = forge.update(request, base=base, title=proposal.title, body=body)
    store.save(_request_file(repo, request, "json"), digest(without_preserved(request.body)))
    return request.url, notes


def _request_file(repo: Repo, request: Request, ending: str) -> str:
    return repo.shared_state("requests", f"{request.number}.{ending}")
