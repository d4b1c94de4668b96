"""Starts the dashboard: `python -m server`."""

import argparse
import contextlib

from server.app import Dashboard

parser = argparse.ArgumentParser(prog="python -m server", description="Serve the status dashboard.")
parser.add_argument("--port", type=int, default=8000, help="0 picks a free one (default: 8000)")

with Dashboard(parser.parse_args().port) as dashboard, contextlib.suppress(KeyboardInterrupt):
    print(f"Serving on {dashboard.url}", flush=True)
    dashboard.serve_forever()
