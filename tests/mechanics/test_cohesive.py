import numpy as np
import pytest
from scipy import stats

from ucqlab.mechanics.cohesive import CohesiveInterface, cohesive_properties


@pytest.mark.parametrize("steps", [1, 7, 100])
def test_it_equals_stepping_through_the_load(steps):
    rng = np.random.default_rng(0)
    strength, toughness = rng.uniform(0.5, 1.5, (4, 30)), rng.uniform(2e-5, 1e-3, (4, 30))
    opening = np.linspace(0, 0.5e-3, steps + 1)[:, None, None]
    traction = strength * np.maximum(0, 1 - opening * strength / (2 * toughness))
    stepped = np.trapezoid(traction, opening, axis=0).mean(axis=1)
    np.testing.assert_allclose(CohesiveInterface(30, steps).energy(strength, toughness), stepped)


def test_full_separation_absorbs_the_fracture_energy():
    energy = CohesiveInterface(2, 10**5, separation=1).energy([[1, 2]], [[0.1, 0.3]])
    assert energy == pytest.approx(0.2, rel=1e-8)


def test_upscaling_takes_the_least_or_mean_strength_and_the_mean_toughness():
    first, second = np.array([[-1.0, 1.0]]), np.array([[0.5, -0.5]])
    strength, toughness = cohesive_properties(first, second)
    np.testing.assert_allclose(strength, 0.5 + stats.norm.cdf(first))
    one = CohesiveInterface(1)
    assert toughness.mean() == pytest.approx(1e-3)
    assert one.response(first, second) == pytest.approx(one.energy(strength[:, :1], [[1e-3]]))
    assert one.response(first, second, "mean") == pytest.approx(4.375e-4)


def test_a_bad_sample_is_nan_alone_and_a_bad_shape_is_refused():
    energy = CohesiveInterface(1).energy([[1], [-1], [1], [np.nan]], [[1e-3], [1e-3], [0], [1e-3]])
    assert np.isnan(energy).tolist() == [False, True, True, True]
    with pytest.raises(ValueError, match="multiple of 10"):
        CohesiveInterface(10).response(np.zeros((1, 25)), np.zeros((1, 25)))
