"""Side-by-side timing, shared by the benchmarks. Run them on an otherwise idle machine."""

import os
import platform
import sys
import time
from importlib.util import find_spec
from pathlib import Path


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


def load_opensees():
    """OpenSeesPy's module. On Linux it needs its own libraries on the path at start-up."""
    if linux := find_spec("openseespylinux"):
        libraries = str(Path(linux.origin).parent / "lib")
        if libraries not in os.environ.get("LD_LIBRARY_PATH", ""):
            os.execve(sys.executable, sys.orig_argv, os.environ | {"LD_LIBRARY_PATH": libraries})
    import openseespy.opensees

    return openseespy.opensees
