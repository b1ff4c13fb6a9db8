import itertools

import numpy as np
import pytest

import ucqlab as uq
from ucqlab.hermite import hermite_basis, multi_indices
from ucqlab.mechanics.spectral import coupling, spectral_solve

FOOTING = uq.Footing()


def soil(length, terms, marginal=None):
    return uq.RandomField(
        uq.SeparableExponential(length),
        FOOTING.centres,
        marginal or uq.normal(50e6, cov=0.2),
        method="karhunen_loeve",
        terms=terms,
    )


def settlement(field, order):
    return spectral_solve(
        FOOTING.solver, field, -FOOTING.load, order=order, dofs=FOOTING.centre_dof
    )


def gauss(dimension, points):
    nodes, weights = np.polynomial.hermite_e.hermegauss(points)
    z = np.array(list(itertools.product(nodes, repeat=dimension)))
    return z, np.prod(list(itertools.product(weights / weights.sum(), repeat=dimension)), axis=1)


def test_the_coupling_matches_quadrature():
    indices, (z, weights) = multi_indices(3, 3), gauss(3, 5)
    basis = hermite_basis(z, indices)
    for normal, matrix in zip(z.T, coupling(indices), strict=True):
        exact = basis.T @ ((weights * normal)[:, None] * basis)
        np.testing.assert_allclose(matrix.toarray(), exact, atol=1e-12)


@pytest.mark.parametrize("order", [1, 3, 6])
def test_with_one_term_it_is_exact_at_the_gauss_points(order):
    field, (z, _) = soil((np.inf, 30), 1), gauss(1, order + 1)
    exact = FOOTING.settlement(field.from_normal(z))
    np.testing.assert_allclose(settlement(field, order)(z), exact, rtol=1e-6)


def test_the_error_falls_geometrically_with_the_order():
    field, (z, weights) = soil((30, 10), 3, uq.normal(50e6, cov=0.1)), gauss(3, 7)
    exact = FOOTING.settlement(field.from_normal(z))
    chaoses = [settlement(field, order) for order in range(1, 6)]
    errors = np.sqrt([weights @ (chaos(z) - exact) ** 2 for chaos in chaoses])
    assert (errors[1:] < 0.4 * errors[:-1]).all()
    assert chaoses[-1].mean == pytest.approx(weights @ exact, rel=1e-6)
    assert chaoses[-1].std ** 2 == pytest.approx(np.cov(exact, aweights=weights, ddof=0), rel=1e-3)


def test_it_gives_every_displacement():
    field = soil((30, 10), 2)
    chaos = spectral_solve(FOOTING.solver, field, FOOTING.load, order=5)
    z = np.array([[0.5, -1.0]])
    exact = FOOTING.solver.solve(field.from_normal(z), FOOTING.load)
    np.testing.assert_allclose(chaos(z), exact, atol=1e-5)


@pytest.mark.parametrize(
    ("terms", "marginal", "order", "message"),
    [
        (2, uq.lognormal(50e6, cov=0.2), 2, "normal marginal"),
        (4, uq.normal(50e6, cov=0.5), 6, "not positive"),
        (80, None, 6, "fewer Karhunen"),
    ],
)
def test_what_it_cannot_solve_is_refused(terms, marginal, order, message):
    with pytest.raises((ValueError, MemoryError), match=message):
        settlement(soil((30, 10), terms, marginal), order)
