"""The 80-element elastic footing against OpenSeesPy, scikit-fem and LAPACK, on the same soils."""

import subprocess
import sys

import numpy as np
import skfem
from opensees_footing import footing, settlement
from scipy import sparse
from scipy.linalg.lapack import dpbsv
from skfem.helpers import ddot, sym_grad, trace
from skfem.models.elasticity import lame_parameters
from timing import describe_machine, duration, seconds, table

import ucqlab as uq

centre_dof = footing.centre_dof
lame, shear = lame_parameters(1.0, footing.poisson_ratio)


@skfem.BilinearForm
def stiffness(u, v, w):
    e, d = sym_grad(u), sym_grad(v)
    return w.modulus * (2 * shear * ddot(e, d) + lame * trace(e) * trace(d))


def opensees(moduli):
    laws = [(modulus, footing.poisson_ratio) for modulus in moduli.tolist()]
    return settlement("ElasticIsotropic", laws, system="BandSPD", algorithm="Linear")


def scikit_fem(moduli):
    matrix = stiffness.assemble(footing.basis, modulus=moduli[:, None])
    return -skfem.solve(*skfem.condense(matrix, footing.load, D=footing.fixed))[centre_dof]


def lapack_solver():
    free = np.setdiff1d(np.arange(footing.basis.N), footing.fixed)  # numbered up each column
    units = [
        stiffness.assemble(footing.basis, modulus=unit[:, None]).toarray()[np.ix_(free, free)]
        for unit in np.eye(80)
    ]
    width = np.subtract(*sum(map(abs, units)).nonzero()).max() + 1
    bands = [[np.pad(np.diag(unit, -k), (0, k)) for k in range(width)] for unit in units]
    to_band = sparse.csr_array(np.transpose(bands, (2, 1, 0)).reshape(-1, 80))
    load, centre = footing.load[free], np.searchsorted(free, centre_dof)

    def solve(moduli):
        band = (to_band @ moduli).reshape(-1, width).T
        return -dpbsv(band, load, lower=True, overwrite_ab=True)[1][centre]

    return solve


END_TO_END = """
import resource, time
start = time.perf_counter()
import ucqlab as uq
imported = time.perf_counter()
footing = uq.Footing()
soil = uq.RandomField(uq.SeparableExponential((30, 10)), footing.centres, uq.normal(50e6, cov=0.2))
model = uq.Model(footing.settlement, modulus=soil)
uq.monte_carlo(model, above=0.12, samples={samples}, rng=0, invalid="discard")
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3
print(imported - start, time.perf_counter() - start, peak)
"""


def end_to_end(samples):
    command = [sys.executable, "-c", END_TO_END.format(samples=samples)]
    output = subprocess.run(command, capture_output=True, check=True).stdout
    importing, total, peak = map(float, output.split())
    return f"{samples:,}", duration(importing), duration(total), f"{peak:.0f} MB"


def main():
    peers = {
        "OpenSeesPy, one model a sample": (opensees, 300),
        "scikit-fem, assemble and solve in a loop": (scikit_fem, 150),
        "Precomputed assembly and LAPACK `dpbsv` in a loop": (lapack_solver(), 10_000),
    }
    describe_machine()
    header = ["Samples, fields included", "`import ucqlab`", "Whole program", "Peak memory"]
    table(header, [end_to_end(10**6), end_to_end(10**7)])

    soils = 50e6 * np.random.default_rng(0).lognormal(0, 0.2, (200_000, 80))
    with uq.threads(2):
        on_two = seconds(lambda: footing.settlement(soils)) / len(soils)
    with uq.threads(1):
        ours = seconds(lambda: footing.settlement(soils)) / len(soils)
        rows = [("ucqlab", duration(ours), "")]
        for name, (solve, samples) in peers.items():
            some = soils[:samples]
            np.testing.assert_allclose(solve(some[0]), footing.settlement(some)[0], rtol=1e-9)
            theirs = seconds(lambda solve=solve, some=some: list(map(solve, some))) / samples
            rows.append((name, duration(theirs), f"{theirs / ours:,.0f}×"))
    table(["One thread", "A solve", "ucqlab is faster by"], rows)
    print(f"Two threads: {duration(on_two)} a solve, {ours / on_two:.2f}× one thread.")


if __name__ == "__main__":
    main()
