import shutil

import pytest

from ucqlab.course import Lesson, network_study
from ucqlab.course.network_study import Study

SETTINGS = {"precision": "float32", "narrower": 4, "epochs": 3, "runs": 10, "seed": 0}


def epochs_as_error(recipe, samples, runs, seeds, checkpoint):
    return {"error": recipe.epochs}


@pytest.fixture
def new_study(tmp_path, monkeypatch):
    monkeypatch.setattr(Lesson, "recorded", tmp_path / "kept")
    monkeypatch.setattr(network_study, "_seconds_per_sample", lambda *_: 1.2e-3)
    lesson = Lesson("05c_heat_surrogates", "thesis", str(tmp_path))
    return lambda: Study(lesson, "table-5.2", ["elu-tanh", "tanh"], [1000, 5000], (243, 243))


def test_the_table_marks_which_cells_ran_in_full(new_study, tmp_path, capsys):
    first = new_study()
    first.run(epochs_as_error, full="tanh-5000", out=str(tmp_path), **SETTINGS)
    assert "about 10 min" in capsys.readouterr().out
    assert first.table({}).values[-1].tolist() == ["", "this run", "3.000 †", "100.000"]
    assert "tanh-5000: the thesis's settings, float32" in first.note

    shutil.copytree(tmp_path / "recorded", tmp_path / "kept")
    later = new_study()
    later.run(epochs_as_error, full="none", out=None, **SETTINGS)
    assert later.table({}).values[-2:, 1:].tolist() == [
        ["this run", "3.000 †", "3.000 †"],
        ["recorded at the thesis's settings, float32; † from this run", "3.000 †", "100.000"],
    ]
    assert later.values([1, 2])["tanh-5000"] == 3


def test_a_misspelt_cell_is_refused(new_study):
    with pytest.raises(ValueError, match="not 'tan-1000'"):
        new_study().run(epochs_as_error, full="5000, tan-1000", out=None, **SETTINGS)
