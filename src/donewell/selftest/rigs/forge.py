"""A stand-in on loopback for a few endpoints of GitHub and GitLab, and the base of the trackers' stand-ins.

As both document: a bearer token, `page` and `per_page` with a `Link` header, and errors as JSON.
"""

import json
import threading
from abc import ABC, abstractmethod
from http.server import BaseHTTPRequestHandler, HTTPServer
from secrets import token_hex
from typing import Any, Self
from urllib.parse import parse_qs, parse_qsl, urlsplit

Json = dict[str, Any]
Answer = tuple[Any, ...]  # a status, a body, and perhaps headers


class Forge(HTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), ForgeHandler)
        self.address = f"http://127.0.0.1:{self.server_port}"
        self.token = token_hex(15)
        self.resources: dict[str, Any] = {}  # by path; a list is served in pages
        self.faults: list[
            tuple[int, dict[str, str]]
        ] = []  # a status and headers for each of the next requests
        self.asked: list[str] = []

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()


class ForgeHandler(BaseHTTPRequestHandler):
    server: Forge

    def do_GET(self) -> None:
        forge, url = self.server, urlsplit(self.path)
        forge.asked.append(self.path)
        if forge.faults:
            status, headers = forge.faults.pop(0)
            return self.answer(status, {"message": f"refused {self.headers['Authorization']}"}, headers)
        if self.headers["Authorization"] != f"Bearer {forge.token}":
            return self.answer(401, {"message": "Bad credentials"})
        if url.path not in forge.resources:
            return self.answer(404, {"message": "Not Found"})
        if not isinstance(resource := forge.resources[url.path], list):
            return self.answer(200, resource)
        query = {name: int(values[0]) for name, values in parse_qs(url.query).items()}
        page, size = query.get("page", 1), min(query.get("per_page", 20), 100)
        link = {"Link": f'<{forge.address}{url.path}?page={page + 1}&per_page={size}>; rel="next"'}
        return self.answer(
            200, resource[(page - 1) * size : page * size], link if len(resource) > page * size else {}
        )

    def answer(self, status: int, body: object, headers: dict[str, str] | None = None) -> None:
        self.send_response(status)
        for name, value in (headers or {}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_: Any) -> None:
        pass


class Api(Forge, ABC):
    """One that can be written to."""

    def __init__(self) -> None:
        super().__init__()
        self.RequestHandlerClass = _Routing

    @property
    @abstractmethod
    def authorization(self) -> str: ...

    @abstractmethod
    def route(self, asked: str, query: dict[str, str], fields: Json) -> Answer | None: ...

    def refusal(self, status: int) -> tuple[int, Any]:
        return status, {"message": "Refused"}


class _Routing(ForgeHandler):
    server: Api

    def serve(self) -> None:
        api, url = self.server, urlsplit(self.path)
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        api.asked.append(f"{self.command} {self.path}")
        if api.faults:
            status, headers = api.faults.pop(0)
            return self.answer(*api.refusal(status), headers)
        if self.headers["Authorization"] != api.authorization:
            return self.answer(*api.refusal(401))
        if sent and self.headers["Content-Type"] != "application/json":
            return self.answer(415, {})
        routed = api.route(f"{self.command} {url.path}", dict(parse_qsl(url.query)), json.loads(sent or "{}"))
        return self.answer(*(routed or api.refusal(404)))

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = serve


class PullRequests(Api):
    """One project on GitHub, for the real `gh`, which reaches it as its proxy."""

    host, project = "github.localhost", "acme/basket"  # `gh` speaks plain HTTP to this name

    def __init__(self) -> None:
        super().__init__()
        self.pulls: list[Json] = []

    @property
    def authorization(self) -> str:
        return f"token {self.token}"

    @property
    def variables(self) -> dict[str, str]:
        """For `gh` alone. Whatever it sends comes here."""
        proxies = {f"{scheme}_proxy": self.address for scheme in ("http", "https")}
        proxies |= {name.upper(): address for name, address in proxies.items()}
        return proxies | {"GH_TOKEN": self.token, "no_proxy": "", "NO_PROXY": ""}

    def route(self, asked: str, query: dict[str, str], fields: Json) -> Answer | None:
        asked, me = asked.replace(f"/repos/{self.project}/", ""), {"login": "me"}
        if asked == "GET /user":
            return 200, me
        if asked == "GET pulls":
            return 200, [pull for pull in self.pulls if pull["head"]["label"] == query.get("head")]
        if asked == "POST pulls":
            number, label = len(self.pulls) + 1, fields["head"]
            pull = {
                "number": number,
                "html_url": f"http://{self.host}/{self.project}/pull/{number}",
                "state": "open",
                "user": me,
                "head": {"label": label, "ref": label.partition(":")[2], "sha": ""},
                "base": {"ref": fields["base"], "sha": ""},
            }
            self.pulls.append(fields | pull)
            return 201, self.pulls[-1]
        return None
