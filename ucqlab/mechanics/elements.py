"""Strains, stresses, forces and stiffness of plane elements, eight elements at a time.

Here the lanes hold a group of elements of one sample, so one sample runs as fast as many. Arrays
of values at integration points are `(samples, groups, points, components, lanes)`. Strains are
(xx, yy, 2xy) and stresses (xx, yy, xy, zz).
"""

from typing import Any, NamedTuple

import numpy as np
import skfem

from ucqlab.arguments import Floats, Integers
from ucqlab.compiled import compiled
from ucqlab.mechanics import lanes, materials
from ucqlab.mechanics.lanes import WIDTH, Lanes

# Keeps the tangent invertible where a mechanism has formed. It leaves the stresses alone.
_LEAST_STIFFNESS = 1e-9


def strain_matrices(basis: skfem.CellBasis, *, b_bar: bool = False) -> Floats:
    """The `(elements, points, 3, k)` matrices B that give strain from an element's displacements.

    B-bar (Hughes 1980) replaces the change of area at each point by the element's mean.
    """
    gradient = np.array([function[0].grad for function in basis.basis])
    parts = [gradient[:, 0, 0], gradient[:, 1, 1], gradient[:, 0, 1] + gradient[:, 1, 0]]
    strain = np.stack(parts).transpose(2, 3, 0, 1).copy()
    if b_bar:
        area = strain[:, :, 0] + strain[:, :, 1]
        mean = np.einsum("eq,eqk->ek", basis.dx / basis.dx.sum(axis=1, keepdims=True), area)
        strain[:, :, :2] += (mean[:, None] - area)[:, :, None] / 2
    return strain


def pressure_modes(weights: Floats) -> Floats:
    """`(elements, points, 3, points - 1)` changes of area that average to zero in each element.

    As further unknowns of a B-bar element they make its pressure uniform, which is the mixed method
    that B-bar comes from (Simo, Taylor and Pister 1985). Elastic or volume-keeping soil leaves them
    at zero. Soil that dilates more at one point than another would lock without them.
    """
    points = weights.shape[1]
    differences = np.eye(points, points - 1) - np.eye(points, points - 1, -1)
    area = differences * (np.sqrt(weights.sum(axis=1, keepdims=True)) / weights)[..., None]
    return np.asarray(area[:, :, None] * np.array([[0.125], [0.125], [0]]))


def point_array(*shape: int) -> Floats:
    """An uninitialised `(*shape, lanes)` array, aligned for vector instructions."""
    return lanes.empty(int(np.prod(shape))).reshape(*shape, WIDTH)


class Elements(NamedTuple):
    """A mesh and its material, as the kernels need them.

    Attributes:
        strain: `(groups, points, 3, k, lanes)` strain matrices.
        weight: `(groups, points, lanes)` integration weights.
        unknown: `(groups, k, lanes)` the unknown that moves each degree of freedom. Those that are
            held point one past the last unknown.
        modes: How many of the k are `pressure_modes`. They come last.
        bulk, shear: The moduli of `materials`, for a Young's modulus of 1.
        plane_stress: Von Mises in plane stress, or else Mohr-Coulomb in plane strain.
    """

    strain: Floats
    weight: Floats
    unknown: Any
    modes: int
    bulk: float
    shear: float
    sin_dilation: float
    plane_stress: bool


@compiled
def _properties(
    properties: Floats, weight: Floats, modes: int, sample: int, group: int, point: int
) -> Any:
    """Young's modulus for changes of area and of shape, strength and sin φ.

    `properties` is `(samples, 3, points or 1, groups, lanes)`. An element with a uniform pressure
    resists a change of area with its mean modulus.
    """
    _, _, points, groups, _ = properties.shape
    first, apart = 3 * sample * points * groups + group, points * groups
    row = first + min(point, points - 1) * groups
    modulus = for_area = lanes.load(properties, row)
    if modes > 0 and points > 1:
        total = area = lanes.repeat(1e-300)
        for other in range(points):
            w = lanes.load(weight, group * points + other)
            total, area = total + w * lanes.load(properties, first + other * groups), area + w
        for_area = total / area
    strength = lanes.load(properties, row + apart)
    return for_area, modulus, strength, lanes.load(properties, row + 2 * apart)


@compiled
def gather(unknown: Any, group: int, u: Floats, row: int, moves: Floats) -> None:
    """Fill the lane array `moves` with one group's entries of `u[row]`; zero where held."""
    held = np.uintp(u.shape[1] - 1)
    for dof in range(len(moves)):
        for lane in range(WIDTH):
            index = unknown[group, dof, lane]
            moves[dof, lane] = u[row, index] if index < held else 0.0


@compiled
def _elastic_stress(
    strain: Floats, at: int, moves: Floats, bulk: Lanes, shear: Lanes
) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    """(xx + yy)/2, (xx - yy)/2, xy and, for plane strain, zz."""
    k = len(moves)
    xx = yy = xy = lanes.repeat(0.0)
    for dof in range(k):
        move = lanes.load(moves, dof)
        xx += move * lanes.load(strain, 3 * at * k + dof)
        yy += move * lanes.load(strain, (3 * at + 1) * k + dof)
        xy += move * lanes.load(strain, (3 * at + 2) * k + dof)
    return bulk * (xx + yy), shear * (xx - yy), shear * xy, (bulk - shear) * (xx + yy)


@compiled
def _demand(plane_stress: bool, p: Lanes, r: Lanes, z: Lanes, sin_friction: Lanes) -> Lanes:
    if plane_stress:
        return materials.von_mises_demand(p, r)
    return materials.mohr_coulomb_demand(p, r, z, sin_friction)


@compiled
def utilisation(elements: Elements, properties: Floats, u: Floats) -> Floats:
    """Each sample's greatest ratio of demand to strength, if it were elastic: over 1, it yields.

    `u` is `(samples, unknowns + 1)`, with or without the modes; the last column is not read.
    """
    strain, weight, unknown, modes, bulk, shear, _, plane_stress = elements
    groups, points, _, k, _ = strain.shape
    moves, out = lanes.empty(k), np.empty(len(u))
    for sample in range(len(u)):
        worst = lanes.repeat(0.0)
        for group in range(groups):
            gather(unknown, group, u, sample, moves)
            for point in range(points):
                for_area, modulus, strength, sin_friction = _properties(
                    properties, weight, modes, sample, group, point
                )
                p, half, xy, z = _elastic_stress(
                    strain, group * points + point, moves, bulk * for_area, shear * modulus
                )
                r = lanes.sqrt(half * half + xy * xy)
                ratio = _demand(plane_stress, p, r, z, sin_friction) / (strength + 1e-100)
                worst = lanes.choose(ratio - worst, ratio, worst)
        out[sample] = lanes.largest(worst)
    return out


@compiled
def respond(
    elements: Elements,
    properties: Floats,
    before: Floats,
    viscosity: Floats,
    samples: Integers,
    u: Floats,
    stress: Floats,
    tangent: Floats,
) -> Floats:
    """The internal forces ∫ Bᵀσ after the `samples` move by the rows of `u` from stresses `before`.

    Also writes their `stress`, and their `tangent` ∂σ/∂ε times the integration weight. `u` and the
    forces are `(len(samples), unknowns + 1)`; the last column has no meaning. A sample keeps the
    share `viscosity` of its trial stress's excess over the yield surface (Duvaut and Lions 1972).
    """
    strain, weight, unknown, modes, unit_bulk, unit_shear, sin_dilation, plane_stress = elements
    groups, points, _, k, _ = strain.shape
    moves, pushes, forces = lanes.empty(k), lanes.empty(k), np.zeros(u.shape)
    for row, sample in enumerate(samples):
        plastic = 1.0 - viscosity[sample]
        softened = min(plastic, 1.0 - _LEAST_STIFFNESS)
        for group in range(groups):
            gather(unknown, group, u, row, moves)
            for dof in range(k):
                lanes.store(pushes, dof, 0.0)
            for point in range(points):
                at = group * points + point
                here = sample * groups * points + at
                for_area, modulus, strength, sin_friction = _properties(
                    properties, weight, modes, sample, group, point
                )
                bulk, shear = unit_bulk * for_area, unit_shear * modulus
                p, half, xy, z = _elastic_stress(strain, at, moves, bulk, shear)
                xx, yy = lanes.load(before, 4 * here), lanes.load(before, 4 * here + 1)
                p, half = p + 0.5 * (xx + yy), half + 0.5 * (xx - yy)
                xy += lanes.load(before, 4 * here + 2)
                z = lanes.repeat(0.0) if plane_stress else z + lanes.load(before, 4 * here + 3)

                r = lanes.sqrt(half * half + xy * xy)
                per_r = lanes.choose(r, 1.0 / r, 0.0)
                cos, sin = lanes.choose(r, half * per_r, 1.0), xy * per_r
                p_v, r_gamma, turning = bulk, shear, shear
                p_gamma = r_v = lanes.repeat(0.0)
                excess = _demand(plane_stress, p, r, z, sin_friction) - strength
                if lanes.largest(excess) > 0:
                    if plane_stress:
                        new = materials.von_mises(p, r, bulk, shear, strength)
                    else:
                        sin_flow = lanes.choose(
                            sin_friction - sin_dilation, sin_dilation, sin_friction
                        )
                        new = materials.mohr_coulomb(
                            p, r, z, bulk, shear, strength, sin_friction, sin_flow
                        )
                    p_v += lanes.choose(excess, softened * (new[3] - bulk), 0.0)
                    p_gamma = lanes.choose(excess, softened * new[4], 0.0)
                    r_v = lanes.choose(excess, softened * new[5], 0.0)
                    r_gamma += lanes.choose(excess, softened * (new[6] - shear), 0.0)
                    # The stiffness against a turn of the principal axes.
                    turning *= 1.0 + lanes.choose(excess, softened * (new[1] * per_r - 1.0), 0.0)
                    p += lanes.choose(excess, plastic * (new[0] - p), 0.0)
                    r += lanes.choose(excess, plastic * (new[1] - r), 0.0)
                    z += lanes.choose(excess, plastic * (new[2] - z), 0.0)

                xx, yy, xy = p + r * cos, p - r * cos, r * sin
                lanes.store(stress, 4 * here, xx)
                lanes.store(stress, 4 * here + 1, yy)
                lanes.store(stress, 4 * here + 2, xy)
                lanes.store(stress, 4 * here + 3, z)
                w = lanes.load(weight, at)
                _store_tangent(
                    tangent, here, cos, sin, w * p_v, w * p_gamma, w * r_v, w * r_gamma, w * turning
                )
                for dof in range(k):
                    push = xx * lanes.load(strain, 3 * at * k + dof)
                    push += yy * lanes.load(strain, (3 * at + 1) * k + dof)
                    push += xy * lanes.load(strain, (3 * at + 2) * k + dof)
                    lanes.store(pushes, dof, lanes.load(pushes, dof) + w * push)
            for dof in range(k):
                for lane in range(WIDTH):
                    forces[row, unknown[group, dof, lane]] += pushes[dof, lane]
    return forces


@compiled
def _store_tangent(
    tangent: Floats,
    here: int,
    cos: Lanes,
    sin: Lanes,
    p_v: Lanes,
    p_gamma: Lanes,
    r_v: Lanes,
    r_gamma: Lanes,
    turning: Lanes,
) -> None:
    """Turn the tangent from Mohr's circle to x and y; `cos` and `sin` are of twice the angle."""
    along = r_gamma * cos * cos + turning * sin * sin
    mixed = (r_gamma - turning) * cos * sin
    lanes.store(tangent, 9 * here, p_v + (p_gamma + r_v) * cos + along)
    lanes.store(tangent, 9 * here + 1, p_v + (r_v - p_gamma) * cos - along)
    lanes.store(tangent, 9 * here + 2, p_gamma * sin + mixed)
    lanes.store(tangent, 9 * here + 3, p_v + (p_gamma - r_v) * cos - along)
    lanes.store(tangent, 9 * here + 4, p_v - (p_gamma + r_v) * cos + along)
    lanes.store(tangent, 9 * here + 5, p_gamma * sin - mixed)
    lanes.store(tangent, 9 * here + 6, r_v * sin + mixed)
    lanes.store(tangent, 9 * here + 7, r_v * sin - mixed)
    lanes.store(tangent, 9 * here + 8, r_gamma * sin * sin + turning * cos * cos)
