"""GitHub through `gh`, and GitLab through `glab`. The programs hold the credentials; Donewell sees none."""

from donewell.project.repo import Repo
from donewell.ship.forges.forge import Forge, ForgeError, Request
from donewell.ship.forges.github import GitHub
from donewell.ship.forges.gitlab import GitLab
from donewell.ship.remotes import Remotes, remotes_for, site_of

__all__ = ["Forge", "ForgeError", "Request", "forge_between", "forge_for"]


def forge_for(repo: Repo) -> Forge | None:
    """Where this branch's request is or would be. It asks the network nothing."""
    remotes = remotes_for(repo, repo.git_or_none("branch", "--show-current"))
    return forge_between(repo, remotes) if remotes else None


def forge_between(repo: Repo, remotes: Remotes) -> Forge | None:
    if not (target := site_of(repo, remotes.target)):
        return None
    source = target if remotes.push == remotes.target else site_of(repo, remotes.push) or target
    return (GitLab if target.is_gitlab else GitHub)(repo, target, source)
