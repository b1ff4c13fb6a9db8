"""Heat flow through a body held at u = 0 on its boundary (Green 2018, section 5.4.1).

The coefficient g, the source f and the initial field are given at the nodes, and interpolated
between them as u is.
"""

from typing import Any

import numpy as np
import skfem
from numpy.typing import ArrayLike
from scipy import sparse
from skfem.models.poisson import mass

from ucqlab import arguments
from ucqlab.arguments import Floats, Integers
from ucqlab.mechanics import lanes
from ucqlab.mechanics.envelope import Assembly, solve_batch
from ucqlab.mechanics.solver import BatchedSolver, element_matrices
from ucqlab.mechanics.time_stepping import Operators, march
from ucqlab.parallel import run_chunks, thread_count

_WORK_PER_CHUNK = 2e7
# With fewer samples or a wider matrix, the batched solver's other routes are the faster.
_WIDEST_FOR_LANES = 60


class _Body:
    """A mesh, and the matrices that do not change from sample to sample."""

    def __init__(self, mesh: skfem.Mesh | None) -> None:
        if mesh is None:
            mesh = skfem.MeshTri.init_tensor(*2 * [np.linspace(0, 1, 9)])
        if not isinstance(mesh, skfem.Mesh):
            raise TypeError(f"mesh must be a scikit-fem mesh, such as MeshTri; got {mesh!r}.")
        self.mesh = mesh
        element = mesh.elem()
        self.basis = basis = skfem.Basis(mesh, element, intorder=max(3, 2 * element.maxdeg))
        self.nodes: Floats = basis.doflocs.T
        middle = (self.nodes.min(axis=0) + self.nodes.max(axis=0)) / 2
        self.centre = int(np.linalg.norm(self.nodes - middle, axis=1).argmin())
        self._mass = sparse.csr_array(mass.assemble(basis))

        # Quadrature points are numbered [point, element].
        values = np.array([np.asarray(shape[0]) for shape in basis.basis])
        gradients = np.array([shape[0].grad for shape in basis.basis])
        elements, per_element = basis.dx.shape
        point = np.arange(basis.dx.size).reshape(per_element, elements).T
        where = np.broadcast_arrays(point, basis.element_dofs[:, :, None])
        self._at_points = sparse.csr_array((values.ravel(), [each.ravel() for each in where]))
        local = np.einsum("ideq,jdeq,eq->qeij", gradients, gradients, basis.dx)
        if np.allclose(gradients, gradients[..., :1], rtol=1e-12, atol=0):
            # With a constant gradient, only the element's mean conductivity matters.
            share = basis.dx / basis.dx.sum(axis=1, keepdims=True)
            self._averaged = sparse.csr_array(
                (share.ravel(), (point.ravel() % elements, point.ravel()))
            )
            self._stiffness = [local.sum(axis=0)]
        else:
            self._averaged = sparse.eye_array(point.size, format="csr")
            self._stiffness = list(local)

    def _fields(self, **fields: ArrayLike) -> list[Floats]:
        """The fields as `(n, nodes)` arrays."""
        size, arrays = len(self.nodes), []
        for name, value in fields.items():
            arrays.append(array := arguments.floats(name, value))
            if array.ndim == 0:
                (arguments.positive if name == "coefficient" else arguments.number)(name, array)
            elif array.ndim != 2 or array.shape[1] not in (1, size):
                raise ValueError(
                    f"{name} must be one number, (n, {size}) with a value for each node, or (n, 1);"
                    f" got shape {array.shape}. Use {name}[None] for one sample."
                )
        counts = {len(array) for array in arrays if array.ndim} - {1}
        if len(counts) > 1:
            shapes = ", ".join(f"{name} {a.shape}" for name, a in zip(fields, arrays, strict=True))
            raise ValueError(f"The fields must have the same number of samples; got {shapes}.")
        shape = (counts.pop() if counts else 1, size)
        return [
            array if array.shape == shape else np.broadcast_to(array, shape) for array in arrays
        ]


def _part(field: Floats, rows: slice) -> Floats:
    """Some samples, as the one type of array that the kernels are compiled for."""
    return np.require(field[rows], requirements=["C", "W"])


def _is_valid(coefficient: Floats) -> Any:
    if coefficient.min() > 0 and coefficient.max() < np.inf:
        return np.True_
    return ((coefficient > 0) & (coefficient < np.inf)).all(axis=1)


class Poisson(_Body):
    """The steady problem -∇·(g ∇u) = f (eq. 5.49).

    Args:
        mesh: Any scikit-fem mesh. By default the thesis's unit square of 128 linear triangles.

    Attributes:
        nodes: `(nodes, d)` coordinates, where the fields are given.
        centre: The index of the node nearest the middle of the mesh.

    Each field is `(n, nodes)`, `(n, 1)` or one number. A sample whose coefficient is not positive
    and finite gives NaN.
    """

    def __init__(self, mesh: skfem.Mesh | None = None) -> None:
        super().__init__(mesh)
        self._solver = solver = BatchedSolver(self.basis, self._stiffness, self.basis.get_dofs())
        self._from_nodes = self._averaged @ self._at_points
        self._assembly = solver.assembly(solver.weights @ self._from_nodes)
        self._loading = self._mass[:, solver.free]
        if len(self.nodes) <= 200:  # where a dense product is the faster
            self._loading = self._loading.toarray()

    def solve(self, coefficient: ArrayLike, source: ArrayLike) -> Floats:
        """The field u, `(n, nodes)`."""
        return self._solve(coefficient, source, np.arange(len(self.nodes)))

    def at_centre(self, coefficient: ArrayLike, source: ArrayLike) -> Floats:
        """u at the `centre` node, `(n,)`."""
        return self._solve(coefficient, source, np.array([self.centre]))[:, 0]

    def _solve(self, coefficient: ArrayLike, source: ArrayLike, wanted: Integers) -> Floats:
        g, f = self._fields(coefficient=coefficient, source=source)
        solver, envelope = self._solver, self._solver.envelope
        narrow = envelope.entries <= _WIDEST_FOR_LANES * envelope.unknowns
        arguments.require_memory(
            f"Keeping {len(g):,} solutions", doubles=len(g) * len(wanted), fix="Solve in batches."
        )
        out = np.empty((len(g), len(wanted)))
        rank = np.full(len(self.nodes), -1)
        rank[solver.free] = np.arange(len(solver.free))
        held = rank[wanted] < 0
        unknown = np.maximum(rank[wanted], 0)

        def work(rows: slice) -> None:
            result = out[rows]
            if narrow:
                with np.errstate(invalid="ignore"):  # an infinite source gives NaN
                    loads = np.ascontiguousarray(f[rows] @ self._loading)
                solve_batch(envelope, self._assembly, _part(g, rows), loads, unknown, result)
                result[:, held] = 0
            else:
                conductivity = g[rows] @ self._from_nodes.T
                result[:] = solver.solve(conductivity, f[rows] @ self._mass, dofs=wanted)
            result[~_is_valid(g[rows])] = np.nan

        chunks = 1 + int(_WORK_PER_CHUNK / lanes.WIDTH / (envelope.work + 3e4))
        run_chunks(work, len(g), lanes.WIDTH * chunks)
        return out


class Heat(_Body):
    """The nonlinear problem ∂u/∂t = ∇·(g (1 + u²) ∇u) + f (eqs. 5.41 and 5.50), by backward Euler.

    Args:
        mesh: As for `Poisson`, whose attributes and fields this shares.
        duration: The final time.
        steps: The number of equal time steps.

    Attributes:
        times: `(steps + 1,)`, from 0.

    A sample whose iteration does not converge gives NaN; shorter steps help.
    """

    def __init__(
        self, mesh: skfem.Mesh | None = None, *, duration: float = 1, steps: int = 50
    ) -> None:
        super().__init__(mesh)
        duration = arguments.positive("duration", duration)
        steps = arguments.count("steps", steps, most=10**7)
        self.times: Floats = np.linspace(0, duration, steps + 1)
        inertia = element_matrices(mass, self.basis) * steps / duration
        solver = BatchedSolver(self.basis, [*self._stiffness, inertia], self.basis.get_dofs())
        arguments.require_memory(
            f"Time stepping on {len(self.nodes):,} nodes",
            doubles=solver.envelope.entries * lanes.WIDTH * thread_count(),
            fix="Use a coarser mesh.",
        )
        # Every element's mass matrix has the coefficient 1, so they share the last one.
        weights, conductivities = solver.weights, self._averaged.shape[0]
        merged = sparse.hstack(
            [weights[:, :conductivities], weights[:, conductivities:].sum(axis=1)[:, None]]
        )
        self._envelope = solver.envelope
        self._operators = Operators(
            free=solver.free,
            at_points=Assembly.of(self._at_points),
            averaged=Assembly.of(self._averaged),
            matrix=Assembly.of(merged),
            rows=solver.rows,
            columns=solver.columns,
            position=solver.envelope.position(solver.rows, solver.columns),
            mass=Assembly.of(self._mass[solver.free]),
            patience=int(
                4 * solver.envelope.work / (solver.envelope.entries + self._at_points.nnz)
            ),
        )

    def solve(self, coefficient: ArrayLike, source: ArrayLike, initial: ArrayLike) -> Floats:
        """The field u at the final time, `(n, nodes)`."""
        return self._march(coefficient, source, initial, np.arange(0))[0]

    def at_centre(self, coefficient: ArrayLike, source: ArrayLike, initial: ArrayLike) -> Floats:
        """u at the `centre` node at each of the `times`, `(n, steps + 1)`."""
        return self._march(coefficient, source, initial, np.array([self.centre]))[1][:, :, 0]

    def _march(
        self, coefficient: ArrayLike, source: ArrayLike, initial: ArrayLike, watched: Integers
    ) -> tuple[Floats, Floats]:
        g, f, start = self._fields(coefficient=coefficient, source=source, initial=initial)
        arguments.require_memory(
            f"Keeping {len(g):,} solutions",
            doubles=len(g) * (len(self.nodes) + len(self.times) * len(watched)),
            fix="Solve in batches.",
        )
        final, history = np.empty(g.shape), np.empty((len(g), len(self.times), len(watched)))
        problem = (self._envelope, self._operators, float(self.times[1]), watched)

        def work(rows: slice) -> None:
            fields = _part(g, rows), _part(f, rows), _part(start, rows)
            march(*problem, *fields, final[rows], history[rows])
            failed = ~(_is_valid(g[rows]) & np.isfinite(final[rows]).all(axis=1))
            final[rows][failed] = history[rows][failed] = np.nan

        cost = len(self.times) * (self._envelope.work + 5e3)
        run_chunks(work, len(g), lanes.WIDTH * (1 + int(_WORK_PER_CHUNK / lanes.WIDTH / cost)))
        return final, history
