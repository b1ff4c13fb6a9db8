import math
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

import ucqlab as uq
from ucqlab import site
from ucqlab.site.foundation import Worlds

READINGS = site.select(site.synthetic_site([0, 5, 30], rng=0), "qc").section().thinned(0.3)


@pytest.fixture(scope="module")
def ground():
    return site.fit_ground(READINGS, [0, 4, 14], noise=0.05)


@pytest.fixture(scope="module")
def foundation(ground):
    return site.Foundation(ground, 15, [5, 4], widths=[2, 4])


def test_one_solve_gives_what_a_footing_of_each_width_does(ground, foundation):
    cone = ground.field(foundation.points).sample(2, rng=0)
    modulus = 1e6 * cone * np.where(foundation.points[:, 1] < 4, 5, 4)
    for width, flexibility in zip([2, 4], foundation.flexibility(cone).T, strict=True):
        footing = uq.Footing(width=width, mesh=foundation.mesh, pressure=1 / width, element="plain")
        np.testing.assert_allclose(flexibility, footing.settlement(modulus), rtol=1e-9)


def test_a_wide_footing_on_a_thin_layer_compresses_it_in_one_dimension(ground):
    wide = site.Foundation(ground, 15, 4, widths=[2, 20, 50, 100, 150, 200])
    # The base is smooth, so the sideways thrust is shared along the whole layer.
    loaded_share = 200 / np.ptp(wide.mesh.p[0])
    confined = 4e6 / (1 - 0.3**2) / (1 - (0.3 / 0.7) ** 2 * loaded_share)
    settlement = wide.flexibility(np.ones((1, len(wide.points))))[0, -1]
    assert settlement == pytest.approx(14 / 200 / confined, rel=0.01)


def test_the_ground_honours_each_layers_readings(ground):
    medians = ground.field(READINGS.points).quantile(0.5)
    assert np.std(np.log(medians / READINGS.values)) < 0.05


def test_worlds_and_the_model_input_draw_from_every_ground(ground, foundation):
    stiffer = site.fit_ground(
        replace(READINGS, values=10 * READINGS.values), [0, 4, 14], noise=0.05
    )
    worlds = foundation.simulate([ground, stiffer], 400, rng=0)
    soft, stiff = np.log(worlds.flexibility[:, 0]).reshape(2, -1).mean(axis=1)
    assert soft - stiff == pytest.approx(math.log(10), abs=0.08)
    model = uq.Model(foundation.flexibility, cone=foundation.cone_input([ground, stiffer]))
    is_soft = np.log(model.sample(400, rng=0)[:, 0]) > (soft + stiff) / 2
    assert is_soft.mean() == pytest.approx(0.5, abs=0.1)


def test_a_sounding_forecasts_best_from_under_the_footing(ground, foundation):
    worlds = foundation.simulate(ground.draw(3, rng=0), 300, rng=0)
    correlations = [stats.spearmanr(worlds.flexibility[:, 0], s)[0] for s in worlds.forecasts.T]
    assert abs(worlds.offsets[np.argmax(correlations)]) < 2
    assert max(correlations) > 0.8 > 0.6 > correlations[0]


def test_failure_chances_are_the_lognormal_errors_own():
    worlds = Worlds(np.array([2.0]), np.array([[2e-7], [5e-7]]), np.zeros(1), np.zeros((2, 1)))
    design = site.Design(load=150e3, limit=0.05, scatter=0.3, width_cost=7, failure_cost=100)
    error = uq.lognormal(mean=math.sqrt(1.09), cov=0.3)
    np.testing.assert_allclose(design.costs(worlds)[:, 0], 14 + 100 * error.cdf([0.6, 1.5]))
    assert replace(design, scatter=0).failure_chances(worlds).tolist() == [[0], [1]]


@pytest.mark.parametrize("correlation", [0, 0.6, 1])
def test_the_value_of_a_normal_signal_is_known(correlation):
    gain, other = np.random.default_rng(0).standard_normal((2, 40_000))
    signal = correlation * gain + math.sqrt(1 - correlation**2) * other
    value, error = site.value_of_information(np.column_stack([0 * gain, gain]), signal)
    assert value == pytest.approx(correlation / math.sqrt(2 * math.pi), abs=4 * error)


def test_a_useless_signal_is_not_flattered():
    rng = np.random.default_rng(0)
    values = [
        site.value_of_information(rng.random((200, 5)), rng.random(200))[0] for _ in range(20)
    ]
    assert np.mean(values) < 0


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"unit": "kPa"}, "must be in MPa"),
        ({"unit": "", "values": 1000 * READINGS.values}, "must be in MPa"),
        ({"length_unit": "ft"}, "must be in metres"),
        ({"coords": ("distance", "elevation")}, "distance and depth"),
    ],
)
def test_other_units_are_refused(ground, changes, message):
    with pytest.raises(ValueError, match=message):
        site.Foundation(replace(ground, readings=replace(READINGS, **changes)), 15, 4)


def test_a_factor_is_needed_for_each_layer(ground):
    with pytest.raises(ValueError, match="one for each of the 2 layers"):
        site.Foundation(ground, 15, [5, 4, 4])
