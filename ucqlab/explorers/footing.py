"""The elastic footing: how the soil's variability sets the chance of a large settlement."""

import math
from functools import lru_cache
from typing import Any

import numpy as np
import param

import ucqlab as uq
from ucqlab import plots
from ucqlab.arguments import Floats
from ucqlab.estimate import binomial_interval
from ucqlab.explorers.base import Explorer, View
from ucqlab.plots import footing as pictures

_SAMPLES = 10_000
_LENGTHS = {str(metres): float(metres) for metres in (1, 2, 5, 10, 20, 30, 50, 100)} | {
    "∞": math.inf
}
_MILLIMETRES = np.arange(30, 181)


class FootingExplorer(Explorer):
    """One soil, its deformed mesh, and the exceedance curve of 10,000 soils.

    The normals are drawn once, so the pictures change only through the settings.
    """

    title = "The elastic footing"

    length_x = param.Selector(default=30.0, objects=_LENGTHS, label="Horizontal length (m)")
    length_y = param.Selector(default=10.0, objects=_LENGTHS, label="Vertical length (m)")
    cov = param.Number(0.2, bounds=(0.02, 0.5), step=0.02, label="cov of the modulus")
    threshold = param.Integer(80, bounds=(40, 170), label="Threshold (mm)")
    marginal = param.Selector(objects=["normal", "lognormal"], label="Distribution")
    sample = param.Integer(1, bounds=(1, 20), label="Soil shown")

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        self._footing = uq.Footing()
        self._z = np.random.default_rng(0).standard_normal((_SAMPLES, len(self._footing.centres)))
        self._solve = lru_cache(maxsize=1)(self._soils_and_settlements)

    def _soils_and_settlements(
        self, length: tuple[float, float], marginal: str, cov: float
    ) -> tuple[Floats, Floats]:
        distribution = getattr(uq, marginal)(mean=50e6, cov=cov)
        field = uq.RandomField(uq.SeparableExponential(length), self._footing.centres, distribution)
        soils = field.from_normal(self._z)
        return soils, 1e3 * self._footing.settlement(soils)

    def view(self) -> View:
        soils, settlements = self._solve((self.length_x, self.length_y), self.marginal, self.cov)
        valid = np.flatnonzero(~np.isnan(settlements))
        shown = valid[self.sample - 1]
        ordered = np.sort(settlements[valid])
        exceeding = len(valid) - ordered.searchsorted(_MILLIMETRES, side="right")
        low, high = np.transpose([binomial_interval(count, len(valid)) for count in exceeding])
        at = self.threshold - _MILLIMETRES[0]

        summary = (
            f"{exceeding[at]:,} of {len(valid):,} soils settle more than {self.threshold} mm: "
            f"P = {exceeding[at] / len(valid):.3g}, 95% interval [{low[at]:.2g}, {high[at]:.2g}]."
        )
        if discarded := _SAMPLES - len(valid):
            summary += f" Another {discarded:,} had a negative modulus and were discarded."
        exceedance = plots.chart(
            plots.band(_MILLIMETRES, np.maximum(low, 1e-6), high, colour="Monte Carlo"),
            plots.line(_MILLIMETRES, np.where(exceeding, exceeding / len(valid), np.nan)),
            plots.rule(x=self.threshold, colour="red"),
            x="Threshold u₀ (mm)",
            y="P(u > u₀)",
            title="Exceedance curve, with its 95% interval",
            log="y",
            ylim=(5e-5, 1.5),
            aspect=2,
        )
        spread = 150 * self.cov  # three standard deviations, in MPa
        displacement = self._footing.displacement(soils[shown][None])[0]
        settles = f"It settles {settlements[shown]:.1f} mm (drawn × 100)"
        limits = (max(0, 50 - spread), 50 + spread)
        return View(
            [
                pictures.soil(self._footing, soils[shown], f"Soil {self.sample}", limits),
                pictures.deformed(self._footing, displacement, settles),
                exceedance,
            ],
            summary,
        )

    def code(self) -> str:
        length = f"({self.length_x:g}, {self.length_y:g})".replace("inf", 'float("inf")')
        return f"""\
import ucqlab as uq

footing = uq.Footing()
kernel = uq.SeparableExponential(length={length})
modulus = uq.RandomField(kernel, footing.centres, uq.{self.marginal}(mean=50e6, cov={self.cov:g}))
model = uq.Model(footing.settlement, modulus=modulus)
estimate = uq.monte_carlo(
    model, above={self.threshold / 1e3:g}, samples={_SAMPLES}, rng=0, invalid="discard"
)
print(estimate)"""
