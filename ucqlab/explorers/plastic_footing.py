"""The Mohr-Coulomb footing: raise the load, and watch the plastic zone grow."""

from functools import lru_cache
from typing import Any

import numpy as np
import param

import ucqlab as uq
from ucqlab import plots
from ucqlab.explorers.base import Explorer, View
from ucqlab.mechanics.footing import FootingState
from ucqlab.plots import plasticity as pictures

_MOST_KPA = 700
_MOST_MILLIMETRES = 1000


@lru_cache(maxsize=8)
def _footing(kilopascals: int, element: str) -> uq.Footing:
    return uq.Footing(pressure=1e3 * kilopascals, element=element, refine=2)


@lru_cache(maxsize=1)
def _soil_and_path(
    element: str, cohesion: int, friction_angle: int, cov: float, sample: int
) -> tuple[Any, FootingState]:
    footing, values = _footing(_MOST_KPA, element), 1e3 * cohesion
    scatter = np.ones((1, len(footing.centres)))
    if cov > 0:
        kernel = uq.SeparableExponential(length=(30, 10))
        field = uq.RandomField(kernel, footing.centres, uq.lognormal(mean=1, cov=cov))
        scatter = field.sample(1, rng=sample)
    return values * scatter, footing.load_path(50e6, values * scatter, friction_angle)


class PlasticFootingExplorer(Explorer):
    """One soil of random cohesion: its plastic zone at a chosen load, and its whole load curve."""

    title = "The plastic footing"

    pressure = param.Integer(200, bounds=(20, _MOST_KPA), step=20, label="Load (kPa)")
    cohesion = param.Integer(30, bounds=(10, 100), step=5, label="Mean cohesion (kPa)")
    friction_angle = param.Integer(25, bounds=(0, 35), step=5, label="Friction angle (°)")
    cov = param.Number(0.2, bounds=(0, 0.6), step=0.1, label="cov of the cohesion")
    sample = param.Integer(1, bounds=(1, 20), label="Soil shown")
    element = param.Selector(objects={"B-bar": "b-bar", "plain": "plain"}, label="Element")

    def view(self) -> View:
        soil, path = _soil_and_path(
            self.element, self.cohesion, self.friction_angle, self.cov, self.sample
        )
        footing = _footing(self.pressure, self.element)
        state = footing.solve(50e6, soil, self.friction_angle)
        millimetres, elastic = 1e3 * state.settlement[0], 1e3 * footing.settlement(50e6)[0]
        if np.isnan(millimetres):
            raise ValueError("This solve did not converge; try another load.")

        summary = f"At {self.pressure} kPa the footing "
        if np.isinf(millimetres):
            summary += "has collapsed."
        else:
            summary += f"settles {millimetres:.1f} mm; on elastic soil, {elastic:.1f} mm."
        if path.plastic.any():
            summary += f" The soil first yields at {path.pressure[0] / 1e3:.0f} kPa."
        if np.isinf(path.settlement[-1]):
            summary += f" It collapses at {path.pressure[-1] / 1e3:.0f} kPa."
        elif np.isfinite(path.settlement[-1]):
            summary += f" It still stands at {_MOST_KPA} kPa."
        curve = plots.chart(
            plots.line(
                [0, elastic * _MOST_KPA / self.pressure], [0, _MOST_KPA], "elastic", colour="grey"
            ),
            pictures.load_curve(path, "Mohr-Coulomb"),
            plots.points(
                min(millimetres, _MOST_MILLIMETRES), state.pressure / 1e3, colour="red", size=9
            ),
            x="Settlement (mm)",
            y="Load (kPa)",
            title="The dot marks this load",
            xlim=(0, 1.02 * _MOST_MILLIMETRES),
            ylim=(0, 1.02 * _MOST_KPA),
            legend="bottom_right",
        )
        yielded = f"{state.plastic.sum()} of {state.plastic.size:,} points have yielded"
        zone = pictures.zone(footing, state.plastic[0], yielded)
        return View([zone, curve, pictures.cohesion(footing, soil, f"Soil {self.sample}")], summary)

    def code(self) -> str:
        mean = f"{self.cohesion}e3"
        soil = f"""\
kernel = uq.SeparableExponential(length=(30, 10))
field = uq.RandomField(kernel, footing.centres, uq.lognormal(mean={mean}, cov={self.cov:g}))
cohesion = field.sample(1, rng={self.sample})"""
        return f"""\
import ucqlab as uq

footing = uq.Footing(pressure={self.pressure}e3, element="{self.element}", refine=2)
{soil if self.cov > 0 else f"cohesion = {mean}"}
state = footing.solve(modulus=50e6, cohesion=cohesion, friction_angle={self.friction_angle})
print(state.settlement, state.plastic.sum())"""
