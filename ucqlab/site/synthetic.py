"""A made-up site whose true parameters are known, for lessons and for checking the fit."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ucqlab import arguments
from ucqlab.arguments import Seed
from ucqlab.fields.kernels import Exponential
from ucqlab.fields.random_field import RandomField


@dataclass(frozen=True)
class Stratum:
    """A level layer in which ln(cone resistance in MPa) is ln(`median`) + `std` × a field."""

    name: str
    top: float
    bottom: float
    median: float
    std: float
    horizontal: float
    vertical: float


STRATA = (
    Stratum("clay", 0, 4, median=1.2, std=0.35, horizontal=15, vertical=0.4),
    Stratum("silty sand", 4, 9, median=6, std=0.3, horizontal=12, vertical=0.3),
    Stratum("dense sand", 9, 14, median=22, std=0.2, horizontal=20, vertical=0.5),
)
NOISE = 0.08
SPACING = 0.1


def synthetic_site(
    distances: Sequence[float] = (0, 4, 12, 30, 72, 80), rng: Seed = None
) -> pd.DataFrame:
    """Synthetic cone soundings at these distances along a line, as `read_site` would give them.

    The ground is `STRATA`, with exponential kernels. It is read every 0.1 m, with 8% noise.
    """
    rng, along = arguments.generator(rng), arguments.finite("distances", distances).ravel()
    layers = []
    for stratum in STRATA:
        depths = np.arange(stratum.top + SPACING / 2, stratum.bottom, SPACING).round(3)
        points = np.column_stack([along.repeat(len(depths)), np.tile(depths, len(along))])
        field = RandomField(Exponential((stratum.horizontal, stratum.vertical)), points)
        logs = stratum.std * field.sample(1, rng)[0] + NOISE * rng.standard_normal(len(points))
        columns = {
            "sounding": [f"synthetic {i + 1}" for i in range(len(along)) for _ in depths],
            "x": 1000 + 0.8 * points[:, 0],
            "y": 2000 + 0.6 * points[:, 0],
            "depth": points[:, 1],
            "cone_resistance": stratum.median * np.exp(logs),
        }
        layers.append(pd.DataFrame(columns))
    table = pd.concat(layers).sort_values(["x", "depth"], ignore_index=True)
    table.attrs["units"] = {"x": "m", "y": "m", "depth": "m", "cone_resistance": "MPa"}
    return table
