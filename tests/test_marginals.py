import numpy as np
import pytest
from scipy import stats

import ucqlab as uq
from ucqlab.marginals import Marginal


@pytest.mark.parametrize("family", [uq.normal, uq.lognormal])
@pytest.mark.parametrize("spread", [{"std": 270}, {"cov": 0.54}])
def test_the_moments_are_the_ones_asked_for(family, spread):
    distribution = family(mean=500, **spread)
    assert (distribution.mean(), distribution.std()) == pytest.approx((500, 270))


@pytest.mark.parametrize(
    "distribution",
    [stats.norm(2, 3), stats.lognorm(0.4, 1, 2), stats.lognorm(s=0.4), stats.gamma(2)],
)
def test_scores_keep_their_probability_in_both_tails(distribution):
    scores, to_values = np.array([0.1, 3, 9]), Marginal(distribution).from_score
    np.testing.assert_allclose(distribution.sf(to_values(scores)), stats.norm.sf(scores), 1e-8)
    np.testing.assert_allclose(distribution.cdf(to_values(-scores)), stats.norm.sf(scores), 1e-8)


@pytest.mark.parametrize(
    ("options", "message"),
    [({}, "std= and cov="), ({"std": 1, "cov": 1}, "exactly one"), ({"cov": -1}, "cov")],
)
def test_a_bad_spread_is_named(options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        uq.lognormal(1, **options)
