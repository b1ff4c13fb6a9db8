"""The wall time of each command in a new process, with the kernels already compiled."""

import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from timing import describe_machine, duration, table

from ucqlab import site

PORT = 5618
COMMANDS = [
    "--version",
    "list",
    "coursework nbgrader",
    "fit soundings/site.csv --value qc",
    "reproduce 01a",
    f"explore --no-browser --port={PORT}",
    f"lab course --no-browser --allow-root --port={PORT}",
]


def is_listening():
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", PORT)) == 0


def wall_time(command):
    """Until the command ends or, for a server, until it listens."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "soundings").mkdir()
        site.synthetic_site(rng=0).to_csv(Path(folder, "soundings/site.csv"), index=False)
        words, start = [sys.executable, "-m", "ucqlab", *command.split()], time.perf_counter()
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        with subprocess.Popen(words, cwd=folder, **quiet) as process:
            while process.poll() is None and not is_listening():
                time.sleep(0.005)
            seconds = time.perf_counter() - start
            if process.poll():
                raise RuntimeError(f"ucqlab {command} failed.")
            process.terminate()
    return seconds


if __name__ == "__main__":
    describe_machine()
    rows = [
        [
            f"`ucqlab {each.split(' --no-browser')[0]}`",
            duration(min(wall_time(each) for _ in "123")),
        ]
        for each in COMMANDS
    ]
    table(["Command", "Best of 3"], rows)
