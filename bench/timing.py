"""Timing, and printing a comparison as a row of a Markdown table."""

from __future__ import annotations

import re
import statistics
import threading
import time
from collections.abc import Callable
from pathlib import Path

from grid import Connection


def seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def seconds_and_megabytes(db: Connection, work: Callable[[], object]) -> tuple[float, float]:
    """With the most that the connection's server process holds meanwhile, besides shared buffers."""
    status, done = Path(f"/proc/{db.info.backend_pid}/status"), threading.Event()
    peaks: list[int] = []

    def watch() -> None:
        while not peaks or not done.wait(0.005):
            peaks.extend(map(int, re.findall(r"RssAnon:\s+(\d+)", status.read_text())))

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        return seconds(work), max(peaks, default=0) / 1024
    finally:
        done.set()
        watcher.join()


def median_ms(work: Callable[[], object], budget: float = 1.0) -> float:
    """After one run to warm up: the median of at least three, and of as many more as fit the budget."""
    work()
    times = [seconds(work) for _ in range(3)]
    while sum(times) < budget and len(times) < 300:
        times.append(seconds(work))
    return statistics.median(times) * 1e3


def heading(*columns: str) -> None:
    print()
    row(*columns)
    row(*["---"] * len(columns))


def row(*cells: str | float) -> None:
    def text(cell: str | float) -> str:
        return cell if isinstance(cell, str) else f"{cell:,.0f}" if cell >= 100 else f"{cell:.3g}"

    print("| " + " | ".join(map(text, cells)) + " |", flush=True)
