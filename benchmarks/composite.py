"""The two-phase solid against a Newton loop in scikit-fem and SuperLU, on the same field.

The loop is written independently, in x and y, with the same steps, tolerance and stopping rule.
"""

import time

import numpy as np
import skfem
from scipy.sparse.linalg import splu
from timing import describe_machine, duration, seconds, table

import ucqlab as uq
from ucqlab.mechanics.composite import Composite

FINE, NU = 128, 0.3
ELASTIC = np.array([[1, NU, 0], [NU, 1, 0], [0, 0, (1 - NU) / 2]]) / (1 - NU**2)
FLOW = np.array(
    [[1, -0.5, 0], [-0.5, 1, 0], [0, 0, 3]]
)  # σᵀ FLOW σ is the squared von Mises stress
AXES = np.array([[1, 1, 0], [1, -1, 0], [0, 0, 2**0.5]]) / 2**0.5  # eigenvectors of both
STIFFNESS, WEIGHT = (np.diag(AXES @ matrix @ AXES) for matrix in (ELASTIC, FLOW))


def disks(rng):
    """Yield stresses of 1 inside random disks, and 0.1 between them."""
    places, centres = (np.arange(FINE) + 0.5) / FINE, rng.random((rng.poisson(181), 2))
    gaps = (places[:, None, None] - centres) ** 2
    inside = (gaps[:, None, :, 0] + gaps[None, :, :, 1] < (5.5 / FINE) ** 2).any(axis=-1)
    return np.where(inside, 1.0, 0.1)


def coarsened(fields, n):
    return np.exp(np.log(fields).reshape(-1, n, FINE // n, n, FINE // n).mean(axis=(2, 4)))


def strain(field):
    (xx, xy), (yx, yy) = field.grad
    return np.stack([xx, yy, xy + yx], axis=-1)


def return_map(trial, strength):
    """The stresses `(elements, points, 3)` and their tangents."""
    turned, slip = trial @ AXES, np.zeros(trial.shape[:2])
    while True:
        keep = 1 / (1 + slip[..., None] * STIFFNESS * WEIGHT)
        stress = turned * keep
        flow = STIFFNESS * keep * WEIGHT * stress
        demand, resistance = np.sqrt(stress**2 @ WEIGHT), (stress * flow) @ WEIGHT
        excess = np.maximum(demand / strength - 1, 0)
        if excess.max() < 1e-10:
            break
        slip += excess * demand**2 / resistance
    yielding = (slip > 0) / resistance * (1 - 1e-9)
    tangent = (STIFFNESS * keep)[..., None] * np.eye(3)
    tangent -= np.einsum("eq,eqi,eqj->eqij", yielding, flow, flow)
    return stress @ AXES, AXES @ tangent @ AXES


@skfem.LinearForm
def internal(v, w):
    return np.vecdot(strain(v), w.stress)


@skfem.BilinearForm
def stiffness(u, v, w):
    return np.vecdot(strain(v), np.einsum("eqij,eqj->eqi", w.tangent, strain(u)))


def scikit_fem(field):
    mesh = Composite(len(field)).mesh
    basis = skfem.Basis(mesh, skfem.ElementVector(skfem.ElementQuad1()), intorder=2)
    (x, y), (across, up) = mesh.p, basis.nodal_dofs
    free = basis.complement_dofs(np.concatenate([across[(x == 0) | (x == 1)], up[y == 0]]))
    strength, step = field.reshape(-1, 1), basis.zeros()
    step[across], step[up] = field.min() * x, -NU * field.min() * y
    before, mean = strain(basis.interpolate(step)) @ ELASTIC, field.min()

    def respond(step):
        stress, tangent = return_map(before + strain(basis.interpolate(step)) @ ELASTIC, strength)
        return internal.assemble(basis, stress=stress), stress, tangent

    for doubling in range(30):
        step = step * min(doubling + 1, 2)
        forces, stress, tangent = respond(step)
        while np.linalg.norm(forces[free]) > 1e-3 * mean:
            matrix = stiffness.assemble(basis, tangent=tangent)[free][:, free].tocsc()
            options = {"diag_pivot_thresh": 0, "options": {"SymmetricMode": True}}
            change = basis.zeros()
            change[free] = splu(matrix, "MMD_AT_PLUS_A", **options).solve(-forces[free])
            work = change @ forces
            for length in 0.6 ** np.arange(30):
                forces, stress, tangent = respond(step + length * change)
                if change @ forces / work > -0.1:
                    break
            step = step + length * change
        before, last, mean = stress, mean, forces[across[x == 1]].sum()
        if mean < 1.001 * last:
            return mean
    return np.nan


def main():
    describe_machine()
    rng = np.random.default_rng(0)
    fields, rows = np.array([disks(rng) for _ in range(256)]), []
    with uq.threads(1):
        for n, samples in ((8, 256), (32, 32), (FINE, 1)):
            solid, given = Composite(n), coarsened(fields[:samples], n)
            ours = seconds(lambda s=solid, g=given: s.limit_stress(g), repeats=2) / samples
            start = time.perf_counter()
            limit = scikit_fem(given[0])
            theirs = time.perf_counter() - start
            gap = solid.limit_stress(given[:1])[0] / limit - 1
            times = duration(ours), duration(theirs), f"{theirs / ours:,.0f}×"
            rows.append((f"{n} × {n}", *times, f"{abs(gap):.3%}"))
    table(
        ["Mesh", "ucqlab", "scikit-fem and SuperLU", "ucqlab is faster by", "Gap in the limit"],
        rows,
    )


if __name__ == "__main__":
    main()
