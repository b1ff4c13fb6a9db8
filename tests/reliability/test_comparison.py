import numpy as np
import pandas as pd
from scipy import stats

import ucqlab as uq
from ucqlab.reliability import comparison

MODEL = uq.Model(lambda z: z[:, 0], z=uq.StandardNormal(3))
THRESHOLDS = [0.5, 1.5, 2.5]


def test_the_table_charges_each_threshold_for_its_own_levels():
    run = uq.subset_simulation(
        MODEL,
        above=2.5,
        thresholds=THRESHOLDS,
        samples_per_level=[5000, 4000],
        count="calls",
        rng=0,
        **comparison.THESIS_SAMPLERS["Gibbs"],
    )
    table = pd.concat(
        [
            comparison.direct_rows(MODEL, THRESHOLDS, 30_000, rng=0),
            comparison.subset_rows("Gibbs", run, THRESHOLDS, first=5000),
        ]
    )
    final = comparison.final_rows(pd.DataFrame(comparison.compact(table)))
    assert final.calls["Gibbs"].tolist() == [5000, 9000, 13_000]
    assert (final.calls["Monte Carlo"] == 30_000).all()
    exact = np.tile(stats.norm.sf(THRESHOLDS), 2)
    assert (abs(final.probability / exact - 1) < 4 * final["cov"]).all()
    binomial = np.sqrt((1 - exact[:3]) / (30_000 * exact[:3]))
    np.testing.assert_allclose(final["cov"]["Monte Carlo"], binomial, rtol=0.15)
