"""One decision under uncertainty, and what information is worth (Green 2018, section 2.2.1)."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from ucqlab import arguments
from ucqlab.arguments import Floats, Integers
from ucqlab.decisions.probability import probabilities, shaped


class Decision:
    """A choice among actions whose costs depend on an unknown state.

    Args:
        prior: `(states,)` probabilities.
        costs: `(actions, states)`.
        risk_tolerance: R in the utility -exp(cost / R), in the units of cost. The default is
            indifferent to risk. With this utility a fee shifts every sure cost by itself, so the
            value of information is exactly the most that is worth paying for it.

    Attributes:
        sure_costs: `(actions,)`: the certain cost with each action's expected utility. With the
            default tolerance it is the expected cost.
        best: The index of the action with the greatest expected utility.
    """

    def __init__(
        self, prior: ArrayLike, costs: ArrayLike, risk_tolerance: float = math.inf
    ) -> None:
        self.prior = probabilities("prior", prior, states=None)
        self.costs = shaped("costs", costs, actions=None, states=len(self.prior))
        if risk_tolerance != math.inf:
            arguments.positive("risk_tolerance", risk_tolerance)
        self.risk_tolerance = risk_tolerance
        self.sure_costs: Floats = self._sure(self.costs, self.prior)
        self.best = int(self.sure_costs.argmin())

    def _sure(self, costs: Floats, chances: Floats) -> Any:
        if self.risk_tolerance == math.inf:
            return (costs * chances).sum(axis=-1)
        scaled = costs / self.risk_tolerance
        return self.risk_tolerance * special.logsumexp(scaled, b=chances, axis=-1)

    def _after(self, test: ArrayLike) -> tuple[Floats, Floats]:
        """The chance of each result, and the sure costs `(results, actions)` given it."""
        likelihood = probabilities("test", test, states=len(self.prior), results=None)
        joint = likelihood.T * self.prior
        chances = joint.sum(axis=1)
        joint[chances == 0] = self.prior  # a result that cannot occur changes nothing
        beliefs = joint / joint.sum(axis=1, keepdims=True)
        return chances, self._sure(self.costs, beliefs[:, None])

    def best_after(self, test: ArrayLike) -> Integers:
        """The best action for each result of a test, given as P(result | state), a row a state."""
        return np.asarray(self._after(test)[1].argmin(axis=1))

    def value_of_information(self, test: ArrayLike | None = None) -> float:
        """The fall in sure cost from seeing a test's result before choosing (eq. 2.4).

        Without a test it is the value of perfect information, which no test can exceed.
        """
        chances, sure = self._after(np.eye(len(self.prior)) if test is None else test)
        unchanged, informed = (
            self._sure(each, chances) for each in (sure[:, self.best], sure.min(axis=1))
        )
        return float(unchanged - informed)
