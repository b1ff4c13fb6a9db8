"""Exceedance probabilities against their thresholds, with intervals, for a logarithmic axis."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from ucqlab.estimate import Estimate
from ucqlab.plots import marks
from ucqlab.plots.style import Plot


def curve(
    thresholds: ArrayLike,
    estimates: Sequence[Estimate],
    label: str = "",
    *,
    colour: str = "Monte Carlo",
    floor: float = 1e-12,
) -> list[Plot]:
    """The marks for a curve and its 95% band. The curve ends where no failure was found, and the
    band goes on down to `floor`."""
    low, high = np.maximum(np.transpose([each.interval() for each in estimates]), floor)
    probability = [each.probability or np.nan for each in estimates]
    return [
        marks.band(thresholds, low, high, colour=colour),
        marks.line(thresholds, probability, label, colour=colour),
    ]
