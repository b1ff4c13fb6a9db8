"""Estimators side by side at fixed thresholds, as in Green (2018, section 4.3).

Each run becomes rows of one small table, which is all that the figures need: `method`,
`threshold`, `size` (model runs a level), `calls` and `seconds` (on all the levels so far),
`probability`, and the 95% interval `low` to `high`.
"""

import time
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from ucqlab.arguments import Seed
from ucqlab.estimate import binomial_interval
from ucqlab.model import Model
from ucqlab.reliability.direct import monte_carlo
from ucqlab.reliability.subset import SubsetEstimate

COLUMNS = ["method", "threshold", "size", "calls", "seconds", "probability", "low", "high"]

THESIS_SAMPLERS: dict[str, dict[str, Any]] = {
    "Metropolis-Hastings": {"sampler": "metropolis_hastings", "chains": 1},
    "Gibbs": {"sampler": "gibbs", "chains": 1},
    "componentwise": {"sampler": "componentwise", "chains": 1},
}
"""The options of `subset_simulation` for the thesis's three samplers."""

ALL_SAMPLERS = THESIS_SAMPLERS | {
    "modified Metropolis": {"sampler": "modified_metropolis"},
    "conditional": {"sampler": "conditional"},
}
"""With two that the thesis does not try, each with many chains as its authors run it."""


def direct_rows(model: Model, thresholds: Sequence[float], samples: int, rng: Seed) -> pd.DataFrame:
    """Run direct Monte Carlo, discarding NaN as the thesis does, and tabulate its progress."""
    model.sample(16, rng=0)  # so that compiling is not timed
    started = time.perf_counter()
    found = monte_carlo(model, above=thresholds, samples=samples, rng=rng, invalid="discard")
    each = (time.perf_counter() - started) / samples
    rows = [
        ("Monte Carlo", threshold, runs, runs, each * runs, k / runs, *binomial_interval(k, runs))
        for threshold, estimate in zip(thresholds, found, strict=True)
        for runs, k in estimate.history.tolist()
        if runs >= samples / 1001
    ]
    return pd.DataFrame(rows, columns=COLUMNS)


def subset_rows(
    method: str, estimate: SubsetEstimate, thresholds: Sequence[float], first: int | None = None
) -> pd.DataFrame:
    """Tabulate a finished run. A single chain is also wound back, and has the thesis's interval.

    `first` holds the first level at that many runs, where by default it grows with the others.
    """
    single = all(level.chains == 1 for level in estimate.levels[1:])
    size = estimate.levels[-1].calls
    sizes = np.unique(np.geomspace(max(size / 100, 100), size, 13).round().astype(int)).tolist()
    rows = []
    for calls in sizes if single else [size]:
        so_far = estimate.after(calls, first=first)
        for threshold in thresholds:
            at = so_far.at(threshold)
            seconds = sum(level.seconds for level in at.levels)
            interval = at.thesis_interval() if single else at.interval()
            rows.append((method, threshold, calls, at.calls, seconds, at.probability, *interval))
    return pd.DataFrame(rows, columns=COLUMNS)


def final_rows(table: pd.DataFrame) -> pd.DataFrame:
    """Each method's last row at each threshold, with the `cov` that its interval implies."""
    last = table.drop_duplicates(["method", "threshold"], keep="last")
    cov = (last.high - last.low) / (2 * 1.96 * last.probability)
    return last.assign(cov=cov).set_index(["method", "threshold"]).sort_index()


def compact(table: pd.DataFrame) -> dict[str, list[Any]]:
    """A table as plain lists, to four figures, for a recording. `pd.DataFrame` reads it back."""
    short = table.map(lambda cell: float(f"{cell:.4g}") if isinstance(cell, float) else cell)
    return dict(short.to_dict("list"))
