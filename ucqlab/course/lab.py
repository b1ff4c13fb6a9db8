"""Give a student a copy of the course, and open JupyterLab on it."""

import hashlib
import json
import os
import re
import sys
from collections.abc import Iterator, Sequence
from importlib.resources import files
from pathlib import Path

from ucqlab.course import manifest
from ucqlab.files import write_whole

_COPIED = ".ucqlab-copied.json"
_HIDDEN = ("assignment.ipynb", "marking.md", "__pycache__", "__init__.py", "*.egg-info")


def _course_files() -> Iterator[tuple[str, Path]]:
    for notebook in manifest.NOTEBOOKS.glob("*.ipynb"):
        yield f"notebooks/{notebook.name}", notebook
    for assignment in manifest.NOTEBOOKS.glob("assignments/*.ipynb"):
        yield f"notebooks/assignments/{assignment.name}", assignment
    for findings in manifest.CHAPTERS.glob("*/README.md"):
        yield f"chapters/{findings.parent.name}/README.md", findings
    for page in Path(str(files("ucqlab.docs"))).glob("*.md"):
        yield f"docs/{page.name}", page


def _digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def copy_course(folder: Path) -> list[str]:
    """Copy the course into `folder`, and return the files left alone because they were changed.

    A file is replaced by a newer version only if it is still exactly as it was copied.
    """
    ledger = folder / _COPIED
    copied = json.loads(ledger.read_text(encoding="utf-8")) if ledger.exists() else {}
    kept = []
    for name, source in sorted(_course_files()):
        target = folder / name
        if target.exists() and _digest(target) not in (copied.get(name), _digest(source)):
            kept.append(name)
            continue
        copied[name] = _digest(source)
        if not target.exists() or _digest(target) != copied[name]:
            write_whole(target, source.read_bytes())
    write_whole(ledger, json.dumps(copied).encode())
    return kept


def course_folder(folder: Path | None) -> Path:
    """The folder to open: the checkout itself if there is one and none is named, else a copy."""
    root = manifest.NOTEBOOKS.parent
    folder = folder and folder.expanduser().resolve()
    if (root / "pyproject.toml").exists() and folder in (None, root):
        return root
    folder = folder or Path("ucqlab-course").resolve()
    for name in copy_course(folder):
        print(f"Kept your {name}. Rename it to get the course's version beside it.")
    print(f"The course is in {folder}", flush=True)
    return folder


def with_values_joined(words: Sequence[str]) -> list[str]:
    """`--port 9000` as `--port=9000`, so that the value is not taken for the folder."""
    from jupyterlab.labapp import LabApp

    flags = {"help", *LabApp.flags}
    joined: list[str] = []
    for word in words:
        name = re.fullmatch(r"--([^=]+)", joined[-1]) if joined else None
        if name and name[1] not in flags and not word.startswith("-"):
            joined[-1] += f"={word}"
        else:
            joined.append(word)
    return joined


def open_lab(folder: Path, jupyter_options: Sequence[str]) -> None:
    """Serve JupyterLab on loopback, behind Jupyter's token, showing the start page."""
    from jupyterlab.labapp import LabApp

    # So that `!ucqlab` and `!pip` in a cell mean this environment, even if it is not activated.
    os.environ["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()])
    LabApp.launch_instance(
        argv=[
            "--ServerApp.ip=127.0.0.1",
            f"--ServerApp.root_dir={folder}",
            f"--LabApp.default_url=/lab/tree/notebooks/{manifest.START_PAGE.name}",
            "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
            "--LabApp.news_url=None",
            # In a clone, these hold the coursework's answers.
            *(f"--ContentsManager.hide_globs={name}" for name in _HIDDEN),
            *jupyter_options,
        ]
    )
