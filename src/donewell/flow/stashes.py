"""What goes into `git stash` during an item belongs to whom it did before, once it comes back."""

from msgspec.structs import replace

from donewell.flow import events
from donewell.flow.item import Item
from donewell.flow.items import record
from donewell.project.change import Change
from donewell.project.repo import Repo
from donewell.project.trees import edit_tree, lacking, take_files, transplant


def note_stash(repo: Repo, item: Item, taken_from: str | None = None) -> None:
    """Remembers a new stash, since git forgets it on `pop`. Only what the tree `taken_from` had counts."""
    latest = repo.git_or_none("log", "-1", "--no-show-signature", "--format=%H %ct %P", "refs/stash", "--")
    if not latest:
        return
    commit, made, head, _, *untracked = latest.split()
    if commit in item.stashes or int(made) < item.started.at:
        return
    before, after = repo.tree_of(head), repo.tree_of(commit)
    if untracked:
        added = Change(repo, repo.empty_tree(), repo.tree_of(untracked[0])).files
        after = edit_tree(repo, after, {file.path: file.new for file in added})
    files = set(Change(repo, before, after, renames=False).paths)
    if taken_from:
        files -= lacking(repo, before=before, after=after, tree=taken_from)[0]
    record(repo, item, events.Stashed(commit, before, after, sorted(files), _starts(item)))


def take_back(repo: Repo, item: Item, rested: str, now: str) -> str:
    """Returns the tree `rested`, as if what has come back by `now` had never left it."""
    for stash in [stash for stash in item.stashes.values() if stash.files]:
        if not (back := _come_back(repo, stash, now)):
            continue
        base, *of_the_build = _with_their_shares(repo, item, stash, back)
        unit_start, handed = of_the_build or (None, None)
        record(repo, item, events.BaseMoved(base, unit_start, handed))
        record(repo, item, replace(stash, files=sorted(set(stash.files) - back)))
        rested, clashes = _apply(repo, stash, stash.after, back, onto=rested)
        the_items = Change(repo, stash.starts[0], stash.after, renames=False).paths
        rested = take_files(repo, set(clashes).intersection(the_items), source=now, onto=rested)
    return rested


def _come_back(repo: Repo, stash: events.Stashed, now: str) -> set[str]:
    """A file whose edits clash with the stash's was popped with a conflict, unless they are committed."""
    absent, unclear = lacking(repo, before=stash.before, after=stash.after, tree=now)
    if unclear:
        unclear -= set(Change(repo, repo.tree_of(repo.resolve("HEAD")), now, renames=False).paths)
    return set(stash.files) - absent - unclear


def _starts(item: Item) -> list[str]:
    return [item.base.tree, *([item.build.unit_start, item.build.handed] if item.build else [])]


def _with_their_shares(repo: Repo, item: Item, stash: events.Stashed, paths: set[str]) -> list[str]:
    """Each tree that the item measures from regains the uncommitted edits that it had."""
    earlier = stash.starts if stash.starts[1:] else stash.starts * 3  # from before the build
    return [
        _apply(repo, stash, then, paths, onto=start)[0]
        for start, then in zip(_starts(item), earlier, strict=False)
    ]


def _apply(
    repo: Repo, stash: events.Stashed, source: str, paths: set[str], onto: str
) -> tuple[str, list[str]]:
    after = take_files(repo, paths, source=source, onto=stash.before)
    return transplant(repo, before=stash.before, after=after, onto=onto)
