import numpy as np
import pytest
from scipy import stats

from ucqlab.course.exercises import active_learning as active
from ucqlab.course.exercises import cohesive_interface as interface
from ucqlab.course.exercises import two_phase_solid as solid
from ucqlab.course.exercises import yielding_footing as footing


def without_sigma(f, sigma, y):
    likelihood = np.exp(-0.5 * ((y - f) / sigma) ** 2)
    return likelihood / likelihood.sum()


@pytest.mark.parametrize(
    ("exercise", "answer", "hint"),
    [
        (interface.one_element, 5e-4, "traction falls"),
        (interface.exceedance, lambda x, a, b, s, y0: np.mean(a + b * x > y0), "noise can carry"),
        (interface.exceedance, lambda x, a, b, s, y0: stats.norm.sf(y0, a + b * x, s), "Average"),
        (interface.ignoring_noise, 0.0655, "true probability over"),
        (solid.log_average, 0.685, "plain average"),
        (solid.noise_left, lambda rho: 1 - rho**2, "share of the variance"),
        (solid.weakest_line, lambda s: s.mean(axis=1).min(axis=1), "horizontal"),
        (active.where_to_run, 3.33, "Regress x on y"),
        (active.reweight, without_sigma, "1/σ"),
        (active.controlled_mean, lambda x, y, population: y.mean(), "plain mean"),
        (footing.moved_threshold, 0.8, "underneath"),
        (footing.hidden_mechanism, 100, "a third"),
        (footing.mean_cohesion, lambda cohesion, near: cohesion.mean(axis=1), "only the elements"),
    ],
)
def test_a_wrong_answer_gets_its_hint(exercise, answer, hint):
    feedback = exercise(answer)
    assert feedback.outcome == "wrong"
    assert hint in feedback.message
