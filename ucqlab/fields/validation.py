"""Cross-validation of a fitted field: does it predict readings that it has not been shown?"""

from dataclasses import dataclass

import numpy as np
from scipy import linalg

from ucqlab import arguments
from ucqlab.arguments import Floats
from ucqlab.fields.kernels import Kernel
from ucqlab.fields.likelihood import Sample

MOST_READINGS = 2000
"""Above this, an even share of the readings is used."""


@dataclass(frozen=True, repr=False)
class CrossValidation:
    """Each reading beside its prediction and that prediction's std, on the fit's own scale."""

    left_out: str
    observed: Floats
    predicted: Floats
    std: Floats

    @property
    def scores(self) -> Floats:
        """The errors in standard deviations: standard normal, if the model is right."""
        return (self.observed - self.predicted) / self.std

    @property
    def coverage(self) -> float:
        """The share of readings inside their 95% prediction interval."""
        return float(np.mean(abs(self.scores) < 1.96))

    @property
    def error(self) -> float:
        """The root mean square error."""
        return float(np.sqrt(np.mean((self.observed - self.predicted) ** 2)))

    def __repr__(self) -> str:
        return (
            f"Predicting each {self.left_out} from the others: {self.coverage:.0%} of "
            f"{len(self.observed):,} readings are inside their 95% interval; the root mean square "
            f"error is {self.error:.3g}, against {np.sqrt(np.mean(self.std**2)):.3g} expected."
        )


def cross_validate(
    sample: Sample, kernel: Kernel, std: float, nugget: float, leave_out: str
) -> CrossValidation:
    """Refit the trend and predict each fold, all from one inverse (Dubrule 1983).

    With P = K⁻¹ - K⁻¹F (FᵀK⁻¹F)⁻¹ FᵀK⁻¹, fold I has errors P_II⁻¹ (P y)_I, with covariance P_II⁻¹.
    """
    arguments.choice("leave_out", leave_out, ["auto", "sounding", "reading"])
    sample = sample.take(np.arange(0, len(sample), -(-len(sample) // MOST_READINGS)))
    terms, y = sample.columns[:, :-1], sample.columns[:, -1]
    places = np.column_stack([sample.groups, sample.points[:, :-1]])
    soundings = np.unique(places, axis=0, return_inverse=True)[1].ravel()
    folds = [np.flatnonzero(soundings == each) for each in range(soundings.max() + 1)]
    possible = 1 < len(folds) <= len(y) // 2 and all(
        np.linalg.matrix_rank(np.delete(terms, fold, axis=0)) == terms.shape[1] for fold in folds
    )
    if leave_out == "sounding" and not possible:
        raise ValueError("There are too few soundings to leave one out; leave out a 'reading'.")

    factor = linalg.cho_factor(sample.correlation(kernel, nugget), lower=True)
    precision = np.tril(linalg.lapack.dpotri(factor[0], lower=True)[0])
    precision += np.tril(precision, -1).T
    weighted = precision @ terms
    precision -= weighted @ np.linalg.solve(terms.T @ weighted, weighted.T)
    pull, variances = precision @ y, 1 / precision.diagonal()
    errors = pull * variances
    by_sounding = possible and leave_out != "reading"
    for fold in folds if by_sounding else []:
        covariance = np.linalg.inv(precision[np.ix_(fold, fold)])
        errors[fold], variances[fold] = covariance @ pull[fold], covariance.diagonal()
    left_out = "sounding" if by_sounding else "reading"
    return CrossValidation(left_out, y, y - errors, std * np.sqrt(variances))
