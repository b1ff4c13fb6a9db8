import json
from pathlib import Path

import numpy as np
import pytest
import skfem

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


def soils(count, cohesion, values=80):
    scatter = np.random.default_rng(0).lognormal(0, 0.15, (3, count, values))
    return list(scatter * np.array([50e6, cohesion, 25])[:, None, None])


def test_b_bar_settles_as_an_independent_program_found():
    assert uq.Footing(element="b-bar").settlement(50e6) == pytest.approx([0.05481], abs=5e-6)


def test_yielding_soils_settle_as_in_opengeosys():
    cases = json.loads((Path(__file__).parent / "data/opengeosys.json").read_text())["soils"]
    columns = {name: np.array([case[name] for case in cases]) for name in cases[0]}
    theirs, footing = columns.pop("settlement"), uq.Footing()
    assert (theirs > 1.05 * footing.settlement(columns["modulus"])).sum() >= 20
    assert footing.settlement(**columns) == pytest.approx(theirs, rel=0.01)


@pytest.mark.parametrize("element", ["plain", "b-bar"])
@pytest.mark.parametrize("values", [80, 320])
def test_settlement_leaves_the_elastic_one_smoothly_at_first_yield(element, values):
    footing, (e, c, phi) = uq.Footing(element=element), soils(1, 30e3, values)
    onset = footing.pressure / footing.load_path(e, c, phi).pressure[0]
    around = onset * c * [[1.0001], [0.999]]
    assert footing.solve(e, around, phi).plastic.any(axis=1).tolist() == [False, True]
    assert footing.settlement(e, around, phi) == pytest.approx(footing.settlement(e)[0], rel=2e-5)


def test_values_at_points_go_to_their_own_points():
    footing, by_element = uq.Footing(), soils(5, 30e3)
    at_points = [np.repeat(each, 4, axis=1) for each in by_element]
    assert footing.settlement(*at_points) == pytest.approx(
        footing.settlement(*by_element), rel=1e-9
    )
    np.testing.assert_allclose(footing.points.reshape(80, 4, 2).mean(axis=1), footing.centres)
    cohesion = np.where(np.arange(320) == 94, 10e3, 1e6)
    assert np.flatnonzero(footing.solve(50e6, cohesion[None], 0).plastic).tolist() == [94]


@pytest.mark.parametrize("element", ["plain", "b-bar"])
def test_a_yielding_soil_does_not_depend_on_threads_or_batch(element):
    footing, given = uq.Footing(element=element), soils(500, 45e3)
    with uq.threads(2):
        together = footing.settlement(*given)
    with uq.threads(1):
        np.testing.assert_array_equal(footing.settlement(*given), together)
    alone = [footing.settlement(*(each[[row]] for each in given))[0] for row in range(10)]
    assert alone == pytest.approx(together[:10], rel=1e-9)


def test_the_stresses_carry_the_load_and_obey_the_yield_criterion():
    footing, (e, c, phi) = uq.Footing(), soils(3, 25e3)
    state = footing.solve(e, c, phi)
    assert state.settlement == pytest.approx(footing.settlement(e, c, phi), rel=1e-9)
    xx, yy, xy, zz = np.moveaxis(state.stress, -1, 0)
    assert yy @ footing.basis.dx.ravel() == pytest.approx(-200e3 * 5 * 30, rel=1e-5)
    radius = np.hypot((xx - yy) / 2, xy)
    most, least = np.maximum((xx + yy) / 2 + radius, zz), np.minimum((xx + yy) / 2 - radius, zz)
    angle, cohesion = np.radians(phi).repeat(4, axis=1), c.repeat(4, axis=1)
    used = (most - least + (most + least) * np.sin(angle)) / (2 * cohesion * np.cos(angle))
    assert used.max() == pytest.approx(1, abs=1e-6)
    assert state.plastic[used > 1 - 1e-9].all()
    assert 0 < state.plastic.mean() < 0.5


def test_the_load_path_ends_at_the_full_load_or_at_collapse():
    footing = uq.Footing(element="b-bar")
    path = footing.load_path(50e6, 50e3, 0)
    assert path.settlement[-1:] == pytest.approx(footing.settlement(50e6, 50e3, 0), rel=1e-9)
    assert path.pressure[-1] == pytest.approx(200e3)
    assert (np.diff(path.plastic.sum(axis=1)) > 0).all()
    failing = footing.load_path(50e6, 30e3, 0)
    assert np.flatnonzero(np.isinf(failing.settlement)).tolist() == [len(failing.pressure) - 1]
    assert failing.pressure[-1:] == pytest.approx(footing.collapse_pressure(50e6, 30e3, 0))


def test_both_halves_of_a_symmetric_soil_settle_as_one_half():
    half, whole = (
        uq.Footing(width=3, unit_weight=18e3),
        uq.Footing(width=3, unit_weight=18e3, both_halves=True),
    )

    def settlement(footing):
        return footing.settlement(50e6, 40e3 + 3e3 * abs(footing.centres[None, :, 0]), 5)

    assert settlement(half) > 1.05 * half.settlement(50e6)
    assert settlement(whole) == pytest.approx(settlement(half), rel=1e-6)
    assert whole.load.sum() == pytest.approx(-3 * 200e3)


def test_self_weight_causes_no_settlement_of_its_own():
    footing = uq.Footing(width=2, depth=5, extent=30, unit_weight=18e3, surcharge=10e3)
    state = footing.solve(50e6, 1e6, 25)
    assert state.settlement == pytest.approx(footing.settlement(50e6), rel=1e-9)
    mean = np.average(state.stress[0, :, 1], weights=footing.basis.dx.ravel())
    assert mean == pytest.approx(-(10e3 + 18e3 * 2.5 + 200e3 * 2 / 30))


def test_impossible_soils_give_nan_and_spare_the_others():
    e, c, phi = soils(8, 30e3)
    e[0, 5], c[1, 5], phi[2, 5], phi[3, 5], c[4, 5], c[5, 5] = -1, -1, -1, 90, np.nan, np.inf
    footing = uq.Footing()
    for found in (
        footing.settlement,
        footing.collapse_pressure,
        lambda *s: footing.solve(*s).pressure,
    ):
        assert np.isnan(found(e, c, phi)).tolist() == 6 * [True] + 2 * [False]
        assert np.isnan(found([[-1]], 1, 1)).all()
        with pytest.raises(ValueError, match="modulus must be finite and above zero"):
            found(-1, 1, 1)
        assert found(e[:0], c[:0], 25).shape == (0,)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"cohesion": 1e4}, "both cohesion and friction_angle"),
        (
            {"cohesion": np.ones((3, 1)), "friction_angle": np.ones((2, 1))},
            "cohesion 3, friction_angle 2",
        ),
        ({"cohesion": np.ones((2, 81)), "friction_angle": 0}, r"cohesion .*\(n, 320\)"),
    ],
)
def test_bad_soil_arguments_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        uq.Footing().settlement(5e7, **arguments)


@pytest.mark.parametrize(
    ("layout", "message"),
    [
        ({"width": 0}, "width"),
        ({"width": 5, "extent": 5}, "extent"),
        ({"unit_weight": -1}, "unit_weight"),
        ({"surcharge": -1}, "surcharge"),
        ({"dilation_angle": -1}, "dilation_angle"),
        ({"element": "q8"}, "element"),
        ({"refine": 10**6}, "Lower refine"),
        ({"mesh": skfem.MeshQuad().refined(2), "width": 0.3}, "edges, x = 0.15"),
        ({"mesh": skfem.MeshQuad(), "refine": 2}, "omit"),
    ],
)
def test_bad_layouts_are_named(layout, message):
    with pytest.raises(ValueError, match=message):
        uq.Footing(**layout)
