"""Tables of probabilities, and Bayes' rule. The last axis of a table always sums to one."""

import numpy as np
from numpy.typing import ArrayLike

from ucqlab import arguments
from ucqlab.arguments import Floats

_ROUNDING = 1e-6


def shaped(name: str, value: ArrayLike, **axes: int | None) -> Floats:
    """Return a finite copy of `value` with the named axes; a length of None may be anything."""
    array = arguments.finite(name, value)
    lengths = zip(axes.values(), array.shape, strict=False)
    if array.ndim != len(axes) or array.size == 0 or any(a not in (None, b) for a, b in lengths):
        wanted = ", ".join(f"{n} {axis}" if n else axis for axis, n in axes.items())
        raise ValueError(f"{name} must have shape ({wanted}); got {array.shape}.")
    return array.copy()


def probabilities(name: str, value: ArrayLike, **axes: int | None) -> Floats:
    """Return `value`, `shaped` as given, if it holds a distribution along its last axis."""
    table = shaped(name, value, **axes)
    if (table < 0).any():
        where = np.argwhere(table < 0)[0]
        raise ValueError(
            f"{name}{where.tolist()} is {table[tuple(where)]:g}; a probability is never negative."
        )
    totals = table.sum(axis=-1, keepdims=True)
    if len(faulty := np.argwhere(abs(totals - 1) > _ROUNDING)):
        row, total = faulty[0][:-1].tolist(), totals[tuple(faulty[0])]
        is_transposed = table.ndim == 2 and np.allclose(table.sum(axis=0), 1)
        raise ValueError(
            f"The probabilities in {name}{row or ''} sum to {total:.7g}, not 1."
            + " Its columns do: pass the transpose." * is_transposed
            + " Give fractions, not percentages." * bool(np.isclose(total, 100))
        )
    return np.asarray(table / totals)


def posterior(prior: ArrayLike, likelihood: ArrayLike) -> Floats:
    """Bayes' rule: P(state | evidence) ∝ P(evidence | state) P(state), each `(states,)`."""
    before = probabilities("prior", prior, states=None)
    weight = shaped("likelihood", likelihood, states=len(before))
    if (weight < 0).any():
        raise ValueError(f"A likelihood is never negative; got {weight.min():g}.")
    joint = before * weight
    if not joint.any():
        raise ValueError(
            "The evidence has probability zero: no state that the prior allows can produce it."
        )
    return np.asarray(joint / joint.sum())
