"""Subset simulation on two layers of soil: thresholds, samplers, and what they cost."""

from typing import Any

import numpy as np
import param

import ucqlab as uq
from ucqlab import plots
from ucqlab.explorers.base import Explorer, View
from ucqlab.plots import subset as pictures
from ucqlab.reliability.problems import two_layers, two_layers_exact

_FAILURE = 130
_BOUNDS = (40, _FAILURE - 1)
_SLIDERS = ("first", "second", "third", "fourth")
_SAMPLERS = {
    "Conditional": "conditional",
    "Metropolis-Hastings": "metropolis_hastings",
    "Gibbs": "gibbs",
    "Componentwise": "componentwise",
    "Modified Metropolis": "modified_metropolis",
}


def _settlement_at(x: float, y: float) -> int:
    return int(np.clip(two_layers(np.array([[x, y]]))[0].round(), *_BOUNDS))


class SubsetExplorer(Explorer):
    """Move the thresholds of a subset simulation, choose its sampler and step, and watch the
    levels, the chains, the cost and the interval.

    The thresholds can be dragged on the first chart; a click there fetches the nearest.
    """

    title = "Subset simulation: P(settlement > 130 mm)"
    clickable = 0

    first = param.Integer(65, bounds=_BOUNDS, label="Threshold 1 (mm)")
    second = param.Integer(80, bounds=_BOUNDS, label="Threshold 2 (mm)")
    third = param.Integer(96, bounds=_BOUNDS, label="Threshold 3 (mm)")
    fourth = param.Integer(113, bounds=_BOUNDS, label="Threshold 4 (mm)")
    sampler = param.Selector(objects=_SAMPLERS, label="Sampler")
    step = param.Number(0.5, bounds=(0.02, 1), step=0.02, label="Step")
    samples = param.Selector(
        default=500, objects=[50, 100, 200, 500, 1000], label="Samples a level"
    )
    inputs = param.Selector(objects=[2, 10, 50, 200], label="Inputs (two matter)")
    seed = param.Integer(0, bounds=(0, 50), label="Seed")
    automatic = param.Boolean(False, label="Automatic thresholds")
    adapt = param.Boolean(False, label="Adapt the step")
    single = param.Boolean(False, label="One long chain")

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        millimetres = np.linspace(40, _FAILURE, 19)
        curve = [two_layers_exact(threshold) for threshold in millimetres]
        self._exact, self._held = curve[-1], _SLIDERS[0]
        self._curve = plots.line(
            millimetres, curve, "exact", colour="exact", dash="dashed", width=1
        )

    def _options(self) -> dict[str, Any]:
        thresholds = sorted({getattr(self, name) for name in _SLIDERS})
        return {
            "above": _FAILURE,
            "thresholds": None if self.automatic else thresholds,
            "samples_per_level": self.samples,
            "sampler": self.sampler,
            "step": "adaptive" if self.adapt else round(self.step, 2),
            "chains": 1 if self.single else None,
            "rng": self.seed,
        }

    def clicked(self, x: float, y: float) -> None:
        settlement = _settlement_at(x, y)
        self._held = min(_SLIDERS, key=lambda name: abs(getattr(self, name) - settlement))
        self.param.update({self._held: settlement, "automatic": False})

    def dragged(self, x: float, y: float) -> None:
        settlement = _settlement_at(x, y)
        # Two equal thresholds are one level, and a chart that is built anew would end the drag.
        if settlement not in [getattr(self, name) for name in _SLIDERS]:
            setattr(self, self._held, settlement)

    def view(self) -> View:
        model = uq.Model(two_layers, z=uq.StandardNormal(self.inputs))
        run = uq.subset_simulation(model, **self._options())
        low, high = run.interval()
        if run.probability:
            direct = (1 - self._exact) / (self._exact * run.cov**2)
            summary = (
                f"P = {run.probability:.2g}, 95% interval [{low:.2g}, {high:.2g}], which "
                f"{'holds' if low <= self._exact <= high else 'misses'} the exact "
                f"{self._exact:.2g}. Cost: {run.calls:,} model runs; Monte Carlo would need "
                f"{float(f'{direct:.2g}'):,.0f} for the same cov of {run.cov:.2f}."
            )
        else:
            summary = (
                f"Level {len(run.levels)} got no further than {run.levels[-1].score.max():.0f} mm, "
                f"so {run.calls:,} model runs show only that P < {high:.2g}."
            )
        fractions = ", ".join(f"{level.fraction:.1%}" for level in run.levels)
        moves = ", ".join(f"{level.acceptance:.0%}" for level in run.levels[1:]) or "no chains ran"
        summary += f"\nShare passing each level: {fractions}. Moves accepted: {moves}."
        if not run.reliable:
            summary += f"\nUnreliable. {' '.join(run.notes)}"

        across = np.linspace(-6, 6, 200)
        limits = np.append(run.thresholds[:-1], _FAILURE)[:, None]
        left = limits - two_layers(np.column_stack([across, np.full(200, -np.inf)]))
        boundaries = np.log(np.maximum(left, 1e-3) / 20) / 0.35
        levels = pictures.plane(
            plots.line(across, boundaries, colour="black", dash="dashed", width=1),
            plots.line(across, boundaries[-1], colour="red"),
            *pictures.clouds([level.z for level in run.levels[:7]]),
            title="The levels. Drag a dashed threshold",
        )
        curve = pictures.exceedance_curve(
            run, self._curve, x="Threshold (mm)", y="Probability", ylim=(1e-7, 1.5)
        )
        return View([levels, pictures.traces(run, y="Settlement (mm)"), curve], summary)

    def code(self) -> str:
        options = "".join(f"    {name}={value!r},\n" for name, value in self._options().items())
        return f"""\
import ucqlab as uq
from ucqlab.reliability.problems import two_layers

model = uq.Model(two_layers, z=uq.StandardNormal({self.inputs}))
estimate = uq.subset_simulation(
    model,
{options})
print(estimate)
print(estimate.level_table())"""
