"""The capstone: how the load, the limit and the costs set a width, and a sounding's worth."""

from functools import cache
from typing import Any

import param

from ucqlab import site
from ucqlab.explorers.base import Explorer, View
from ucqlab.plots import capstone as pictures
from ucqlab.site.foundation import Worlds

_SYNTHETIC = """\
readings = site.select(site.synthetic_site(rng=0), "qc").section().thinned(0.2)
ground = site.fit_ground(readings, [0, 4, 9, 14])
foundation = site.Foundation(ground, position=50, factors=[5, 4, 4])
worlds = foundation.simulate(ground.draw(20, rng=0), 2000, rng=0)
"""


@cache
def _synthetic_worlds() -> Worlds:
    readings = site.select(site.synthetic_site(rng=0), "qc").section().thinned(0.2)
    ground = site.fit_ground(readings, [0, 4, 9, 14])
    foundation = site.Foundation(ground, position=50, factors=[5, 4, 4])
    return foundation.simulate(ground.draw(20, rng=0), 2000, rng=0)


class DesignExplorer(Explorer):
    """The cheapest width in the given `worlds`, or on the synthetic site.

    The ground is elastic, so each world is solved once and serves every setting.
    """

    title = "From soundings to a decision"

    load = param.Integer(150, bounds=(20, 400), step=10, label="Load (kN/m)")
    limit = param.Integer(50, bounds=(10, 100), step=5, label="Settlement limit (mm)")
    scatter = param.Number(0.3, bounds=(0, 0.6), step=0.05, label="Scatter of the modulus (cov)")
    width_cost = param.Integer(5, bounds=(1, 20), label="A metre of width (£1,000)")
    failure_cost = param.Integer(200, bounds=(10, 2000), step=10, label="A failure (£1,000)")

    def __init__(self, worlds: Worlds | None = None, **settings: Any) -> None:
        super().__init__(**settings)
        self._worlds = worlds

    def _design(self) -> site.Design:
        costs = 1e3 * self.width_cost, 1e3 * self.failure_cost
        return site.Design(1e3 * self.load, self.limit / 1e3, self.scatter, *costs)

    def view(self) -> View:
        worlds, design = self._worlds or _synthetic_worlds(), self._design()
        chances, costs = design.failure_chances(worlds).mean(axis=0), design.costs(worlds)
        best = costs.mean(axis=0).argmin()
        under = worlds.forecasts[:, abs(worlds.offsets).argmin()]
        value, error = site.value_of_information(costs, under)
        summary = (
            f"{'' if self._worlds else 'Synthetic site. '}The cheapest width is "
            f"{worlds.widths[best]:g} m, with a failure probability of {chances[best]:.2g}. A "
            f"new sounding under it is worth £{max(value, 0):,.0f} ± {2 * error:,.0f}."
        )
        if chances.min() > 0.5:
            summary += " No width is likely to work: this needs another kind of foundation."
        elif best in (0, len(chances) - 1):
            summary += " That width is at the end of those tried, so one beyond may be cheaper."
        charts = [
            pictures.chances(worlds.widths, {"": chances}),
            pictures.costs(worlds, design),
            pictures.sounding_values(worlds, design),
        ]
        return View(charts, summary)

    def code(self) -> str:
        worlds = "# worlds is the one that you gave the explorer\n" if self._worlds else _SYNTHETIC
        return f"""\
from ucqlab import site

{worlds}design = site.{self._design()!r}
costs = design.costs(worlds)
print(worlds.widths[costs.mean(axis=0).argmin()])
print(site.value_of_information(costs, worlds.forecasts[:, abs(worlds.offsets).argmin()]))"""
