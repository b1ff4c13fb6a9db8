"""When to inspect and when to repair, as a Markov decision process.

The structure's condition is hidden between inspections. What the owner knows is the condition
last seen and the years since, so that pair is the state.
"""

import numpy as np
from numpy.typing import ArrayLike

from ucqlab import arguments
from ucqlab.decisions.planning import MarkovDecisionProcess
from ucqlab.decisions.probability import probabilities, shaped

ACTIONS = ("wait", "inspect", "repair")
CONDITIONS = ("sound", "worn", "cracked")
GIRDER = (
    (0.90, 0.10, 0.00, 0.00),
    (0.00, 0.85, 0.15, 0.00),
    (0.00, 0.00, 0.85, 0.15),
    (0.00, 0.00, 0.00, 1.00),
)
"""A made-up girder's yearly chances of passing among `CONDITIONS` and, last, failure."""


def inspection_and_repair(
    deterioration: ArrayLike = GIRDER,
    *,
    inspection: float,
    repair: float,
    failure: float,
    discount: float = 0.95,
    longest_gap: int = 10,
) -> MarkovDecisionProcess:
    """The process with `ACTIONS`, whose state is `condition last seen * longest_gap + years since`.

    An inspection reveals the condition at the end of the year. A repair restores the first
    condition at its start. A failure is always noticed, and its cost includes a new structure.

    Args:
        deterioration: P(next year's condition | this year's), from as new to failed.
        inspection, repair, failure: What each costs.
        discount: What a unit of cost next year is worth now.
        longest_gap: The years after which waiting, too, means an inspection.
    """
    size = len(shaped("deterioration", deterioration, conditions=None, next_conditions=None))
    yearly = probabilities("deterioration", deterioration, conditions=size, next_conditions=size)
    if size < 2 or (yearly[:-1, -1] == 1).any():
        raise ValueError(
            "deterioration must list failure last, and no condition may be certain to fail."
        )
    gap = arguments.count("longest_gap", longest_gap, most=2000 // size)
    inspection, repair = (
        arguments.number("inspection", inspection),
        arguments.number("repair", repair),
    )
    failure = arguments.number("failure", failure)

    states = (size - 1) * gap
    transitions, costs = np.zeros((2, len(ACTIONS), states, states))
    wait, inspect, renew = range(len(ACTIONS))
    for seen in range(size - 1):
        belief = np.eye(size - 1)[seen]
        for state in range(seen * gap, (seen + 1) * gap):
            *surviving, failing = belief @ yearly[:-1]
            transitions[inspect, state, ::gap] = surviving
            transitions[wait, state, (state + 1) % states] = 1 - failing
            transitions[:renew, state, 0] += failing
            # A failure and a clean inspection both lead to state 0, which bears their mean cost.
            costs[:renew, state, 0] = (
                failure * failing / np.maximum(transitions[:renew, state, 0], 1e-300)
            )
            belief = np.divide(surviving, 1 - failing)
    costs[inspect] += inspection
    for table in (transitions, costs):
        table[wait, gap - 1 :: gap] = table[inspect, gap - 1 :: gap]
        table[renew] = table[wait, 0]
    costs[renew] += repair
    return MarkovDecisionProcess(transitions, costs, discount)
