"""A generator is a linear map G from standard normals to a field: its covariance is G Gᵀ."""

from abc import ABC, abstractmethod

from ucqlab.arguments import Floats

EXACT = 1e-10
"""A generator is exact if no entry of G Gᵀ is further than this from the correlation."""


class UnsuitableError(ValueError):
    """This generator cannot make this field exactly."""


class Generator(ABC):
    """The map from `dimension` standard normals to a Gaussian field of mean zero."""

    name: str
    dimension: int
    error: float = 0.0
    """A bound on the error of any covariance, rounding aside."""

    @abstractmethod
    def apply(self, z: Floats) -> Floats:
        """G z: a new array `(samples, points)`, for `(samples, dimension)` normals."""
