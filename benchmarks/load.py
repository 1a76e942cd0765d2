"""Puts a server on this machine under load, with `wrk`."""

import json
import shutil
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

CONNECTIONS = 4
MAX_SECONDS = 120
LOOPBACK = ("127.0.0.1", "::1", "localhost")
SCRIPT = Path(__file__).with_suffix(".lua")


@dataclass(frozen=True)
class Load:
    requests: int
    per_second: float
    p50_ms: float
    p99_ms: float
    # Answers other than 2xx, socket errors and timeouts. Errors are fast, so any spoils the other figures.
    failed: int


def load(
    url: str,
    bodies: Sequence[bytes],
    headers: Mapping[str, str] | None = None,
    seconds: int = 10,
    connections: int = CONNECTIONS,
    paths: Sequence[str] = (),
) -> Load:
    """POST the bodies in turn, over and over, to `url` or to each of `paths` on its server in turn.

    They go as JSON unless `headers` has a `Content-Type`.
    """
    if urlsplit(url).hostname not in LOOPBACK:
        raise ValueError(f"Only a loopback address may be loaded, not {url}")
    if not 1 <= seconds <= MAX_SECONDS:
        raise ValueError(f"A load lasts from 1 to {MAX_SECONDS} seconds, not {seconds}")
    if not bodies:
        raise ValueError("There are no bodies to send")
    if not shutil.which("wrk"):
        raise RuntimeError("wrk is not installed; Debian and Homebrew have it under that name")

    headers = {"Content-Type": "application/json", **(headers or {})}
    command = [
        "wrk",
        "--threads=1",
        f"--connections={connections}",
        f"--duration={seconds}s",
        "--timeout=30s",
    ]
    command += [f"--header={name}: {value}" for name, value in headers.items()]
    with tempfile.NamedTemporaryFile() as file:
        file.writelines(b"%d:%s" % (len(body), body) for body in bodies)
        file.flush()
        command += [f"--script={SCRIPT}", url, "--", file.name, *paths]
        done = subprocess.run(command, capture_output=True, text=True, timeout=seconds + 30)
    if done.returncode:
        raise RuntimeError(f"wrk failed: {done.stderr.strip()}")
    result = Load(**json.loads(done.stdout.splitlines()[-1]))
    if not result.requests:
        raise RuntimeError(f"{url} gave no answer in {seconds} s")
    time.sleep(result.p99_ms / 1000)  # or the requests still in its queue would slow the next load
    return result
