"""The Galerkin weights on a given basis (Green 2018, sections 7.2.2 and 7.2.3).

They minimise the energy ∫ ½ a |∇u|² + ½ c u² - f u, with Lagrange multipliers Λ holding u = g
on the boundary. That is the bordered system of eq. 7.24,

    [K  Aᵀ] [W]   [F]
    [A  -α] [Λ] = [C].
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import linalg

from ucqlab import arguments
from ucqlab.arguments import Floats
from ucqlab.galerkin.bases import Basis, rule_for
from ucqlab.galerkin.problems import Problem, inside
from ucqlab.galerkin.rules import Rule, boundary_rule
from ucqlab.parallel import threads_for

# α times the problem's stiffness. A few functions cannot meet a condition along a whole side, and
# forcing them to would leave none for the inside, so the square has more slack.
_SLACK = {1: 1e-10, 2: 1e-3}


@dataclass(frozen=True, repr=False, eq=False)
class Solution:
    """u = Σ `weights`ₖ φₖ. Call it on points: `(n,)` on the interval, or `(n, 2)`.

    Attributes:
        multipliers: Λ at the boundary points, which is minus the outward flux a ∂u/∂n there.
        rank: How many independent functions the basis holds.
        boundary_gap: The largest |u - g| on the boundary.
        energy: What the weights minimise, as the rule measures it. Lower is better.
    """

    basis: Basis
    weights: Floats
    multipliers: Floats
    rank: int
    boundary_gap: float
    energy: float
    dimension: int

    def __call__(self, points: ArrayLike) -> Floats:
        return self.basis(inside(points, self.dimension))[0] @ self.weights

    def __repr__(self) -> str:
        return (
            f"Galerkin solution on {len(self.weights)} functions, {self.rank} of them independent: "
            f"energy {self.energy:.6g}, within {self.boundary_gap:.1g} of the boundary values"
        )


class System:
    """A problem's terms at a rule's points, ready for any number of bases."""

    def __init__(self, problem: Problem, rule: Rule) -> None:
        within = arguments.batch("The rule's points", rule.points, problem.dimension)
        edge = boundary_rule(problem.dimension)
        self.inside, self.points = len(within), np.vstack([within, edge.points])
        self.conductance, self.reaction, self.source = (
            rule.weights * problem.at(name, within)
            for name in ("coefficient", "reaction", "source")
        )
        self.edge_weights, self.edge_values = edge.weights, problem.at("boundary", edge.points)
        self.stiffness = float(self.conductance.sum() + self.reaction.sum())
        self.slack = _SLACK[problem.dimension]

    def solve(self, basis: Basis, values: Floats, gradients: Floats, ridge: float = 0) -> Solution:
        """The solution, from the basis at `points`. `ridge` adds ½ ridge |W|² to the energy."""
        n, size = self.inside, values.shape[1]
        # Dividing the equation by its stiffness makes every tolerance free of units.
        conductance, reaction = self.conductance / self.stiffness, self.reaction / self.stiffness
        border = np.sqrt(self.edge_weights)[:, None] * values[n:]
        target = np.sqrt(self.edge_weights) * self.edge_values
        # K = RᵀR. Forming it would square the basis's condition number, and lose half the digits.
        rows = [*(np.sqrt(conductance)[:, None] * gradients[:, :n]), ridge**0.5 * np.eye(size)]
        if reaction.any():
            rows.append(np.sqrt(reaction)[:, None] * values[:n])
        root = np.linalg.qr(np.vstack(rows), mode="r")
        stacked = np.vstack([root, border])
        lengths = np.maximum(np.linalg.norm(stacked, axis=0), 1e-150)
        _, strengths, directions = linalg.svd(stacked / lengths, full_matrices=False)
        kept = strengths > 1e-11 * strengths[0]
        independent = directions[kept].T / strengths[kept] / lengths[:, None]

        root, border, rank = root @ independent, border @ independent, int(kept.sum())
        load = self.source @ values[:n] @ independent / self.stiffness
        bordered = np.block(
            [[root.T @ root, border.T], [border, -self.slack * np.eye(len(border))]]
        )
        reduced, multipliers = np.split(np.linalg.solve(bordered, np.r_[load, target]), [rank])
        weights = independent @ reduced
        energy = ((root @ reduced) ** 2).sum() / 2 - load @ reduced
        return Solution(
            basis,
            weights,
            self.stiffness * multipliers / np.sqrt(self.edge_weights),
            rank,
            float(abs(values[n:] @ weights - self.edge_values).max()),
            self.stiffness * float(energy + self.slack * multipliers @ multipliers / 2),
            self.points.shape[1],
        )


def solve(problem: Problem, basis: Basis, rule: Rule | None = None) -> Solution:
    """The Galerkin solution, by a Gauss rule unless another is given.

    Functions that repeat others, or vanish, are set aside. A basis that cannot take the values
    at the interval's ends is an error.
    """
    system = System(problem, rule or rule_for(basis, problem.dimension))
    size = basis(system.points[:1])[0].shape[1]
    arguments.require_memory(
        f"Integrating {size:,} functions at {system.inside:,} points",
        doubles=12.0 * size * system.inside,
        fix="Use fewer points.",
    )
    values, gradients = (arguments.finite("The basis", each) for each in basis(system.points))
    with threads_for(values.size * size):
        solution = system.solve(basis, values, gradients)
    scale = max(abs(values @ solution.weights).max(), abs(system.edge_values).max())
    if problem.dimension == 1 and system.edge_values.any() and solution.boundary_gap > 1e-3 * scale:
        raise ValueError(
            f"This basis cannot take the boundary values, by {solution.boundary_gap:.2g}. "
            "It needs functions that are not zero at the ends; a Network needs bias above 0."
        )
    return solution
