import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support.claude import Claude
from support.repos import Sandbox

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture
def claude(box, tmp_path):
    return Claude(tmp_path / "A B's (x)", box.root)


@pytest.fixture
def published(tmp_path):
    """Donewell's own repository, as it would be after a commit of the working tree."""
    copy = Sandbox(tmp_path / "published" / "donewell.git")
    for name in Sandbox(ROOT, create=False).repo.git_list("ls-files", "-z", "-co", "--exclude-standard"):
        if (ROOT / name).is_file():
            (copy.root / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, copy.root / name)
    return copy.commit()


@pytest.fixture(scope="session")
def wheelhouse(tmp_path_factory):
    """Donewell's dependencies, for a host that has no network."""
    folder = tmp_path_factory.mktemp("wheelhouse")
    wanted = ["-r", ROOT / ".claude-plugin/requirements.txt", "-c", ROOT / "requirements-dev.txt"]
    subprocess.run([sys.executable, "-m", "pip", "download", "-q", "-d", folder, *wanted], check=True)
    return folder
