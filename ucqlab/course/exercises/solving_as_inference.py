"""Checks for the Gibbs measure and importance sampling."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ucqlab import gibbs
from ucqlab.course.exercises import close, exercise, require


@exercise
def stiffer_tolerance(probability: float) -> str:
    """P(y > 1) for the spring at β = 3."""
    exact = gibbs.quadrature(gibbs.examples.unimodal(beta=3), above=1)
    require(
        not close(probability, 0.02275, rel=0.02),
        "That has only one of the two sources of spread. Add the variances of both.",
    )
    require(close(probability, exact, rel=0.01), "Match exp(-βH) with exp(-(y - x/2)² / 2σ²).")
    return f"It is {exact:.4f}, between the values for β = 1 and for the forward method."


@exercise
def effective_size(function: Callable[[Any], Any]) -> str:
    """The effective sample size of some weights."""
    require(close(function(np.full(8, 0.125)), 8, rel=1e-9), "Eight equal weights should give 8.")
    require(close(function(np.full(8, 3.0)), 8, rel=1e-9), "Scaling the weights must not matter.")
    require(close(function(np.array([3.0, 1, 0])), 1.6, rel=1e-9), "Use (Σw)² / Σw².")
    return "It can only judge the samples that were drawn, so a missed well does not lower it."


@exercise
def better_proposal(proposal: Any) -> str:
    """A proposal that covers both wells."""
    draws = gibbs.importance_sampling(gibbs.examples.bimodal(), proposal, 20_000, rng=0)
    share = draws.effective_size / len(draws.y)
    require(draws.estimate(above=2).reliable, "It misses part of the target. Cover both wells.")
    require(share > 0.4, f"The effective size is {share:.0%}. Fit the spreads to Figure 6.3.")
    return f"The effective size is {share:.0%} of the samples."
