"""Independent samples of the joint density, from a table of it (Green 2018, section 6.5.1.4).

The thesis samples a joint density that it knows in closed form. A table needs only the residual.
"""

import math

import numpy as np

from ucqlab import arguments
from ucqlab.arguments import Floats, Seed
from ucqlab.chains import metropolis_accept
from ucqlab.gibbs.draws import Draws, sample_count
from ucqlab.gibbs.integrals import TOO_SHARP
from ucqlab.gibbs.problem import Problem


class Table:
    """The joint density at the centres (z, y) of `size` × `size` cells, and each cell's `mass`."""

    def __init__(self, problem: Problem, size: int) -> None:
        self.problem, self.size = problem, size
        self.cell = (problem.box[1] - problem.box[0]) / size
        self.z, self.y = (problem.box[0] + self.cell * (np.arange(size)[:, None] + 0.5)).T
        rows = np.array_split(self.z[:, None], 1 + size**2 // 2**16)
        log_density = np.vstack([problem.log_density(z, self.y) for z in rows])
        if np.isinf(peak := log_density.max()):
            raise ValueError("The residual is infinite throughout the bounds.")
        self.mass = np.exp(log_density - peak)
        self.mass /= self.mass.sum()

    def _propose(self, samples: int, rng: np.random.Generator) -> Floats:
        """Rows of z, y and ln(true density / the table's)."""
        mass = self.mass.ravel()
        cells = rng.permutation(np.repeat(np.arange(mass.size), rng.multinomial(samples, mass)))
        place = np.transpose(np.divmod(cells, self.size)) + rng.random((samples, 2))
        z, y = (self.problem.box[0] + self.cell * place).T
        return np.array([z, y, self.problem.log_density(z, y) - np.log(mass[cells])])

    def step(self, state: Floats | int, rng: np.random.Generator) -> tuple[Floats, float]:
        """Offer each sample a fresh point from the table; return them, and the share that took it.

        A number of samples starts them off.
        """
        current = self._propose(state, rng) if isinstance(state, int) else state
        offered = self._propose(current.shape[1], rng)
        moves = metropolis_accept(offered[2] - np.maximum(current[2], -1e300), rng)
        return np.where(moves, offered, current), float(moves.mean())


def fine_table(problem: Problem, rng: np.random.Generator) -> tuple[Table, float]:
    """The coarsest table whose points are mostly accepted, and the share that is."""
    for size in (256, 512, 1024, 2048, 4096):
        table = Table(problem, size)
        _, acceptance = table.step(table.step(2000, rng)[0], rng)
        if acceptance > 0.85:
            break
    if acceptance < 0.5:
        raise ValueError(TOO_SHARP)
    return table, acceptance


def joint_sampling(problem: Problem, samples: int, *, rng: Seed = None) -> Draws:
    """Independent samples of P(x, y).

    Each starts as a point from a table of the density. Metropolis steps then remove the table's
    error, until the chance of not having moved is under 10⁻⁴.
    """
    samples, rng, before = sample_count(samples), arguments.generator(rng), problem.calls
    table, acceptance = fine_table(problem, rng)
    state, _ = table.step(samples, rng)
    for _ in range(int(math.log(1e-4) / math.log(max(1 - acceptance, 0.005)))):
        state, _ = table.step(state, rng)
    return Draws(
        problem=problem,
        x=problem.input.from_score(state[0]),
        y=state[1],
        weights=np.ones(samples),
        groups=samples,
        method="joint sampling",
        calls=problem.calls - before,
    )
