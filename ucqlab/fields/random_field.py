"""A random field: x = F⁻¹(Φ(G z)), where G Gᵀ is the correlation matrix of its normal scores."""

import copy
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from ucqlab import arguments
from ucqlab.arguments import Floats
from ucqlab.copula import CorrelationMap
from ucqlab.fields.averages import Averages
from ucqlab.fields.covariance import Covariance, require_matrix
from ucqlab.fields.domain import Domain, Where
from ucqlab.fields.field import Field
from ucqlab.fields.generator import Generator
from ucqlab.fields.karhunen_loeve import KarhunenLoeve
from ucqlab.fields.kernels import Kernel, Reshaped
from ucqlab.fields.methods import METHODS, exact_generator
from ucqlab.fields.observations import Observations
from ucqlab.marginals import Distribution, Marginal, normal
from ucqlab.parallel import run_chunks, threads_for

_STANDARD = normal(0, 1)


def _matched(between: CorrelationMap, kernel: Kernel, r: Floats) -> Floats:
    return between.gaussian(kernel.at_distance(r))


def per_point(name: str, value: ArrayLike, count: int) -> Floats:
    """One finite number, or `count` of them, as a `(count,)` array."""
    values = arguments.finite(name, value)
    if values.ndim and values.size != count:
        raise ValueError(
            f"{name} must have one value for each of {count} points, not {values.size}."
        )
    return np.broadcast_to(values.ravel(), count).copy()


def observed_points(points: ArrayLike, axes: int) -> Floats:
    """The `(m, axes)` places of some observations; a flat array may be one place."""
    places = arguments.finite("points", points)
    if places.size == 0:
        return np.zeros((0, axes))
    places = arguments.points("points", places.reshape(1, axes) if places.size == axes else places)
    if places.shape[1] != axes:
        raise ValueError(
            f"points must have shape (m, {axes}), like the field's; got {places.shape}."
        )
    return places.copy()


class RandomField(Field):
    """A property with the given `marginal` at each point, correlated by `kernel`.

    `points` is `(n, d)`, a `Grid`, or a scikit-fem mesh, which has one value an element: at its
    centroid or, with `average=True`, the average of the normal score over it.

    The kernel is the correlation of the scores or, with `match_correlation=True`, of the values.
    The default marginal is standard normal. `trend(points)` is added to a normal field, or to the
    logarithm of a lognormal one.

    The default `method` is the quickest exact one. `method="karhunen_loeve"` keeps only `terms`
    shapes; `weights` are the sizes that bare points stand for.
    """

    def __init__(
        self,
        kernel: Kernel,
        points: Where,
        marginal: Distribution | None = None,
        *,
        trend: Callable[[Floats], ArrayLike] | None = None,
        method: str = "auto",
        terms: int | None = None,
        weights: ArrayLike | None = None,
        average: bool = False,
        match_correlation: bool = False,
    ) -> None:
        if not isinstance(kernel, Kernel):
            raise TypeError(f"kernel must be like uq.Exponential(length=2), not {kernel!r}.")
        self.kernel, self.trend = kernel, trend
        self._marginal = Marginal(_STANDARD if marginal is None else marginal)
        self.marginal, self._domain = self._marginal.distribution, Domain(points)
        self.shape = self._domain.shape
        kernel.scaling(self._domain.axes)
        if self._marginal.median.shape not in [(), self.shape]:
            raise ValueError(
                f"The marginal's parameters must be numbers, or of shape {self.shape}."
            )
        if trend is not None and not callable(trend):
            raise TypeError("trend must be a function from (n, d) points to n values.")
        if trend is not None and (self._marginal.spread is None or self._marginal.median.ndim):
            raise ValueError("trend needs one normal or lognormal marginal.")
        self._set_method(method, terms, weights)

        if match_correlation:
            between = CorrelationMap(self._marginal, self._marginal)
            kernel = Reshaped.of(kernel, partial(_matched, between, kernel))
        if average:
            if not self._domain.mesh:
                raise ValueError("average=True needs a scikit-fem mesh in place of points.")
            require_matrix(self._domain.size)
        averages = Averages(kernel, self._domain.mesh) if average else None
        self._covariance = Covariance(kernel, self._domain, averages)
        self._trend = None if trend is None else self._trend_at(self.points)
        # A field that may be impossible is tried now. Any other waits, as it may be conditioned.
        is_large = self._domain.size > (2**21 if self._domain.grid else 10_000)
        if method != "auto" or match_correlation or is_large:
            self.generator  # noqa: B018

    def _set_method(self, method: str, terms: int | None, weights: ArrayLike | None) -> None:
        arguments.choice("method", method, METHODS)
        self._method, size = method, self._domain.size
        if method != "karhunen_loeve":
            if terms is not None or weights is not None:
                raise ValueError("terms and weights are for method='karhunen_loeve'.")
            return
        self._terms = arguments.count("terms", terms, most=size)
        self._weights = (
            self._domain.sizes if weights is None else per_point("weights", weights, size)
        )
        if self._weights.min() <= 0:
            raise ValueError("weights must be above zero: they are lengths, areas or volumes.")

    def _trend_at(self, points: Floats) -> Floats:
        """The trend, in normal scores."""
        if self.trend is None:
            return np.zeros(len(points))
        trend = per_point("trend(points)", self.trend(points.copy()), len(points))
        return np.asarray(trend / self._marginal.spread)

    @cached_property
    def generator(self) -> Generator:
        """The linear map from normals to scores. It is made when first used."""
        order = max(self.shape)  # of the matrix, or of a grid's largest factor
        with threads_for(order**3):
            if self._method == "karhunen_loeve":
                return KarhunenLoeve(self._covariance, self._weights, self._terms)
            return exact_generator(self._covariance, self._method)

    @property
    def points(self) -> Floats:
        """The coordinates `(n, d)`, in the order of a flattened sample."""
        return self._domain.points

    @property
    def dimension(self) -> int:
        return self.generator.dimension

    @property
    def method(self) -> str:
        """The name of the generator in use."""
        return self.generator.name

    @property
    def error(self) -> float:
        """The largest error in a covariance of the scores, rounding aside."""
        averages = self._covariance.averages
        return float(self.generator.error + (averages.error if averages else 0))

    @property
    def variance_lost(self) -> float:
        """The share of the scores' variance that a truncated expansion leaves out."""
        return self.generator.variance_lost if isinstance(self.generator, KarhunenLoeve) else 0.0

    def condition(self, points: ArrayLike, values: ArrayLike, noise: ArrayLike = 0.0) -> Self:
        """The field given physical `values` observed at `(m, d)` points, and any seen before.

        `noise` is the standard deviation of a reading's error, or of its logarithm's for a
        lognormal field: one number, or one a reading.
        """
        if self._marginal.median.ndim or not self._marginal.continuous:
            raise ValueError(
                "Conditioning needs one continuous marginal; trend= can vary its mean."
            )
        places = observed_points(points, self._domain.axes)
        if not len(places):
            return self
        values, noise = (
            per_point("values", values, len(places)),
            per_point("noise", noise, len(places)),
        )
        if noise.min() < 0:
            raise ValueError("noise is a standard deviation, so it cannot be negative.")
        scores = self._marginal.to_score(values)
        if (outside := np.flatnonzero(~np.isfinite(scores))).size:
            low, high = self.marginal.support()
            raise ValueError(
                f"values[{outside[0]}] is {values[outside[0]]:g}, which the marginal cannot give: "
                f"it lies between {low:g} and {high:g}, with a median of {self._marginal.median:g}."
            )
        readings = [
            places,
            scores - self._trend_at(places),
            self._marginal.score_noise(values, noise),
        ]
        if seen := self._covariance.seen:
            earlier = seen.points, seen.scores, seen.noise
            readings = [np.concatenate(pair) for pair in zip(earlier, readings, strict=True)]

        field = copy.copy(self)
        field._covariance = replace(
            self._covariance, seen=Observations(self._covariance.kernel, *readings)
        )
        if self._method == "cholesky":  # an exact reading makes the matrix singular
            field._method = "auto"
        for stale in ("generator", "_moments"):
            vars(field).pop(stale, None)
        return field

    @cached_property
    def _moments(self) -> tuple[Floats, Floats]:
        """The mean and standard deviation of the score, in the field's shape."""
        mean, variance = self._covariance.moments()
        if self._method == "karhunen_loeve":
            variance = (self.generator.apply(np.eye(self.dimension)) ** 2).sum(axis=0)
        if self._trend is not None:
            mean += self._trend
        return mean.reshape(self.shape), np.sqrt(variance).reshape(self.shape)

    def mean(self) -> Floats:
        """The mean at each point, without sampling."""
        return self._marginal.moments(*self._moments)[0]

    def std(self) -> Floats:
        """The standard deviation at each point, without sampling."""
        return self._marginal.moments(*self._moments)[1]

    def quantile(self, p: float) -> Floats:
        """The value that each point is below with probability `p`."""
        mean, std = self._moments
        return self._marginal.from_score(
            mean + std * special.ndtri(arguments.between("p", p, 0, 1))
        )

    def covariance(self) -> Floats:
        """The covariance matrix `(n, n)` of the normal scores, before any truncation."""
        return self._covariance.matrix()

    def _values(self, normals: Floats) -> Floats:
        values, generator = np.empty((len(normals), *self.shape)), self.generator
        centre = self._moments[0].ravel() if self._covariance.seen else self._trend

        def work(rows: slice) -> None:
            scores = generator.apply(normals[rows])
            if centre is not None:
                scores += centre
            values[rows] = self._marginal.from_score(scores.reshape(-1, *self.shape))

        with threads_for(values.size * min(generator.dimension, 1000)):
            run_chunks(work, len(normals), generator.chunk)
        return values

    def __repr__(self) -> str:
        seen = self._covariance.seen
        given = f", given {len(seen.points)} observations" if seen else ""
        return f"RandomField({self.kernel}, shape={self.shape}, {self.marginal.dist.name}{given})"
