import numpy as np
import pytest
from scipy import stats

from ucqlab.course.exercises import (
    elastoplastic_study,
    repeated_runs,
    subset_simulation,
    verification_study,
)
from ucqlab.reliability.problems import PROBLEMS


def only_inwards(z, step, rng):
    proposed = z + step * rng.standard_normal(z.shape)
    return np.where(abs(proposed) < abs(z), proposed, z)


@pytest.mark.parametrize(
    ("exercise", "answer", "hint"),
    [
        (subset_simulation.runs, 8000, "reuse"),
        (subset_simulation.runs, 6400, "tenths"),
        (subset_simulation.repeats, 0.25, "each time"),
        (subset_simulation.thresholds, [60, 65, 70], "shares that pass"),
        (subset_simulation.thresholds, [90, 80, 100], "must rise"),
        (subset_simulation.sampler, lambda z, s, rng: z + rng.uniform(-s, s, z.shape), "spread"),
        (subset_simulation.sampler, only_inwards, "bunch"),
        (subset_simulation.sampler, lambda z, s, rng: z, "hardly move"),
        (verification_study.first_order, 0.99999, "opposite"),
        (verification_study.first_order, 5.7e-3, "order 1"),
        (verification_study.batch_error, stats.sem, "independent"),
        (verification_study.batch_error, lambda v: v.reshape(20, -1).mean(1).std(), "one batch"),
        (verification_study.batch_error, lambda v: stats.sem(v.reshape(-1, 20).mean(0)), "consecu"),
        (verification_study.best_cov, 0.087, "not the cov"),
        (verification_study.best_cov, 10.6, "percentage"),
        (elastoplastic_study.rescued_step, 0.0625, "not s d"),
        (elastoplastic_study.yielding_share, 0.024, "50e3"),
        (elastoplastic_study.blame, lambda z: np.ones(3), "add up"),
        (elastoplastic_study.blame, lambda z: np.ones(3) / 3, "first"),
        (repeated_runs.coverage_error, 0.00079, "variance"),
        (repeated_runs.cost, lambda found, calls, p: np.var(found / p) * calls.mean(), "bias"),
        (repeated_runs.better_g, lambda z: 4 - z[:, 0], "exactly where"),
        (repeated_runs.better_g, PROBLEMS["misleading"].model.evaluate, "came near"),
    ],
)
def test_a_wrong_answer_gets_its_hint(exercise, answer, hint):
    feedback = exercise(answer)
    assert feedback.outcome == "wrong"
    assert hint in feedback.message
