from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats

from ucqlab.course.exercises import (
    heat_surrogates,
    networks,
    poisson_surrogates,
    recurrent_surrogates,
    surrogate_worth,
)

CENTRE_OF_THE_SOURCE = SimpleNamespace(predict=lambda source, **_: 0.05 * source[:, 40])
WHOLE_FIELD = SimpleNamespace(predict=lambda source, **_: source)


@pytest.mark.parametrize(
    ("exercise", "answer", "hint"),
    [
        (networks.count, [170], "bias too"),
        (networks.elu_slope, [lambda a: np.where(a > 0, 1, np.exp(a))], "not x"),
        (networks.plastic_bar, [[1, 1], [1, -1], [1, -1], 0], "up or down"),
        (networks.plastic_bar, [[1, 1], [0, -1], [1, -1], -1], "kink"),
        (poisson_surrogates.scaling, [6], "cooler"),
        (poisson_surrogates.expected_error, [lambda n, h: 1 / (n * h)], "constant factor"),
        (poisson_surrogates.hottest, [CENTRE_OF_THE_SOURCE], "on the maximum"),
        (poisson_surrogates.hottest, [WHOLE_FIELD], "one number"),
        (heat_surrogates.decay, [np.exp(-0.4 * np.pi**2)], "exact answer"),
        (heat_surrogates.schedule, [lambda epoch: 1e-3 / 10 ** (epoch / 20)], "in steps"),
        (heat_surrogates.first_step, [CENTRE_OF_THE_SOURCE], "column 1"),
        (recurrent_surrogates.memory, [0.9526], "50 times"),
        (recurrent_surrogates.lstm_parameters, [lambda m, n: n * (m + n + 1)], "three gates"),
        (recurrent_surrogates.counting_error, [lambda p, n: n * np.sum(p * (1 - p))], "counts"),
        (surrogate_worth.break_even, [100], "training solves"),
        (
            surrogate_worth.tail_ratio,
            [lambda s, t: stats.norm.sf(t * s) / stats.norm.sf(t)],
            "less",
        ),
        (surrogate_worth.versatile, [CENTRE_OF_THE_SOURCE], "θ = 0.1 "),
    ],
)
def test_a_wrong_answer_gets_its_hint(exercise, answer, hint):
    feedback = exercise(*answer)
    assert feedback.outcome == "wrong"
    assert hint in feedback.message
