"""A proposal for importance sampling: a mixture of normal densities, fitted to failures.

The best proposal would be the inputs' own density, cut down to the failure region. Narrow
components follow that shape. Each has a broad twin, and one more spans them all, so that no weight
can grow far out of proportion where the fit is poor (a defensive mixture; Hesterberg 1995).
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from ucqlab.arguments import Floats, Integers
from ucqlab.normals import standard_normal

_COUNTS = (1, 4, 16)
"""Fits with these numbers of components are all kept, and fresh runs decide between them."""
FIRST_BLEND = np.array([0.15, 0.2, 0.2, 0.1, 0.1, 0.1, 0.05, 0.05, 0.05, 1.0, 0.6])
"""How much to draw from each kind of component, in proportion: the narrow fits, their broad twins,
three round the origin, the jumps of single inputs, and the design points."""
_LEAST_BLEND = np.array([0.02, 0.02, 0.02, 0.04, 0.04, 0.08, 0.02, 0.02, 0.01, 0.05, 0.1])
_STEPS = 6


def _log_sum(logs: Floats) -> Floats:
    """ln Σ exp over axis 0."""
    top = logs.max(axis=0)
    return np.asarray(top + np.log(np.exp(logs - top).sum(axis=0)))


def _log_normals(x: Floats, means: Floats, roots: Floats) -> Floats:
    """`(k, n)` log densities, less their common constant, for lower Cholesky factors `roots`."""
    white = np.linalg.inv(roots) @ (x.T - means[:, :, None])
    log_sizes = np.log(np.einsum("kii->ki", roots)).sum(axis=1)
    return np.asarray(-0.5 * np.einsum("kin,kin->kn", white, white) - log_sizes[:, None])


@dataclass(frozen=True, eq=False)
class Mixture:
    """A density on `d` standard normal coordinates.

    Attributes:
        basis: `(d, r)` orthonormal directions, in which the components differ.
        shares, means, roots: Each component's share `(k,)`, mean `(k, r)` and covariance's
            Cholesky factor `(k, r, r)`.
        spread: The standard deviation in all other directions.
        shifts, shift_shares: Further components, each the standard normal density moved by one
            of `(m, d)` shifts. All the shares add up to 1.
        kinds: `(k + m,)` each component's place in a blend.
    """

    basis: Floats
    shares: Floats
    means: Floats
    roots: Floats
    spread: float
    shifts: Floats
    shift_shares: Floats
    kinds: Integers

    def draw(self, samples: int, rng: np.random.Generator) -> Floats:
        """`(samples, d)` independent draws."""
        shares = np.append(self.shares, self.shift_shares)
        chosen = rng.choice(len(shares), samples, p=shares)
        normals = standard_normal(rng, (samples, len(self.basis)))
        inside, component = normals @ self.basis, np.minimum(chosen, len(self.shares) - 1)
        x = self.means[component] + np.einsum("nij,nj->ni", self.roots[component], inside)
        z = self.spread * normals + (x - self.spread * inside) @ self.basis.T
        rows = np.flatnonzero(chosen >= len(self.shares))
        z[rows] = normals[rows] + self.shifts[chosen[rows] - len(self.shares)]
        return np.asarray(z)

    def _log_ratios(self, z: Floats) -> Floats:
        """Each component's part of this density, over the standard normal one."""
        x = z @ self.basis
        inside = np.einsum("ij,ij->i", x, x)
        outside = np.einsum("ij,ij->i", z, z) - inside
        logs = np.log(self.shares)[:, None] + _log_normals(x, self.means, self.roots)
        logs += inside / 2 + outside / 2 * (1 - self.spread**-2)
        logs -= (len(self.basis) - x.shape[1]) * math.log(self.spread)
        offsets = np.log(self.shift_shares) - (self.shifts**2).sum(axis=1) / 2
        return np.vstack([logs, self.shifts @ z.T + offsets[:, None]])

    def weights(self, z: Floats) -> Floats:
        """The standard normal density over this one, `(n,)`."""
        return np.exp(np.minimum(-_log_sum(self._log_ratios(z)), 300))

    def better_blend(self, z: Floats, masses: Floats) -> Floats:
        """The blend that would have given the least variance on fresh, weighted failures."""
        logs = self._log_ratios(z)
        totals = _log_sum(logs)
        member = self.kinds == np.arange(len(FIRST_BLEND))[:, None]
        blend = member @ np.append(self.shares, self.shift_shares)
        used = blend > 0
        parts = member[used] @ np.exp(logs - totals) / blend[used, None]
        moments = masses * np.exp(totals.min() - totals)
        shares = blend[used]
        for _ in range(6):
            shares = shares * np.sqrt(parts @ (moments / (shares @ parts) ** 2))
            shares = np.maximum(shares / shares.sum(), _LEAST_BLEND[used])
        blend[used], blend[~used] = shares, FIRST_BLEND[~used]
        return np.asarray(blend)

    def _landmarks(self) -> tuple[Floats, Floats, Floats]:
        """The direction, distance and share of each mean that lies in a region, not between."""
        means = np.vstack([self.means @ self.basis.T, self.shifts])
        reach, shares = np.linalg.norm(means, axis=1), np.append(self.shares, self.shift_shares)
        far = reach >= 0.85 * np.average(reach, weights=shares * reach)
        return means[far] / reach[far, None], reach[far], shares[far] / shares[far].sum()

    def shortfall(self, z: Floats) -> Floats:
        """How far each point is from passing any plane that faces the origin through a mean."""
        directions, reach, _ = self._landmarks()
        return np.asarray((reach - z @ directions.T).min(axis=1))

    def regions(self) -> float:
        """The effective number of separate directions in which it expects failure."""
        directions, _, shares = self._landmarks()
        return float(1 / (shares @ (directions @ directions.T > 0.6) @ shares))


def _far_apart(x: Floats, weights: Floats, count: int, rng: np.random.Generator) -> Floats:
    """Starting centres, as in k-means++, but favouring the far points of small regions."""
    centres, gaps, appeal = [], np.full(len(x), np.inf), weights
    for _ in range(count):
        centres.append(x[rng.choice(len(x), p=appeal / appeal.sum())])
        gaps = np.minimum(gaps, ((x - centres[-1]) ** 2).sum(axis=1))
        appeal = np.sqrt(weights) * gaps**2 + 1e-300
    return np.array(centres)


def _components(
    x: Floats, weights: Floats, worth: float, count: int, rng: np.random.Generator
) -> tuple[Floats, Floats, Floats]:
    """Shares, means and covariances by expectation-maximisation.

    The points are `worth` so many independent ones. A component with few of them leans on a
    simple shape: its own variance along its mean, and 1 across.
    """
    rank = x.shape[1]
    identity = np.eye(rank)
    means = _far_apart(x, weights, count, rng)
    shares, covariances = np.ones(count), np.tile(identity, (count, 1, 1))
    for _ in range(_STEPS if count > 1 else 1):
        roots = np.asarray(np.linalg.cholesky(covariances), dtype=float)
        logs = np.log(shares)[:, None] + _log_normals(x, means, roots)
        claims = np.exp(logs - _log_sum(logs)) * weights + 1e-300
        shares = claims.sum(axis=1)
        claims /= shares[:, None]
        means = claims @ x
        gaps = x.T - means[:, :, None]
        scatter = (gaps * claims[:, None]) @ gaps.transpose(0, 2, 1)
        points = (worth * shares)[:, None, None]
        outward = means / (np.linalg.norm(means, axis=1, keepdims=True) + 1e-12)
        along = outward[:, :, None] * outward[:, None]
        variance = ((scatter * along).sum(axis=(1, 2), keepdims=True) * points + 1) / (points + 2)
        doubt = 1 + rank**2 / 2
        simple = identity + (variance - 1) * along
        covariances = (points * scatter + doubt * simple) / (points + doubt)
    return shares, means, covariances


def _at_least(covariances: Floats, floor: float) -> Floats:
    values, axes = np.linalg.eigh(covariances)
    return np.asarray((axes * np.maximum(values, floor)[..., None, :]) @ axes.swapaxes(-1, -2))


def _single_inputs(z: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Jumps and their shares, if most failures have one extreme input, and not always the same.

    An input that has not yet been seen to fail may be as weak as those that have.
    """
    dimension = z.shape[1]
    culprit = abs(z).argmax(axis=1)
    value = z[np.arange(len(z)), culprit]
    extreme = abs(value) > -special.ndtri(0.05 / dimension)
    blame = np.bincount(culprit + dimension * (value < 0), weights * extreme, 2 * dimension)
    if not 5 <= dimension <= 1000 or blame.sum() < 0.7 or (blame > 0.005).sum() < 3:
        return np.empty((0, dimension)), np.empty(0)
    blame = blame.reshape(2, dimension) / blame.sum()
    shares = 0.3 * blame + 0.7 * (0.05 + 0.9 * blame.sum(axis=1, keepdims=True)) / dimension
    jump = np.average(abs(value), weights=weights * extreme)
    return jump * np.vstack([np.eye(dimension), -np.eye(dimension)]), shares.ravel()


def fit_mixture(
    z: Floats,
    weights: Floats,
    worth: float,
    *,
    basis: Floats,
    spread: float,
    blend: Floats,
    design_points: tuple[Floats, Floats],
    rng: np.random.Generator,
) -> Mixture:
    """Fit failures `(n, d)`, whose `weights` add up to 1 and are `worth` so many independent."""
    x, rank = z @ basis, basis.shape[1]
    fits = [_components(x, weights, worth, count, rng) for count in _COUNTS]
    shares, means, covariances = map(np.concatenate, zip(*fits, strict=True))
    broad = (1 + 1 / math.sqrt(rank)) * _at_least(covariances, 1)
    spanning, identity = 1.1 * _at_least((weights * x.T) @ x, 1), np.eye(rank)
    central = [spanning, np.trace(spanning) / rank * identity, spread**2 * identity]
    jumps, jump_shares = _single_inputs(z, weights)
    points, point_shares = design_points
    kinds = np.repeat(np.arange(len(blend)), [*_COUNTS, *_COUNTS, 1, 1, 1, len(jumps), len(points)])
    # A small region gets more than its share, in case it is larger than it has seemed.
    shares = np.concatenate([shares**0.7, shares**0.7, np.ones(3), jump_shares, point_shares])
    shares *= blend[kinds] / np.bincount(kinds, shares)[kinds]
    shares, shift_shares = np.split(shares / shares.sum(), [len(broad) * 2 + 3])
    return Mixture(
        basis,
        shares,
        np.concatenate([means, means, np.zeros((3, rank))]),
        np.linalg.cholesky(np.concatenate([1.1 * covariances, broad, central])),
        spread,
        np.vstack([jumps, points]),
        shift_shares,
        kinds,
    )
