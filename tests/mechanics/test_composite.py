import numpy as np
import pytest

import ucqlab as uq
from ucqlab.mechanics import composite
from ucqlab.mechanics.composite import Composite


def two_phase(samples, n):
    return np.where(np.random.default_rng(0).random((samples, n, n)) < 0.65, 1.0, 0.1)


@pytest.mark.parametrize("n", [1, 8, 33])
def test_a_uniform_square_flows_at_its_yield_stress(n):
    strength = np.array([0.1, 1, 250e6])
    limit = Composite(n).limit_stress(strength[:, None, None] * np.ones((n, n)))
    assert limit == pytest.approx(strength, rel=1e-6)


@pytest.mark.parametrize("n", [8, 40])
def test_layers_along_the_stretch_carry_their_mean_yield_stress(n):
    layers = np.random.default_rng(0).uniform(0.1, 1, (5, 1, n))
    limit = Composite(n).limit_stress(np.repeat(layers, n, axis=1))
    assert limit == pytest.approx(layers.mean(axis=(1, 2)), rel=1e-3)


@pytest.mark.parametrize("n", [8, 40])
def test_a_thin_weak_layer_across_the_stretch_flows_without_narrowing(n):
    strength = np.ones((1, n, n))
    strength[0, n // 3] = 0.1
    assert Composite(n).limit_stress(strength) == pytest.approx([0.2 / 3**0.5], rel=1e-3)


def test_centres_follow_the_flattened_grid():
    across, up = np.meshgrid(*2 * [np.arange(3) / 3 + 1 / 6], indexing="ij")
    np.testing.assert_allclose(Composite(3).centres, np.column_stack([across.ravel(), up.ravel()]))


def test_the_limit_lies_between_the_weakest_and_mean_stress_and_falls_on_a_finer_mesh():
    fields = two_phase(300, 8)
    coarse = Composite(8).limit_stress(fields)
    assert ((coarse > 0.1) & (coarse < fields.mean(axis=(1, 2)))).all()
    assert (Composite(16).limit_stress(fields[:30].repeat(2, 1).repeat(2, 2)) < coarse[:30]).all()


def test_stopping_at_the_plateau_costs_little(monkeypatch):
    solid, fields = Composite(8), two_phase(100, 8)
    usual = solid.limit_stress(fields)
    monkeypatch.setattr(
        composite, "_SETTINGS", composite._SETTINGS._replace(tolerance=1e-8, growth=0.3)
    )
    assert usual == pytest.approx(solid.limit_stress(fields), rel=1.5e-3)


def test_a_sample_does_not_depend_on_its_batch_or_on_threads():
    solid, fields = Composite(8), two_phase(600, 8)
    fields[1, 2, 3], fields[2, 0, 0], fields[3, 7, 7] = 0, np.nan, np.inf
    with uq.threads(2):
        together = solid.limit_stress(fields)
    assert np.flatnonzero(np.isnan(together)).tolist() == [1, 2, 3]
    assert solid.limit_stress(fields[-1:].reshape(1, 64)) == pytest.approx(together[-1:], rel=1e-8)


def test_one_field_without_a_sample_axis_is_refused():
    with pytest.raises(ValueError, match=r"yield_stress\[None\]"):
        Composite(8).limit_stress(np.ones((8, 8)))
