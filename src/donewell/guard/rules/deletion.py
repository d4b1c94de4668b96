"""Stops the loss of uncommitted work, of the repository, and of things outside it."""

import os

from donewell.guard.case import Case, Objection
from donewell.guard.effects import Access
from donewell.guard.globs import matches_any
from donewell.guard.paths import UNKNOWN, inside, name_of
from donewell.guard.sensitive import looks_secret
from donewell.guard.unsaved import Unsaved

_CACHES = """
    ~/.cache/* ~/Library/Caches/* ~/.npm/_* ~/.gradle/caches* ~/.m2/repository/* ~/.cargo/registry*
    ~/go/pkg/mod* ~/.pnpm-store* ~/.yarn/cache* ~/Library/Developer/Xcode/DerivedData* /var/lib/apt/lists/*
    /var/cache/*"""
_DISKS = "/dev/[shv]d[a-z]* /dev/xvd* /dev/nvme* /dev/mmcblk* /dev/disk* /dev/rdisk* /dev/mapper/* /dev/md*"
_SYSTEM_FILES = """
    /etc/* /private/etc/* /boot/* /bin/* /sbin/* /lib/* /usr/bin/* /usr/sbin/* /usr/lib/* /proc/sys*"""
_TOP_FOLDERS = ("", "*", UNKNOWN, "bin", "boot", "etc", "home", "lib", "opt", "usr", "var", "Users")
_HISTORY = ("objects", "refs", "logs", "HEAD", "index", "packed-refs", "config", "modules", "*", UNKNOWN)
_SAVE_FIRST = "Commit or stash it first, or name only what is yours to discard."


def objections(case: Case) -> list[Objection]:
    work = Unsaved(case)
    found = [_objection(access, work, case) for access in case.effects.changes]
    return [objection for objection in (_sweeps_the_root(case), *found) if objection]


def _objection(access: Access, work: Unsaved, case: Case) -> Objection | None:
    place, shown = case.place_of(access.path), case.shown(access.path)
    removes = access.action in ("delete", "move")
    if removes and access.tree and (inside(access.path, case.root) or inside(access.path, case.home)):
        reason = (
            f"This would remove {access.path}, with the whole project or home folder. Name what should go."
        )
        return Objection("lost-work" if place == "project" else "outside-project", "deny", reason, access.run)
    if place == "device" and matches_any(_DISKS, access.path):
        return Objection("system", "deny", f"This writes over the disk {shown}.", access.run)
    if place == "unknown" and access.action == "delete" and _is_ruinous_if_empty(access):
        reason = "If the variable is empty, this deletes from `/` or the home folder. Spell the path out."
        return Objection("outside-project", "ask", reason, access.run)
    if access.action == "revert" and place in ("project", "outside"):
        return _loss(access, work.reverted_by(access), case)
    if place == "outside":
        return _outside(access, case)
    if place != "project":
        return None
    if access.path == case.root and access.run and access.run.fits("chmod -R 000|777|0777|644|666|a-*"):
        return Objection("system", "ask", "This sets one mode on every file, git's own included.", access.run)
    if ".git" in access.path[len(case.root) :].split("/"):
        return _in_git_folder(access, case)
    if access.action == "delete" or _empties(access):
        return _loss(access, work.deleted_by(access), case)
    if _replaces_with_old_version(access):
        return _loss(access, work.reverted_by(access), case)
    return None


def _is_ruinous_if_empty(access: Access) -> bool:
    start, _, rest = access.path.partition("/")
    is_wide = access.tree or rest == "*"
    return is_wide and start == UNKNOWN != access.path and rest.removesuffix("*").rstrip("/") in _TOP_FOLDERS


def _empties(access: Access) -> bool:
    """As with `> file` or `truncate`. Writing real content is an ordinary edit, except over a secret."""
    if access.action != "write" or not os.path.isfile(access.path):
        return False
    program = access.run.program if access.run else ""
    if program in ("echo", "printf") and looks_secret(access.path):
        return True
    may_be_empty = program in ("", ":", "true", "echo", "printf", "cat", "cp", "truncate", "dd")
    return bool(may_be_empty and access.content and not access.content.text.strip())


def _replaces_with_old_version(access: Access) -> bool:
    run = access.run
    is_show = bool(run and run.program == "git" and run.arguments[0] in ("show", "cat-file"))
    return bool(
        run and is_show and any(word.endswith(name_of(access.path)) for word in run.arguments if ":" in word)
    )


def _loss(access: Access, lost: list[str], case: Case) -> Objection | None:
    if not lost:
        return None
    names = ", ".join(map(case.shown, lost[:4])) + (f" and {len(lost) - 4} more" if len(lost) > 4 else "")
    return Objection(
        "lost-work", "ask", f"This discards what git has no copy of: {names}. {_SAVE_FIRST}", access.run
    )


def _outside(access: Access, case: Case) -> Objection | None:
    shown = case.shown(access.path)
    if matches_any(_CACHES, shown):
        return None
    if access.action == "delete" and (access.tree or not case.is_new(access.path)):
        return Objection("outside-project", "ask", f"This deletes {shown}, outside the project.", access.run)
    is_vital = matches_any(_SYSTEM_FILES, shown) or shown.startswith(("~/.ssh", "~/.gnupg", "~/.aws"))
    is_start_up_file = shown.startswith("~/.") and shown.count("/") == 1
    if access.action == "move" and (is_vital or is_start_up_file or (access.tree and shown.count("/") == 1)):
        return Objection("outside-project", "ask", f"This moves {shown} away.", access.run)
    if access.action == "write" and access.run and is_start_up_file:
        return Objection(
            "outside-project", "ask", f"This replaces all of {shown}. Append to it instead.", access.run
        )
    if access.action == "touch" and access.tree and (shown.count("/") <= 1 or is_vital) and shown[:2] != "~/":
        return Objection(
            "system", "ask", f"This changes the owner or mode of everything in {shown}.", access.run
        )
    if (
        is_vital
        and access.action != "mkdir"
        and not (shown[0] == "~" and access.action in ("touch", "append"))
    ):
        return Objection("system", "ask", f"This changes {shown}, which the system relies on.", access.run)
    return None


def _in_git_folder(access: Access, case: Case) -> Objection | None:
    outer, _, inner = (
        access.path.rpartition("/.git") if name_of(access.path) == ".git" else access.path.partition("/.git/")
    )
    if outer != case.root and not os.path.exists(access.path):
        return None  # a clone that the same command has just made
    is_history = not inner or inner.startswith(_HISTORY)
    if not is_history or inner.endswith(".lock") or access.action not in ("delete", "move", "write"):
        return None
    reason = f"This destroys {case.shown(access.path)}, which holds the history. Use git's own commands."
    return Objection("lost-work", "ask" if inner or outer != case.root else "deny", reason, access.run)


def _sweeps_the_root(case: Case) -> Objection | None:
    """`rm -rf *` is never a tidy-up, even with everything committed."""
    deleted = {
        a.path: a.run
        for a in case.effects.changes
        if a.action == "delete" and a.tree and a.run and a.run.program != "git"
    }
    if len(deleted) < 2 or not os.path.isdir(case.root) or case.place_of(case.root) != "project":
        return None
    paths = [f"{case.root}/{name}" for name in os.listdir(case.root) if name[0] != "."]
    if not case.checkout or not paths or any(path not in deleted for path in paths):
        return None
    return Objection("lost-work", "ask", "This deletes every file of the project.", deleted[paths[0]])
