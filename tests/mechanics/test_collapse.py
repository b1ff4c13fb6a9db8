import numpy as np
import pytest

import ucqlab as uq
from ucqlab.mechanics import soil

# Deep and wide enough that the smooth base and the sides play no part.
DEEP = {"width": 1, "depth": 8, "extent": 24, "dilation_angle": 90}


def prandtl(friction_angle):
    """The bearing capacity factors Nc and Nq."""
    if friction_angle == 0:
        return 2 + np.pi, 1.0
    phi = np.radians(friction_angle)
    n_q = np.exp(np.pi * np.tan(phi)) * np.tan(np.pi / 4 + phi / 2) ** 2
    return (n_q - 1) / np.tan(phi), n_q


@pytest.mark.parametrize("friction_angle", [0, 25, 35])
def test_b_bar_converges_to_prandtls_load(friction_angle):
    errors = [
        uq.Footing(**DEEP, refine=refine).collapse_pressure(50e6, 30e3, friction_angle)[0]
        / (30e3 * prandtl(friction_angle)[0])
        - 1
        for refine in (1, 2)
    ]
    assert 0 < errors[1] < min(0.03, 0.6 * errors[0])


def test_six_node_triangles_collapse_at_prandtls_load():
    mesh = uq.Footing(**DEEP).mesh.to_meshtri()
    found = uq.Footing(width=1, mesh=mesh, dilation_angle=90).collapse_pressure(
        5e7, 1e4, [[0], [25]]
    )
    assert found == pytest.approx([1e4 * prandtl(angle)[0] for angle in (0, 25)], rel=0.03)


def test_a_surcharge_adds_prandtls_second_term():
    footing = uq.Footing(**DEEP, refine=2, surcharge=20e3)
    n_c, n_q = prandtl(25)
    total = 20e3 + footing.collapse_pressure(50e6, 5e3, 25)
    assert total == pytest.approx([5e3 * n_c + 20e3 * n_q], rel=0.03)


def test_weight_does_not_strengthen_undrained_clay():
    light, heavy = (uq.Footing(width=2, unit_weight=weight) for weight in (0, 18e3))
    assert heavy.collapse_pressure(5e7, 3e4, 0) == pytest.approx(
        light.collapse_pressure(5e7, 3e4, 0), rel=2e-3
    )


def test_plain_elements_lock_so_a_users_footing_does_not_get_them():
    overload = 1.5 * 30e3 * prandtl(0)[0]
    assert np.isfinite(uq.Footing(pressure=overload, element="plain").settlement(5e7, 3e4, 0)).all()
    assert uq.Footing(pressure=overload).settlement(5e7, 3e4, 0) == [np.inf]
    assert uq.Footing().element == "plain"


@pytest.mark.parametrize("friction_angle", [0, 25])
def test_settlement_is_infinite_only_beyond_the_collapse_pressure(friction_angle):
    footing = uq.Footing(width=10)
    strength = 30e3 * footing.pressure / footing.collapse_pressure(5e7, 30e3, friction_angle)
    cohesion = strength * np.array([[1e-4], [0.5], [0.97], [1.03], [2]])
    settlement = footing.settlement(5e7, cohesion, friction_angle)
    assert np.isposinf(settlement).tolist() == [True, True, True, False, False]
    assert settlement[3] > settlement[4] > 0


def test_soil_with_no_strength_collapses():
    assert uq.Footing(width=2).settlement(5e7, 0, [[0], [30]]).tolist() == [np.inf, np.inf]


def test_a_fine_mesh_without_dilation_reaches_its_limit():
    # Between Davis's estimate for flow without dilation, and Prandtl's load for associated flow.
    found = uq.Footing(**DEEP | {"dilation_angle": 1}).collapse_pressure(5e7, 1e4, 35)[0] / 1e4
    phi = np.radians(35)
    davis = np.cos(phi) * prandtl(np.degrees(np.arctan(np.sin(phi))))[0]
    assert davis < found < prandtl(35)[0]


def test_a_step_that_fails_is_retried_and_ends_at_the_same_answer(monkeypatch):
    footing = uq.Footing()
    usual = footing.settlement(5e7, 20e3, 25)
    monkeypatch.setattr(soil, "_SETTINGS", soil._SETTINGS._replace(iterations=2))
    assert footing.settlement(5e7, 20e3, 25) == pytest.approx(usual, rel=0.01)


def test_a_solve_that_cannot_converge_is_neither_safe_nor_a_collapse(monkeypatch):
    monkeypatch.setattr(soil, "_SETTINGS", soil._SETTINGS._replace(iterations=0))
    footing, cohesion = uq.Footing(), [[20e3], [1e3], [1e6]]
    assert np.isnan(footing.settlement(5e7, cohesion, 25)).tolist() == [True, True, False]
    assert np.isnan(footing.collapse_pressure(5e7, 20e3, 25)).all()
    state = footing.solve(5e7, 20e3, 25)
    assert all(np.isnan(values).all() for values in vars(state).values())
