"""Stopwatches, and the table that they print."""

import os
import statistics
import subprocess
import time
from collections.abc import Callable, Iterable
from typing import Any

from tests.site import Site


def heading(title: str) -> None:
    print(f"\n### {title}\n\n| Work | Measured |\n|---|---|", flush=True)


def row(work: str, figure: str) -> None:
    print(f"| {work} | {figure} |", flush=True)


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def command(site: Site, label: str, *arguments: Any) -> float:
    """The whole process, start-up included, with its peak memory."""
    start = time.perf_counter()
    with site.log.open("w") as log:
        words = [site.program, *map(str, arguments)]
        process = subprocess.Popen(
            words, env=site.env, cwd=site.folder, stdout=subprocess.DEVNULL, stderr=log
        )
        _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    if status:
        raise RuntimeError(site.log.read_text())
    row(f"Command: {label}", f"{seconds:.1f} s, {usage.ru_maxrss / 1024:,.0f} MB")
    return seconds


def latency(label: str, request: Callable[[Any], Any], inputs: Iterable[Any]) -> None:
    """One request at a time. The first is shown apart, since it may have to load a model."""
    first, *rest = (timed(lambda one=one: request(one))[0] * 1000 for one in inputs)
    p95 = statistics.quantiles(rest, n=20, method="inclusive")[-1]
    row(label, f"median {statistics.median(rest):.0f} ms, p95 {p95:.0f} ms, first {first:.0f} ms")
