import numpy as np
import pytest
from scipy import stats

from ucqlab.course.exercises import (
    conditioning,
    cost_and_rounding,
    expansions,
    non_gaussian_fields,
    random_fields,
)


def path_with(noise):
    def path(z, spacing, length):
        rho, x = np.exp(-spacing / length), [z[0]]
        for kick in z[1:]:
            x.append(rho * x[-1] + noise(rho) * kick)
        return x

    return path


@pytest.mark.parametrize(
    ("exercise", "answers", "hint"),
    [
        (random_fields.from_a_table, [0.659], "not the length"),
        (random_fields.exponential_path, [path_with(lambda rho: 1 - rho)], "drifts"),
        (random_fields.exponential_path, [lambda z, *_: z], "Neighbours"),
        (random_fields.linear_kernel, [0], "every pair"),
        (non_gaussian_fields.lognormal_parameters, [np.log(50), 0.472], "median"),
        (non_gaussian_fields.lognormal_parameters, [3.8, 0.5], "for s"),
        (non_gaussian_fields.copula_map, [lambda z, f: f.ppf(stats.norm.cdf(z))], "above zero"),
        (non_gaussian_fields.copula_map, [lambda z, f: f.isf(stats.norm.sf(z))], "below zero"),
        (non_gaussian_fields.covered_share, [1], "overlaps"),
        (expansions.terms_needed, [lambda v, s: v.cumsum().searchsorted(s)], "from 1"),
        (expansions.terms_needed, [lambda v, s: v.cumsum().searchsorted(s) + 1], "sum"),
        (expansions.rank_of_layers, [30], "each row"),
        (expansions.pile, [3.06], "variance"),
        (cost_and_rounding.memory, [1e-3], "every pair"),
        (cost_and_rounding.total_time, [510], "n³"),
        (cost_and_rounding.covariance_error, [lambda field: 0], "truncated"),
        (conditioning.one_reading, [47.87, 9.48], "variance"),
        (conditioning.screening, [0.67], "covariance"),
        (conditioning.plan, [[25, 50, 75]], "still"),
    ],
)
def test_a_wrong_answer_gets_its_hint(exercise, answers, hint):
    feedback = exercise(*answers)
    assert feedback.outcome == "wrong"
    assert hint in feedback.message
