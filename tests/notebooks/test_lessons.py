"""Every lesson, at smoke scale, with its exercises first unanswered and then solved."""

import re

import nbformat
import pytest

from ucqlab.course import manifest, runner

every_notebook = pytest.mark.parametrize(
    "notebook", manifest.notebooks().values(), ids=manifest.notebooks()
)
SOLUTION = re.compile(r"<summary>Solution</summary>.*?```python\n(.*?)```\s*</details>", re.DOTALL)


def test_the_manifest_lists_every_notebook():
    lessons = set(manifest.NOTEBOOKS.glob("*.ipynb")) - {manifest.START_PAGE}
    assert {path.stem for path in lessons} == set(manifest.notebooks())


@every_notebook
def test_it_is_stored_clean_and_opens_at_class_scale(notebook):
    cells = nbformat.read(notebook.path, as_version=4).cells
    assert not any(cell.get("outputs") for cell in cells)
    (parameters,) = [cell for cell in cells if "parameters" in cell.metadata.get("tags", [])]
    defaults = {}
    exec(parameters.source, {}, defaults)
    assert defaults == notebook.scales["class"] | {"seed": 0, "scale": "class", "out": None}
    assert all(
        scale.keys() == notebook.scales["class"].keys() for scale in notebook.scales.values()
    )
    for cell in cells:
        for link in re.findall(r"\]\((?!http|#)([^)#\s]+\.(?:ipynb|md))", cell.source):
            assert (notebook.path.parent / link).exists(), link


@every_notebook
def test_it_runs_and_its_solutions_pass(notebook, tmp_path):
    lesson = nbformat.read(notebook.path, as_version=4)
    solutions = [code for cell in lesson.cells for code in SOLUTION.findall(cell.source)]
    assert len(solutions) >= 3
    lesson.cells += map(nbformat.v4.new_code_cell, solutions)
    nbformat.write(lesson, tmp_path / "solved.ipynb")

    entry, items = runner.run_notebook(
        notebook, tmp_path, scale="smoke", seed=0, overrides={}, source=tmp_path / "solved.ipynb"
    )
    assert entry["error"] == ""
    assert [item for item in items if item["status"] == "failed"] == []
    assert all((tmp_path / name).stat().st_size for item in items for name in item["files"])

    cells = nbformat.read(tmp_path / entry["file"], as_version=4).cells
    outputs = [output for cell in cells for output in cell.get("outputs", [])]
    assert [output.text for output in outputs if output.get("name") == "stderr"] == []
    results = [each.data["text/plain"] for each in outputs if each.output_type == "execute_result"]
    feedback = [text for text in results if text.startswith(("Correct", "Not yet", "Not answered"))]
    outcomes = [text.split(".")[0] for text in feedback]
    assert outcomes == ["Not answered yet"] * len(solutions) + ["Correct"] * len(solutions), (
        feedback
    )


def test_the_start_page_and_each_lessons_last_cell_lead_through_the_course():
    names = sorted(manifest.notebooks())
    syllabus = nbformat.read(manifest.START_PAGE, as_version=4).cells[0].source
    for index, name in enumerate(names):
        assert f"({name}.ipynb)" in syllabus
        links = nbformat.read(manifest.notebooks()[name].path, as_version=4).cells[-1].source
        neighbours = {*names[max(index - 1, 0) : index + 2], "00_start"} - {name}
        assert set(re.findall(r"\((\w+)\.ipynb\)", links)) == neighbours
