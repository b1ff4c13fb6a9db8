"""The cohesive interface: expensive runs tighten a regression, and with it a probability."""

from collections.abc import Generator
from functools import cache, lru_cache
from typing import Any

import param

import ucqlab as uq
from ucqlab import plots
from ucqlab.arguments import Floats
from ucqlab.evaluation import Event
from ucqlab.explorers.base import SlowExplorer, View
from ucqlab.mechanics.cohesive import CohesiveInterface
from ucqlab.multifidelity import MultifidelityEstimate, MultifidelityFit, Study, sample_cheap
from ucqlab.multifidelity.sampling import CheapRuns
from ucqlab.plots import multifidelity as pictures

_FINE = CohesiveInterface(100)
_SAMPLES, _PARTICLES = 40_000, 400
_BATCH, _A_PRESS, _MOST_RUNS = 5, 10, 150
_UNIT = " (×10⁻⁴)"


def _model(interface: CohesiveInterface) -> uq.Model:
    field = uq.RandomField(uq.Exponential(0.1), _FINE.centres)
    return uq.Model(interface.response, first=field, second=field).map(lambda y: 1e4 * y)


@cache
def _cheap_runs(elements: int) -> CheapRuns:
    return sample_cheap(_model(CohesiveInterface(elements, steps=100)), _SAMPLES, rng=0)


@cache
def _direct() -> Floats:
    return _model(_FINE).sample(100_000, rng=1)


class MultifidelityExplorer(SlowExplorer):
    """Run the expensive model ten times a press, and watch the regression, its noise and the
    interval tighten.

    Moving the threshold keeps the runs. The interface has 100 elements here, for speed.
    """

    title = "Accurate answers from inaccurate models"
    action = "Run the expensive model"

    threshold = param.Number(5.7, bounds=(4.5, 6.0), step=0.05, label="Threshold" + _UNIT)
    elements = param.Selector(default=10, objects=[1, 2, 5, 10, 20, 50], label="Cheap elements")
    design = param.Selector(objects=["active", "random"], label="Choice of runs")

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        self._studies: dict[tuple[int, str], tuple[Study, list[MultifidelityFit]]] = {}
        self._estimate = lru_cache(maxsize=64)(self._exceedance)

    def _study(self) -> tuple[Study, list[MultifidelityFit]]:
        """The study for these settings, and its fit after each batch."""
        key = self.elements, self.design
        if key not in self._studies:
            study = Study(
                _cheap_runs(self.elements),
                _model(_FINE),
                above=self.threshold,
                design=self.design,
                sampling="direct",
                particles=_PARTICLES,
                rng=0,
            )
            self._studies[key] = study, []
        return self._studies[key]

    @staticmethod
    def _exceedance(fit: MultifidelityFit, study: Study, threshold: float) -> MultifidelityEstimate:
        return fit.exceedance(study.cheap, above=threshold, sampling="direct")

    def _view(self, study: Study, fits: list[MultifidelityFit]) -> View:
        values = study.cheap.values
        if not fits:
            density = plots.chart(
                plots.histogram(values, bins=60),
                plots.rule(x=self.threshold, colour="red"),
                x="Cheap output x" + _UNIT,
                y="Probability density",
                title=f"{len(values):,} runs of the cheap model",
            )
            guess = (values > self.threshold).mean()
            return View(
                [density], f"No expensive run yet. The cheap model alone says P = {guess:.2g}."
            )
        shown = fits[:: -1 - len(fits) // 8][::-1]
        history = [self._estimate(fit, study, self.threshold) for fit in shown]
        last, truth = history[-1], float((_direct() > self.threshold).mean())
        low, high = last.interval(0.98)
        summary = (
            f"{last.calls} expensive runs: P = {last.probability:.2g}, with 1% and 99% quantiles "
            f"{low:.2g} and {high:.2g}. Counting {len(_direct()):,} direct runs gives {truth:.2g}."
        )
        xlim = (float(values.min()), float(values.max()))
        charts = [
            pictures.regression(
                last.fit, threshold=self.threshold, xlim=xlim, ylim=(2.3, 6.8), unit=_UNIT
            ),
            pictures.noise(last.fit, most=0.7, unit=_UNIT),
            pictures.narrowing({"posterior mean": history}, truth or None),
        ]
        return View(charts, "\n".join([summary, *last.notes]))

    def view(self) -> View:
        return self._view(*self._study())

    def run(self) -> Generator[View]:
        study, fits = self._study()
        study.event = Event(above=self.threshold)
        for _ in range(min(_A_PRESS, _MOST_RUNS - len(study.y)) // _BATCH):
            fits.append(study.run(_BATCH))
            yield self._view(study, fits)
        if len(study.y) >= _MOST_RUNS:
            view = self._view(study, fits)
            yield View(view.charts, f"{view.summary}\nThat is the most that this page will run.")

    def code(self) -> str:
        return f"""\
import ucqlab as uq
from ucqlab.mechanics.cohesive import CohesiveInterface

fine, coarse = CohesiveInterface(100), CohesiveInterface({self.elements}, steps=100)
field = uq.RandomField(uq.Exponential(0.1), fine.centres)
cheap, exact = (
    uq.Model(each.response, first=field, second=field).map(lambda y: 1e4 * y)
    for each in (coarse, fine)
)
runs = uq.multifidelity.sample_cheap(cheap, {_SAMPLES}, rng=0)
event = {{"above": {self.threshold:g}, "sampling": "direct"}}
study = uq.multifidelity.Study(
    runs, exact, **event, design="{self.design}", particles={_PARTICLES}, rng=0
)
for _ in range({len(self._study()[1]) or _A_PRESS // _BATCH}):
    fit = study.run({_BATCH})
print(fit.exceedance(runs, **event))"""
