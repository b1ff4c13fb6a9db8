import numpy as np

from ucqlab.course import Lesson


def test_a_record_says_how_it_was_made_and_reads_back(tmp_path, monkeypatch):
    monkeypatch.setattr(Lesson, "recorded", tmp_path / "recorded")
    lesson = Lesson("04b_elastic_footing", "thesis", str(tmp_path))
    assert lesson.recall("run") is None
    lesson.record("run", {"counts": np.arange(2)}, seed=3, samples=9)
    recalled = lesson.recall("run")
    assert recalled["command"].endswith("04b_elastic_footing --scale thesis --seed 3 -p samples=9")
    assert recalled["counts"] == [0, 1]
    assert recalled["commit"]


def test_a_stage_is_computed_once_for_each_argument(tmp_path):
    def slow(size):
        return np.random.default_rng().uniform(size=size).sum()

    first, again = (Lesson("04b_elastic_footing", out=str(tmp_path)).stage(slow) for _ in range(2))
    assert first(2) == again(2) != again(3)
