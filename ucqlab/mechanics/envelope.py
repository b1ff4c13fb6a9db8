"""Cholesky's method, and LU, for `lanes.WIDTH` matrices at once that share one pattern.

The factor of a symmetric matrix fills only its envelope: in each row, from the first non-zero to
the diagonal. Rows are stored in blocks of four, column by column, so that one load of an earlier
row serves four sums.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from ucqlab.arguments import Floats, Integers
from ucqlab.compiled import compiled
from ucqlab.mechanics import lanes
from ucqlab.mechanics.lanes import Lanes

BLOCK = 4


class Envelope(NamedTuple):
    """Where each entry of the lower triangle is kept in a lane array of `entries` rows.

    Block b holds columns `first[b]` up to its last row's diagonal. The matrix is padded from
    `unknowns` to whole blocks.
    """

    first: Integers
    base: Integers
    unknowns: int
    entries: int

    @classmethod
    def around(cls, rows: Integers, columns: Integers, unknowns: int) -> Envelope:
        """The envelope of a matrix with non-zeros at `rows`, `columns`."""
        first = np.arange(0, unknowns, BLOCK)
        ends = first + BLOCK
        np.minimum.at(first, rows // BLOCK, columns)
        offsets = BLOCK * np.cumsum(ends - first)
        return cls(first, offsets - BLOCK * ends, unknowns, int(offsets[-1]))

    def position(self, rows: Integers, columns: Integers) -> Integers:
        """The storage rows of entries on or below the diagonal."""
        return self.base[rows // BLOCK] + BLOCK * columns + rows % BLOCK

    @property
    def work(self) -> float:
        """About the multiplications in one factorisation."""
        widths = BLOCK * np.arange(1.0, len(self.first) + 1) - self.first
        return float(BLOCK * (widths @ widths) / 2)


class Assembly(NamedTuple):
    """A sparse map from coefficients c to a matrix: the entry at `position[k]` is Σ weight·c.

    The sum runs over `starts[k] : starts[k + 1]` of `weight` and `coefficient`.
    """

    position: Integers
    starts: Integers
    coefficient: Integers
    weight: Floats

    @classmethod
    def of(cls, matrix: Any, position: Integers | None = None) -> Assembly:
        """The product with a sparse matrix, whose rows go to `position`, or in order."""
        matrix = sparse.csr_array(matrix, copy=True)
        matrix.eliminate_zeros()
        rows = np.arange(matrix.shape[0]) if position is None else position
        return cls(rows, matrix.indptr.astype(np.intp), matrix.indices.astype(np.intp), matrix.data)


@compiled
def clear(envelope: Envelope, matrix: Floats) -> None:
    """Set the matrix to zero, with ones on the padding's diagonal."""
    for entry in range(envelope.entries):
        lanes.store(matrix, entry, 0.0)
    for row in range(envelope.unknowns, BLOCK * len(envelope.first)):
        lanes.store(matrix, envelope.base[-1] + BLOCK * row + row % BLOCK, 1.0)


@compiled
def assemble(assembly: Assembly, coefficients: Floats, matrix: Floats) -> None:
    """Write the assembled entries into a cleared matrix."""
    position, starts, coefficient, weight = assembly
    for entry in range(len(position)):
        total = lanes.repeat(0.0)
        for term in range(np.uintp(starts[entry]), np.uintp(starts[entry + 1])):
            total += weight[term] * lanes.load(coefficients, coefficient[term])
        lanes.store(matrix, position[entry], total)


@compiled
def _reduced(envelope: Envelope, left: Floats, right: Floats, block: int, j: int) -> Any:
    """leftᵢⱼ - Σₖ leftᵢₖ rightⱼₖ over k < j, for the four rows i of a block."""
    first, base, other = envelope.first, envelope.base, np.uintp(j // BLOCK)
    row_j, at = base[other] + j % BLOCK, base[block] + BLOCK * j
    a, b = lanes.load(left, at), lanes.load(left, at + 1)
    c, d = lanes.load(left, at + 2), lanes.load(left, at + 3)
    for k in range(max(first[block], first[other]), j):
        l_jk, column_k = lanes.load(right, row_j + BLOCK * k), base[block] + BLOCK * k
        a -= l_jk * lanes.load(left, column_k)
        b -= l_jk * lanes.load(left, column_k + 1)
        c -= l_jk * lanes.load(left, column_k + 2)
        d -= l_jk * lanes.load(left, column_k + 3)
    return a, b, c, d


@compiled
def _store_column(matrix: Floats, at: int, column: Any, scale: Lanes) -> None:
    lanes.store(matrix, at, column[0] * scale)
    lanes.store(matrix, at + 1, column[1] * scale)
    lanes.store(matrix, at + 2, column[2] * scale)
    lanes.store(matrix, at + 3, column[3] * scale)


@compiled
def factorise(envelope: Envelope, matrix: Floats) -> None:
    """Overwrite the matrix with L, where K = L Lᵀ, keeping 1 / Lⱼⱼ on the diagonal.

    Lᵢⱼ = (Kᵢⱼ - Σₖ Lᵢₖ Lⱼₖ) / Lⱼⱼ. A lane that is not positive definite turns to NaN.
    """
    first, base = envelope.first, envelope.base
    for block in range(len(first)):
        for j in range(first[block], BLOCK * (block + 1)):
            column = _reduced(envelope, matrix, matrix, block, j)
            diagonal = base[np.uintp(j // BLOCK)] + j % BLOCK + BLOCK * j
            if j < BLOCK * block:
                scale = lanes.load(matrix, diagonal)
            else:
                scale = 1.0 / lanes.sqrt(column[j % BLOCK])
            _store_column(matrix, base[block] + BLOCK * j, column, scale)
            lanes.store(matrix, diagonal, scale)


@compiled
def factorise_unsymmetric(envelope: Envelope, lower: Floats, upper: Floats) -> None:
    """Overwrite the lower triangles of K and Kᵀ with L and Uᵀ, where K = L U, without pivoting.

    U has ones on its diagonal, and 1 / Lⱼⱼ is kept on that of L.
    """
    first, base = envelope.first, envelope.base
    for block in range(len(first)):
        for j in range(first[block], BLOCK * (block + 1)):
            column = _reduced(envelope, lower, upper, block, j)
            row = _reduced(envelope, upper, lower, block, j)
            diagonal = base[np.uintp(j // BLOCK)] + j % BLOCK + BLOCK * j
            scale = lanes.load(lower, diagonal) if j < BLOCK * block else 1.0 / column[j % BLOCK]
            _store_column(lower, base[block] + BLOCK * j, column, lanes.repeat(1.0))
            _store_column(upper, base[block] + BLOCK * j, row, scale)
            lanes.store(lower, diagonal, scale)
            lanes.store(upper, diagonal, 1.0)


@compiled
def substitute(envelope: Envelope, factor: Floats, x: Floats) -> None:
    """Overwrite `x`, which is padded to whole blocks, with the solution of L Lᵀ u = x."""
    forward(envelope, factor, x)
    backward(envelope, factor, x)


@compiled
def forward(envelope: Envelope, factor: Floats, x: Floats) -> None:
    """Overwrite `x` with the solution of L u = x, where `factor` holds L."""
    first, base = envelope.first, envelope.base
    for block in range(len(first)):
        top = BLOCK * block
        a, b = lanes.load(x, top), lanes.load(x, top + 1)
        c, d = lanes.load(x, top + 2), lanes.load(x, top + 3)
        for k in range(first[block], top):
            x_k, column_k = lanes.load(x, k), base[block] + BLOCK * k
            a -= x_k * lanes.load(factor, column_k)
            b -= x_k * lanes.load(factor, column_k + 1)
            c -= x_k * lanes.load(factor, column_k + 2)
            d -= x_k * lanes.load(factor, column_k + 3)
        for row, value in enumerate((a, b, c, d)):
            row_at = base[block] + row
            for k in range(top, top + row):
                value -= lanes.load(x, k) * lanes.load(factor, row_at + BLOCK * k)
            lanes.store(x, top + row, value * lanes.load(factor, row_at + BLOCK * (top + row)))


@compiled
def backward(envelope: Envelope, factor: Floats, x: Floats) -> None:
    """Overwrite `x` with the solution of Lᵀ u = x, where `factor` holds L."""
    first, base = envelope.first, envelope.base
    for block in range(len(first) - 1, -1, -1):
        top = BLOCK * block
        for k in range(top + BLOCK - 1, top - 1, -1):
            value, column_k = lanes.load(x, k), base[block] + BLOCK * k
            for row in range(k - top + 1, BLOCK):
                value -= lanes.load(x, top + row) * lanes.load(factor, column_k + row)
            lanes.store(x, k, value * lanes.load(factor, column_k + k - top))
        a, b = lanes.load(x, top), lanes.load(x, top + 1)
        c, d = lanes.load(x, top + 2), lanes.load(x, top + 3)
        for k in range(first[block], top):
            column_k = base[block] + BLOCK * k
            value = lanes.load(x, k) - a * lanes.load(factor, column_k)
            value -= b * lanes.load(factor, column_k + 1)
            value -= c * lanes.load(factor, column_k + 2)
            lanes.store(x, k, value - d * lanes.load(factor, column_k + 3))


@compiled
def solve_batch(
    envelope: Envelope,
    assembly: Assembly,
    coefficients: Floats,
    loads: Floats,
    wanted: Integers,
    out: Floats,
) -> None:
    """Solve K(c) u = f for each row c of `coefficients`, and write `u[wanted]` to that of `out`.

    `loads` has a row for each sample, or one for all.
    """
    padded = BLOCK * len(envelope.first)
    matrix, x = lanes.empty(envelope.entries), lanes.empty(padded)
    c, f = lanes.empty(coefficients.shape[1]), lanes.empty(envelope.unknowns)
    for start in range(0, len(coefficients), lanes.WIDTH):
        lanes.gather(coefficients, start, c)
        if start == 0 or len(loads) > 1:
            lanes.gather(loads, start, f)
        for row in range(padded):
            lanes.store(x, row, lanes.load(f, row) if row < len(f) else lanes.repeat(0.0))
        clear(envelope, matrix)
        assemble(assembly, c, matrix)
        factorise(envelope, matrix)
        substitute(envelope, matrix, x)
        for lane in range(min(lanes.WIDTH, len(coefficients) - start)):
            for column in range(len(wanted)):
                out[start + lane, column] = x[np.uintp(wanted[column]), lane]
