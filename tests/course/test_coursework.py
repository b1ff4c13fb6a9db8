import csv
import os
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest

from ucqlab.course import cli, coursework, runner

every_assignment = pytest.mark.parametrize("name", coursework.sources())


def with_id(notebook, student_id):
    (cell,) = [cell for cell in notebook.cells if cell.source == 'student_id = "example"']
    cell.source = f"student_id = {student_id!r}"
    return notebook


def test_the_numbers_follow_the_id_however_it_is_typed():
    def draw(student_id, chapter=4):
        return coursework.student_rng(student_id, chapter).uniform()

    assert draw("z123") == draw(" Z 123 ") != draw("z124")
    assert draw(123) == draw("123") != draw("123", chapter=5)
    with pytest.raises(ValueError, match="Type your student id"):
        draw(" ")


@every_assignment
def test_the_student_version_is_current_and_holds_no_answer(name):
    source = coursework.sources()[name]
    shipped = nbformat.read(coursework.STUDENT_VERSIONS / f"{name}.ipynb", as_version=4)
    assert shipped == coursework.student_version(source), "run `make assignments`"
    assert not any("BEGIN" in cell.source or cell.get("outputs") for cell in shipped.cells)
    assert sum(cell.metadata.get("nbgrader", {}).get("points", 0) for cell in shipped.cells) == 20
    assert source.with_name("marking.md").exists()


@every_assignment
def test_its_answers_pass_its_hidden_tests(name, tmp_path):
    source = nbformat.read(coursework.sources()[name], as_version=4)
    nbformat.write(with_id(source, "z5550123"), tmp_path / "answers.ipynb")
    assert runner.execute(tmp_path / "answers.ipynb", tmp_path / "run.ipynb", {}) == ""


def test_nbgrader_marks_a_right_and_a_wrong_submission(tmp_path, monkeypatch):
    name = "assignment_04"
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)

    def nbgrader(*words):
        subprocess.run([sys.executable, "-m", "nbgrader", *words], cwd=tmp_path, check=True)

    def submit(student, typed_id, slips):
        notebook = nbformat.read(coursework.STUDENT_VERSIONS / f"{name}.ipynb", as_version=4)
        answers = nbformat.read(coursework.sources()[name], as_version=4)
        for cell, answer in zip(notebook.cells, answers.cells, strict=True):
            if cell.metadata.get("nbgrader", {}).get("solution"):
                cell.source = answer.source
                for right, wrong in slips.items():
                    cell.source = cell.source.replace(right, wrong)
        folder = tmp_path / "submitted" / student / name
        folder.mkdir(parents=True)
        nbformat.write(with_id(notebook, typed_id), folder / f"{name}.ipynb")

    assert cli.main(["coursework", str(tmp_path)]) == 0
    nbgrader("generate_assignment", name)
    submit("right", "Right", {})
    submit("wrong", "right", {"cov=design.cov": "cov=0.45", "step**2": "step"})
    nbgrader("autograde", name)
    nbgrader("export")
    with (tmp_path / "grades.csv").open() as grades:
        scores = {row["student_id"]: float(row["score"]) for row in csv.DictReader(grades)}
    assert scores == {"right": 16, "wrong": 3}  # 4 more marks are given by hand
