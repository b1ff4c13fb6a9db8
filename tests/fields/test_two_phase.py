import numpy as np
import pytest
from scipy import special, stats
from scipy.spatial.distance import cdist

import ucqlab as uq

GRID = uq.Grid((40, 20), size=(10, 5), origin=(3, -5))
SETS = [(uq.normal(-60, 10), 0.06), (5, 0.1)]


@pytest.mark.parametrize("peak", [None, 3.0])
@pytest.mark.parametrize(
    "where",
    [GRID, uq.Grid(50, 5), uq.Grid((9, 8, 7), 4), np.random.default_rng(0).uniform(0, 5, (300, 2))],
)
def test_inclusions_lie_where_their_normals_put_them(where, peak):
    radius = uq.lognormal(0.5, cov=0.3)
    field = uq.Inclusions(where, 6, radius, peak=peak, matrix=2, inclusion=7)
    z = np.random.default_rng(1).standard_normal((3, field.dimension))
    if isinstance(where, uq.Grid):
        low, size = np.array(where.origin), np.array(where.size)
    else:
        low, size = where.min(axis=0), np.ptp(where, axis=0)
    for row, values in zip(special.ndtr(z), field.from_normal(z), strict=True):
        own = row[1:].reshape(-1, len(low) + 1)[: int(stats.poisson(6).ppf(row[0]))]
        gaps = cdist(field.points, low + own[:, :-1] * size) / radius.ppf(own[:, -1])
        order = (peak * np.exp(-(gaps**2) / 2) if peak else gaps < 1).sum(axis=1).clip(0, 1)
        np.testing.assert_allclose(values.ravel(), 2 + 5 * order, atol=1e-8)


def test_periodic_disks_cover_the_boolean_models_share_even_at_a_corner():
    disks = uq.Inclusions(uq.Grid((16, 16), 1), mean_count=20, radius=0.1, periodic=True)
    covered = uq.Model(lambda phase: phase[:, [0, 8], [0, 8]], phase=disks).sample(4000, rng=0)
    np.testing.assert_allclose(covered.mean(axis=0), 1 - np.exp(-20 * np.pi * 0.01), atol=0.03)


def test_a_joint_follows_its_dip_through_its_station():
    rock = uq.JointedRock(GRID, SETS, width=0.3, intact=2, joint=0.5, stations=10)
    z = np.zeros((2, 2, 10))
    z[0, 0, 2], z[1, 0, 2] = 3, 1.5
    x, y = (GRID.points - (8, -3.75)).T
    order = np.exp(-((x + y) ** 2 / 2) / (2 * 0.3**2))
    np.testing.assert_allclose(rock.from_normal(z.reshape(1, -1)).ravel(), 2 - 1.5 * order)


def test_joints_occur_at_their_sets_rates():
    rock = uq.JointedRock(GRID, SETS, width=0.1)
    z = np.random.default_rng(0).standard_normal((1000, rock.dimension))
    np.testing.assert_allclose(rock.present(z).mean(axis=(0, 2)), [0.06, 0.1], atol=0.004)


def test_the_phases_may_be_fields_and_distributions():
    base = uq.RandomField(uq.SquaredExponential(1), GRID)
    field = uq.Inclusions(GRID, 10, 0.4, matrix=base, inclusion=uq.normal(9, 1))
    z = np.random.default_rng(0).standard_normal((2, field.dimension))
    first, order, second = field.parts(z)
    np.testing.assert_allclose(first, base.from_normal(z[:, : base.dimension]))
    np.testing.assert_allclose(second[:, 3, 4], 9 + z[:, base.dimension])
    np.testing.assert_allclose(field.from_normal(z), np.where(order == 1, second, first))


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: uq.Inclusions(GRID, -1, 1), "mean_count"),
        (lambda: uq.Inclusions(GRID, 5, uq.normal(1, 1)), "radius must be above zero"),
        (lambda: uq.Inclusions(GRID, 5, 1, matrix=uq.OrnsteinUhlenbeck([0, 1])), "matrix .*shape"),
        (lambda: uq.JointedRock(GRID, (30, 0.1), 1), "list of pairs"),
        (lambda: uq.JointedRock(GRID, [(30, 6)], 1), "probability"),
        (lambda: uq.JointedRock(uq.Grid(9), SETS, 1), "two coordinates"),
    ],
)
def test_bad_input_is_named(build, message):
    with pytest.raises((TypeError, ValueError), match=message):
        build()
