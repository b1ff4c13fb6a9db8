"""The multifrontal method with nested dissection: one matrix at a time, of any size.

The mesh is halved again and again. Working back up from the smallest pieces, each piece eliminates
the unknowns that only it touches from a dense matrix, its front, and hands what remains to its
parent. On an n × n mesh this takes n³ operations where a band takes n⁴.

A front is kept as an upper triangle, with the right-hand sides as further columns. An unsymmetric
one has a second such triangle, of its transpose. There is no pivoting.
"""

from typing import Any, NamedTuple

import numpy as np

from ucqlab import arguments
from ucqlab.arguments import Floats, Integers
from ucqlab.compiled import compiled
from ucqlab.mechanics import lanes
from ucqlab.mechanics.lanes import WIDTH

LOADS = 2
"""The right-hand sides that are solved together."""

_SMALLEST_PIECE = 16
_ROWS = 4


class Dissection(NamedTuple):
    """The fronts, children before parents.

    Front f holds the unknowns `unknown[starts[f] : starts[f + 1]]` and eliminates the first
    `pivots[f]`. `in_parent` gives the place of each of the others in the parent's front. Its own
    elements are `element[element_starts[f] : element_starts[f + 1]]`, and `in_front` gives the
    place of their degrees of freedom, or -1 for those that are held.
    """

    depth: Integers
    parent: Integers
    pivots: Integers
    starts: Integers
    unknown: Integers
    in_parent: Integers
    element_starts: Integers
    element: Integers
    in_front: Integers

    @classmethod
    def of(cls, unknown: Integers, centres: Floats, unknowns: int) -> Dissection:
        """Dissect elements with `(elements, k)` unknowns; a held one has the number `unknowns`."""
        uses = np.bincount(unknown.ravel(), minlength=unknowns + 1)
        uses[unknowns] = 0
        place = np.round(centres / (np.ptp(centres) or 1), 9)
        rank, depth, pivots = np.full(unknowns + 1, -1), [], []
        parent: list[int] = []
        members: list[Integers] = []
        own: list[Integers] = []

        def visit(elements: Integers, level: int, numbered: int) -> int:
            """Add the fronts of a piece, and give the count of unknowns `numbered` after it."""
            halves = _halves(elements, place) if len(elements) > _SMALLEST_PIECE else ()
            children = []
            for half in halves:
                numbered = visit(half, level + 1, numbered)
                children.append(len(members) - 1)
            present, count = np.unique(unknown[elements], return_counts=True)
            inside = present[(count == uses[present]) & (rank[present] < 0)]
            edge = present[count < uses[present]]
            rank[inside] = numbered + np.arange(len(inside))
            for child in children:
                parent[child] = len(members)
            members.append(np.concatenate([inside, edge]))
            own.append(elements[:0] if halves else elements)
            depth.append(level)
            parent.append(-1)
            pivots.append(len(inside))
            return numbered + len(inside)

        visit(np.arange(len(unknown)), 0, 0)
        # In order of elimination, an upper triangle stays one in the parent's front.
        members = [each[np.argsort(rank[each])] for each in members]
        in_parent = [
            rank[members[above]].searchsorted(rank[each])
            for each, above in zip(members, parent, strict=True)
        ]
        in_front = [
            rank[each].searchsorted(rank[unknown[elements]], side="right") - 1
            for each, elements in zip(members, own, strict=True)
        ]
        return cls(
            np.array(depth),
            np.array(parent),
            np.array(pivots),
            np.cumsum([0, *map(len, members)]),
            np.concatenate(members),
            np.concatenate(in_parent),
            np.cumsum([0, *map(len, own)]),
            np.concatenate(own),
            np.concatenate(in_front),
        )

    @property
    def work(self) -> float:
        """About the multiplications in one symmetric factorisation."""
        sizes = np.diff(self.starts).astype(float)
        return float((sizes**3 - (sizes - self.pivots) ** 3).sum() / 6)

    def workspace(self, sides: int) -> tuple[Floats, Integers, Floats]:
        """Room for one front at each depth, where each depth's room starts, and room for U."""
        sizes = np.diff(self.starts)
        vectors = (sizes + LOADS + WIDTH - 1) // WIDTH
        room = np.zeros(self.depth.max() + 2, np.intp)
        np.maximum.at(room, self.depth + 1, sides * (sizes + _ROWS) * vectors)
        arguments.require_memory(
            f"Factorising the matrix of {self.pivots.sum():,} unknowns",
            doubles=WIDTH * float(room.sum() + self.pivots @ vectors),
            fix="Use a coarser mesh.",
        )
        return lanes.empty(int(room.sum())), room.cumsum(), lanes.empty(int(self.pivots @ vectors))


def _halves(elements: Integers, place: Floats) -> tuple[Integers, Integers]:
    """Split across the axis with the fewest elements beside the cut, keeping rows of them whole."""
    middle, options = len(elements) // 2, []
    for axis in range(place.shape[1]):
        keys = np.roll(place[elements].T, -1 - axis, axis=0)
        order = np.lexsort(keys)
        ordered = keys[-1, order]
        first, last = (ordered.searchsorted(ordered[middle], side) for side in ("left", "right"))
        cut = first if middle - first <= last - middle else last
        cut = cut if len(elements) / 4 <= cut <= 3 * len(elements) / 4 else middle
        options.append((last - first, ordered[0] - ordered[-1], cut, elements[order]))
    *_, cut, ordered = min(options, key=lambda option: option[:2])
    return ordered[:cut], ordered[cut:]


@compiled
def _update_rows(
    fronts: Floats, at: int, vectors: int, top: int, done: int, multipliers: Floats
) -> None:
    """Take from four rows, from `top` on, their `multipliers` times the first `done` rows."""
    for left in range(top // WIDTH, vectors, 2):
        right = min(left + 1, vectors - 1)
        first, second = at + top * vectors + left, at + top * vectors + right
        a0, b0 = lanes.load(fronts, first), lanes.load(fronts, second)
        a1, b1 = lanes.load(fronts, first + vectors), lanes.load(fronts, second + vectors)
        a2, b2 = lanes.load(fronts, first + 2 * vectors), lanes.load(fronts, second + 2 * vectors)
        a3, b3 = lanes.load(fronts, first + 3 * vectors), lanes.load(fronts, second + 3 * vectors)
        for pivot in range(done):
            a = lanes.load(fronts, at + pivot * vectors + left)
            b = lanes.load(fronts, at + pivot * vectors + right)
            m0, m1 = multipliers[pivot, 0], multipliers[pivot, 1]
            m2, m3 = multipliers[pivot, 2], multipliers[pivot, 3]
            a0, a1, a2, a3 = a0 - m0 * a, a1 - m1 * a, a2 - m2 * a, a3 - m3 * a
            b0, b1, b2, b3 = b0 - m0 * b, b1 - m1 * b, b2 - m2 * b, b3 - m3 * b
        for row, (a, b) in enumerate(((a0, b0), (a1, b1), (a2, b2), (a3, b3))):
            lanes.store(fronts, first + row * vectors, a)
            lanes.store(fronts, second + row * vectors, b)


@compiled
def _eliminate(
    fronts: Floats, at: int, sides: int, size: int, pivots: int, multipliers: Floats
) -> None:
    """Gaussian elimination of the first `pivots` unknowns, four rows at a time.

    The column of `multipliers` after the first four keeps the pivots' reciprocals.
    """
    flat, vectors = fronts.reshape(-1), _vectors(size)
    apart = (size + _ROWS) * vectors
    for top in range(0, size, _ROWS):
        done = min(top, pivots)
        for side in range(sides):
            other = at + (sides - 1 - side) * apart
            for pivot in range(done):
                column, scale = (other + pivot * vectors) * WIDTH + top, multipliers[pivot, _ROWS]
                for row in range(_ROWS):
                    multipliers[pivot, row] = flat[np.uintp(column + row)] * scale
            _update_rows(fronts, at + side * apart, vectors, top, done, multipliers)
        for pivot in range(top, min(top + _ROWS, pivots)):
            scale = 1.0 / flat[(at + pivot * vectors) * WIDTH + pivot]
            multipliers[pivot, _ROWS] = scale
            for side in range(sides):
                mine, other = at + side * apart, at + (sides - 1 - side) * apart
                for row in range(pivot + 1, top + _ROWS):
                    multiplier = flat[(other + pivot * vectors) * WIDTH + row] * scale
                    for column in range(top // WIDTH, vectors):
                        value = lanes.load(fronts, mine + row * vectors + column)
                        value -= multiplier * lanes.load(fronts, mine + pivot * vectors + column)
                        lanes.store(fronts, mine + row * vectors + column, value)


@compiled
def _vectors(size: int) -> int:
    """The lane vectors in one row of a front."""
    return (size + LOADS + WIDTH - 1) // WIDTH


@compiled
def _clear(fronts: Floats, at: int, sides: int, size: int) -> None:
    vectors = _vectors(size)
    for side in range(sides):
        for row in range(size + _ROWS):
            for column in range(row // WIDTH, vectors):
                lanes.store(fronts, at + (side * (size + _ROWS) + row) * vectors + column, 0.0)


@compiled
def solve(plan: Dissection, workspace: Any, sides: int, local: Floats, x: Floats) -> None:
    """Overwrite the `(LOADS, unknowns)` right-hand sides `x` with the solutions.

    `local` is the `(groups, k², lanes)` element matrices. `sides` is 1 if symmetric, else 2.
    """
    fronts, room, factor = workspace
    depth, parent, pivots, starts, unknown, in_parent, element_starts, element, in_front = plan
    flat, k = fronts.reshape(-1), in_front.shape[1]
    multipliers = np.empty((pivots.max(), _ROWS + 1))
    cleared, kept = np.full(len(room), -1), 0
    for front in range(len(depth)):
        at, start, size = room[depth[front]], starts[front], starts[front + 1] - starts[front]
        vectors, pivot_count = _vectors(size), pivots[front]
        if cleared[depth[front]] != front:
            _clear(fronts, at, sides, size)
        for member in range(element_starts[front], element_starts[front + 1]):
            group, lane = divmod(np.uintp(element[member]), np.uintp(WIDTH))
            for i in range(k):
                row = in_front[member, i]
                for j in range(k if row >= 0 else 0):
                    where = (at + row * vectors) * WIDTH + in_front[member, j]
                    if in_front[member, j] >= row:
                        flat[np.uintp(where)] += local[group, np.uintp(i * k + j), lane]
                        if sides == 2:
                            where += (size + _ROWS) * vectors * WIDTH
                            flat[np.uintp(where)] += local[group, np.uintp(j * k + i), lane]
        for row in range(pivot_count):
            for load in range(LOADS):
                flat[(at + row * vectors) * WIDTH + size + load] += x[load, unknown[start + row]]
        _eliminate(fronts, at, sides, size, pivot_count, multipliers)
        for row in range(pivot_count * vectors):
            lanes.store(factor, kept + row, lanes.load(fronts, at + row))
        kept += pivot_count * vectors

        above = parent[front]
        if above < 0:
            break
        into, wider = room[depth[above]], starts[above + 1] - starts[above]
        if cleared[depth[above]] != above:
            _clear(fronts, into, sides, wider)
            cleared[depth[above]] = above
        for side in range(sides):
            for row in range(pivot_count, size):
                source = np.uintp((at + (side * (size + _ROWS) + row) * vectors) * WIDTH)
                new_row = side * (wider + _ROWS) + in_parent[start + row]
                target = (into + new_row * _vectors(wider)) * WIDTH
                for column in range(np.uintp(row), np.uintp(size)):
                    where = np.uintp(target + in_parent[np.uintp(start) + column])
                    flat[where] += flat[source + column]
                for load in range(LOADS):
                    flat[target + wider + load] += flat[np.intp(source) + size + load]
    _substitute(plan, factor, kept, x)


@compiled
def _substitute(plan: Dissection, factor: Floats, kept: int, x: Floats) -> None:
    """Back substitution, from the last front to the first."""
    starts, unknown, flat = plan.starts, plan.unknown, factor.reshape(-1)
    longest = _vectors(int((starts[1:] - starts[:-1]).max()))
    known = lanes.empty(LOADS * longest)
    values = known.reshape(LOADS, -1)
    for front in range(len(plan.depth) - 1, -1, -1):
        start, size, pivots = starts[front], starts[front + 1] - starts[front], plan.pivots[front]
        vectors = _vectors(size)
        kept -= pivots * vectors
        for load in range(LOADS):
            for row in range(vectors * WIDTH):
                values[load, row] = x[load, unknown[start + row]] if pivots <= row < size else 0.0
        for row in range(pivots - 1, -1, -1):
            at = kept + row * vectors
            for load in range(LOADS):
                total = lanes.repeat(0.0)
                for column in range(row // WIDTH, vectors):
                    total += lanes.load(factor, at + column) * lanes.load(
                        known, load * longest + column
                    )
                value = (flat[at * WIDTH + size + load] - lanes.total(total)) / flat[
                    at * WIDTH + row
                ]
                values[load, row] = x[load, unknown[start + row]] = value
