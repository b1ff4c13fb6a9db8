"""What a recorded result says about the run that made it."""

import datetime
import platform
import shutil
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

from ucqlab.parallel import thread_count


def _commit() -> str:
    """The checkout's commit, or the package's version where there is no checkout."""
    root = Path(__file__).parents[2]
    if not ((root / ".git").exists() and shutil.which("git")):
        return f"ucqlab {version('ucqlab')}"
    command = ["git", "-C", str(root), "describe", "--always", "--dirty"]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()


def _processor() -> str:
    cpuinfo = Path("/proc/cpuinfo")  # on Linux, platform.processor() gives no model
    lines = cpuinfo.read_text().splitlines() if cpuinfo.exists() else []
    names = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    return next(names, platform.processor())


def _hardware() -> str:
    torch = sys.modules.get("torch")
    gpu = f" with {torch.cuda.get_device_name()}" if torch and torch.cuda.is_initialized() else ""
    return f"{_processor()}{gpu}, {platform.system()}, threads: {thread_count()}"


def provenance(command: str, seed: int) -> dict[str, object]:
    """The command, seed, commit, hardware and date."""
    return {
        "command": command,
        "seed": seed,
        "commit": _commit(),
        "hardware": _hardware(),
        "date": datetime.date.today().isoformat(),
    }
