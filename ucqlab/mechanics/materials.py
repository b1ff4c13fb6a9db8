"""Return maps of two elastic-perfectly plastic materials, for eight points at once.

A strain step is first taken as elastic. If that trial stress lies outside the yield surface, the
return map brings it back along the direction of plastic flow. Both materials are isotropic, so
they work on Mohr's circle: its centre p and radius r, and the stress z out of the plane. Tension
is positive. Elastically, δp = `bulk` δv and δr = `shear` δγ, where v is the change of area and γ
the greatest shear strain.

Each map gives (p, r, z) and the consistent tangent (∂p/∂v, ∂p/∂γ, ∂r/∂v, ∂r/∂γ).
"""

from typing import Any

from ucqlab.compiled import compiled
from ucqlab.mechanics import lanes
from ucqlab.mechanics.lanes import Lanes

_VON_MISES_ITERATIONS = 20


@compiled
def mohr_coulomb_demand(p: Lanes, r: Lanes, z: Lanes, sin_friction: Lanes) -> Lanes:
    """(σ₁ - σ₃) + (σ₁ + σ₃) sin φ, which may not exceed the strength 2 c cos φ."""
    most, least = lanes.choose(z - p - r, z, p + r), lanes.choose(p - r - z, z, p - r)
    return most - least + (most + least) * sin_friction


@compiled
def _dot(a: Any, b: Any) -> Lanes:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@compiled
def _mix(x: Any, a: Any, y: Any, b: Any) -> Any:
    return x * a[0] + y * b[0], x * a[1] + y * b[1], x * a[2] + y * b[2]


@compiled
def _elastic(strain: Any, bulk: Lanes, shear: Lanes) -> Any:
    """Principal stresses from principal strains."""
    squeeze, twice = (bulk - shear) * (strain[0] + strain[1] + strain[2]), 2.0 * shear
    return squeeze + twice * strain[0], squeeze + twice * strain[1], squeeze + twice * strain[2]


@compiled
def mohr_coulomb(
    p: Lanes,
    r: Lanes,
    z: Lanes,
    bulk: Lanes,
    shear: Lanes,
    strength: Lanes,
    sin_friction: Lanes,
    sin_dilation: Lanes,
) -> Any:
    """The exact return to a face, an edge or the apex of the Mohr-Coulomb pyramid, in plane strain.

    On a face σ = σᵗ - f D m / (n·D m), with normal n and flow m. On an edge two principal stresses
    are equal, and the same formula holds once those two, and their parts of n and m, are averaged.
    """
    trial = (p + r, p - r, z)
    # Weights that pick the most tensile, middle and most compressive stress out of the three.
    above, below = lanes.choose(z - trial[0], 1.0, 0.0), lanes.choose(trial[1] - z, 1.0, 0.0)
    most, least = (1.0 - above, 0.0 * z, above), (0.0 * z, 1.0 - below, below)
    middle = (above, below, 1.0 - above - below)

    excess = mohr_coulomb_demand(p, r, z, sin_friction) - strength
    stiffness = 4.0 * (shear + bulk * sin_friction * sin_dilation)
    slip = 2.0 * shear * excess / stiffness
    # The slip at which the return along the face would reach each of its edges.
    to_upper = (_dot(most, trial) - _dot(middle, trial)) / (1.0 + sin_dilation)
    to_lower = (_dot(middle, trial) - _dot(least, trial)) / (1.0 - sin_dilation)
    upper = lanes.choose(to_lower - to_upper, lanes.choose(slip - to_upper, 0.5, 0.0), 0.0)
    lower = lanes.choose(to_lower - to_upper, 0.0, lanes.choose(slip - to_lower, 0.5, 0.0))
    most, least, middle = (
        _mix(1.0 - upper, most, upper, middle),
        _mix(1.0 - lower, least, lower, middle),
        _mix(1.0 - upper - lower, middle, 1.0, _mix(upper, most, lower, least)),
    )
    normal = _mix(1.0 + sin_friction, most, sin_friction - 1.0, least)
    flow = _elastic(_mix(1.0 + sin_dilation, most, sin_dilation - 1.0, least), bulk, shear)
    per_slip = 1.0 / _dot(normal, flow)

    def project(stress: Any, allowed: Lanes) -> Any:
        outer = _mix(_dot(most, stress), most, _dot(least, stress), least)
        inner = _mix(
            _dot(middle, stress), middle, (allowed - _dot(normal, stress)) * per_slip, flow
        )
        return outer[0] + inner[0], outer[1] + inner[1], outer[2] + inner[2]

    # The map is affine, so the tangent is its linear part applied to the elastic response.
    zero = lanes.repeat(0.0)
    stress = project(trial, strength)
    by_v, by_gamma = (
        project((bulk, bulk, bulk - shear), zero),
        project((shear, zero - shear, zero), zero),
    )

    past_apex = lanes.choose(sin_friction, _dot(least, stress) - _dot(most, stress), 0.0)
    apex, half = strength / (2.0 * sin_friction), lanes.choose(past_apex, 0.0, 0.5)
    return (
        lanes.choose(past_apex, apex, half * (stress[0] + stress[1])),
        half * (stress[0] - stress[1]),
        lanes.choose(past_apex, apex, stress[2]),
        half * (by_v[0] + by_v[1]),
        half * (by_gamma[0] + by_gamma[1]),
        half * (by_v[0] - by_v[1]),
        half * (by_gamma[0] - by_gamma[1]),
    )


@compiled
def von_mises_demand(p: Lanes, r: Lanes) -> Lanes:
    """√(p² + 3 r²), which in plane stress may not exceed the yield stress."""
    return lanes.sqrt(p * p + 3.0 * r * r)


@compiled
def von_mises(p: Lanes, r: Lanes, bulk: Lanes, shear: Lanes, strength: Lanes) -> Any:
    """The return to the von Mises ellipse in plane stress, with associated flow.

    p and r shrink by 1 + `bulk` s and 1 + 3 `shear` s. The slip s is the root of
    strength/demand - 1, which is concave and nearly linear, so Newton's steps soon rise to it.
    """
    slip = lanes.repeat(0.0)
    for _ in range(_VON_MISES_ITERATIONS):
        keep_p, keep_r = 1.0 / (1.0 + bulk * slip), 1.0 / (1.0 + 3.0 * shear * slip)
        new_p, new_r = keep_p * p, keep_r * r
        flow_p, flow_r = bulk * keep_p * new_p, 3.0 * shear * keep_r * new_r
        per_slip = 1.0 / (new_p * flow_p + 3.0 * new_r * flow_r)
        demand = von_mises_demand(new_p, new_r)
        excess = demand / strength - 1.0
        if lanes.largest(excess) < 1e-11:
            break
        slip += lanes.choose(excess, excess * demand * demand * per_slip, 0.0)
    coupling = 0.0 - flow_p * flow_r * per_slip
    return (
        new_p,
        new_r,
        lanes.repeat(0.0),
        bulk * keep_p - flow_p * flow_p * per_slip,
        coupling,
        coupling,
        shear * keep_r - flow_r * flow_r * per_slip,
    )
