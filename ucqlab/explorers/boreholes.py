"""A site investigation: each borehole shrinks the uncertainty around it."""

from typing import Any

import numpy as np
import panel as pn
import param

import ucqlab as uq
from ucqlab import plots
from ucqlab.explorers.base import Explorer, View
from ucqlab.plots import fields as pictures

_GRID = uq.Grid((80, 30), size=(40, 15), origin=(0, -15))
_STRENGTH = uq.lognormal(mean=60, cov=0.3)
_MOST_HOLES = 20


class BoreholeExplorer(Explorer):
    """Click to drill a borehole into hidden ground, and watch the uncertainty shrink."""

    title = "Drill a borehole"
    clickable = 0

    length_x = param.Selector(default=10, objects=[2, 5, 10, 20, 40], label="Horizontal length (m)")
    length_y = param.Selector(default=2, objects=[0.5, 1, 2, 4], label="Vertical length (m)")
    noise = param.Number(0.0, bounds=(0, 0.5), step=0.05, label="Noise, in the logarithm")
    reveal = param.Boolean(False, label="Show the true ground")
    holes = param.List([], precedence=-1, doc="The (column, row) of each hole's lowest cell.")

    def clicked(self, x: float, y: float) -> None:
        if x is not None and len(self.holes) < _MOST_HOLES:
            column, row = np.unravel_index(_GRID.nearest([[x, y]])[0], _GRID.shape)
            self.holes = [*self.holes, (int(column), int(row))]

    def _buttons(self) -> list[Any]:
        return [
            pn.widgets.Button(label="Start again", on_click=lambda _: self.param.update(holes=[]))
        ]

    def view(self) -> View:
        prior = uq.RandomField(uq.Exponential((self.length_x, self.length_y)), _GRID, _STRENGTH)
        truth = prior.sample(1, rng=0)[0]
        readings = truth * np.exp(
            self.noise * np.random.default_rng(1).standard_normal(truth.shape)
        )
        drilled = np.zeros(_GRID.shape, dtype=bool)
        for column, row in self.holes:
            drilled[column, row:] = True
        field = prior.condition(_GRID.points[drilled.ravel()], readings[drilled], self.noise)

        x, y = _GRID.axes
        ends = [[(x[column], 0), (x[column], y[row])] for column, row in self.holes]
        holes = plots.segments(ends or np.full((1, 2, 2), np.nan), colour="red", width=1.5)
        mean, spread = field.mean(), field.std() / field.mean()
        last = (
            (truth, "The true ground")
            if self.reveal
            else (field.sample(1, rng=2)[0], "Ground that fits the readings")
        )
        charts = [
            pictures.picture(
                _GRID,
                spread,
                "Uncertainty: click to drill to a point",
                holes,
                quantity="cov",
                limits=(0, 0.3),
                palette="Blues",
            ),
            *(
                pictures.picture(
                    _GRID, values, title, holes, quantity="Strength (kPa)", limits=(20, 120)
                )
                for values, title in [(mean, "Best estimate"), last]
            ),
        ]
        summary = (
            f"Boreholes: {len(self.holes)} of {_MOST_HOLES}. The mean cov is {spread.mean():.3f}, "
            "from 0.300 with none. The estimate's root mean square error is "
            f"{np.sqrt(np.mean((mean - truth) ** 2)):.1f} kPa."
        )
        return View(charts, summary)

    def code(self) -> str:
        return f"""\
import numpy as np

import ucqlab as uq

grid = uq.Grid({_GRID.shape}, size=(40, 15), origin=(0, -15))
kernel = uq.Exponential(length=({self.length_x}, {self.length_y}))
prior = uq.RandomField(kernel, grid, uq.lognormal(mean=60, cov=0.3))
noise, truth = {self.noise:g}, prior.sample(1, rng=0)[0]
readings = truth * np.exp(noise * np.random.default_rng(1).standard_normal(grid.shape))
drilled = np.zeros(grid.shape, dtype=bool)
for column, row in {self.holes}:
    drilled[column, row:] = True
field = prior.condition(grid.points[drilled.ravel()], readings[drilled], noise)
print(f"{{np.mean(field.std() / field.mean()):.3f}}")"""
