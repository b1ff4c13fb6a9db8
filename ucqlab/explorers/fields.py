"""Random fields: their kernel and marginal, and their Karhunen-Loève expansion."""

from functools import lru_cache
from typing import Any

import numpy as np
import param
from scipy import stats

import ucqlab as uq
from ucqlab import plots
from ucqlab.explorers.base import Explorer, View
from ucqlab.fields.circulant import on_torus
from ucqlab.fields.karhunen_loeve import KarhunenLoeve
from ucqlab.marginals import Marginal
from ucqlab.plots import fields as pictures

_KERNELS = [
    "SquaredExponential",
    "Matern",
    "Exponential",
    "SeparableExponential",
    "RationalQuadratic",
]
_MARGINALS = {
    "normal": ("norm", 0),
    "lognormal": ("lognorm", 0.5),
    "gamma": ("gamma", 1),
    "skew-normal": ("skewnorm", -4),
    "uniform": ("uniform", 0),
}
_GRID, _TORUS = uq.Grid((120, 60), size=(10, 5)), (640, 540)
_COARSE = uq.Grid((30, 15), size=(10, 5))


class FieldExplorer(Explorer):
    """A random field that morphs as you change its lengths, angle, kernel and marginal.

    The normals, and the torus that they lie on, stay the same for all settings.
    """

    title = "A random field"

    length_x = param.Number(2.0, bounds=(0.2, 10), step=0.1, label="First length (m)")
    length_y = param.Number(1.0, bounds=(0.2, 5), step=0.1, label="Second length (m)")
    angle = param.Integer(0, bounds=(-90, 90), step=5, label="Angle (°)")
    kernel = param.Selector(objects=_KERNELS, label="Kernel")
    marginal = param.Selector(objects=list(_MARGINALS), label="Marginal")
    seed = param.Integer(0, bounds=(0, 20), label="Seed")

    def view(self) -> View:
        kernel = getattr(uq, self.kernel)((self.length_x, self.length_y), angle=self.angle)
        family, parameter = _MARGINALS[self.marginal]
        marginal = Marginal(getattr(stats, family)(parameter))
        generator = on_torus(kernel, _GRID, _TORUS)
        z = np.random.default_rng(self.seed).standard_normal((1, generator.dimension))
        values = marginal.from_score(generator.apply(z)).reshape(_GRID.shape)

        low, high = marginal.from_score(np.array([-3.0, 3.0]))
        edges = np.linspace(low, high, 41)
        density = np.histogram(values, edges)[0] / values.size / np.diff(edges)
        correlation = kernel([[5, 2.5]], _GRID.points).reshape(_GRID.shape)
        along, across = kernel.scale_of_fluctuation
        summary = (
            f"The scales of fluctuation are {along:.2f} m and {across:.2f} m. This sample's "
            f"mean is {values.mean():.2f}, the marginal's {marginal.distribution.mean():.2f}."
        )
        if generator.error > 1e-10:
            summary += (
                f" Keeping the noise fixed costs a covariance error of {generator.error:.0e};"
                " uq.RandomField has none."
            )
        spread = plots.chart(
            plots.bars(edges, density, "this sample"),
            plots.line(edges, marginal.distribution.pdf(edges), "marginal", colour="exact"),
            x="Value",
            y="Probability density",
            title="The values in the picture",
            aspect=2,
        )
        charts = [
            pictures.picture(_GRID, values, "One sample", limits=(low, high)),
            pictures.picture(
                _GRID, correlation, "Correlation with the centre", quantity="ρ", limits=(0, 1)
            ),
            spread,
        ]
        return View(charts, summary)

    def code(self) -> str:
        family, parameter = _MARGINALS[self.marginal]
        return f"""\
import numpy as np
from scipy import stats

import ucqlab as uq
from ucqlab.fields.circulant import on_torus
from ucqlab.marginals import Marginal

kernel = uq.{self.kernel}(length=({self.length_x:g}, {self.length_y:g}), angle={self.angle})
grid, marginal = uq.Grid({_GRID.shape}, size=(10, 5)), stats.{family}({parameter})
field = uq.RandomField(kernel, grid, marginal)  # for your own work: field.sample(100, rng=0)

generator = on_torus(kernel, grid, {_TORUS})  # for this picture, which morphs
z = np.random.default_rng({self.seed}).standard_normal((1, generator.dimension))
print(kernel.scale_of_fluctuation, Marginal(marginal).from_score(generator.apply(z)).mean())"""


@lru_cache(maxsize=4)
def _expansion(kernel: str, length: float) -> Any:
    given = getattr(uq, kernel)(length), _COARSE
    return uq.RandomField(*given, method="karhunen_loeve", terms=len(_COARSE)).generator


class ExpansionExplorer(Explorer):
    """How many Karhunen-Loève terms does a field need? Add them one by one."""

    title = "Karhunen-Loève terms"

    terms = param.Selector(
        default=10, objects=[*range(1, 11), 15, 20, 30, 50, 100, 200, 450], label="Terms"
    )
    length = param.Selector(default=2, objects=[0.5, 1, 2, 5, 10], label="Length (m)")
    kernel = param.Selector(default="Matern", objects=_KERNELS, label="Kernel")

    def view(self) -> View:
        expansion: KarhunenLoeve = _expansion(self.kernel, self.length)
        parts = expansion.root * np.random.default_rng(0).standard_normal(len(_COARSE))
        kept = expansion.eigenvalues.cumsum() / expansion.eigenvalues.sum()
        mode = expansion.modes[:, self.terms - 1].reshape(_COARSE.shape)
        largest = abs(mode).max()
        curve = plots.chart(
            plots.line(np.arange(1, len(kept) + 1), kept),
            plots.points(self.terms, kept[self.terms - 1], colour="red", size=8),
            x="Terms",
            y="Share of the variance kept",
            log="x",
            ylim=(0, 1.05),
            aspect=2,
        )
        charts = [
            pictures.scores(_COARSE, parts[:, :count].sum(axis=1).reshape(_COARSE.shape), title)
            for count, title in [
                (self.terms, f"Terms 1 to {self.terms}"),
                (len(kept), f"All {len(kept)} terms"),
            ]
        ]
        charts.append(
            pictures.picture(
                _COARSE,
                mode,
                f"Mode {self.terms}",
                limits=(-largest, largest),
                palette=pictures.SIGNED,
            )
        )
        summary = (
            f"Stopping at term {self.terms} loses {1 - kept[self.terms - 1]:.1%} of the variance. "
            f"To keep 95% takes {kept.searchsorted(0.95) + 1}."
        )
        return View([*charts, curve], summary)

    def code(self) -> str:
        return f"""\
import ucqlab as uq

kernel, grid = uq.{self.kernel}(length={self.length}), uq.Grid({_COARSE.shape}, size=(10, 5))
field = uq.RandomField(kernel, grid, method="karhunen_loeve", terms={self.terms})
print(f"{{field.variance_lost:.1%}}")"""
