import numpy as np
import pytest
from field_covariance import pushed_covariance
from hypothesis import given
from hypothesis import strategies as st

import ucqlab as uq

POINTS = uq.Footing().centres
lengths = st.floats(0.01, 1e6) | st.just(np.inf)


@given(lengths, lengths)
def test_the_covariance_is_the_kernels_even_when_singular(length_x, length_y):
    points = np.vstack([POINTS, POINTS[:3]])
    gaps = abs(points[:, None] - points) / (length_x, length_y)
    for kernel, distance in [
        (uq.SeparableExponential, gaps.sum(axis=-1)),
        (uq.Exponential, np.linalg.norm(gaps, axis=-1)),
    ]:
        field = uq.RandomField(kernel((length_x, length_y)), points)
        np.testing.assert_allclose(pushed_covariance(field), np.exp(-distance), rtol=0, atol=1e-10)


def test_a_seed_gives_one_field_whatever_the_count_or_threads():
    def draw(samples, threads):
        with uq.threads(threads):
            field = uq.RandomField(uq.SeparableExponential((np.inf, 30)), POINTS)
            return field.sample(samples, rng=4)[:2]

    np.testing.assert_allclose(draw(2, threads=1), draw(3000, threads=2), atol=1e-9)


@pytest.mark.parametrize(
    ("kernel", "options"),
    [
        (uq.SquaredExponential(9), {}),
        (uq.SquaredExponential((9, 4), angle=20), {"method": "pivoted_cholesky"}),
        (uq.Matern(300), {"method": "two_scale"}),
        (uq.Exponential(9), {"method": "karhunen_loeve", "terms": 12}),
    ],
)
def test_a_seed_gives_one_field_on_a_symmetric_grid_whatever_the_threads(kernel, options):
    def draw(threads):
        with uq.threads(threads):
            field = uq.RandomField(kernel, uq.Grid((24, 24)), **options)
            return [field.sample(2, rng=4), field.condition([[12, 12]], [1]).sample(2, rng=4)]

    np.testing.assert_allclose(draw(threads=1), draw(threads=2), rtol=0, atol=1e-6)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: uq.Exponential(length=-1), "length must be above zero"),
        (lambda: uq.Exponential(length=(1, np.nan)), "length"),
        (lambda: uq.RandomField(uq.Exponential((1, 2, 3)), POINTS), "length has 3 entries"),
        (lambda: uq.RandomField(uq.Exponential(1), POINTS.T), "points .*transpose"),
        (lambda: uq.RandomField(uq.Exponential(1), [[0, 0], [1, np.nan]]), r"points\[1, 1\]"),
        (lambda: uq.RandomField(uq.Exponential, POINTS), "kernel must be"),
        (lambda: uq.RandomField(uq.Exponential(1), POINTS, "lognormal"), "marginal must be"),
        (lambda: uq.RandomField(uq.Exponential(1), POINTS).sample(2.5), "samples"),
        (lambda: uq.RandomField(uq.Exponential(1), POINTS).sample(10**10), "GB"),
    ],
)
def test_bad_input_is_named(build, message):
    with pytest.raises((TypeError, ValueError, MemoryError), match=message):
        build()
