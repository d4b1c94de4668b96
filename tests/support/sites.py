"""GitHub and GitLab on loopback, for the real `gh`, `glab` and `git`. Tests that use them are `hosts` tests.

    site = GitHubSite(tmp_path / "site")       # or GitLabSite; SITES has both
    site.host(box)                             # acme/app becomes the sandbox's origin
    site.add(box, "topic", author="other")     # a request for a local branch, as if somebody had opened it
    site.dw(box, "review", "1")                # `dw` in a network namespace that holds only this site
    site.requests[0].body, site.requests[0].comments

The routes, fields and limits are those of the two REST references.
"""

import json
import os
import pty
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import parse_qsl, unquote, urlsplit

from donewell.selftest.rigs.offline import offline
from support.git_server import git_server
from support.repos import DW, Sandbox

PORT = 8002  # the programs reach it as their proxy, so that no name has to resolve
TOKEN = "dummy-token"
PROJECT, ME = "acme/app", "me"


@dataclass
class Opened:
    number: int
    source: str  # the project that holds the branch
    branch: str
    base: str
    title: str
    body: str | None
    author: str = ME
    is_open: bool = True
    comments: list = field(default_factory=list)


class Site:
    def __init__(self, folder):
        installed = shutil.which(self.program)
        assert installed, f"{self.program} is not on PATH: run these tests with `make test-hosts`"
        self.folder = Path(folder)
        self.projects, self.requests, self.gists = [], [], {}
        self.faults = {}  # by method: the status that it gets, once
        home = self.folder / "home"
        (home / "bin").mkdir(parents=True)
        (home / "bin" / self.program).symlink_to(installed)
        (home / ".gitconfig").write_text("[user]\nname = Test\nemail = test@example.invalid\n")
        proxy = f"http://127.0.0.1:{PORT}"
        path = os.pathsep.join([str(home / "bin"), str(Path(sys.executable).parent), "/usr/bin", "/bin"])
        self.env = {"HOME": home, "PATH": path, "LANG": "C.UTF-8", "DW_TRACEBACK": "1", "http_proxy": proxy}
        self.env |= self.sign_in(home)

    def host(self, box, project=PROJECT, remote="origin"):
        """Make a project from the sandbox's `main`, and add it as a remote."""
        bare = self.bare(project).root
        box.git("init", "-q", "--bare", "-b", "main", str(bare))
        self.bare(project).git("config", "http.receivepack", "true")
        box.git("push", "-q", str(bare), "main")
        box.git("remote", "add", remote, f"http://{self.name}/{project}.git")
        box.git("update-ref", f"refs/remotes/{remote}/main", "main")
        self.projects.append(project)
        return self

    def bare(self, project=PROJECT):
        return Sandbox(self.folder / "git" / f"{project}.git", create=False)

    def add(self, box, branch, *, title="A change", body=None, base="main", author=ME, source=PROJECT):
        box.git("push", "-q", str(self.bare(source).root), f"refs/heads/{branch}")
        return self.open(source, branch, base, title, body, author)

    def run(self, box, command, *, input="", typed=None, env=None):
        """`typed` is what a person types at the terminal. Without it there is no terminal."""
        ours, theirs = pty.openpty()
        os.write(ours, (typed or "").encode())
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, "cwd": box.root}
        stdin = subprocess.PIPE if typed is None else theirs
        try:
            with offline(
                command, {PORT: self.handler}, env=self.env | (env or {}), stdin=stdin, **streams
            ) as process:
                stdout, stderr = process.communicate(input if typed is None else None, timeout=300)
        finally:
            os.close(ours)
            os.close(theirs)
        assert "Traceback" not in stderr, stderr
        return subprocess.CompletedProcess(command, process.returncode, stdout, stderr)

    def dw(self, box, *arguments, **options):
        return self.run(box, [*DW, *arguments], **options)

    def open(self, source, branch, base, title, body, author=ME):
        self.requests.append(Opened(len(self.requests) + 1, source, branch, base, title, body, author))
        self.head(self.requests[-1])
        return self.requests[-1]

    def head(self, request):
        ref = self.head_ref.format(request.number)
        self.bare().git(
            "fetch", "-q", str(self.bare(request.source).root), f"+refs/heads/{request.branch}:{ref}"
        )
        return self.bare().git("rev-parse", ref)

    def matching(self, source, branch):
        return [
            each
            for each in self.requests
            if each.is_open and each.branch == branch and source in (None, each.source)
        ]

    def can_open(self, source, branch, base):
        has_both = (
            self.bare(source).root.joinpath("refs/heads", branch).exists()
            and self.bare().root.joinpath("refs/heads", base).exists()
        )
        return has_both and not self.matching(source, branch)

    def numbered(self, number):
        return next((each for each in self.requests if each.number == int(number)), None)

    @property
    def handler(self):
        site = self

        class Handler(git_server(self.folder / "git")):
            def serve(self):
                url = urlsplit(self.path)
                if ".git/" in url.path:
                    self.path = f"{url.path}?{url.query}"
                    return super().do_GET()
                sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                if TOKEN not in self.headers.get("Authorization", "") + self.headers.get("Private-Token", ""):
                    status, answer = 401, {"message": "401 Unauthorized"}
                elif self.command in site.faults:
                    status, answer = site.faults.pop(self.command), {"message": "Something went wrong"}
                else:
                    fields = (
                        json.loads(sent) if "json" in self.headers.get("Content-Type", "") and sent else {}
                    )
                    routed = site.route(f"{self.command} {url.path}", dict(parse_qsl(url.query)), fields)
                    status, answer = routed or (404, {"message": "404 Not Found"})
                self.send_response(status)
                self.send_header("Content-Type", "application/json")
                self.end_headers()
                return self.wfile.write(json.dumps(answer).encode())

            do_GET = do_POST = do_PATCH = do_PUT = serve

        return Handler


class GitHubSite(Site):
    program, name, head_ref = (
        "gh",
        "github.localhost",
        "refs/pull/{}/head",
    )  # `gh` speaks plain HTTP to this name

    def sign_in(self, home):
        return {"GH_TOKEN": TOKEN, "GH_ENTERPRISE_TOKEN": TOKEN}

    def route(self, asked, query, fields):
        asked = asked.replace(f"/repos/{PROJECT}/", "")
        if len(fields.get("body", "")) > 65_536 or len(fields.get("title", "")) > 256:
            return 422, {"message": "Validation Failed", "errors": [{"message": "body is too long"}]}
        if asked == "GET /user":
            return 200, {"login": ME}
        if asked.partition(" ")[2].startswith("/gists"):
            return self.route_gists(asked, fields)
        if asked == "GET pulls":
            return 200, [self.shown(each) for each in self.matching(*self.split(query["head"]))]
        if asked == "POST pulls":
            place = (*self.split(fields["head"]), fields["base"])
            if not self.can_open(*place):
                return 422, {"message": "Validation Failed"}
            return 201, self.shown(self.open(*place, fields["title"], fields.get("body")))
        found = re.fullmatch(r"(?:GET|PATCH) pulls/(\d+)|POST issues/(\d+)/comments", asked)
        if not (request := found and self.numbered(found[1] or found[2])):
            return None
        if found[2]:
            request.comments.append(fields["body"])
            return 201, {"id": len(request.comments), "body": fields["body"]}
        vars(request).update(fields)
        return 200, self.shown(request)

    def route_gists(self, asked, fields):
        gist_id = asked.rpartition("/")[2]
        if asked == "POST /gists":
            if not fields.get("files") or not all(file.get("content") for file in fields["files"].values()):
                return 422, {"message": "Validation Failed"}
            gist_id = f"{len(self.gists) + 1:a>32}"
            url = f"http://gist.{self.name}/{ME}/{gist_id}"
            self.gists[gist_id] = {"id": gist_id, "html_url": url, "public": False, **fields}
        if gist_id not in self.gists:
            return None
        return 201 if asked == "POST /gists" else 200, self.gists[gist_id]

    def split(self, head):
        owner, _, branch = head.partition(":")
        return f"{owner}/app", branch

    def shown(self, request):
        return {
            "number": request.number,
            "html_url": f"http://{self.name}/{PROJECT}/pull/{request.number}",
            "state": "open" if request.is_open else "closed",
            "title": request.title,
            "body": request.body,
            "user": {"login": request.author},
            "head": {"ref": request.branch, "sha": self.head(request)},
            "base": {"ref": request.base, "sha": self.bare().git("rev-parse", f"refs/heads/{request.base}")},
        }


class GitLabSite(Site):
    program, name, head_ref = "glab", "gitlab.localhost", "refs/merge-requests/{}/head"

    def sign_in(self, home):
        config = home / ".config" / "glab-cli" / "config.yml"
        config.parent.mkdir(parents=True)
        config.write_text(f"telemetry: false\nhosts:\n  {self.name}:\n    api_protocol: http\n")
        config.chmod(0o600)
        return {"GITLAB_TOKEN": TOKEN}

    def route(self, asked, query, fields):
        if asked == "GET /api/v4/user":
            return 200, {"username": ME}
        found = re.fullmatch(r"(\w+) /api/v4/projects/([^/]+)(/merge_requests)?(?:/(\d+))?(/notes)?", asked)
        if not found or (project := unquote(found[2])) not in self.projects:
            return None
        method, _, merges, number, notes = found.groups()
        if not merges:
            return 200, {"id": self.id_of(project), "path_with_namespace": project}
        if method == "POST" and not number:
            place = (project, fields["source_branch"], fields["target_branch"])
            if fields.get("target_project_id", self.id_of(project)) != self.id_of(
                PROJECT
            ) or not self.can_open(*place):
                return 409, {"message": ["This merge request cannot be created"]}
            return 201, self.shown(
                self.obey(self.open(*place, fields["title"], fields.get("description")), fields)
            )
        if not number:
            return 200, [
                self.shown(each) for each in self.matching(None, query["source_branch"]) if project == PROJECT
            ]
        if project != PROJECT or not (request := self.numbered(number)):
            return None
        if notes:
            self.obey(request, fields).comments.append(fields["body"])
            return 201, {"id": len(request.comments), "body": fields["body"]}
        names = {"title": "title", "description": "body", "target_branch": "base"}
        vars(request).update({names[name]: value for name, value in fields.items()})
        return 200, self.shown(self.obey(request, fields))

    def obey(self, request, fields):
        """One of the quick actions, which GitLab reads from descriptions and notes."""
        if re.search(r"^/close\b", fields.get("description", "") + fields.get("body", ""), re.MULTILINE):
            request.is_open = False
        return request

    def id_of(self, project):
        return 100 + self.projects.index(project)

    def shown(self, request):
        return {
            "iid": request.number,
            "web_url": f"http://{self.name}/{PROJECT}/-/merge_requests/{request.number}",
            "state": "opened" if request.is_open else "closed",
            "title": request.title,
            "description": request.body,
            "author": {"username": request.author},
            "source_branch": request.branch,
            "target_branch": request.base,
            "source_project_id": self.id_of(request.source),
            "sha": self.head(request),
        }


SITES = [GitHubSite, GitLabSite]
