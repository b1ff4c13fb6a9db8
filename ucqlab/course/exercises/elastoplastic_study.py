"""Checks for the elastoplastic study."""

from collections.abc import Callable
from typing import Any

import numpy as np

import ucqlab as uq
from ucqlab.arguments import Floats
from ucqlab.course.exercises import answered, close, exercise, require


@exercise
def rescued_step(step: float) -> str:
    """The step in 960 dimensions that is accepted as often as 0.25 is in 240."""
    require(step < 0.25, "More inputs need a smaller step.")
    require(close(step, 0.25 * (240 / 960) ** 0.5, rel=0.03), "Keep s √d the same, not s d.")
    return "Refining the mesh slows this sampler down. Conditional sampling has no such limit."


@exercise
def yielding_share(share: float) -> str:
    """The share of soils that yield anywhere, with a mean cohesion of 50 kPa."""
    footing, rng = uq.Footing(), np.random.default_rng(0)
    kernel = uq.SeparableExponential((30, 10))
    soils = [
        uq.RandomField(kernel, footing.centres, uq.normal(mean, cov=0.2)).sample(1000, rng)
        for mean in (50e6, 50e3, 25)
    ]
    found = footing.solve(*soils).plastic.any(axis=1).mean()
    require(share <= 1, "Give a fraction, not a percentage.")
    require(
        close(share, found, error=np.sqrt(2 * found * (1 - found) / 1000)),
        "Use a mean cohesion of 50e3 Pa, and count the soils in which any point yields.",
    )
    return "Half the strength, and about forty times as many soils yield."


@exercise
def blame(function: Callable[[Floats], Any]) -> str:
    """Three fields' shares of the squared length of the failures' mean normals."""
    z = np.random.default_rng(0).standard_normal((500, 240)) + np.repeat([-0.4, 0.2, 0.1], 80)
    shares = answered(function(z.copy()))
    squares = (z.mean(axis=0) ** 2).reshape(3, 80).sum(axis=1)
    require(close(np.sum(shares), 1, rel=1e-3), "The three shares should add up to 1.")
    require(
        close(shares, squares / squares.sum(), rel=0.01),
        "Average over the failures first, then square, then add within each block of 80.",
    )
    return "A field that does not matter keeps a small share, from the noise in the mean."
