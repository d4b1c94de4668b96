"""The real `gh` and `glab`, against the stand-ins."""

import json
import sys

import pytest

from support.sites import SITES

pytestmark = pytest.mark.hosts

BRANCH = "fix/$(id)&{owner}#+'é"
ASK = """
import json, sys, msgspec
from donewell.project.repo import Repo
from donewell.ship.forges import ForgeError, forge_for

repo = Repo.around(".")
forge = forge_for(repo)
for ref in sys.argv[1:]:
    try:
        request = forge.request(ref)
    except ForgeError as error:
        print(json.dumps(str(error)))
        continue
    forge.comment(request, "`$(id)` @file\\n/close")
    repo.git("fetch", request.remote, request.fetch_ref)
    print(json.dumps(msgspec.to_builtins(request) | {"fetched": repo.resolve("FETCH_HEAD")}))
"""


@pytest.fixture(params=SITES)
def site(request, tmp_path, box):
    return request.param(tmp_path / "site").host(box.commit({"a.txt": "a\n"}))


def ask(site, box, *refs, **options):
    done = site.run(box, [sys.executable, "-c", ASK, *refs], **options)
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_a_request_is_found_by_number_url_or_branch(site, box):
    site.host(box, "other/app", "theirs")
    box.git("switch", "-qc", BRANCH)
    box.commit({"a.txt": "b\n"})
    theirs = site.add(box, BRANCH, author="other", source="other/app", body="Theirs\r\n")
    mine = site.add(box, BRANCH)
    url = next(value for key, value in site.shown(theirs).items() if key.endswith("_url"))

    by_branch, by_url, by_number, absent, elsewhere = ask(
        site, box, BRANCH, f"{url}/diffs?w=1", "#1", "9", url.replace("acme", "else")
    )

    assert (by_branch["number"], by_branch["is_mine"], by_branch["body"]) == (2, True, "")
    assert (by_url["author"], by_url["is_mine"], by_url["body"]) == ("other", False, "Theirs\r\n")
    assert by_url == by_number
    assert by_url["head"] == by_url["fetched"] == box.git("rev-parse", "HEAD")
    assert "404" in absent and "is not in" in elsewhere
    assert mine.comments[0].startswith("`$(id)` @file\n") and mine.is_open


def test_a_refused_token_says_how_to_sign_in(site, box):
    wrong = {name: "expired" for name in site.env if name.endswith("_TOKEN")}
    assert f"{site.program} auth login" in ask(site, box, "1", env=wrong)[0]
