"""A learned Galerkin basis: train it, then step through its iterations."""

from collections.abc import Generator, Iterator
from typing import Any

import param

from ucqlab import galerkin
from ucqlab.explorers.base import SlowExplorer, View
from ucqlab.plots import galerkin as pictures

_ITERATIONS = 10
_SIDE = {1: 400, 2: 40}  # the points at which the error is measured
_PENALTIES = [0.0, 1e-4, 1e-3, 1e-2, 1e-1]


class GalerkinExplorer(SlowExplorer):
    """The solution, the basis and the error at each iteration of the last run."""

    title = "A learned Galerkin basis"
    action = "Train"

    size = param.Integer(10, bounds=(2, 30), label="Basis functions")
    depth = param.Integer(3, bounds=(1, 4), label="Hidden layers")
    width = param.Selector(default=50, objects=[5, 10, 20, 50, 100], label="Their width")
    activation = param.Selector(
        objects=["elu", "tanh", "sin"], label="Activation (the last is tanh)"
    )
    problem = param.Selector(objects=list(galerkin.PROBLEMS), label="Problem")
    training = param.Selector(
        objects={"the thesis's refit": "refit", "minimise the energy": "minimise_energy"},
        label="Training",
    )
    rule = param.Selector(objects=["Monte Carlo", "midpoint", "Gauss"], label="Refit: integration")
    points = param.Selector(
        default=10_000, objects=[30, 100, 300, 1000, 10_000], label="Refit: points"
    )
    weight_penalty = param.Selector(default=0.01, objects=_PENALTIES, label="Refit: penalty on W")
    basis_penalty = param.Selector(default=0.01, objects=_PENALTIES, label="Refit: penalty on φ")
    iteration = param.Integer(_ITERATIONS, bounds=(0, _ITERATIONS), label="Iteration shown")

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        self._last: tuple[str, list[Any]] = ("", [])

    def _arguments(self) -> tuple[dict[str, Any], dict[str, Any]]:
        """Those of the network, and those of its training."""
        layers = [(self.activation, self.width)] * (self.depth - 1) + [("tanh", self.width)]
        dimension = galerkin.PROBLEMS[self.problem].dimension
        network = {"size": self.size, "layers": layers, "dimension": dimension, "rng": 0}
        names = ("rule", "points", "weight_penalty", "basis_penalty")
        refit = {name: getattr(self, name) for name in names} | {"rng": 0}
        return network, refit if self.training == "refit" else {}

    def _records(self) -> Iterator[tuple[Any, float, float]]:
        """Each iteration's solution, its error, and that of the network's own output."""
        problem, (network, options) = galerkin.PROBLEMS[self.problem], self._arguments()
        steps = getattr(galerkin, self.training)(problem, galerkin.Network(**network), **options)
        side = _SIDE[problem.dimension]
        return (
            (
                each.solution,
                problem.error(each.solution, side),
                problem.error(each.network.output, side),
            )
            for each in steps
        )

    def _view(self, records: list[Any]) -> View:
        problem, shown = galerkin.PROBLEMS[self.problem], min(self.iteration, len(records) - 1)
        solutions, errors, own_errors = zip(*records, strict=True)
        solution, when = solutions[shown], f"Iteration {shown}" if shown else "Untrained"
        curves = {"Galerkin solution": solution}
        history = {"Galerkin solution": errors}
        if self.training == "refit":
            curves["network's output"], history["network's output"] = (
                solution.basis.output,
                own_errors,
            )
        if problem.dimension == 1:
            charts = [
                pictures.solutions(problem, curves, when),
                pictures.basis_functions(solution.basis, "Its basis"),
            ]
        else:
            charts = [
                pictures.square(solution, "u", when),
                pictures.square_error(problem, solution),
            ]
        return View(
            [*charts, pictures.errors(history, "Mean square error")],
            f"{when}: the mean square error is {errors[shown]:.2g}. {solution}."
            + " Press Train, then step through the iterations." * (len(records) == 1),
        )

    def view(self) -> View:
        if self._last[0] != self.code():
            self._last = self.code(), [next(self._records())]
        return self._view(self._last[1])

    def run(self) -> Generator[View]:
        settings, records = self.code(), []
        for record in self._records():
            if settings != self.code():
                return
            records.append(record)
            self._last = settings, records
            yield self._view(records)

    def code(self) -> str:
        network, options = (
            [f"{name}={value!r}" for name, value in each.items()] for each in self._arguments()
        )
        return f"""\
from ucqlab import galerkin

problem = galerkin.PROBLEMS["{self.problem}"]
network = galerkin.Network({", ".join(network)})
for step in galerkin.{self.training}({", ".join(["problem", "network", *options])}):
    print(problem.error(step.solution, {_SIDE[galerkin.PROBLEMS[self.problem].dimension]}))"""
