"""Vecchia's approximation: each reading is conditioned on a few earlier ones, not on all.

The joint density is the product of p(yᵢ | all earlier), and keeping only m neighbours in each
factor cuts the cost from n³ to n m³. The readings are taken in random order, so that the early
ones span the site and carry the long distances.
"""

import numpy as np
from scipy.spatial import KDTree

from ucqlab import arguments
from ucqlab.arguments import Floats, Integers
from ucqlab.compiled import compiled
from ucqlab.fields.kernels import Kernel
from ucqlab.fields.likelihood import Sample
from ucqlab.parallel import run_chunks

_MOST_CORRELATED = 20
_NEIGHBOURS = 30
_LANES = 32  # readings factorised side by side, along the processor's vector lanes
_CHUNK = 32  # batches of lanes
_SIDE = _NEIGHBOURS + 1


def _earlier_neighbours(points: Floats, groups: Integers) -> Integers:
    """`(n, _NEIGHBOURS)` nearest earlier points, nearest first; -1 where there are too few."""
    apart = 2 * np.ptp(points, axis=0).sum() + 1
    points = np.column_stack([points, groups * apart])
    found = np.full((len(points), _NEIGHBOURS), -1)
    start = 0
    while start < len(points):
        stop = min(len(points), max(2 * _NEIGHBOURS, start + start // 4))
        nearest = KDTree(points[:stop]).query(points[start:stop], 2 * _NEIGHBOURS)[1]
        found[start:stop] = _first(nearest, nearest < np.arange(start, stop)[:, None], _NEIGHBOURS)
        start = stop
    return found


def _first(candidates: Integers, allowed: arguments.Booleans, count: int) -> Integers:
    order = np.argsort(~allowed, axis=1, kind="stable")[:, :count]
    return np.take_along_axis(np.where(allowed, candidates, -1), order, axis=1)


def _conditioning_sets(sample: Sample, lengths: Floats, spacings: Floats) -> Integers:
    """`(n, _SIDE)`: each reading's neighbours, then itself.

    The most correlated readings all lie in the same sounding, and say nothing of the horizontal
    length. So the rest are the nearest in units of the readings' spacing along each axis.
    """
    close = _earlier_neighbours(sample.points / lengths, sample.groups)[:, :_MOST_CORRELATED]
    around = _earlier_neighbours(sample.points / spacings, sample.groups)
    is_new = (around[:, :, None] != close[:, None]).all(axis=2)
    others = _first(around, is_new, _NEIGHBOURS - _MOST_CORRELATED)
    sets = np.column_stack([others, close, np.arange(len(sample))])
    return np.where(sample.groups[sets] == sample.groups[:, None], sets, -1)


def _by_lanes(rows: np.ndarray) -> np.ndarray:
    """`(n, ...)` as `(batches, ..., _LANES)`, with the last batch filled by repeats."""
    batches = -(-len(rows) // _LANES)
    padded = np.resize(rows, (batches, _LANES, *rows.shape[1:]))
    return np.ascontiguousarray(np.moveaxis(padded, 1, -1))


@compiled
def _whiten(
    correlations: Floats, pairs: Integers, columns: Floats, diagonal: float, out: Floats
) -> None:
    """For each reading, its conditional std and whitened columns, into `out[batch, :, lane]`.

    The columns ride along as extra rows of the Cholesky factor, which forward-substitutes them.
    """
    rows = _SIDE + columns.shape[1]
    factor = np.empty((rows, _SIDE, _LANES))
    inverse = np.empty((_SIDE, _LANES))
    total = np.empty(_LANES)
    for batch in range(len(pairs)):
        pair = 0
        for i in range(rows):
            for j in range(min(i + 1, _SIDE)):
                if i >= _SIDE:
                    for lane in range(_LANES):
                        total[lane] = columns[batch, i - _SIDE, j, lane]
                elif i == j:
                    total[:] = diagonal
                else:
                    for lane in range(_LANES):
                        total[lane] = correlations[pairs[batch, pair, lane]]
                    pair += 1
                # Four terms a pass, since loading and storing the total is what takes the time.
                for k in range(0, j - 3, 4):
                    for lane in range(_LANES):
                        value = total[lane]
                        for step in range(4):
                            value -= factor[i, k + step, lane] * factor[j, k + step, lane]
                        total[lane] = value
                for k in range(j - j % 4, j):
                    for lane in range(_LANES):
                        total[lane] -= factor[i, k, lane] * factor[j, k, lane]
                if i == j:
                    for lane in range(_LANES):
                        inverse[j, lane] = 1 / np.sqrt(total[lane])
                for lane in range(_LANES):
                    factor[i, j, lane] = total[lane] * inverse[j, lane]
            if i >= _NEIGHBOURS:
                for lane in range(_LANES):
                    out[batch, i - _NEIGHBOURS, lane] = factor[i, _NEIGHBOURS, lane]


class Vecchia:
    """A `Whitener`. The neighbours are chosen once, from a first guess at each axis's length."""

    def __init__(self, sample: Sample, lengths: Floats, spacings: Floats) -> None:
        sample = sample.shuffled()
        sets = _conditioning_sets(sample, lengths, spacings)
        later, earlier = np.tril_indices(_SIDE, -1)
        # Soundings repeat the same few gaps, so the kernel is evaluated once for each. Gaps are
        # told apart by one number: a sum of them with irrational weights.
        weights = np.sqrt([2, 3, 5][: len(spacings)]) / spacings
        gaps, pairs, count = [], [], 1  # 0 is kept for a neighbour that does not exist
        for start in range(0, len(sets), 8192):
            first, second = (sets[start : start + 8192, each].ravel() for each in (later, earlier))
            gap = abs(sample.points[first] - sample.points[second])
            _, kept, index = np.unique(
                np.round(gap @ weights, 9), return_index=True, return_inverse=True
            )
            pairs.append(np.where((first < 0) | (second < 0), 0, index + count).astype(np.uint32))
            gaps.append(gap[kept])
            count += len(kept)
        self._size = len(sample)
        self._gaps = np.concatenate(gaps)
        self._pairs = _by_lanes(np.concatenate(pairs).reshape(len(sets), -1))
        self._columns = _by_lanes(sample.columns[sets].transpose(0, 2, 1))

    def __call__(self, kernel: Kernel, nugget: float) -> tuple[float, Floats]:
        correlations = np.append(0, kernel(np.zeros((1, self._gaps.shape[1])), self._gaps))
        out = np.empty((len(self._pairs), 1 + self._columns.shape[1], _LANES))

        def work(rows: slice) -> None:
            _whiten(correlations, self._pairs[rows], self._columns[rows], 1 + nugget, out[rows])

        run_chunks(work, len(out), _CHUNK)
        rows = out.transpose(0, 2, 1).reshape(-1, out.shape[1])[: self._size]
        return 2 * float(np.log(rows[:, 0]).sum()), rows[:, 1:]
