"""Reviews a pull or merge request without checking it out, and comments on it."""

import re
from typing import TYPE_CHECKING

from donewell.project.errors import DwError
from donewell.project.repo import GitError, Repo
from donewell.project.snapshot import Snapshot
from donewell.review.remarks import Remark
from donewell.review.scope import Scope, base_at

if TYPE_CHECKING:
    from donewell.ship.forges import Forge

_REQUEST = re.compile(r"(?:(?:pr|mr) ?)?([#!]?\d{1,9})|(https?://\S+)|pr|mr", re.IGNORECASE)
_SHORTEST_HASH = 7
_MOST_CHARACTERS = 60_000  # GitHub takes 65,536
_MOST_OF_A_VOTE = 2_000


def names_a_request(repo: Repo, given: str) -> bool:
    may_be_a_hash = given.isdigit() and len(given) >= _SHORTEST_HASH
    return bool(_REQUEST.fullmatch(given)) and not (may_be_a_hash and repo.resolve(f"{given}^{{commit}}"))


def request_scope(repo: Repo, given: str, snapshot: Snapshot) -> tuple[Scope, str]:
    """Its scope, and what its author says of it. `pr` alone means that of the current branch."""
    forge, named = forge_of(repo), _REQUEST.fullmatch(given)
    assert named
    request = forge.request(named[1] or named[2] or snapshot.branch or "HEAD")
    head, target = (f"refs/donewell/review/{end}" for end in ("head", "base"))
    try:
        refs = [f"+{request.fetch_ref}:{head}", f"+refs/heads/{request.base}:{target}"]
        repo.git("fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--", request.remote, *refs)
    except GitError as error:
        raise DwError(f"{request.url} could not be fetched. {error}") from None
    commit = repo.git("rev-parse", head)
    if not (fork := repo.git_or_none("merge-base", commit, target)):
        raise DwError(
            f"this clone lacks the request's merge-base. Run `git fetch --unshallow {request.remote}`."
        )
    whose = "yours" if request.is_mine else f"by {request.author}"
    scope = Scope(
        label=f"{forge.noun} {request.number}, {whose} ({fork[:10]}..{commit[:10]})",
        name=f"request-{request.number}",
        base=base_at(repo, fork),
        tree=repo.tree_of(commit),
        is_whole=request.is_mine,
        request=request.number,
        head=commit,
        is_foreign=not request.is_mine,
    )
    return scope, f"{request.title}\n\n{request.body}"


def forge_of(repo: Repo) -> "Forge":
    from donewell.ship.forges import forge_for

    if forge := forge_for(repo):
        return forge
    raise DwError("no remote here is on GitHub or GitLab. Fetch the branch, and review it by its name.")


def comment_for(scope: Scope, remarks: list[Remark]) -> str:
    """A reviewer may quote the request, so its words must not mention people, load images or give orders."""
    from donewell.ship import markdown

    rows = [f"Findings of an automated review of {scope.head}:"]
    for remark in remarks:
        rows.append(f"**{remark.severity}** {markdown.code(remark.anchor)}")
        rows += dict.fromkeys(markdown.text(vote.text, _MOST_OF_A_VOTE) for vote in remark.votes)
    body = "\n\n".join(rows)
    if len(body) > _MOST_CHARACTERS:
        raise DwError(f"the comment would be over {_MOST_CHARACTERS:,} characters. Post fewer, by their ids.")
    return body
