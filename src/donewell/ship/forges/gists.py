"""Secret gists, through GitHub's REST API."""

import os
import re

import msgspec

from donewell.project.repo import Repo
from donewell.ship.forges.forge import ForgeError
from donewell.ship.forges.github import GitHub
from donewell.ship.remotes import Site


class _File(msgspec.Struct):
    content: str = ""  # its first megabyte


class _Gist(msgspec.Struct):
    html_url: str
    files: dict[str, _File | None] = {}


def gist_host() -> str:
    return os.environ.get("GH_HOST") or "github.com"


def gist_in(url: str) -> tuple[str, str] | None:
    """Its host and id. Only the user's own hosts count, since `gh` hands its token to any host."""
    for host in ("github.com", gist_host()):
        site = rf"gist\.{re.escape(host)}|{re.escape(host)}/gist"
        site += r"|gist\.githubusercontent\.com" * (host == "github.com")
        if found := re.fullmatch(
            rf"(?i)(?:https?://)?(?:{site})/(?:[\w-]+/)?([0-9a-f]{{20,}})(?:[/?#.]\S*)?", url
        ):
            return host, found[1]
    return None


class Gists(GitHub):
    def __init__(self, repo: Repo, host: str) -> None:
        site = Site(remote="", address=f"https://{host}", is_gitlab=False)
        super().__init__(repo, site, site)

    def create_secret(self, description: str, name: str, content: str) -> str:
        """Its URL."""
        fields = {"description": description, "public": False, "files": {name: {"content": content}}}
        try:
            return self._api("POST", "gists", _Gist, fields).html_url
        except ForgeError as error:
            if "HTTP 404" not in str(error):  # which is how GitHub answers a token without the scope
                raise
            refresh = f"gh auth refresh --hostname {self.target.host} --scopes gist"
            raise ForgeError(f"the token of `gh` may not make gists. Run `{refresh}`.") from None

    def texts(self, gist_id: str) -> list[str]:
        return [file.content for file in self._api("GET", f"gists/{gist_id}", _Gist).files.values() if file]
