"""A residual as a probability: where each method puts its samples, and what it concludes."""

from collections.abc import Callable, Container, Generator
from functools import lru_cache
from typing import Any

import numpy as np
import param
from scipy import stats

from ucqlab import gibbs, plots
from ucqlab.explorers.base import SlowExplorer, View
from ucqlab.plots import gibbs as pictures

_SAMPLES, _STEPS = 4000, 1500
_WINDOW = (-2 * np.pi, 2 * np.pi)
_CALLS = {
    "forward": "gibbs.forward(problem, {n}, rng=0)",
    "likelihood-weighted": "gibbs.likelihood_weighted(gibbs.forward(problem, {n}, rng=0))",
    "importance sampling": "gibbs.importance_sampling(problem, {proposal}, {n}, rng=0)",
    "joint sampling": "gibbs.joint_sampling(problem, {n}, rng=0)",
    "Metropolis-Hastings": "gibbs.metropolis_hastings(problem, {steps}, step={step}, rng=0)",
    "tempering": "gibbs.tempering(problem, {n}, split={threshold}, rng=0)",
}
_CHAINS = ("Metropolis-Hastings", "tempering")


@lru_cache(maxsize=4)
def _problem(name: str, spread: float, beta: float, normalise: str) -> Any:
    return getattr(gibbs.examples, name)(spread, beta=beta, normalise=normalise)


class GibbsExplorer(SlowExplorer):
    """One method's samples on the energy surface, and every method's answer beside quadrature."""

    title = "Solving as inference"
    action = "Add the two chain methods"

    beta = param.Selector(default=1.0, objects=[0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0], label="β")
    spread = param.Number(1.0, bounds=(0.2, 2), step=0.1, label="Spread of the input")
    threshold = param.Number(1.0, bounds=(-4, 4), step=0.25, label="Threshold")
    residual = param.Selector(objects=["unimodal", "bimodal", "bird"], label="Residual")
    method = param.Selector(objects=list(_CALLS), label="Samples shown")
    normalise = param.Selector(
        objects={"for each x": "each", "once, over x and y": "joint"}, label="Normalise"
    )
    step = param.Selector(default=1.0, objects=[0.1, 0.3, 1.0, 3.0], label="The chains' step")

    def _draws(self, problem: gibbs.Problem, methods: Container[str]) -> dict[str, gibbs.Draws]:
        minima, step, split = gibbs.forward(problem, _SAMPLES, rng=0), self.step, self.threshold
        proposal = stats.norm(0, 1.5 * self.spread), stats.norm(self.threshold, 3)
        calls: list[Callable[[], gibbs.Draws]] = [
            lambda: minima,
            lambda: gibbs.likelihood_weighted(minima),
            lambda: gibbs.importance_sampling(problem, proposal, _SAMPLES, rng=0),
            lambda: gibbs.joint_sampling(problem, _SAMPLES, rng=0),
            lambda: gibbs.metropolis_hastings(problem, _STEPS, step=step, rng=0),
            lambda: gibbs.tempering(problem, _SAMPLES, split=split, rng=0),
        ]
        return {name: call() for name, call in zip(_CALLS, calls, strict=True) if name in methods}

    def view(self) -> View:
        return self._compare([name for name in _CALLS if name not in _CHAINS] + [self.method])

    def run(self) -> Generator[View]:
        yield self._compare(_CALLS)

    def _compare(self, methods: Container[str]) -> View:
        problem = _problem(self.residual, self.spread, self.beta, self.normalise)
        exact = gibbs.quadrature(problem, above=self.threshold)
        draws = self._draws(problem, methods)
        estimates = {name: each.estimate(above=self.threshold) for name, each in draws.items()}
        shown = draws[self.method]
        every = slice(None, None, 7)  # shares no factor with the number of chains or populations
        surface = pictures.surface(
            problem,
            plots.points(shown.x[every], shown.y[every], colour="red", size=2.5, alpha=0.6),
            plots.rule(y=self.threshold),
            x=_WINDOW,
            y=_WINDOW,
            show="joint energy",
            span=30,
            title=f"Samples of {self.method}",
        )
        # On the axis, 0 is drawn at the floor.
        floor = max(min(exact / 30, 1e-4), 1e-30)
        p, low, high = np.maximum(
            [(e.probability, *e.interval()) for e in estimates.values()], floor
        ).T
        rows = np.flatnonzero([name in estimates for name in _CALLS])
        trusted = np.array([each.reliable for each in estimates.values()])
        answers = plots.chart(
            plots.segments(np.stack([[low, rows], [high, rows]]).transpose(2, 0, 1)),
            plots.points(np.where(trusted, p, np.nan), rows),
            plots.points(np.where(trusted, np.nan, p), rows, colour="red", marker="x", size=9),
            plots.rule(x=max(exact, floor)),
            x=f"P(y > {self.threshold:g}); 0 is at the left edge",
            y="Method",
            title="Quadrature is dashed; × is flagged unreliable",
            log="x",
            xlim=(floor / 1.3, 1.3),
            ylim=(-0.5, len(_CALLS) - 0.5),
            yticks=dict(enumerate(_CALLS)),
            aspect=1.1,
        )
        return View([surface, answers], f"Quadrature gives {exact:.4g}.\n{estimates[self.method]}")

    def code(self) -> str:
        proposal = f"(stats.norm(0, {1.5 * self.spread:g}), stats.norm({self.threshold:g}, 3))"
        call = _CALLS[self.method].format(
            n=_SAMPLES, steps=_STEPS, proposal=proposal, step=self.step, threshold=self.threshold
        )
        imports = "from scipy import stats\n\n" * ("stats" in call)
        return f"""\
{imports}from ucqlab import gibbs

problem = gibbs.examples.{self.residual}({self.spread:g}, beta={self.beta:g}, \
normalise="{self.normalise}")
draws = {call}
print(gibbs.quadrature(problem, above={self.threshold:g}))
print(draws.estimate(above={self.threshold:g}))"""
