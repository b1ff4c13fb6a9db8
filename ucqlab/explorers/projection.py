"""Projection: how well a few basis functions stand in for a whole function."""

from typing import Any

import numpy as np
import param

from ucqlab import plots
from ucqlab.explorers.base import Explorer, View
from ucqlab.galerkin import bases

_X = np.linspace(0, 1, 501)
_MOST = 30
_FUNCTIONS = {
    "sag under a uniform load": (lambda x: 4 * x * (1 - x), "4 * x * (1 - x)"),
    "sag under a point load": (
        lambda x: np.minimum(x / 0.3, (1 - x) / 0.7),
        "np.minimum(x / 0.3, (1 - x) / 0.7)",
    ),
    "two soil layers": (lambda x: np.where(x < 0.4, 1.0, 0.4), "np.where(x < 0.4, 1.0, 0.4)"),
    "smooth hill": (lambda x: np.exp(-30 * (x - 0.6) ** 2), "np.exp(-30 * (x - 0.6) ** 2)"),
}


class ProjectionExplorer(Explorer):
    """A function, its best approximation on a basis, and the weights that make it."""

    title = "A function as a vector"

    size = param.Integer(4, bounds=(2, _MOST), label="Basis functions")
    basis = param.Selector(objects=["sines", "polynomials", "hats"], label="Basis")
    function = param.Selector(default="two soil layers", objects=list(_FUNCTIONS), label="Function")

    def view(self) -> View:
        function: Any = _FUNCTIONS[self.function][0]
        basis = getattr(bases, self.basis)(self.size)
        weights = bases.project(function, basis)
        parts = basis(_X)[0] * weights
        error = np.sqrt(np.mean((parts.sum(axis=1) - function(_X)) ** 2))
        fit = plots.chart(
            plots.line(_X, parts.T, "its parts", colour="grey", width=1, alpha=0.6),
            plots.line(_X, function(_X), "function", colour="exact", dash="dashed"),
            plots.line(_X, parts.sum(axis=1), "projection"),
            x="x",
            y="Value",
            ylim=(-0.5, 1.7),
        )
        coordinates = plots.chart(
            plots.bars(np.arange(self.size + 1) + 0.5, weights),
            x="Basis function k",
            y="Weight",
            title="The function's coordinates",
        )
        return View([fit, coordinates], f"The root mean square error is {error:.3g}.")

    def code(self) -> str:
        return f"""\
import numpy as np

from ucqlab.galerkin import bases

print(bases.project(lambda x: {_FUNCTIONS[self.function][1]}, bases.{self.basis}({self.size})))"""
