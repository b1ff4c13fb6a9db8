import numpy as np
import pytest
from field_covariance import pushed_covariance
from scipy import linalg

import ucqlab as uq

GRID = uq.Grid((4, 6), (2, 3))
ROUGH, SMOOTH = uq.Exponential(1), uq.SquaredExponential(2)
LAYERS = [
    lambda at: uq.RandomField(ROUGH, at, uq.normal(10, 1)),
    lambda at: uq.RandomField(SMOOTH, at, uq.normal(20, 2)),
    uq.normal(30, 3),
]


@pytest.mark.parametrize("start", [None, 4])
def test_exact_paths_have_the_processs_mean_and_covariance(start):
    t = np.array([0, 0.1, 1, 5])
    paths = uq.OrnsteinUhlenbeck(t, rate=2, mean=1, volatility=3, start=start)
    memory = 0 if start is None else np.exp(-2 * t)
    exact = 9 / 4 * (np.exp(-2 * abs(t[:, None] - t)) - np.outer(memory, memory))
    np.testing.assert_allclose(pushed_covariance(paths), exact, atol=1e-12)
    np.testing.assert_allclose(paths.from_normal(np.zeros((1, 4)))[0], 1 + 3 * memory)


def test_euler_steps_converge_at_first_order():
    errors = []
    for steps in (50, 100):
        paths = uq.OrnsteinUhlenbeck(np.linspace(0, 1, steps + 1), start=0, scheme="euler")
        errors.append(pushed_covariance(paths)[-1, -1] - (1 - np.exp(-2)) / 2)
    assert errors[0] / errors[1] == pytest.approx(2, abs=0.02)


@pytest.mark.parametrize("where", [GRID, GRID.points])
@pytest.mark.parametrize("boundaries", [[1, 2], [lambda at: 0.5 + at[:, 0] / 2, 2]])
def test_each_layer_has_its_own_model_and_none_of_anothers(where, boundaries):
    field, (x, y) = uq.LayeredField(where, boundaries, LAYERS), GRID.points.T
    layer = (y >= (1 if boundaries[0] == 1 else 0.5 + x / 2)).astype(int) + (y >= 2)
    order = np.argsort(layer, kind="stable")
    blocks = ROUGH(GRID.points[layer == 0]), 4 * SMOOTH(GRID.points[layer == 1]), np.full((8, 8), 9)
    np.testing.assert_allclose(
        pushed_covariance(field)[order][:, order], linalg.block_diag(*blocks), atol=1e-9
    )
    np.testing.assert_allclose([field.mean().ravel() / 10, field.std().ravel()], [layer + 1] * 2)


def test_a_reading_informs_only_its_own_layer():
    field = uq.LayeredField(GRID, [1, 2], LAYERS).condition([[0.25, 0.75]], [12])
    assert field.sample(1, rng=0)[0, 0, 1] == pytest.approx(12)
    np.testing.assert_allclose(field.quantile(0.5)[0, :3], [10 + 2 * np.exp(-0.5), 12, 20])


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: uq.OrnsteinUhlenbeck([0, 2, 1]), "increasing"),
        (lambda: uq.OrnsteinUhlenbeck([0, 3], scheme="euler"), "closer times"),
        (lambda: uq.LayeredField(GRID, [2, 1], LAYERS), "must increase"),
        (lambda: uq.LayeredField(GRID, [1], LAYERS), "2 levels between 3 layers"),
        (lambda: uq.LayeredField(GRID, [1], [1, 2]).condition([[0, 0]], [1]), "not a RandomField"),
    ],
)
def test_bad_input_is_named(build, message):
    with pytest.raises(ValueError, match=message):
        build()
