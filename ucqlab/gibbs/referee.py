"""Quadrature over x and y: the answer that the samplers are judged against."""

import numpy as np
from scipy import special

from ucqlab.arguments import Floats
from ucqlab.gibbs.integrals import converged, gauss_panels, log_integrals
from ucqlab.gibbs.problem import Problem


def quadrature(
    problem: Problem, *, above: float | None = None, below: float | None = None
) -> float:
    """P(y > above) or P(y ≤ below), to about six figures, however small it is.

    Gauss panels cover each side of the threshold, and are halved until the answer settles.
    """
    event = problem.event(above, below)
    low, high = problem.bounds

    def log_shares(panels: int) -> Floats:
        z, log_weights = gauss_panels(problem.box[0, 0], problem.box[1, 0], panels)
        x = problem.input.from_score(z)
        sides = np.array(
            [
                log_integrals(problem.energy, x, side, panels // 2)
                for side in [(low, event.threshold), (event.threshold, high)]
            ]
        )
        totals = np.logaddexp(*sides)
        if np.isinf(totals).all() or (problem.normalise == "each" and np.isinf(totals).any()):
            raise ValueError("The residual is infinite throughout the bounds, for some inputs.")
        if problem.normalise == "each":
            sides -= totals
        masses = special.logsumexp(sides + log_weights - z**2 / 2, axis=1)
        # Below this the answer is 0 in floating point, however slowly its logarithm converges.
        return np.asarray(np.maximum(special.log_softmax(masses), -750)[int(event.sign > 0)])

    return float(np.exp(converged(log_shares, 1024)))
