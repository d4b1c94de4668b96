from pathlib import Path

from donewell.run.outlines import outline_ahead, outline_of
from support.projects import calculator


def test_only_what_is_no_outline_comes_back(box):
    calculator(box).write({"new.py": "def fresh():\n    return 'secret'\n"})

    for _ in range(2):  # the second time from what the first one left
        with outline_of(box.repo) as copy:
            root = Path(copy.root)
            assert (root / "new.py").read_text() == "def fresh(): ...\n"
            assert "return" not in (root / "calc.py").read_text()
            (root / "calc.py").write_text("return")
            (root / "tests/test_calc.py").unlink(missing_ok=True)
            (root / "tests").mkdir(exist_ok=True)
            (root / "tests/test_new.py").write_text("assert 1\n")

    assert sorted(box.change().paths) == ["new.py", "tests/test_calc.py", "tests/test_new.py"]
    assert "secret" in box.read("new.py")


def test_a_copy_that_was_made_ahead_follows_later_edits(box):
    calculator(box, files={"old.py": "def old():\n    return 1\n", ".gitignore": "local.txt\n"})
    box.write({"local.txt": "mine"})
    outline_ahead(box.repo).join()
    box.write({"old.py": None, "calc.py": "def third(a):\n    return a / 3\n", "README.md": "New words"})

    with outline_of(box.repo) as copy:
        files = {path.name: path.read_text() for path in Path(copy.root).iterdir() if path.is_file()}

    assert files["calc.py"] == "def third(a): ...\n" and "old.py" not in files
    assert (files["README.md"], files["local.txt"]) == ("New words", "mine")
