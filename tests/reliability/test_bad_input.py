"""Models that trip estimators up, through every estimator."""

import functools
import pickle

import numpy as np
import pytest
from scipy import stats

import ucqlab as uq

SAMPLERS = {
    "monte_carlo": functools.partial(uq.monte_carlo, samples=100_000, rng=0),
    "subset_simulation": functools.partial(uq.subset_simulation, rng=0),
    "importance_sampling": functools.partial(uq.importance_sampling, samples=4000, rng=0),
    "failure_probability": functools.partial(uq.failure_probability, rng=0),
}
ESTIMATORS = SAMPLERS | {"form": uq.form}
every_sampler = pytest.mark.parametrize("run", SAMPLERS.values(), ids=SAMPLERS)
every_estimator = pytest.mark.parametrize("run", ESTIMATORS.values(), ids=ESTIMATORS)


def of_x(function):
    return uq.Model(function, x=uq.normal(0, 1))


def agrees(estimate, exact):
    if estimate.method == "FORM":
        return estimate.probability == pytest.approx(exact, rel=1e-3)
    low, high = estimate.interval(0.999)
    return low <= exact <= high < 10 * exact


@every_estimator
@pytest.mark.parametrize(
    "g", [lambda x: np.minimum(1, 3.5 - x), lambda x: np.floor(3.5 - x) + 0.5], ids=["cap", "steps"]
)
def test_ties_do_not_bias_it(run, g):
    assert agrees(run(of_x(g), below=0), stats.norm.sf(3.5))


@every_estimator
@pytest.mark.parametrize("g", [lambda x: 1 + x**2, lambda x: 1 + 0 * x], ids=["bowl", "flat"])
def test_with_no_failure_it_gives_only_a_bound(run, g):
    estimate = run(of_x(g), below=0)
    assert not estimate.probability > 0
    assert estimate.interval()[0] == 0 < estimate.interval()[1]
    assert str(estimate).startswith("No failure found")


@every_estimator
def test_certain_failure_has_probability_one(run):
    estimate = run(of_x(lambda x: x - 5000), below=0)
    assert estimate.probability == estimate.interval()[1] == 1
    assert 0.99 < estimate.interval()[0] < 1 or estimate.method == "FORM"


@every_estimator
def test_nan_raises_with_the_count_and_an_input(run):
    with pytest.raises(ValueError, match=r"NaN in [\d,]+ of [\d,]+ runs.* x=[3-9]\.\d*"):
        run(of_x(lambda x: np.where(x > 3, np.nan, 3.5 - x)), below=0)


@every_sampler
def test_nan_can_count_as_failure(run):
    model = of_x(lambda x: np.where(x > 3, np.nan, 3.5 - x))
    estimate = run(model, below=0, invalid="count_as_failure")
    assert agrees(estimate, stats.norm.sf(3))
    assert f"{estimate.invalid:,} runs returned NaN" in str(estimate)


@every_sampler
def test_discarding_gives_the_probability_among_valid_runs(run):
    estimate = run(of_x(lambda x: np.where(x < -0.1, np.nan, x)), above=2, invalid="discard")
    assert agrees(estimate, stats.norm.sf(2) / stats.norm.sf(-0.1))
    assert estimate.interval()[0] > stats.norm.sf(2)


@every_sampler
def test_infinity_is_compared_like_any_other_value(run):
    model = of_x(lambda x: np.select([x > 3, x < -1], [-np.inf, np.inf], 3.5 - x))
    assert agrees(run(model, below=0), stats.norm.sf(3))


@every_estimator
@pytest.mark.parametrize("wrong", [lambda z: z, np.sum, lambda z: z.sum(axis=0), lambda z: z[0]])
def test_a_wrong_shape_shows_the_shape_wanted(run, wrong):
    with pytest.raises(ValueError, match=r"(shape|sample,) \(\d+,\)"):
        run(uq.Model(lambda z: wrong(z), z=uq.StandardNormal(16)), above=3)


@every_estimator
def test_changing_the_input_in_place_changes_nothing(run):
    def careless(z):
        z *= 2
        return z.sum(axis=1)

    first, second = (
        run(uq.Model(function, z=uq.StandardNormal(2)), above=8)
        for function in (careless, lambda z: (2 * z).sum(axis=1))
    )
    assert first.probability == second.probability > 0


@pytest.mark.parametrize(
    "run",
    [
        functools.partial(uq.monte_carlo, samples=20),
        functools.partial(uq.subset_simulation, samples_per_level=20),
        functools.partial(uq.importance_sampling, samples=20),
        functools.partial(uq.failure_probability, budget=100),
    ],
    ids=SAMPLERS,
)
def test_a_tiny_run_has_a_wide_enough_interval(run):
    limits = [run(of_x(lambda x: x), above=2.5, rng=seed).interval() for seed in range(60)]
    assert sum(low <= stats.norm.sf(2.5) <= high for low, high in limits) >= 52


@every_sampler
def test_stored_failures_are_physical_and_give_their_response(run):
    def margin(strength, load):
        return strength - load

    model = uq.Model(margin, strength=uq.lognormal(300, cov=0.1), load=stats.gumbel_r(150, 15))
    failures = pickle.loads(pickle.dumps(run(model, below=0))).failures
    assert len(failures) > 10
    assert (failures.response <= 0).all()
    np.testing.assert_allclose(margin(**failures.inputs), failures.response)


@every_estimator
def test_unused_inputs_change_nothing(run):
    model = uq.Model(lambda x, unused: x, x=uq.normal(0, 1), unused=uq.StandardNormal(6))
    assert agrees(run(model, above=3), stats.norm.sf(3))


@every_estimator
def test_a_misspelt_keyword_is_an_error(run):
    with pytest.raises(TypeError, match="abov"):
        run(of_x(lambda x: x), abov=3)


@every_estimator
@pytest.mark.parametrize("threshold", [2.5, 1e6])
def test_it_prints_plots_and_tabulates(run, threshold):
    estimate = run(
        uq.Model(lambda **x: np.tanh(x["<b>$"] / 9) * 9, **{"<b>$": uq.normal(0, 1)}),
        above=threshold,
    )
    (row,) = estimate.to_frame().to_dict("records")
    assert (row["low"], row["high"], row["calls"]) == (*estimate.interval(), estimate.calls)
    assert f"y &gt; {threshold:g}" in estimate._repr_html_()
    assert estimate.plot()._repr_png_().startswith(b"\x89PNG")
