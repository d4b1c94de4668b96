"""Reads pre-commit's hooks. Running it would install them, and many of them rewrite files."""

import shlex
from collections.abc import Iterator

from donewell.project.stacks.site import Site, dig, texts
from donewell.project.stacks.usage.shell import Call, calls_in

_CONFIG = ".pre-commit-config.yaml"


def hook_calls(site: Site) -> Iterator[Call]:
    """A published hook is known by its id, and a local one by its command."""
    for repository in dig(site.data(_CONFIG), "repos", list):
        for hook in dig(repository, "hooks", list):
            if dig(hook, "stages", list) == ["manual"]:
                continue
            arguments = shlex.join(texts(dig(hook, "args", list)))
            script = f"{dig(hook, 'entry', str) or dig(hook, 'id', str)} {arguments}"
            takes_files = dig(hook, "pass_filenames", str) != "false"
            for call in calls_in(site, site.join(_CONFIG), script):
                yield call._replace(needs_target=takes_files)
