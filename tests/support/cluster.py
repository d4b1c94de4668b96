"""A Dask cluster on loopback, for the time of one command, in the network namespace where that runs.

The workers find the sender's checkout and state empty, as they would on another machine.
"""

import os
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

PORT = 8786
WORKERS = 2


def cluster_for(host, folder, scheme="tcp"):
    """What to put before a command, and the scheduler's address."""
    folder.mkdir(exist_ok=True)
    if scheme == "tls":
        key, certificate = folder / "key.pem", folder / "certificate.pem"
        request = "openssl req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=localhost"
        subprocess.run(
            [*request.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True
        )
        host.env["DASK_DISTRIBUTED__COMM__TLS__CA_FILE"] = certificate
        for end in ("CLIENT", "SCHEDULER", "WORKER"):
            prefix = f"DASK_DISTRIBUTED__COMM__TLS__{end}"
            host.env |= {f"{prefix}__CERT": certificate, f"{prefix}__KEY": key}
    return [sys.executable, "-I", __file__, folder, scheme], f"{scheme}://127.0.0.1:{PORT}"


def worker_with(folder, call):
    """The process id of the worker that is making this call."""
    found = next(folder.glob(f"worker-*/**/calls/{call}"))
    return int((folder / f"{found.relative_to(folder).parts[0]}.pid").read_text())


def _around(folder, scheme, *command):
    from distributed import Client

    address, state = f"{scheme}://127.0.0.1:{PORT}", Path.home() / ".local" / "state"
    state.mkdir(parents=True, exist_ok=True)
    local = [
        "--host",
        "127.0.0.1",
        "--protocol",
        scheme,
        "--no-dashboard",
        "--dashboard-address",
        "127.0.0.1:0",
    ]
    dask = [sys.executable, "-m", "dask"]
    elsewhere = [
        "bwrap",
        "--die-with-parent",
        "--dev-bind",
        "/",
        "/",
        "--tmpfs",
        os.getcwd(),
        "--tmpfs",
        state,
    ]
    commands = [[*dask, "scheduler", *local, "--port", str(PORT)]]
    for name in (f"{folder}/worker-{number}" for number in range(WORKERS)):
        own = ["--no-nanny", "--nthreads", "1", "--local-directory", name, "--pid-file", f"{name}.pid"]
        commands.append([*elsewhere, *dask, "worker", address, *local, *own])
    with ExitStack() as cleanup, open(f"{folder}/log", "w") as log:
        for each in commands:
            cleanup.callback(subprocess.Popen(each, cwd=folder, stdout=log, stderr=log).kill)
        with Client(address, timeout=120) as client:
            client.wait_for_workers(WORKERS, timeout=120)
        return subprocess.run(command).returncode


if __name__ == "__main__":
    sys.exit(_around(*sys.argv[1:]))
