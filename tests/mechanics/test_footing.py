import numpy as np
import pytest

import ucqlab as uq


@pytest.mark.parametrize(("poisson_ratio", "millimetres"), [(0.3, 54.32), (0.2, 58.53)])
def test_the_mean_soil_settles_as_an_independent_program_found(poisson_ratio, millimetres):
    settlement = uq.Footing(poisson_ratio=poisson_ratio).settlement(modulus=50e6)
    assert 1e3 * settlement == pytest.approx([millimetres], abs=0.005)


def test_the_mean_surface_settlement_is_that_of_a_confined_column():
    # By reciprocity with a uniform surface load, which compresses each layer one-dimensionally.
    footing, nu = uq.Footing(), 0.3
    x, y = footing.mesh.p
    layered = np.where(footing.centres[:, 1] > 20, 10e6, 80e6)
    surface = -footing.displacement(layered[None])[0, y == 30, 1]
    compliance = (10 / 10e6 + 20 / 80e6) * (1 + nu) * (1 - 2 * nu) / (1 - nu)
    assert np.trapezoid(surface, x[y == 30]) == pytest.approx(200e3 * 5 * compliance, rel=1e-10)


def test_the_answer_does_not_depend_on_threads_or_batch():
    footing, soils = uq.Footing(), np.random.default_rng(0).uniform(20e6, 80e6, (3001, 80))
    with uq.threads(1):
        alone = footing.settlement(soils)
    with uq.threads(2):
        np.testing.assert_array_equal(footing.settlement(soils), alone)
    assert footing.settlement(soils[-1:]) == pytest.approx(alone[-1:], rel=1e-12)


def test_a_flat_array_is_ambiguous():
    with pytest.raises(ValueError, match=r"modulus .*\(n, 80\).*modulus\[None\]"):
        uq.Footing().settlement(np.ones(80))
