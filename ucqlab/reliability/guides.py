"""Two small regressions that guide the sampling, fitted to every run so far, failed or not.

Each predicts a run's height: its response, as a reliability index. They only shape a proposal, so
a poor fit costs precision and adds no bias. Single precision halves their time, and hides the
rounding by which a model's responses differ from one thread count to another.
"""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, special

from ucqlab.arguments import Floats

type Singles = NDArray[np.float32]
type Network = Callable[[Singles], tuple[Singles, Callable[[Singles], Singles]]]
"""From parameters to predictions, and the map from a gradient in these to one in those."""


def _misses(predicted: Singles, heights: Singles) -> Singles:
    """Errors, given that the lowest and highest heights stand for anything beyond them."""
    errors = predicted - heights
    errors[np.where(errors > 0, heights == heights.max(), heights == heights.min())] = 0
    return errors


def _train(network: Network, start: Floats, heights: Singles, decay: Floats, steps: int) -> Floats:
    """Least squares with weight decay, softened so that a few large errors do not lead it."""

    def loss(parameters: Floats) -> tuple[float, Floats]:
        predicted, backward = network(parameters.astype(np.float32))
        errors = _misses(predicted, heights)
        sizes = np.sqrt(1 + 4 * errors**2)
        pull = decay * parameters
        value = (sizes - 1).mean(dtype=float) / 4 + pull @ parameters / 2
        return float(value), backward((errors / sizes / len(errors)).astype(np.float32)) + pull

    options = {"maxfun": steps, "maxcor": 6, "ftol": 1e-7}
    return np.asarray(
        optimize.minimize(loss, start, jac=True, method="L-BFGS-B", options=options).x
    )


class Ridges:
    """b·z + c|z|² + Σ vₖ |wₖ·z + aₖ|, with rounded corners, to find the directions that matter.

    Its slopes at the failures span them (Constantine's active subspace).
    """

    _UNITS, _DECAY = 16, 2e-3
    _ROUNDING = np.resize(np.array([0.3, 1.5], np.float32), _UNITS)
    _SMALLEST_SHARE, _MOST_DIRECTIONS = 0.01, 10

    def __init__(self, dimension: int, rng: np.random.Generator) -> None:
        # Row 0 is the linear part. The last two columns multiply |z|² and 1.
        self._inner = rng.normal(0, 0.1 / math.sqrt(dimension), (self._UNITS + 1, dimension + 2))
        self._inner[1:, -1] = np.linspace(-1, 0.5, self._UNITS)
        self._outer = np.resize([0.3, 0.3, -0.3], self._UNITS)

    @staticmethod
    def _features(z: Floats) -> Singles:
        dimension = z.shape[1]
        size = (np.einsum("ij,ij->i", z, z) - dimension) / math.sqrt(2 * dimension)
        return np.hstack([z, size[:, None], np.ones((len(z), 1))], dtype=np.float32)

    def fit(self, z: Floats, heights: Singles, steps: int) -> None:
        """Go on from the last fit."""
        features, units = self._features(z), self._UNITS
        by_column = np.asfortranarray(features)  # on which the forward product takes half the time

        def network(parameters: Singles) -> tuple[Singles, Callable[[Singles], Singles]]:
            sums = parameters[:-units].reshape(units + 1, -1) @ by_column.T
            outer, bends = (
                parameters[-units:],
                np.sqrt(sums[1:] ** 2 + self._ROUNDING[:, None] ** 2),
            )

            def backward(pull: Singles) -> Singles:
                sums[0], sums[1:] = pull, sums[1:] * outer[:, None] * pull / bends
                return np.append(sums @ features, bends @ pull)

            return sums[0] + outer @ bends, backward

        decay = np.full(self._inner.shape, self._DECAY)
        decay[0, -2] = decay[:, -1] = 0
        start, rates = np.append(self._inner, self._outer), np.append(decay, [self._DECAY] * units)
        fitted = _train(network, start, heights, rates, steps)
        self._inner, self._outer = fitted[:-units].reshape(units + 1, -1), fitted[-units:]

    def directions(self, z: Floats, weights: Floats) -> Floats:
        """`(d, r)` orthonormal directions that hold the slopes at the weighted points."""
        sums = self._features(z) @ self._inner[1:].T
        turns = self._outer * sums / np.hypot(sums, self._ROUNDING)
        span, triangle = np.linalg.qr(self._inner[:, :-2].T)
        slopes = np.column_stack([np.ones(len(z)), turns]) @ triangle.T
        slopes /= np.linalg.norm(slopes, axis=1, keepdims=True) + 1e-12
        shares, axes = np.linalg.eigh((weights * slopes.T) @ slopes)
        wanted = np.clip((shares > self._SMALLEST_SHARE).sum(), 1, self._MOST_DIRECTIONS)
        return np.asarray(span @ axes[:, : -wanted - 1 : -1])


class Planes:
    """The highest of many planes, with rounded edges, to find each of several ways to fail.

    A way to fail leaves its mark on the runs that survive, so it shows before many have failed.
    """

    _PLANES, _ROUNDING, _DECAY, _RENEWED = 40, 0.15, 3e-4, 8

    def __init__(self, dimension: int, rng: np.random.Generator) -> None:
        self._planes = rng.normal(0, 0.6 / math.sqrt(dimension), (self._PLANES, dimension + 1))

    def _highest(self, planes: Singles, features: Singles) -> tuple[Singles, Singles]:
        """The heights `(n,)`, and each plane's claim `(planes, n)` on each point."""
        claims = (planes / self._ROUNDING) @ features.T
        claims -= (top := claims.max(axis=0))
        np.exp(np.maximum(claims, -30, out=claims), out=claims)
        claims /= (total := claims.sum(axis=0))
        return self._ROUNDING * (top + np.log(total)), claims

    @staticmethod
    def _features(z: Floats) -> Singles:
        return np.hstack([z, np.ones((len(z), 1))], dtype=np.float32)

    def fit(self, z: Floats, heights: Singles, steps: int) -> None:
        """Go on from the last fit, twice turning spare planes to the worst surprises."""
        features, shape = self._features(z), self._planes.shape
        by_column = np.asfortranarray(features)

        def network(parameters: Singles) -> tuple[Singles, Callable[[Singles], Singles]]:
            predicted, claims = self._highest(parameters.reshape(shape), by_column)
            return predicted, lambda pull: ((claims * pull) @ features).ravel()

        decay = np.full(shape, self._DECAY)
        decay[:, -1] = 0
        for attempt in range(3):
            if attempt:
                self._renew(features, heights)
            fitted = _train(network, self._planes.ravel(), heights, decay.ravel(), steps // 3)
            self._planes = fitted.reshape(shape)

    def _renew(self, features: Singles, heights: Singles) -> None:
        predicted, claims = self._highest(self._planes.astype(np.float32), features)
        errors = _misses(predicted, heights)
        # What dropping a plane would cost: little if it is idle, or has a twin.
        need = (np.log(np.maximum(1 - claims, 1e-4)) ** 2).sum(axis=1)
        for plane, run in zip(need.argsort()[: self._RENEWED], errors.argsort(), strict=False):
            if errors[run] < -0.5:
                z = features[run, :-1]
                self._planes[plane] = np.append(z * heights[run] / (z @ z), 0)

    def design_points(self, height: float, nearest: float) -> tuple[Floats, Floats]:
        """Where each plane's normal reaches `height`, though not within `nearest` of the origin,
        and how much each point is worth sampling."""
        slopes = np.linalg.norm(self._planes[:, :-1], axis=1) + 1e-6
        normals, reach = self._planes[:, :-1] / slopes[:, None], np.full(self._PLANES, height)
        for _ in range(4):
            features = self._features(normals * reach[:, None])
            predicted, claims = self._highest(self._planes.astype(np.float32), features)
            reach = np.clip(reach + (height - predicted) / slopes, nearest, nearest + 5)
        worth = np.sqrt(special.ndtr(-reach)) * claims.diagonal()
        kept = worth >= 0.003 * worth.max()
        return (normals * (reach + 1 / np.maximum(reach, 2))[:, None])[kept], worth[kept]
