"""Bayesian networks (Green 2018, section 2.5.2.1).

The joint distribution is the product of one table a variable, P(variable | parents). A query
sums the other variables out one at a time, so the whole joint table is never formed.
"""

import graphlib
import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from ucqlab import arguments
from ucqlab.arguments import Floats
from ucqlab.decisions.probability import probabilities

type _Factor = tuple[tuple[str, ...], Floats]
"""The variable along each axis, and the logarithm of a table."""


@dataclass(frozen=True)
class Variable:
    """One node. Its `table` has an axis for each of its `parents`, then one for its `states`."""

    states: Sequence[Hashable]
    table: ArrayLike
    parents: Sequence[str] = ()


def _product(first: _Factor, second: _Factor) -> _Factor:
    names = tuple(dict.fromkeys(first[0] + second[0]))
    left, right = (
        np.expand_dims(
            table.transpose([own.index(name) for name in names if name in own]),
            tuple(axis for axis, name in enumerate(names) if name not in own),
        )
        for own, table in (first, second)
    )
    arguments.require_memory(
        "This query",
        doubles=4.0 * math.prod(map(max, left.shape, right.shape, strict=True)),
        fix="The network is too densely linked for exact inference.",
    )
    return names, left + right


class BayesianNetwork:
    """Variables by name: `BayesianNetwork(soil=Variable(...), crack=Variable(...))`."""

    def __init__(self, **variables: Variable) -> None:
        self.states = {name: list(each.states) for name, each in variables.items()}
        self.parents = {
            name: (each.parents,) if isinstance(each.parents, str) else tuple(each.parents)
            for name, each in variables.items()
        }
        self.tables: dict[str, Floats] = {}
        for name, parents in self.parents.items():
            for parent in parents:
                arguments.choice(f"A parent of {name}", parent, variables)
            if len(set(self.states[name])) < len(self.states[name]):
                raise ValueError(f"{name} lists a state twice: {self.states[name]}.")
        try:
            graphlib.TopologicalSorter(self.parents).prepare()
        except graphlib.CycleError as error:
            raise ValueError(f"The links form a loop: {' → '.join(error.args[1])}.") from None
        for name, parents in self.parents.items():
            axes = {f"states of {each}": len(self.states[each]) for each in (*parents, name)}
            self.tables[name] = probabilities(f"{name}'s table", variables[name].table, **axes)

    @property
    def links(self) -> list[tuple[str, str]]:
        """Every (parent, child) pair."""
        return [(parent, name) for name, parents in self.parents.items() for parent in parents]

    def query(self, name: str, /, **evidence: Hashable) -> dict[Hashable, float]:
        """P(name | evidence) for each of its states, as in `query("soil", crack="yes")`."""
        arguments.choice("The variable", name, self.states)
        with np.errstate(divide="ignore"):
            factors = [((*self.parents[v], v), np.log(table)) for v, table in self.tables.items()]
        for seen, state in evidence.items():
            arguments.choice("A variable in the evidence", seen, self.states)
            arguments.choice(seen, state, self.states[seen])
            factors.append(((seen,), np.where([s == state for s in self.states[seen]], 0, -np.inf)))

        for hidden in self._elimination_order(name):
            names, table = reduce(_product, [each for each in factors if hidden in each[0]])
            factors = [each for each in factors if hidden not in each[0]]
            rest = tuple(each for each in names if each != hidden)
            factors.append((rest, np.asarray(np.logaddexp.reduce(table, names.index(hidden)))))
        _, table = reduce(_product, factors)
        if np.isneginf(table).all():
            raise ValueError(f"The evidence {evidence} has probability zero in this network.")
        return dict(zip(self.states[name], special.softmax(table).tolist(), strict=True))

    def _elimination_order(self, kept: str) -> list[str]:
        """Each time, the variable with the fewest neighbours, which keeps the tables small."""
        neighbours: dict[str, set[str]] = {name: set() for name in self.states}
        for name, parents in self.parents.items():
            for member in (name, *parents):
                neighbours[member] |= {name, *parents}
        order = []
        while len(neighbours) > 1:
            name = min((n for n in neighbours if n != kept), key=lambda n: len(neighbours[n]))
            joined = neighbours.pop(name) - {name}
            for other in joined:
                neighbours[other] = (neighbours[other] | joined) - {name}
            order.append(name)
        return order
