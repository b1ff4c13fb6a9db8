"""The 80-element Mohr-Coulomb footing against OpenSeesPy, on the same soils.

OpenSeesPy's nearest model is Drucker-Prager, here matched to Mohr-Coulomb in plane strain without
dilation. It is given its best case: the whole load in one step, with more only if that fails.
"""

from functools import partial

import numpy as np
from opensees_footing import footing, settlement
from timing import describe_machine, duration, seconds, table

import ucqlab as uq


def cone(angle):
    """Drucker-Prager's slope ρ, and its strength for a unit cohesion."""
    radians = np.radians(angle)
    return np.sqrt(2) / 3 * np.sin(radians), np.sqrt(3) * np.cos(radians)


def opensees(modulus, cohesion, friction_angle):
    (slope, strength), nu = cone(friction_angle), footing.poisson_ratio
    columns = modulus / (3 - 6 * nu), modulus / (2 + 2 * nu), strength * cohesion, slope
    dilation = float(cone(footing.dilation_angle)[0])
    laws = [[*law, min(dilation, law[-1]), *7 * [0.0]] for law in np.transpose(columns).tolist()]
    solve = partial(settlement, "DruckerPrager", laws, system="BandGeneral", algorithm="Newton")
    return solve(steps=5) if np.isnan(found := solve()) else found


def compare(cohesion, samples, their_samples=100):
    kernel = uq.SeparableExponential(length=(30, 10))
    field = uq.RandomField(kernel, footing.centres, uq.normal(mean=1, cov=0.2))
    soils = [mean * field.sample(samples, rng=i) for i, mean in enumerate((50e6, cohesion, 25))]
    some = [each[:their_samples] for each in soils]
    yielding = footing.solve(*(each[:5000] for each in soils)).plastic.any(axis=1).mean()
    gap = np.array(list(map(opensees, *some, strict=True))) / footing.settlement(*some) - 1

    def one_at_a_time():
        for soil in zip(*some, strict=True):
            footing.settlement(*(each[None] for each in soil))

    ours = seconds(lambda: footing.settlement(*soils), repeats=3) / samples
    singly = seconds(one_at_a_time, repeats=3) / their_samples
    theirs = seconds(lambda: list(map(opensees, *some, strict=True)), repeats=3) / their_samples
    return (
        f"{cohesion / 1e3:g} kPa",
        f"{yielding:.1%}",
        duration(ours),
        duration(singly),
        duration(theirs),
        f"{theirs / ours:,.0f}×",
        f"{np.nanmedian(abs(gap)):.2%}",
    )


def collapse(refine):
    deep = uq.Footing(width=10, depth=80, extent=240, refine=refine, dilation_angle=90)
    row = [f"{len(deep.centres):,}"]
    for angle, prandtl in ((0, 2 + np.pi), (25, 20.7205)):
        found = deep.collapse_pressure(50e6, 30e3, angle)[0] / 30e3
        row.append(f"{found:.3f} ({found / prandtl - 1:+.1%})")
    return *row, duration(seconds(lambda: deep.collapse_pressure(50e6, 30e3, 25), repeats=1))


def main():
    describe_machine()
    header = ["Mean cohesion", "Soils that yield", "ucqlab", "ucqlab, one soil a call"]
    header += ["OpenSeesPy", "ucqlab is faster by", "Median gap in settlement"]
    with uq.threads(1):
        table(header, [compare(100e3, 50_000), compare(50e3, 10_000)])
        header = ["B-bar elements", "Nc at φ = 0", "Nc at φ = 25°", "Time at 25°"]
        table(header, [collapse(refine) for refine in (1, 2, 4)])


if __name__ == "__main__":
    main()
