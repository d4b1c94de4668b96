"""A stand-in on loopback for the few endpoints of GitHub and GitLab that waivers read.

As both document: a bearer token, `page` and `per_page` with a `Link` header, and errors as JSON.
"""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from secrets import token_hex
from typing import Any, Self
from urllib.parse import parse_qs, urlsplit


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
