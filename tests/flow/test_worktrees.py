import subprocess
import venv
from pathlib import Path

from donewell.flow.checkouts import worktrees_of
from donewell.flow.worktrees import add_worktree, free_name, remove_worktree


def test_a_worktree_has_the_checkouts_packages_and_its_own_source(box):
    box.commit({".gitignore": ".venv/\nnode_modules/\nlocal.txt\n", "src/app.py": "WHERE = 'checkout'\n"})
    venv.create(box.root / ".venv", symlinks=True)
    packages = next(box.root.glob(".venv/lib/*/site-packages"))
    (packages / "helper.py").write_text("NAME = 'helper'\n")
    (packages / "app.pth").write_text(f"{box.root / 'src'}\n")
    tool = f"#!{box.root}/.venv/bin/python\nimport app, helper\nprint(app.WHERE, helper.NAME)\n"
    box.write({".venv/bin/tool": tool, "node_modules/left/index.js": "1", "local.txt": "mine"})

    worktree = add_worktree(box.repo, "work", branch="dw/work")
    root = Path(worktree.root)
    assert worktree.git("status", "--porcelain") == ""
    (root / "src/app.py").write_text("WHERE = 'worktree'\n")

    assert subprocess.check_output([root / ".venv/bin/tool"], text=True) == "worktree helper\n"
    assert [(root / name).read_text() for name in ("node_modules/left/index.js", "local.txt")] == [
        "1",
        "mine",
    ]
    assert [found.root for found in worktrees_of(box.repo)] == [worktree.root]
    remove_worktree(box.repo, worktree)
    assert (packages / "helper.py").exists() and not root.exists()
    assert free_name(box.repo, "work", "dw/") == "work-2"
