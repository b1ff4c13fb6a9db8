import json
import os
import signal

import filelock
import nbformat
import pytest

from ucqlab.course import cli, lab, manifest

MANIFEST = """
title = "Test"
source = "A source"
notebooks.01a_broken = {}
notebooks.01b_widget = {}
notebooks.01c_sound = { class = { size = 2 }, thesis = { size = 3 } }
items."figure-1.1" = { title = "Never made", notebook = "01a_broken" }

[items."table-1.1"]
title = "<script>alert(1)</script>"
notebook = "01c_sound"
quantities.size = { label = "Size", published = { value = 100 } }
"""
CELLS = {
    "01a_broken": "1 / 0",
    "01b_widget": """
import ipywidgets
with ipywidgets.Output():
    raise KeyError("hidden")""",
    "01c_sound": """
import pandas as pd
from pathlib import Path
from ucqlab.course import Lesson, manifest
manifest.CHAPTERS = Path(out).parent
table = pd.DataFrame({"=name": ["<script>", "=1+1", "-0.10"], "seed": seed})
Lesson("01c_sound", scale, out).table("table-1.1", table, values={"size": size})""",
}


@pytest.fixture
def course(tmp_path, monkeypatch):
    (tmp_path / "01_test").mkdir()
    (tmp_path / "01_test/chapter.toml").write_text(MANIFEST)
    for name, source in CELLS.items():
        parameters = nbformat.v4.new_code_cell("size = seed = scale = out = None")
        parameters.metadata["tags"] = ["parameters"]
        kernel = {"name": "python3", "language": "python", "display_name": "Python"}
        cells = [parameters, nbformat.v4.new_code_cell(source)]
        notebook = nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": kernel})
        nbformat.write(notebook, tmp_path / f"{name}.ipynb")
    monkeypatch.setattr(manifest, "CHAPTERS", tmp_path)
    monkeypatch.setattr(manifest, "NOTEBOOKS", tmp_path)
    monkeypatch.setattr(manifest, "chapters", manifest.chapters.__wrapped__)
    return tmp_path


def test_a_failing_notebook_fails_the_run_and_stops_no_other(course):
    out = course / "résultats 1"
    (out / "items").mkdir(parents=True)
    (out / "items/figure-1.1.json").write_text("left by an earlier run")
    assert cli.main(["reproduce", "-p", "size=1e2", "1", "--seed", "7", "--out", str(out)]) == 1

    report = json.loads((out / "report.json").read_text())
    broken, sound = report["items"]
    assert (broken["status"], sound["status"]) == ("failed", "matches")
    assert "ZeroDivisionError" in broken["reasons"][0]
    assert "hidden" in report["notebooks"][1]["error"]
    assert "size = 100 (the source's: 3)" in sound["notes"][0]
    assert (out / sound["files"][0]).read_text().split() == [
        "'=name,seed",
        "<script>,7",
        "'=1+1,7",
        "-0.10,7",
    ]
    assert "<script>" not in (out / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["42"], "no chapter, item or notebook '42'. The chapters are 1"),
        (["tabel-1.1"], "Did you mean table-1.1?"),
        (["-p", "sise=3"], "no parameter 'sise'. Did you mean size?"),
        (["-p", "size=2.5"], "size takes a value like 2"),
        (["-p", "size=many"], "size takes a value like 2"),
        (["-p", "size"], "NAME=VALUE"),
        (["-p", "seed=1"], "--seed"),
        (["--seed", "-1"], "--seed must be"),
        (["--jobs", "0"], "--jobs must be"),
    ],
)
def test_bad_input_is_named_before_anything_runs(course, capsys, words, message):
    assert cli.main(["reproduce", *words, "--out", str(course / "out")]) == 2
    assert message in capsys.readouterr().err
    assert not (course / "out").exists()


def test_a_second_run_into_one_folder_is_refused(course, capsys):
    with filelock.FileLock(course / ".lock"):
        assert cli.main(["reproduce", "--out", str(course)]) == 2
    assert "Another run" in capsys.readouterr().err


def test_a_long_runs_forecast_reaches_the_terminal_and_other_output_does_not(course, capsys):
    notebook = nbformat.read(course / "01b_widget.ipynb", 4)
    notebook.cells[1].source = """
from ucqlab.progress import LONG_RUN
print(f"chatter\\r{LONG_RUN}two hours")"""
    nbformat.write(notebook, course / "01b_widget.ipynb")
    assert cli.main(["reproduce", "01b", "--out", str(course / "out")]) == 0
    shown = capsys.readouterr().out
    assert shown.startswith("Long run: two hours\n")
    assert "chatter" not in shown


def test_ctrl_c_ends_the_kernels_and_keeps_what_had_finished(course):
    notebook = nbformat.read(course / "01b_widget.ipynb", 4)
    notebook.cells[1].source = """
import os, pathlib, signal, time
(pathlib.Path(out) / "pid").write_text(str(os.getpid()))
while not (pathlib.Path(out) / "report.html").exists():
    time.sleep(0.1)
os.kill(os.getppid(), signal.SIGINT)
time.sleep(200)
(pathlib.Path(out) / "survived").touch()"""
    nbformat.write(notebook, course / "01b_widget.ipynb")
    out, handler = course / "out", signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        assert cli.main(["reproduce", "01a", "01b", "--jobs", "2", "--out", str(out)]) == 130
    finally:
        signal.signal(signal.SIGINT, handler)
    assert not (out / "survived").exists()
    with pytest.raises(ProcessLookupError):
        os.kill(int((out / "pid").read_text()), 0)
    (finished,) = json.loads((out / "report.json").read_text())["notebooks"]
    assert finished["name"] == "01a_broken"


def test_a_later_run_keeps_the_results_that_it_does_not_replace(course):
    out = course / "out"

    def run(*words):
        status = cli.main(["reproduce", *words, "--out", str(out)])
        report = json.loads((out / "report.json").read_text())
        return status, *(
            [item["id"] for item in each["items"]] for each in (report, report["earlier"])
        )

    assert run("01a") == (1, ["figure-1.1"], [])
    assert run("01c", "-p", "size=100") == (0, ["table-1.1"], ["figure-1.1"])
    assert run("01a") == (1, ["figure-1.1"], ["table-1.1"])
    page = (out / "report.html").read_text(encoding="utf-8")
    assert "<td>=1+1</td>" in page
    assert "<td>-0.10</td>" in page
    (out / "report.json").write_text('{"mine": 1}')
    assert cli.main(["reproduce", "--out", str(out)]) == 2
    assert (out / "report.json").read_text() == '{"mine": 1}'


@pytest.mark.parametrize(
    ("words", "folder", "passed"),
    [("--port 9000", None, ["--port=9000"]), ("--no-browser mine", "mine", ["--no-browser"])],
)
def test_an_option_for_jupyter_keeps_its_value(words, folder, passed, monkeypatch):
    monkeypatch.setattr(lab, "course_folder", lambda path: path and path.name)
    monkeypatch.setattr(lab, "open_lab", lambda *given: opened.append(given))
    opened = []
    cli.main(["lab", *words.split()])
    assert opened == [(folder, passed)]


def test_a_new_version_replaces_only_the_notebooks_that_a_student_has_not_changed(course):
    copy = course / "my course"
    lab.copy_course(copy)
    (copy / "notebooks/01a_broken.ipynb").write_text("my work")
    for name in ("01a_broken", "01b_widget"):
        (course / f"{name}.ipynb").write_text("new version")
    for _ in range(2):
        assert lab.copy_course(copy) == ["notebooks/01a_broken.ipynb"]
    assert (copy / "notebooks/01a_broken.ipynb").read_text() == "my work"
    assert (copy / "notebooks/01b_widget.ipynb").read_text() == "new version"
