import numpy as np
import pytest
from scipy import optimize, stats

import ucqlab as uq
from ucqlab.reliability.problems import PROBLEMS


def test_it_is_exact_for_lognormal_strength_and_load():
    strength, load = stats.lognorm(0.1, scale=300), stats.lognorm(0.2, scale=120)
    model = uq.Model(lambda strength, load: strength - load, strength=strength, load=load)
    result = uq.form(model, below=0)
    assert result.converged
    assert result.index == pytest.approx(np.log(2.5) / np.hypot(0.1, 0.2), abs=1e-4)
    assert result.importance == pytest.approx({"strength": 0.2, "load": 0.8}, abs=2e-3)
    assert result.design_point["strength"] == pytest.approx(result.design_point["load"])
    assert uq.form(model, above=0).index == pytest.approx(-result.index)


def test_correlated_inputs_have_factors_that_do_not_depend_on_their_order():
    inputs = {"a": uq.normal(0, 1), "b": uq.normal(0, 2)}
    for order in (inputs, dict(reversed(inputs.items()))):
        result = uq.form(uq.Model(lambda a, b: a + b, uq.Correlated(order, 0.5)), above=7)
        assert result.index == pytest.approx(7 / np.sqrt(1 + 4 + 2))
        assert result.importance == pytest.approx({"a": 0.2, "b": 0.8})


@pytest.mark.parametrize("unused", [0, 6])
@pytest.mark.parametrize("name", ["product", "hyperbola", "convex", "exponentials-20"])
def test_it_agrees_with_a_general_optimiser_and_leaves_a_saddle(name, unused):
    inner = PROBLEMS[name].model
    d = inner.dimension
    boundary = {"type": "eq", "fun": lambda z: inner.evaluate(z[None])[0]}
    nearest = optimize.minimize(lambda z: z @ z, -np.linspace(1, 4, d), constraints=boundary)
    model = uq.Model(lambda z: inner.evaluate(z[:, :d]), z=uq.StandardNormal(d + unused))
    result = uq.form(model, below=0)
    assert result.converged
    assert result.index == pytest.approx(np.sqrt(nearest.fun), abs=5e-4)


def test_a_search_that_does_not_converge_says_so():
    steps = uq.Model(lambda x: np.floor(3.5 - x) + 0.5, x=uq.normal(0, 1))
    kinked = uq.form(PROBLEMS["corner"].model, below=0)
    for result in (uq.form(steps, below=0), kinked):
        assert not result.converged
        assert not result.reliable
        assert "did not converge" in str(result)


def test_it_steps_back_from_a_nan_beyond_the_boundary():
    model = uq.Model(lambda x: np.where(x > 4, np.nan, np.exp(x)), x=uq.normal(0, 1))
    assert uq.form(model, above=np.exp(3)).index == pytest.approx(3)
