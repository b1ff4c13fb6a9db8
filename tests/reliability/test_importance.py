import numpy as np
import pytest
from scipy import stats

import ucqlab as uq

X = uq.Model(lambda x: x, x=uq.normal(0, 1))


def test_its_cov_is_the_textbook_one_for_a_plane():
    estimate = uq.importance_sampling(X, above=4, samples=50_000, defensive=0, rng=0)
    exact = stats.norm.sf(4)
    variance = np.exp(4**2) * stats.norm.sf(8) / exact**2 - 1
    assert estimate.cov == pytest.approx(np.sqrt(variance / 50_000), rel=0.03)
    assert estimate.probability == pytest.approx(exact, rel=4 * estimate.cov)
    assert estimate.calls == 50_000 + uq.form(X, above=4).calls


@pytest.mark.parametrize(("centre", "regions"), [([4], 1), ([[4], [-4]], 2)])
def test_it_sees_the_regions_that_it_is_centred_on(centre, regions):
    options = {"samples": 4000, "centre": centre, "spread": 1.2, "rng": 0}
    low, high = uq.importance_sampling(X.map(abs), above=4, **options).interval(0.999)
    assert low < regions * stats.norm.sf(4) < high < 1.5 * low


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"centre": [1, 2]}, r"centre must .*\(1,\)"),
        ({"centre": [3e8]}, "physical units"),
        ({"spread": 0}, "spread"),
        ({"defensive": 2}, "defensive"),
    ],
)
def test_bad_input_is_named(options, message):
    with pytest.raises(ValueError, match=message):
        uq.importance_sampling(X, above=3, samples=10, **options)
