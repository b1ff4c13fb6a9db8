import numpy as np
import pytest

from ucqlab.course.exercises import fitting_site_data as check


def surprise(residuals, covariance):
    return -residuals @ np.linalg.solve(covariance, residuals) / 2


@pytest.mark.parametrize(
    ("exercise", "answer", "hint"),
    [
        (check.correlation_between_soundings, 0.0357, "half of that"),
        (check.correlation_between_soundings, 0.3, "exp(-Δ / θ)"),
        (check.semivariance, lambda v, k: np.mean((v[k:] - v[:-k]) ** 2), "means half"),
        (check.semivariance, lambda v, k: np.var(v), "Subtract"),
        (check.log_likelihood, lambda r, c: surprise(r, c) - 2 * np.log(2 * np.pi), "determinant"),
        (
            check.log_likelihood,
            lambda r, c: surprise(r, c) - np.log(np.linalg.det(c)) / 2,
            "constant",
        ),
        (check.layout, [0, 25, 50, 75, 100], "closest pair"),
        (check.layout, [0, 1, 2, 3, 100], "over 50 m"),
        (check.layout, [0, 100], "five"),
    ],
)
def test_a_wrong_answer_gets_its_hint(exercise, answer, hint):
    feedback = exercise(answer)
    assert feedback.outcome == "wrong"
    assert hint in feedback.message
