"""Solve K(c) u = f for many samples of the coefficients c, where K = Σ cₑ Kₑ.

scikit-fem integrates the element matrices Kₑ once. What remains for each sample is a sparse
product and a factorisation.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import skfem
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.linalg import lapack

from ucqlab import arguments
from ucqlab.arguments import Floats, Integers
from ucqlab.mechanics import frontal, lanes
from ucqlab.mechanics.envelope import Assembly, Envelope, solve_batch
from ucqlab.mechanics.numbering import number_unknowns
from ucqlab.parallel import run_chunks, thread_count, threads_for

# Measured crossovers; `benchmarks/solver_routes.py` prints them.
_WIDEST_FOR_LANES = 115
_LEAST_WORK_TO_DISSECT = 2e7
_GAIN_TO_DISSECT = 1.7
_MOST_ENTRIES = 2**27
_WORK_PER_CHUNK = 2e7


def element_matrices(form: skfem.BilinearForm, basis: skfem.CellBasis) -> Floats:
    """The `(elements, k, k)` matrices of a bilinear form, in the order of `basis.element_dofs`."""
    return np.asarray(form.elemental(basis).tolocal(), dtype=float)


class BatchedSolver:
    """A symmetric positive definite finite element problem whose coefficients vary by sample.

    Args:
        basis: Any scikit-fem basis.
        form: The bilinear form at a coefficient of 1, or a list of forms that each have their own
            coefficients. In place of a form, its `(elements, k, k)` element matrices.
        fixed: The degrees of freedom that are held, such as `basis.get_dofs()`.

    Attributes:
        free: The degree of freedom of each unknown.
        rows, columns, weights: The entries of K's lower triangle, whose values are `weights @ c`.
    """

    def __init__(self, basis: skfem.CellBasis, form: Any | Sequence[Any], fixed: Any) -> None:
        forms = form if isinstance(form, list | tuple) else [form]
        local = np.concatenate(
            [
                each if isinstance(each, np.ndarray) else element_matrices(each, basis)
                for each in forms
            ]
        )
        dofs = np.tile(basis.element_dofs.T.astype(np.intp), (len(forms), 1))
        if local.shape != (*dofs.shape, dofs.shape[1]):
            wanted = (basis.nelems, dofs.shape[1], dofs.shape[1])
            raise ValueError(f"Element matrices in form must have shape {wanted}.")
        if np.abs(local - local.mT).max() > 1e-10 * np.abs(local).max():
            raise ValueError("form must be symmetric: a(u, v) = a(v, u).")
        self.size = int(basis.N)
        self.coefficient_count = len(local)
        self.fixed = np.unique(self._dofs("fixed", fixed))
        free = np.setdiff1d(np.arange(self.size), self.fixed)
        if len(free) == 0:
            raise ValueError("fixed holds every degree of freedom; refine the mesh.")
        self.free = number_unknowns(dofs[: basis.nelems], free, basis.doflocs.T)
        self._rank = np.full(self.size, -1)
        self._rank[self.free] = np.arange(len(free))
        self._local, self._element_dofs, self._forms = local, dofs, len(forms)

        rows, columns = np.broadcast_arrays(self._rank[dofs][:, :, None], self._rank[dofs][:, None])
        lower = (columns >= 0) & (rows >= columns)
        keys, entry = np.unique(columns[lower] * len(free) + rows[lower], return_inverse=True)
        self.columns, self.rows = np.divmod(keys, len(free))
        self.weights = sparse.csr_array(
            (local[lower], (entry, lower.nonzero()[0])), shape=(len(keys), len(local))
        )
        self.bandwidth = int((self.rows - self.columns).max())
        self._band_position = self.columns * self.bandwidth + self.rows
        self.envelope = Envelope.around(self.rows, self.columns, len(free))
        self._chunk = lanes.WIDTH * int(
            1 + _WORK_PER_CHUNK / lanes.WIDTH / (self.envelope.work + 5e3)
        )
        self._dissection = self._dissect(np.nan_to_num(basis.doflocs.T), dofs[: basis.nelems])
        self._require_supported()

    def assembly(self, weights: Any) -> Assembly:
        """The map to the `envelope` whose entries are `weights` times its argument."""
        position = self.envelope.position(self.rows, self.columns)
        in_order = np.argsort(position)
        return Assembly.of(weights[in_order], position[in_order])

    @cached_property
    def _assembly(self) -> Assembly:
        return self.assembly(self.weights)

    def _dissect(self, places: Floats, dofs: Integers) -> frontal.Dissection | None:
        """A nested dissection, if it would beat the band solver."""
        unknowns = len(self.free)
        band_work, band_size = unknowns * self.bandwidth**2 / 2, unknowns * self.bandwidth
        if band_work < _LEAST_WORK_TO_DISSECT:
            return None
        unknown = np.where(self._rank < 0, unknowns, self._rank)[dofs]
        plan = frontal.Dissection.of(unknown, places[dofs].mean(axis=1), unknowns)
        if _GAIN_TO_DISSECT * plan.work > band_work and band_size < _MOST_ENTRIES / 2:
            return None
        return plan

    def _dofs(self, name: str, dofs: Any) -> Integers:
        indices = np.atleast_1d(dofs.all() if isinstance(dofs, skfem.assembly.DofsView) else dofs)
        is_index = indices.dtype.kind in "iu" and ((indices >= 0) & (indices < self.size)).all()
        if indices.ndim != 1 or (indices.size and not is_index):
            raise ValueError(f"{name} must list degrees of freedom from 0 to {self.size - 1}.")
        return np.array(indices, dtype=np.intp)

    def _require_supported(self) -> None:
        """Rounding can hide a singular matrix from Cholesky's method, but not from its residual."""
        ones, load = np.ones(self.coefficient_count), np.cos(np.arange(len(self.free)) ** 2.0)
        residual = self.matrix(ones) @ self._solve_one(ones, load) - load
        if not np.abs(residual).max() < 1e-5:
            raise ValueError(
                "The matrix is singular or not positive definite. Check the form's sign, and that "
                "fixed holds enough degrees of freedom to stop the body moving freely."
            )

    def solve(
        self,
        coefficients: ArrayLike,
        load: ArrayLike,
        *,
        prescribed: ArrayLike | None = None,
        dofs: Any = None,
    ) -> Floats:
        """The solutions `(n, size)`, or `(n, len(dofs))` at the chosen `dofs`.

        Args:
            coefficients: `(n, elements)`; with several forms, their columns one after another.
                A sample with a coefficient that is not positive and finite gives a row of NaN.
            load: The load vector `(size,)`, or one for each sample, `(n, size)`.
            prescribed: `(size,)`, read at the fixed degrees of freedom; zero by default.
            dofs: The degrees of freedom to return, as for `fixed`.
        """
        c = arguments.batch("coefficients", coefficients, self.coefficient_count)
        loads = arguments.floats("load", load)
        if loads.shape not in ((self.size,), (len(c), self.size)):
            shapes = f"({self.size},) or ({len(c)}, {self.size})"
            raise ValueError(f"load must have shape {shapes}; got {loads.shape}.")
        loads = np.atleast_2d(loads).take(self.free, axis=1)
        chosen = np.arange(self.size) if dofs is None else self._dofs("dofs", dofs)
        arguments.require_memory(
            f"Returning {len(c):,} solutions of {len(chosen):,} values",
            doubles=len(c) * len(chosen),
            fix="Choose the values with dofs=, or solve in batches.",
        )
        held = np.zeros(self.size)
        if prescribed is not None:
            values = arguments.finite("prescribed", prescribed)
            if values.shape != (self.size,):
                raise ValueError(f"prescribed must have shape ({self.size},); got {values.shape}.")
            held[self.fixed] = values[self.fixed]
            loads = np.ascontiguousarray(loads - c @ self._forces(held))
        wanted = self._rank[chosen]
        is_fixed = wanted < 0
        wanted[is_fixed] = 0
        out = np.empty((len(c), len(chosen)))
        use_lanes = self._suits_lanes(len(c))

        def work(rows: slice) -> None:
            part, result = np.require(c[rows], requirements=["C", "W"]), out[rows]
            forces = loads if len(loads) == 1 else loads[rows]
            if use_lanes:
                solve_batch(self.envelope, self._assembly, part, forces, wanted, result)
            else:
                result[0] = self._solve_one(part[0], forces[0])[wanted]
            if is_fixed.any():
                result[:, is_fixed] = held[chosen[is_fixed]]
            if not (part.min() > 0 and part.max() < np.inf):
                result[~((part > 0) & (part < np.inf)).all(axis=1)] = np.nan

        run_chunks(work, len(c), self._chunk if use_lanes else 1)
        return out

    def _suits_lanes(self, samples: int) -> bool:
        """Whether enough lanes would be filled, by a matrix narrow enough to stay in cache."""
        width = self.envelope.entries / len(self.free)
        fits = self.envelope.entries * lanes.WIDTH * thread_count() <= _MOST_ENTRIES
        return samples > 1 + 4 * width / _WIDEST_FOR_LANES and width <= _WIDEST_FOR_LANES and fits

    def _forces(self, displacement: Floats) -> sparse.csr_array:
        """`(coefficients, unknowns)`: the forces Kₑ u on the unknowns, for each coefficient."""
        forces = np.einsum("eij,ej->ei", self._local, displacement[self._element_dofs])
        unknown = self._rank[self._element_dofs]
        return sparse.csr_array(
            (forces[unknown >= 0], ((unknown >= 0).nonzero()[0], unknown[unknown >= 0])),
            shape=(self.coefficient_count, len(self.free)),
        )

    def matrix(self, coefficients: Floats) -> sparse.csc_array:
        """K(c) for one sample, with its rows and columns in the order of `free`."""
        lower = sparse.csc_array((self.weights @ coefficients, (self.rows, self.columns)))
        return sparse.csc_array(lower + sparse.tril(lower, -1).T)

    @cached_property
    def _grouped(self) -> Floats:
        """The element matrices as `(forms, groups, k², lanes)`."""
        by_form = self._local.reshape(self._forms, -1, self._local[0].size)
        return np.array([lanes.grouped(each) for each in by_form])

    def _solve_one(self, coefficients: Floats, load: Floats) -> Floats:
        """One sample, by LAPACK's band Cholesky or, where the band is wide, by `frontal`."""
        if plan := self._dissection:
            scales = lanes.grouped(coefficients.reshape(self._forms, -1).T)
            local = np.einsum("fgkl,gfl->gkl", self._grouped, scales, order="C")
            x = np.tile(np.append(load, 0), (frontal.LOADS, 1))
            frontal.solve(plan, plan.workspace(1), 1, local, x)
            return np.asarray(x[0, :-1])
        band = np.zeros((len(load), self.bandwidth + 1))
        band.ravel()[self._band_position] = self.weights @ coefficients
        with threads_for(band.size * min(self.bandwidth, 32)):  # it works in blocks of 32
            _, solution, failed = lapack.dpbsv(band.T, load, lower=True, overwrite_ab=True)
        return np.full(len(load), np.nan) if failed else np.asarray(solution)
