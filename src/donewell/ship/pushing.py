"""Pushes one commit to one branch, with the person's hooks, and never over work that they have not seen."""

import os
import re

from donewell.project.errors import DwError
from donewell.project.repo import Repo
from donewell.project.secrets import Confidence, find_secrets, scrub
from donewell.ship.remotes import Remotes


class NotPublished(DwError):
    """Something refused: the gate, a hook, the remote or the forge. Nothing is lost by it."""


def commit_to_replace(repo: Repo, remote: str, branch: str, head: str | None) -> str | None:
    """The remote's tip, if the branch was rewritten since it was pushed. That takes a forced push."""
    tip = repo.resolve(f"refs/remotes/{remote}/{branch}")
    return tip if tip and head and repo.run("merge-base", "--is-ancestor", tip, head).returncode else None


def refuse_to_overwrite(repo: Repo, remote: str, branch: str, tip: str) -> None:
    """A lease alone would allow it, once a background fetch has brought a colleague's commit."""
    earlier = (repo.git_or_none("rev-list", "--walk-reflogs", f"refs/heads/{branch}", "--") or "").split()
    wanted = "\n".join([tip, *(f"^{commit}" for commit in earlier)])
    if repo.git("rev-list", "--max-count=1", "--stdin", stdin=f"{wanted}\n".encode()):
        raise NotPublished(
            f"{remote}/{branch} has commits that this branch never had. "
            "Bring them in with `git pull --rebase`, or choose another name with --branch."
        )


def refuse_secrets_in_history(repo: Repo, remotes: Remotes, head: str, judged: str) -> None:
    """The gate reads the `judged` tree. A push also sends the messages, and what a later commit took out."""
    options = ["-z", "--patch", "--unified=0", "--no-ext-diff", "--no-textconv", "--no-color"]
    known = [f"--remotes={remote}" for remote in remotes]
    log = repo.git_bytes("log", *options, "--format=%x00%h%n%B%x00", head, "--not", *known, "--")
    for commit, message, patch in re.findall(r"\0(\w+)\n([^\0]*)\0\0?([^\0]*)", os.fsdecode(log)):
        added = "\n".join(line[1:] for line in patch.split("\n") if line.startswith("+"))
        gone = [secret for secret in _secrets(added) if not _is_in(repo, judged, secret)]
        if gone or _secrets(message):
            raise NotPublished(
                f"commit {commit} holds a secret in its {'files' if gone else 'message'}, which a push would "
                "publish. Rewrite that commit (`git rebase -i`). If it is no secret, push it yourself first."
            )


def push(repo: Repo, remote: str, branch: str, commit: str, replacing: str | None) -> None:
    ref = f"refs/heads/{branch}"
    lease = [f"--force-with-lease={ref}:{replacing}"] if replacing else []
    ran = repo.run("push", "--porcelain", "--no-follow-tags", *lease, "--", remote, f"{commit}:{ref}")
    if ran.returncode:
        said = scrub((ran.stdout + ran.stderr).decode(errors="replace")).strip()[-1500:]
        is_behind = re.search(r"fetch first|stale info|non-fast-forward", said)
        advice = f"Run `git fetch --prune {remote}` and bring in what is new" if is_behind else "Settle that"
        raise NotPublished(f"the push was refused:\n{said}\nYour commits are kept. {advice}, then try again.")
    repo.git("config", f"branch.{branch}.remote", remote)
    repo.git("config", f"branch.{branch}.merge", ref)


def _secrets(text: str) -> list[str]:
    found = find_secrets(text)
    return [text[secret.start : secret.end] for secret in found if secret.confidence == Confidence.CERTAIN]


def _is_in(repo: Repo, tree: str, secret: str) -> bool:
    """Then the gate has judged it, and a person may have waived it."""
    longest_line = os.fsencode(max(secret.split("\n"), key=len))
    return not repo.run("grep", "--quiet", "--fixed-strings", "-f", "-", tree, stdin=longest_line).returncode
