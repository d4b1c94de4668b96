"""What the tests add to a rig: an interactive session, and the hosts that `make test-hosts` installs.

host = RIGS["codex"](tmp_path / "host", box.root)        # RIGS is in support.rigs
run = host.ask("go", [shell("touch x"), write("a.py", "x = 1"), say("Made them.")])
run.model.results(), run.model.saw("text")
host.dw("install", host.host)
host.run([sys.executable, "-m", "donewell", "status"], script)
"""

import json
from contextlib import closing, contextmanager
from pathlib import Path

from donewell.selftest.rigs import rig
from support.terminal import Terminal

INSTALLED = Path(__file__).resolve().parents[2] / ".tools" / "hosts"


class Rig(rig.Rig):
    ready = ""  # on its screen once it takes a prompt

    @contextmanager
    def interactive(self, script=(), *flags):
        """Yield the terminal, at the host's prompt, and the model."""
        model = self.model(script)
        with closing(Terminal()) as terminal:
            streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal.device)
            with self.start([self.bin / self.host, *flags], model, **streams):
                terminal.wait_for(self.ready)
                yield terminal, model

    def link(self, name, folder=None):
        super().link(name, folder and INSTALLED / folder)


def put(path, content):
    """Write a host's settings. JSON is also YAML."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content, indent=2) + "\n")
