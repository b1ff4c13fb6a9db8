"""Q-learning: a plan from trial alone, without the table of rules (Green 2018, section 2.2.2).

After each step, Q(a, s) moves a little towards the cost paid plus γ minₐ Q(a, s').
"""

import numpy as np

from ucqlab import arguments
from ucqlab.arguments import Floats, Seed
from ucqlab.compiled import compiled
from ucqlab.decisions.planning import MarkovDecisionProcess, Plan
from ucqlab.progress import progress

_EPISODE = 16
_CHUNK = 4096 * _EPISODE


@compiled
def _learn(
    cumulative: Floats, costs: Floats, discount: float, q: Floats, visits: Floats, dice: Floats
) -> None:
    actions, states = q.shape
    state = 0
    for step in range(len(dice)):
        if step % _EPISODE == 0:
            state = int(dice[step, 0] * states)
        action = int(dice[step, 1] * actions)
        following = 0
        while following < states - 1 and cumulative[action, state, following] <= dice[step, 2]:
            following += 1
        later = q[0, following]
        for other in range(1, actions):
            later = min(later, q[other, following])
        # A rate of 1/n would take about exp(1 / (1 - γ)) steps to forget the first guess.
        rate = 1 / (1 + (1 - discount) * visits[action, state])
        target = costs[action, state, following] + discount * later
        q[action, state] += rate * (target - q[action, state])
        visits[action, state] += 1
        state = following


def q_learning(process: MarkovDecisionProcess, steps: int, rng: Seed = None) -> Plan:
    """The plan learned from `steps` random actions, with `process` used only as a simulator.

    It restarts in a random state every 16 steps, so that it also tries the rare ones.
    """
    steps, rng = arguments.count("steps", steps, most=10**10), arguments.generator(rng)
    q, visits = np.zeros((2, *process.mean_costs.shape))
    cumulative = process.transitions.cumsum(axis=2)
    with progress("Learning", steps, "steps") as bar:
        for start in range(0, steps, _CHUNK):
            dice = rng.random((min(_CHUNK, steps - start), 3))
            _learn(cumulative, process.costs, process.discount, q, visits, dice)
            bar.update(len(dice))
    return Plan(q)
