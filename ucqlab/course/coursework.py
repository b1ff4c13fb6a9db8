"""Assignments: numbers that vary with the student, and the versions that students get."""

import hashlib
import shutil
from pathlib import Path
from typing import Any

import numpy as np

from ucqlab.course import manifest

STUDENT_VERSIONS = manifest.NOTEBOOKS / "assignments"


def _tidy(student_id: object) -> str:
    return "".join(str(student_id).split()).casefold()


def student_rng(student_id: object, chapter: int) -> np.random.RandomState:
    """The source of one student's numbers. Case and spaces in the id do not matter.

    It is a `RandomState`, whose stream NumPy has frozen, so that the student and the marker get
    the same numbers on any version.
    """
    if student_id is None or not _tidy(student_id):
        raise ValueError("Type your student id between the quotes in the first cell, and run it.")
    digest = hashlib.sha256(f"{chapter}:{_tidy(student_id)}".encode()).digest()
    return np.random.RandomState(np.frombuffer(digest, "<u4"))


def require_own_id(student_id: object) -> None:
    """Fail on the placeholder and, while nbgrader marks, on an id other than the submitter's."""
    if _tidy(student_id) == "example":
        raise AssertionError('Replace "example" with your student id in the first cell.')
    folder = Path.cwd().parent  # nbgrader marks in autograded/<student>/<assignment>
    if folder.parent.name == "autograded" and _tidy(folder.name) != _tidy(student_id):
        raise AssertionError(f"Submitted by {folder.name}, with the numbers of {student_id}.")


def sources() -> dict[str, Path]:
    """The assignments with their answers, by name. Only a clone has them."""
    paths = sorted(manifest.CHAPTERS.glob("*/assignment.ipynb"))
    if not paths:
        raise ValueError("This install has only the student versions. Run this from a clone.")
    return {f"assignment_{path.parent.name[:2]}": path for path in paths}


def student_version(source: Path) -> Any:
    """An assignment without its answers and hidden tests, as nbgrader would release it."""
    import nbformat
    from nbgrader import preprocessors

    notebook = nbformat.read(source, as_version=4)
    for step in ("LockCells", "ClearSolutions", "ClearHiddenTests", "ComputeChecksums"):
        notebook, _ = getattr(preprocessors, step)().preprocess(notebook, {})
    return notebook


def write_student_versions() -> None:
    """Bring `notebooks/assignments/` up to date with the sources."""
    import nbformat

    STUDENT_VERSIONS.mkdir(exist_ok=True)
    for name, source in sources().items():
        nbformat.write(student_version(source), STUDENT_VERSIONS / f"{name}.ipynb")


def lay_out_course(folder: Path) -> None:
    """Make `folder` an nbgrader course that holds every assignment. No file is overwritten."""
    copies = {folder / "source" / name / f"{name}.ipynb": path for name, path in sources().items()}
    for name, path in sources().items():
        copies[folder / "marking" / f"{name}.md"] = path.with_name("marking.md")
    copies[folder / "nbgrader_config.py"] = Path(__file__).with_name("templates") / "nbgrader.cfg"
    for target, source in copies.items():
        if target.exists():
            print(f"Kept your {target}")
        else:
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, target)
    print(f"The nbgrader course is in {folder}")
