"""Serves the page, and the status report as JSON."""

import json
import threading
import time
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit

from server.status import build_report, run_checks

UI = Path(__file__).resolve().parent.parent / "ui"
CONTENT_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}


class Dashboard(ThreadingHTTPServer):
    def __init__(self, port: int) -> None:
        super().__init__(("127.0.0.1", port), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.started = time.monotonic()
        self.requests = 0
        self._counting = threading.Lock()

    def count_request(self) -> None:
        with self._counting:
            self.requests += 1

    def report(self) -> dict[str, object]:
        return build_report(time.monotonic() - self.started, self.requests, run_checks())


class Handler(BaseHTTPRequestHandler):
    server: Dashboard

    def do_GET(self) -> None:
        self.server.count_request()
        path = urlsplit(self.path).path
        # Only listed files are served, so no path can reach outside the folder.
        files = {f"/{file.name}": file for file in UI.iterdir() if file.suffix in CONTENT_TYPES}
        if path == "/api/status":
            self._send("application/json", json.dumps(self.server.report()).encode())
        elif file := files.get("/index.html" if path == "/" else path):
            self._send(CONTENT_TYPES[file.suffix], file.read_bytes())
        else:
            self.send_error(HTTPStatus.NOT_FOUND)

    def log_message(self, format: str, *args: object) -> None:
        """The page asks every few seconds, which would flood the terminal."""

    def _send(self, content_type: str, body: bytes) -> None:
        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Type", f"{content_type}; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Cache-Control", "no-store")
        self.end_headers()
        self.wfile.write(body)
