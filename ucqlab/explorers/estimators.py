"""Four estimators on one problem: where each spends its runs, and what it concludes."""

import math
from typing import Any

import numpy as np
import param

import ucqlab as uq
from ucqlab.arguments import Floats
from ucqlab.explorers.base import Explorer, View
from ucqlab.plots import estimates
from ucqlab.reliability.problems import PROBLEMS

_PLANE = ["four-branch", "convex", "corner", "product", "hyperbola", "misleading"]
_METHODS = {
    "default": "failure_probability",
    "subset simulation": "subset_simulation",
    "Monte Carlo": "monte_carlo",
    "FORM": "form",
}


class EstimatorExplorer(Explorer):
    """Every model run of one estimator on the plane of two normals, and all four answers."""

    title = "Four estimators, one problem"

    budget = param.Selector(default=3000, objects=[500, 1000, 3000, 6000], label="Model runs")
    seed = param.Integer(0, bounds=(0, 30), label="Seed")
    problem = param.Selector(objects=_PLANE, label="Problem")
    shown = param.Selector(objects=list(_METHODS), label="Runs shown")

    def _options(self, method: str) -> dict[str, Any]:
        """Settings that spend about the budget."""
        levels = math.ceil(-math.log10(PROBLEMS[self.problem].exact))
        size = {
            "default": {"budget": self.budget},
            "subset simulation": {"samples_per_level": self.budget // levels},
            "Monte Carlo": {"samples": self.budget},
        }
        return size[method] | {"rng": self.seed} if method in size else {}

    def view(self) -> View:
        problem, runs = PROBLEMS[self.problem], []

        def watched(z: Floats) -> Floats:
            runs.append(z)
            return problem.model.evaluate(z)

        models = {self.shown: uq.Model(watched, z=uq.StandardNormal(2))}
        found = {
            method: getattr(uq, function)(
                models.get(method, problem.model), below=0, **self._options(method)
            )
            for method, function in _METHODS.items()
        }
        return View(
            [
                estimates.runs_on_plane(problem.model, np.vstack(runs), f"Runs: {self.shown}"),
                estimates.comparison(found, problem.exact, "The dashed line is exact"),
            ],
            f"{problem.description}; exactly {problem.exact:.3g}.\n{found[self.shown]}",
        )

    def code(self) -> str:
        options = "".join(f", {name}={value}" for name, value in self._options(self.shown).items())
        return f"""\
import ucqlab as uq
from ucqlab.reliability.problems import PROBLEMS

model = PROBLEMS["{self.problem}"].model
print(uq.{_METHODS[self.shown]}(model, below=0{options}))"""
