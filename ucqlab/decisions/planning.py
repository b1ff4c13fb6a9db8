"""Markov decision processes with known rules (Green 2018, definition 2.2.1).

The cost to go obeys Bellman's equation, V(s) = minₐ [c(a, s) + γ Σ P(s' | a, s) V(s')].
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ucqlab import arguments
from ucqlab.arguments import Floats, Integers
from ucqlab.decisions.probability import probabilities, shaped


@dataclass(frozen=True, eq=False)
class Plan:
    """The discounted cost `(actions, states)` of taking each action now and the best ones after."""

    action_costs: Floats

    @property
    def policy(self) -> Integers:
        """The best action in each state."""
        return np.asarray(self.action_costs.argmin(axis=0))

    @property
    def cost_to_go(self) -> Floats:
        """The discounted cost of the best action in each state."""
        return np.asarray(self.action_costs.min(axis=0))


class MarkovDecisionProcess:
    """States, actions, and what each step costs.

    Args:
        transitions: P(next | action, state), `(actions, states, states)`.
        costs: `(actions, states)`, or `(actions, states, states)` if they depend on the next
            state too. A reward is a negative cost.
        discount: γ, what a unit of cost one step later is worth now.
    """

    def __init__(self, transitions: ArrayLike, costs: ArrayLike, discount: float) -> None:
        actions, states, _ = shaped(
            "transitions", transitions, actions=None, states=None, next_states=None
        ).shape
        axes = {"actions": actions, "states": states}
        self.transitions = probabilities("transitions", transitions, **axes, next_states=states)
        if arguments.floats("costs", costs).ndim == 3:
            self.costs = shaped("costs", costs, **axes, next_states=states)
        else:
            self.costs = np.repeat(shaped("costs", costs, **axes)[..., None], states, axis=2)
        self.discount = arguments.between("discount", discount, 0, 1)
        self.mean_costs: Floats = (self.transitions * self.costs).sum(axis=2)

    def look_ahead(self, cost_to_go: ArrayLike) -> Plan:
        """One step of value iteration: the plan now, given the cost to go from the next step."""
        later = shaped("cost_to_go", cost_to_go, states=self.mean_costs.shape[1])
        return Plan(self.mean_costs + self.discount * (self.transitions @ later))

    def cost_of(self, policy: ArrayLike) -> Floats:
        """The exact cost to go `(states,)` when state s always gets the action `policy[s]`."""
        actions, states = self.mean_costs.shape
        wanted = shaped("policy", policy, states=states)
        if not np.isin(wanted, range(actions)).all():
            raise ValueError(f"policy must hold action numbers from 0 to {actions - 1}.")
        chosen = wanted.astype(int), np.arange(states)
        system = np.eye(states) - self.discount * self.transitions[chosen]
        return np.asarray(np.linalg.solve(system, self.mean_costs[chosen]), dtype=float)

    def plan(self) -> Plan:
        """The optimal plan, by policy iteration: cost a policy, improve it, and repeat."""
        plan, tried = Plan(self.mean_costs), set()
        while (key := plan.policy.tobytes()) not in tried:
            tried.add(key)
            plan = self.look_ahead(self.cost_of(plan.policy))
        return plan
