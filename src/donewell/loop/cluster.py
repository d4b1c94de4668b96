"""Has parcels carried out by the workers of a Dask cluster, each at most once."""

import ipaddress
import logging
import os
import threading
import time
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from donewell import __version__
from donewell.loop.jobs import Lost
from donewell.loop.parcels import Parcel, Returned, carry_out
from donewell.project.errors import DwError

_PATIENCE_SECONDS = 60


def checked_address(text: str) -> str:
    """Whoever can reach a scheduler can run code on every worker, and parcels hold the source."""
    address = text if "://" in text else f"tcp://{text}"
    try:
        parts = urlsplit(address)
        is_whole = parts.scheme in ("tcp", "tls") and parts.hostname and parts.port
    except ValueError:
        is_whole = False
    if not is_whole or "@" in address or parts.path.strip("/"):
        raise DwError(f"`{text}` is not a scheduler's address, such as tls://HOST:8786.")
    if not _is_private(address):
        raise DwError(f"{address} is neither loopback nor encrypted. Give the scheduler's tls:// address.")
    return address


def _is_private(address: str) -> bool:
    parts = urlsplit(address)
    with suppress(ValueError):
        if ipaddress.ip_address(parts.hostname or "").is_loopback:
            return True
    return parts.scheme == "tls" or parts.hostname == "localhost"


class Cluster:
    def __init__(self, address: str) -> None:
        address = checked_address(address)
        try:
            import distributed
        except ImportError:
            raise DwError(
                "--scheduler needs Dask. In Donewell's clone, run `uv tool install '.[dask]'`."
            ) from None
        logging.getLogger("distributed").setLevel(logging.CRITICAL)  # a lost worker is ours to report
        self._dask: Any = distributed
        security = self._dask.Security(require_encryption=address.startswith("tls:"))
        if security.require_encryption and not (security.tls_ca_file and security.tls_client_cert):
            raise DwError(
                "TLS needs certificates. Set `distributed.comm.tls.ca-file`, `.client.cert` and "
                "`.client.key` in Dask's config."
            )
        try:
            self._client = self._dask.Client(address, security=security, timeout=15, set_as_default=False)
        except OSError as error:
            raise DwError(f"the scheduler at {address} does not answer ({error}). Start it.") from None
        try:
            self.workers = self._check_workers()
        except BaseException:
            self.close()
            raise

    def carry_out(self, parcel: Parcel, cancel: threading.Event) -> Returned:
        """Dask runs a lost task again. So there is one permit, and only the task that takes it may call."""
        name = f"dw-{os.urandom(8).hex()}"
        try:
            permit = self._dask.Queue(name, client=self._client)
            permit.put(1)
            future = self._client.submit(_once, name, _Sealed(parcel), key=name, pure=False)
            try:
                returned: Returned | None = self._result(future, cancel)
            finally:
                permit.close()
                future.cancel()
        except Lost:
            raise
        except Exception as error:  # Dask has no one class for these
            raise Lost(f"the cluster failed: {error!r:.300}") from None
        if returned is None:
            raise Lost("its worker died")
        return returned

    def close(self) -> None:
        self._client.close()

    def _result(self, future: Any, cancel: threading.Event) -> Any:
        seen_a_worker = time.monotonic()
        while not future.done():
            if cancel.is_set():
                raise Lost("the run was interrupted")
            if self._client.nthreads():
                seen_a_worker = time.monotonic()
            elif time.monotonic() - seen_a_worker > _PATIENCE_SECONDS:
                raise Lost("the cluster has no worker left")
            with suppress(TimeoutError), self._client.as_current():
                self._dask.wait(future, timeout=1)
        return future.result()

    def _check_workers(self) -> int:
        try:
            self._client.wait_for_workers(1, timeout=_PATIENCE_SECONDS)
        except TimeoutError:
            raise DwError("the cluster has no worker. Start one with `dask worker ADDRESS`.") from None
        for address in self._client.nthreads():
            if not _is_private(address):
                raise DwError(f"the worker {address} is neither loopback nor encrypted. Start it with TLS.")
        versions = self._client.run(version, "donewell", on_error="return")
        if unfit := [address for address, found in versions.items() if found != __version__]:
            raise DwError(f"the worker {unfit[0]} lacks Donewell {__version__}. Install it there.")
        return len(versions)


class _Sealed:
    """Dask looks into the tuples among a task's arguments, and leaves other objects alone."""

    def __init__(self, parcel: Parcel) -> None:
        self.parcel = parcel


def _once(permit: str, sealed: _Sealed) -> Returned | None:
    import distributed

    dask: Any = distributed
    with dask.worker_client(separate_thread=False) as client:
        queue = dask.Queue(permit, client=client)
        is_first = queue.get(batch=True)
        queue.close()
    return carry_out(sealed.parcel, Path(dask.get_worker().local_directory)) if is_first else None
