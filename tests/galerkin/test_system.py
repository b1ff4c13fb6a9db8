import numpy as np
import pytest

from ucqlab import galerkin
from ucqlab.galerkin import PROBLEMS, Problem, bases, integration_rule

THESIS = PROBLEMS["thesis"]


@pytest.mark.parametrize("name", list(PROBLEMS)[1:])
def test_finite_elements_approach_each_exact_solution_at_third_order(name):
    problem = PROBLEMS[name]
    elements, points = (100, 1777) if problem.dimension == 1 else (12, 40)
    coarse, fine = (
        problem.error(galerkin.finite_elements(problem, n), points) ** 0.5
        for n in (elements, 2 * elements)
    )
    assert np.log2(coarse / fine) == pytest.approx(3, abs=0.35)


@pytest.mark.parametrize("name", list(PROBLEMS)[:4])
def test_enough_polynomials_solve_every_problem_on_the_interval(name):
    assert PROBLEMS[name].error(galerkin.solve(PROBLEMS[name], bases.polynomials(60))) < 1e-14


def test_the_multipliers_are_the_reactions_and_the_energy_is_exact():
    solution = galerkin.solve(THESIS, bases.polynomials(3))
    np.testing.assert_allclose(solution.multipliers, 0.5)
    assert solution.energy == pytest.approx(-1 / 24)


def test_tents_are_exact_at_their_nodes():
    solution = galerkin.solve(THESIS, bases.hats(5), integration_rule("midpoint", 40))
    assert THESIS.error(solution, 5) < 1e-18


def test_projection_gives_the_sine_series():
    k = np.arange(1, 6)
    exact = 2**0.5 * (1 - (-1.0) ** k) / (np.pi * k) ** 3
    np.testing.assert_allclose(bases.project(THESIS.exact, bases.sines(5)), exact, atol=1e-12)
    np.testing.assert_allclose(galerkin.solve(THESIS, bases.sines(5)).weights, exact, atol=1e-12)


@pytest.mark.parametrize(("kind", "order"), [("Monte Carlo", 1), ("midpoint", 4)])
def test_the_error_falls_at_the_rule_s_rate(kind, order):
    def error(points):
        rules = [integration_rule(kind, points, rng=seed) for seed in range(30)]
        return np.mean(
            [THESIS.error(galerkin.solve(THESIS, bases.polynomials(4), r)) for r in rules]
        )

    assert np.log10(error(50) / error(500)) == pytest.approx(order, abs=0.4)


def test_a_polynomial_on_the_square():
    def basis(points):
        (fx, (dx,)), (fy, (dy,)) = map(bases.polynomials(3), points.T)
        parts = [
            np.einsum("ni,nj->nij", *pair).reshape(-1, 9) for pair in [(fx, fy), (dx, fy), (fx, dy)]
        ]
        return parts[0], np.array(parts[1:])

    problem = Problem(
        source=-2.0, boundary=lambda x, y: x**2 + y, dimension=2, exact=lambda x, y: x**2 + y
    )
    assert problem.error(galerkin.solve(problem, basis)) ** 0.5 < 2e-3


@pytest.mark.parametrize(("mixing", "rank"), [([0, 1, 2, 2, 0], 3), ([], 0)])
def test_repeated_and_vanishing_functions_are_set_aside(mixing, rank):
    matrix = np.column_stack([np.eye(3)[:, mixing], np.zeros(3)])
    solution = galerkin.solve(THESIS, lambda x: [each @ matrix for each in bases.polynomials(3)(x)])
    assert solution.rank == rank
    assert solution([0.5]) == pytest.approx(0.125 * (rank > 0))


def test_units_do_not_matter():
    steel = Problem(source=2e11, coefficient=2e11, exact=THESIS.exact)
    tiny = galerkin.solve(steel, lambda x: [1e-9 * each for each in bases.polynomials(3)(x)])
    assert steel.error(tiny) < 1e-18


@pytest.mark.parametrize(
    ("problem", "message"),
    [
        (Problem(source=lambda x: np.nan * x), "source.* is nan"),
        (Problem(source=1, coefficient=lambda x: x - 0.5), "coefficient falls to -0.4"),
        (Problem(source=lambda x: [1, 2]), "one value a point"),
        (Problem(source=1, boundary=1), "cannot take the boundary values"),
        (Problem(source=1, dimension=2), "on the interval"),
    ],
)
def test_bad_input_is_named(problem, message):
    with pytest.raises(ValueError, match=message):
        galerkin.solve(problem, bases.sines(3))


@pytest.mark.parametrize(("kind", "size"), [("hats", 501), ("hats", 7), ("sines", 700)])
def test_a_large_basis_gets_a_rule_that_integrates_it(kind, size):
    problem = galerkin.Problem(source=1)
    solution = galerkin.solve(problem, getattr(galerkin.bases, kind)(size))
    assert solution([0.5]) == pytest.approx(0.125, abs=1e-8)
    assert solution.energy > -1 / 24


def test_a_solution_has_no_value_outside_its_domain():
    problem = galerkin.Problem(source=1)
    for solution in (
        galerkin.solve(problem, galerkin.bases.sines(3)),
        galerkin.finite_elements(problem, 3),
    ):
        with pytest.raises(ValueError, match="points must lie from 0 to 1"):
            solution([0.5, 50])
