"""Side-by-side timing, shared by the benchmarks. Run them on an otherwise idle machine."""

import os
import platform
import time


def seconds(function, *, repeats=5):
    """The best wall time of several calls, after one to warm up."""
    function()
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return min(times)


def duration(value):
    """Seconds in a readable unit."""
    for unit, size in (("s", 1), ("ms", 1e-3)):
        if value >= size:
            return f"{value / size:.3g} {unit}"
    return f"{value * 1e6:.3g} µs"


def row(cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def table(header, rows):
    """Print a Markdown table."""
    for cells in [header, ["---"] * len(header), *rows]:
        row(cells)
    print()


def describe_machine():
    print(f"{platform.platform()}, {os.cpu_count()} cores, Python {platform.python_version()}\n")
