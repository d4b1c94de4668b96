"""Zen, Go and OpenRouter on a loopback port, in their published shapes, and the snapshots that users write."""

import json
import threading
from contextlib import contextmanager
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

from donewell.models import cache

GO_KEY = "dummy-go-key"
ZEN, GO, USAGE, OPENROUTER = "/zen/v1/models", "/zen/go/v1/models", "/zen/go/v1/usage", "/api/v1/models"
PAGE_SIZE = 2


class Services:
    def __init__(self):
        self.ids = {ZEN: ["big-5-1", "small", "secret"], GO: ["big-5-1"]}
        self.prices = {
            "acme/big-5.1": {
                "prompt": "0.0000014",
                "completion": "0.0000044",
                "input_cache_read": "0.00000026",
                "overrides": [{"min_prompt_tokens": 200000, "prompt": "0.0000028"}],
            },
            "acme/small": {"prompt": "0.0000002", "completion": "0.0000006", "discount": 0.5},
            "acme/secret": {"prompt": "0.000001", "completion": "0.000001"},
            "other/secret": {"prompt": "0.000002", "completion": "0.000002"},
            "openrouter/auto": {"prompt": "-1", "completion": "-1"},
        }
        self.percent = {"rolling": 10, "weekly": 20, "monthly": 30}
        self.faults = {}  # (status, body) by path, with its query
        self.requests = []

    def reply(self, target, authorization):
        self.requests.append((target, authorization))
        path, query = urlsplit(target)[2:4]
        if target in self.faults:
            return self.faults[target]
        if path in self.ids:
            rows = [
                {"id": name, "object": "model", "created": 1, "owned_by": "opencode"}
                for name in self.ids[path]
            ]
            return 200, {"object": "list", "data": rows}
        if path == USAGE and authorization == f"Bearer {GO_KEY}":
            windows = {
                name: {
                    "status": "ok" if used < 100 else "rate-limited",
                    "percent": used,
                    "resetsAt": ago(-60),
                }
                for name, used in self.percent.items()
            }
            return 200, {"usage": windows}
        return self._page(int(parse_qs(query).get("offset", [0])[0])) if path == OPENROUTER else (403, {})

    def _page(self, offset):
        rows = [
            {"id": name, "canonical_slug": name, "context_length": 1000, "pricing": pricing}
            for name, pricing in self.prices.items()
        ]
        end = offset + PAGE_SIZE
        following = f"{OPENROUTER}?offset={end}" if end < len(rows) else None
        return 200, {"data": rows[offset:end], "links": {"next": following}, "total_count": len(rows)}


@contextmanager
def serving(monkeypatch):
    """While this lasts, every address that `dw models` knows is the loopback one."""
    services = Services()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            status, body = services.reply(self.path, self.headers.get("Authorization"))
            self.send_response(status)
            if status >= 429:
                self.send_header("Retry-After", "0")
            self.end_headers()
            self.wfile.write(body if isinstance(body, bytes) else json.dumps(body).encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("DW_ZEN_URL", f"{address}/zen")
        monkeypatch.setenv("DW_OPENROUTER_URL", f"{address}/api")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        try:
            yield services
        finally:
            server.shutdown()


def ago(minutes=0):
    return (cache.utc_now() - timedelta(minutes=minutes)).strftime("%Y-%m-%dT%H:%M:%SZ")


def _record(label):
    key, _, variant = label.partition("#")
    provider, _, model_id = key.partition("/")
    return {"provider": provider, "model_id": model_id, "variant": variant or None}


def scores(points, harness="OpenCode"):
    """The scores are made up."""
    shared = {
        "agent": harness,
        "harness": harness,
        "settings": {"n": 1},
        "match_grade": "exact",
        "evidence_url": "https://example.invalid/runs",
    }
    return {
        "metric_id": "aa_coding_agent_index",
        "version": "1.5",
        "ingestion": "manual_audited",
        "terms_accepted": True,
        "source_url": "https://example.invalid/index",
        "attribution": "Made up for a test",
        "captured_at": ago(),
        "records": [_record(label) | shared | {"score": score} for label, score in points.items()],
    }


def availability(*labels, tool="opencode"):
    shared = {
        "local_listed": True,
        "authenticated": True,
        "entitled": True,
        "verified_at": ago(),
        "source": "the console",
    }
    records = [_record(label) | shared for label in labels]
    return {
        "tool": tool,
        "ingestion": "manual_audited",
        "user_confirmed": True,
        "captured_at": ago(),
        "records": records,
    }


def tariff(mode="zen_balance", **fields):
    return {
        "billing_mode": mode,
        "account_confirmed": True,
        "source_url": "https://example.invalid/bill",
        "captured_at": ago(),
    } | fields
