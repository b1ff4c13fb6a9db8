import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import ucqlab as uq
from ucqlab.reliability import automatic
from ucqlab.reliability.mixture import FIRST_BLEND, fit_mixture
from ucqlab.reliability.problems import PROBLEMS


def planes(count, dimension):
    """The highest of `count` independent normals, hidden among `dimension` inputs."""
    axes = np.linalg.qr(np.random.default_rng(1).standard_normal((dimension, count)))[0]
    return uq.Model(lambda z: (z @ axes).max(axis=1), z=uq.StandardNormal(dimension))


def holds(estimate, exact, level=0.999):
    low, high = estimate.interval(level)
    return low <= exact <= high


def test_it_is_cheap_and_its_intervals_cover():
    costs, covered = [], []
    for problem in PROBLEMS.values():
        runs = [uq.failure_probability(problem.model, below=0, rng=seed) for seed in range(6)]
        errors = np.array([each.probability / problem.exact - 1 for each in runs])
        costs.append(6000 * np.mean(errors**2))
        covered += [holds(each, problem.exact, 0.95) for each in runs]
    assert max(costs) < 100  # subset simulation costs 170 to 20,000
    assert stats.gmean(costs) < 12
    assert np.mean(covered) > 0.86


def test_it_learns_each_of_several_regions_in_many_dimensions():
    estimate = uq.failure_probability(planes(5, 40), above=4, rng=0)
    assert estimate.method == "Importance sampling"
    assert estimate.cov < 0.08
    assert holds(estimate, 1 - stats.norm.cdf(4) ** 5)


def test_it_finds_every_weak_link():
    chain = uq.Model(lambda z: z.min(axis=1), z=uq.StandardNormal(60))
    estimate = uq.failure_probability(chain, below=-4.5, rng=0)
    assert estimate.cov < 0.1
    assert holds(estimate, 1 - stats.norm.cdf(4.5) ** 60)


def test_it_stays_with_subset_simulation_when_the_regions_are_too_many():
    estimate = uq.failure_probability(planes(100, 120), above=4.3, rng=0)
    assert estimate.method.startswith("Subset simulation")
    assert "does not cover" in str(estimate)
    assert holds(estimate, 1 - stats.norm.cdf(4.3) ** 100)


def test_it_needs_no_slope_at_all():
    verdict = planes(1, 4).map(lambda y: y > 4.5)
    estimate = uq.failure_probability(verdict, above=0.5, rng=0)
    assert estimate.cov < 0.1
    assert holds(estimate, stats.norm.sf(4.5))


def test_a_nan_that_cannot_matter_does_not_stop_it():
    model = uq.Model(lambda x: np.where(x < -6.5, np.nan, x), x=uq.normal(0, 1))
    estimate = uq.failure_probability(model, above=5, rng=0)
    assert estimate.invalid
    assert holds(estimate, stats.norm.sf(5))


@pytest.mark.parametrize("threshold", [0, 4])
def test_a_target_stops_it_early(threshold):
    estimate = uq.failure_probability(
        planes(1, 5), above=threshold, budget=10**6, target_cov=0.03, rng=0
    )
    assert 0.02 < estimate.cov <= 0.03
    assert estimate.calls < 6000
    assert "not reached" in str(uq.failure_probability(planes(1, 5), above=4, target_cov=1e-4))


@given(
    budget=st.integers(100, 2500),
    dimension=st.sampled_from([1, 3, 12, 60]),
    threshold=st.floats(-2, 9),
    step=st.sampled_from([1e-9, 1, 50]),
)
def test_it_never_exceeds_the_budget(budget, dimension, threshold, step):
    sizes = []

    def stepped(y):
        sizes.append(len(y))
        return np.floor((y - threshold) / step)

    model = planes(1 + dimension // 3, dimension).map(stepped)
    estimate = uq.failure_probability(model, above=-0.5, budget=budget, rng=0)
    assert sum(sizes) == estimate.calls == sum(estimate.stages.values()) <= budget
    low, high = estimate.interval()
    assert 0 <= low <= estimate.probability <= high <= 1


def test_one_seed_gives_one_answer_on_any_threads():
    found = []
    for count in (1, 2):
        with uq.threads(count):
            found.append(uq.failure_probability(planes(2, 100), above=4, rng=3).probability)
    assert found[0] == pytest.approx(found[1], rel=1e-9)


def test_a_mixtures_weights_undo_its_draws():
    rng = np.random.default_rng(0)
    z = rng.standard_normal((200, 6))
    z[np.arange(200), rng.integers(6, size=200)] = 3
    mixture = fit_mixture(
        z,
        np.full(200, 1 / 200),
        200,
        basis=np.linalg.qr(rng.standard_normal((6, 2)))[0],
        spread=1.2,
        blend=FIRST_BLEND,
        design_points=(np.ones((1, 6)), np.ones(1)),
        rng=rng,
    )
    draws = mixture.draw(40_000, rng)
    weights = mixture.weights(draws)
    assert len(mixture.shifts) == 13
    assert weights.mean() == pytest.approx(1, abs=0.03)
    np.testing.assert_allclose((weights * draws.T) @ draws / len(draws), np.eye(6), atol=0.05)


def test_what_the_cap_leaves_out_and_what_it_keeps_add_up_to_the_whole(monkeypatch):
    monkeypatch.setattr(automatic, "_CAP", 0.5)  # so low that each part is large
    monkeypatch.setattr(automatic._Run, "_learn", lambda run, learner: learner.pilot(300) and "No.")
    problem = PROBLEMS["convex"]
    runs = [uq.failure_probability(problem.model, below=0, rng=seed) for seed in range(12)]
    assert {run.method for run in runs} == {"Subset simulation with importance sampling"}
    assert np.mean([run.probability for run in runs]) == pytest.approx(problem.exact, rel=0.1)
