import numpy as np
import pytest
from scipy import special

import ucqlab as uq
from ucqlab.reliability.problems import PROBLEMS, two_layers, two_layers_exact


def by_quadrature(model, points):
    """P(g ≤ 0) by the midpoint rule, on a grid turned so that no boundary follows its lines."""
    edges = np.linspace(-7, 7, points + 1)
    centres, mass = (edges[1:] + edges[:-1]) / 2, np.diff(special.ndtr(edges))
    dimension = model.dimension
    turn = np.linalg.qr(np.random.default_rng(0).standard_normal((dimension, dimension)))[0]
    grid = np.indices((points,) * dimension).reshape(dimension, -1).T
    return mass[grid[model.evaluate(centres[grid] @ turn) <= 0]].prod(axis=1).sum()


@pytest.mark.parametrize("name", [n for n, each in PROBLEMS.items() if each.model.dimension == 2])
def test_plane_problems_have_their_stated_probability(name):
    problem = PROBLEMS[name]
    assert by_quadrature(problem.model, 700) == pytest.approx(problem.exact, rel=0.01)


def test_the_discontinuous_problem_has_its_stated_probability():
    problem = PROBLEMS["discontinuous"]
    assert by_quadrature(problem.model, 120) == pytest.approx(problem.exact, rel=0.05)


@pytest.mark.parametrize(
    ("name", "shift", "spread"),
    [
        ("linear-100", 0.475, 1),
        ("linear-10", 1.58, 1),
        ("exponentials-20", -0.7, 1),
        ("paraboloid-100", np.eye(100)[0] * 2.2, np.r_[1, np.full(99, 0.85)]),
    ],
)
def test_large_problems_have_their_stated_probability(name, shift, spread):
    problem = PROBLEMS[name]
    noise = np.random.default_rng(0).standard_normal((20_000, problem.model.dimension))
    z = shift + spread * noise
    weight = np.exp(((noise**2 - z**2) / 2 + np.log(spread)).sum(axis=1))
    found = np.mean(weight * (problem.model.evaluate(z) <= 0))
    assert found == pytest.approx(problem.exact, rel=0.08)


@pytest.mark.parametrize("threshold", [50, 120])
def test_the_two_layers_have_their_stated_probability(threshold):
    margin = uq.Model(lambda z: threshold - two_layers(z), z=uq.StandardNormal(2))
    assert by_quadrature(margin, 700) == pytest.approx(two_layers_exact(threshold), rel=0.01)
