"""Snapshots, changes and transplants, against real git."""

import os

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from donewell.project.change import Change, Entry
from donewell.project.index import PrivateIndex
from donewell.project.repo import GitError
from donewell.project.snapshot import take_snapshot
from donewell.project.trees import edit_tree, transplant
from support.repos import Sandbox

NAMES = st.sampled_from(["a", "a/b", "c d", "é"])
STEPS = st.tuples(
    st.sampled_from(["write", "delete", "stage", "commit", "ignore"]), NAMES, st.sampled_from("xy")
)


def tree_by_git(box):
    """What `git add -A` would stage."""
    index = box.root / ".git/index"
    saved = index.read_bytes()
    box.git("add", "-A")
    tree = box.git("write-tree")
    times = index.stat()
    index.write_bytes(saved)
    os.utime(index, ns=(times.st_atime_ns, times.st_mtime_ns - 2 * 10**9))
    return tree


def clear(box, name):
    for path in (box.root / name / "b", box.root / name, box.root / name.partition("/")[0]):
        if path.is_file():
            path.unlink()
        elif path.is_dir() and not any(path.iterdir()):
            path.rmdir()


@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(STEPS, min_size=3, max_size=8))
def test_a_snapshot_is_what_git_would_stage_and_leaves_the_index_alone(tmp_path_factory, steps):
    box = Sandbox(tmp_path_factory.mktemp("repo")).commit({"a": "x"})
    for action, name, text in steps:
        if action in ("write", "delete"):
            clear(box, name)
        if action == "write":
            box.write({name: text})
        elif action == "ignore":
            box.write({".gitignore": name})
        elif action == "stage":
            box.git("add", "-A")
        elif action == "commit":
            box.commit()
        index = (box.root / ".git/index").read_bytes()
        tree = take_snapshot(box.repo).tree
        assert (box.root / ".git/index").read_bytes() == index
        assert tree == tree_by_git(box)


def test_what_tools_leave_behind_is_no_change(box):
    box.commit({"a.py": ""}).write({"__pycache__/a.pyc": "", "web/node_modules/x/index.js": ""})
    assert box.change().paths == []


def test_lines_follow_a_rename_and_ignore_line_ends(box):
    lines = [f"line {number}" for number in range(1, 21)]
    box.commit({"old name.txt": "\n".join(lines) + "\n"})
    lines[4] = "edited"
    [file] = box.write({"old name.txt": None, "né.txt": "\n".join(lines) + "\n"}).change().files
    assert (file.old.path, file.path, file.added_lines) == ("old name.txt", "né.txt", {5})
    [file] = box.commit().write({"né.txt": ("\r\n".join(lines) + "\r\n").encode()}).change().files
    assert (file.added_lines, file.new_text) == (set(), file.old_text)


def test_a_transplant_moves_separate_hunks_and_names_the_rest(box):
    repo, text = box.repo, "".join(f"{number}\n" for number in range(9))
    head = edit_tree(repo, repo.empty_tree(), {"apart": text, "clash": text})
    before = edit_tree(repo, head, {"apart": f"mine\n{text}", "clash": f"mine\n{text}", "notes": "mine"})
    after = edit_tree(
        repo, before, {"apart": f"mine\n{text}agent\n", "clash": f"both\n{text}", "new": "agent"}
    )
    result, entangled = transplant(repo, before=before, after=after, onto=head)
    assert entangled == ["clash"]
    assert {file.path: file.new_text for file in Change(repo, head, result).files} == {
        "apart": f"{text}agent\n",
        "new": "agent",
    }


def test_only_answers_about_hashes_are_remembered(box):
    repo = box.commit({"a.txt": "1"}).repo
    first = repo.tree_of("HEAD")
    assert Change(repo, first, "HEAD").paths == []
    box.commit({"b.txt": "2"})
    assert repo.tree_of("HEAD") == box.git("write-tree") == take_snapshot(repo).tree != first
    assert Change(repo, first, "HEAD").paths == ["b.txt"]


PATHS = st.sampled_from(["a", "a/b", "a/b/c", "a.b", "a/é", "new\nline/ x"])
EDITS = st.dictionaries(PATHS, st.sampled_from([None, "", "x"]), max_size=4).filter(
    lambda edits: (
        not any(b.startswith(f"{a}/") and None not in (edits[a], edits[b]) for a in edits for b in edits)
    )
)


@settings(max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(EDITS, min_size=3, max_size=3))
def test_an_edited_tree_is_what_an_index_would_give(box, rounds):
    repo, tree = box.repo, box.repo.empty_tree()
    with PrivateIndex(repo, tree) as index:
        for edits in rounds:
            rows = [f"0 {'0' * len(tree)}\t{path}\0" for path, text in edits.items() if text is None]
            for path, text in edits.items():
                if text is not None:
                    blob = repo.git("hash-object", "-w", "--stdin", stdin=text.encode())
                    rows.append(f"100644 {blob}\t{path}\0")
            index.git("update-index", "--replace", "-z", "--index-info", stdin="".join(rows).encode())
            tree = edit_tree(repo, tree, edits)
            assert tree == index.write_tree()


def test_an_edit_keeps_modes_and_submodules_and_refuses_what_git_cannot_hold(box):
    repo = box.commit({"run": ""}).repo
    head, blob = box.git("rev-parse", "HEAD", "HEAD:run").split()
    tree = edit_tree(
        repo, head, {"run": Entry("run", "100755", blob), "lib": Entry("lib", "160000", "1" * 40)}
    )
    listed = box.git("ls-tree", edit_tree(repo, tree, {"run": "new"})).split("\n")
    assert [row[:11] for row in listed] == ["160000 comm", "100755 blob"]
    for base, path in [(tree, "../out"), (tree, ".git/config"), ("1" * 40, "run")]:
        with pytest.raises(GitError):
            edit_tree(repo, base, {path: "x"})
