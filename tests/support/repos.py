"""Real git repositories, and the real `dw`, for tests."""

import json
import os
import pty
import subprocess
import sys
import textwrap
from pathlib import Path

from donewell.project.change import Change
from donewell.project.repo import Repo
from donewell.project.snapshot import take_snapshot

DW = [sys.executable, "-m", "donewell"]


class Sandbox:
    """A repository in a temporary folder."""

    def __init__(self, root, create=True):
        self.root = Path(root)
        if create:
            self.root.mkdir(parents=True, exist_ok=True)
            self.git("init", "-q", "-b", "main")

    @property
    def repo(self):
        return Repo.around(self.root)

    def git(self, *arguments):
        done = subprocess.run(["git", *arguments], cwd=self.root, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.rstrip("\n")

    def write(self, files):
        """Write `{path: text}`. Text is dedented, bytes are kept as they are, and None deletes."""
        for name, content in files.items():
            path = self.root / name
            if content is None:
                path.unlink()
                continue
            path.parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, str):
                content = textwrap.dedent(content).lstrip("\n").encode()
            path.write_bytes(content)
        return self

    def read(self, name):
        return (self.root / name).read_text()

    def replace(self, name, old, new):
        text = self.read(name)
        assert old in text, f"{old!r} is not in {name}"
        (self.root / name).write_text(text.replace(old, new))
        return self

    def commit(self, files=None, message="chore: save"):
        self.write(files or {})
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)
        return self

    def change(self):
        """From HEAD to the working tree."""
        snapshot = take_snapshot(self.repo)
        return Change(self.repo, self.repo.tree_of(snapshot.head), snapshot.tree)

    def dw(self, *arguments, cwd="", env=None, **options):
        """Run `dw` as an agent or a script would: with no terminal."""
        if "input" not in options:
            options.setdefault("stdin", subprocess.DEVNULL)
        done = subprocess.run(
            [*DW, *arguments],
            cwd=self.root / cwd,
            env=os.environ | (env or {}),
            capture_output=True,
            text=True,
            timeout=300,
            **options,
        )
        assert "Traceback" not in done.stderr, done.stderr
        return done

    def dw_json(self, *arguments, **options):
        done = self.dw(*arguments, "--json", **options)
        return json.loads(done.stdout) | {"exit": done.returncode}

    def person(self, *arguments, **options):
        """Run `dw` as a person would: at a terminal."""
        ours, theirs = pty.openpty()
        try:
            return self.dw(*arguments, stdin=theirs, **options)
        finally:
            os.close(ours)
            os.close(theirs)
