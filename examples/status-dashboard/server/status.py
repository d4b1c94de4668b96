"""Works out how the service is doing."""

import shutil
import tempfile
from dataclasses import asdict, dataclass

SERVICE = "Status dashboard"
LOW_DISK_BYTES = 1_000_000_000


@dataclass(frozen=True)
class Check:
    name: str
    ok: bool
    detail: str


def format_uptime(seconds: float) -> str:
    """The two largest units, such as `3m 20s` or `5h 12m`."""
    minutes, seconds = divmod(int(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    if hours:
        return f"{hours}h {minutes}m"
    return f"{minutes}m {seconds}s"


def check_disk(free_bytes: int) -> Check:
    return Check("Disk space", free_bytes >= LOW_DISK_BYTES, f"{free_bytes / 1e9:.1f} GB free")


def check_storage(folder: str) -> Check:
    try:
        with tempfile.TemporaryFile(dir=folder) as file:
            file.write(b"probe")
    except OSError:
        return Check("Temporary storage", False, "Not writable")
    return Check("Temporary storage", True, "Writable")


def run_checks() -> list[Check]:
    folder = tempfile.gettempdir()
    return [check_disk(shutil.disk_usage(folder).free), check_storage(folder)]


def build_report(uptime_seconds: float, requests: int, checks: list[Check]) -> dict[str, object]:
    return {
        "service": SERVICE,
        "state": "operational" if all(check.ok for check in checks) else "degraded",
        "uptime": format_uptime(uptime_seconds),
        "requests": requests,
        "checks": [asdict(check) for check in checks],
    }
