import numpy as np
import pytest
from field_covariance import pushed_covariance
from scipy import stats

import ucqlab as uq
from ucqlab.copula import CorrelationMap
from ucqlab.marginals import Marginal

SKEWED, POINTS = uq.lognormal(1, cov=1), np.linspace(0, 3, 7)


def test_the_map_has_the_closed_forms_for_lognormal_and_uniform_values():
    lognormal = CorrelationMap(Marginal(SKEWED), Marginal(SKEWED))
    assert (lognormal.gaussian(0.5), lognormal.physical(0.5)) == pytest.approx(
        (np.log2(1.5), 2**0.5 - 1), 1e-10
    )
    uniform = CorrelationMap(Marginal(stats.uniform()), Marginal(stats.uniform(3, 2)))
    assert uniform.gaussian(-0.7) == pytest.approx(2 * np.sin(-0.7 * np.pi / 6), 1e-9)


@pytest.mark.parametrize("match", [False, True])
def test_a_fields_kernel_is_its_scores_correlation_unless_matched(match):
    kernel, grid = uq.Exponential(2), uq.Grid((5, 4))
    field = uq.RandomField(kernel, grid, SKEWED, match_correlation=match, method="circulant")
    root = field.generator.apply(np.eye(field.dimension))
    found = 2 ** (root.T @ root) - 1 if match else root.T @ root
    np.testing.assert_allclose(found, kernel(grid.points), rtol=0, atol=1e-10)


def test_a_correlation_that_no_copula_gives_is_refused_unless_truncated_by_name():
    given = uq.SquaredExponential(1), np.linspace(0, 3, 30), SKEWED
    with pytest.raises(ValueError, match=r"negative eigenvalues.*karhunen_loeve"):
        uq.RandomField(*given, match_correlation=True)
    field = uq.RandomField(*given, match_correlation=True, method="karhunen_loeve", terms=30)
    root = field.generator.root
    assert field.error == pytest.approx(abs(root @ root.T - field.covariance()).max())


@pytest.mark.parametrize("correlation", [-0.5, 1])
def test_fields_are_correlated_point_by_point_and_keep_their_kernel(correlation):
    kernel = uq.Exponential(1)
    fields = {
        name: uq.RandomField(kernel, POINTS, uq.normal(5, std))
        for name, std in [("c", 2), ("phi", 3)]
    }
    model = uq.Model(lambda c, phi: np.hstack([c, phi]), uq.Correlated(fields, correlation))
    both = type("Both", (), {"dimension": model.dimension, "from_normal": model.evaluate})
    exact = np.kron([[4, 6 * correlation], [6 * correlation, 9]], kernel(POINTS))
    np.testing.assert_allclose(pushed_covariance(both), exact, atol=1e-9)


def test_matched_values_have_the_wanted_correlations():
    wanted = np.array([[1, 0.6, -0.4], [0.6, 1, 0], [-0.4, 0, 1]])
    joint = uq.Correlated(
        {"a": SKEWED, "b": stats.gamma(2), "c": stats.uniform()}, wanted, match=True
    )
    nodes, weights = np.polynomial.hermite_e.hermegauss(30)
    index = np.indices((30,) * 3).reshape(3, -1)
    values = list(joint.from_normal(nodes[index].T).values())
    covariance = np.cov(values, aweights=weights[index].prod(axis=0), ddof=0)
    spread = np.sqrt(covariance.diagonal())
    np.testing.assert_allclose(covariance / np.outer(spread, spread), wanted, atol=1e-6)


def field(length):
    return uq.RandomField(uq.Exponential(length), POINTS)


@pytest.mark.parametrize(
    ("inputs", "options", "message"),
    [
        ({"a": SKEWED}, {"correlation": 0}, "two or more"),
        ({"a": SKEWED, "b": 3}, {"correlation": 0}, "b must be a distribution"),
        ({"a": SKEWED, "b": SKEWED}, {"correlation": 2}, "from -1 to 1"),
        ({"a": SKEWED, "b": SKEWED}, {"correlation": [[1, 0.2], [0, 1]]}, "symmetric"),
        ({"a": SKEWED, "b": SKEWED}, {"correlation": -0.6, "match": True}, "from -0.500 to 1"),
        ({"a": SKEWED, "b": stats.cauchy()}, {"correlation": 0, "match": True}, "finite variance"),
        (dict.fromkeys("abc", SKEWED), {"correlation": -0.9}, "contradict"),
        ({"a": field(1), "b": field(2)}, {"correlation": 0.5}, "same kernel"),
        ({"a": field(1), "b": SKEWED}, {"correlation": 0.5}, "point by point"),
    ],
)
def test_bad_input_is_named(inputs, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        uq.Correlated(inputs, **options)
