"""Checks for the verification study."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import signal, stats

import ucqlab as uq
from ucqlab.arguments import Floats
from ucqlab.course.exercises import answered, close, exercise, require
from ucqlab.mechanics.spectral import spectral_solve


@exercise
def first_order(probability: float) -> str:
    """P(u > 100 mm) from a first-order chaos in four terms of the layered soil."""
    footing = uq.Footing()
    field = uq.RandomField(
        uq.SeparableExponential((np.inf, 30)),
        footing.centres,
        uq.normal(50e6, cov=0.2),
        method="karhunen_loeve",
        terms=4,
        weights=footing.basis.dx.sum(axis=1),
    )
    chaos = spectral_solve(footing.solver, field, -footing.load, order=1, dofs=footing.centre_dof)
    exact = stats.norm.sf(0.1, chaos.mean, chaos.std)
    require(probability < 0.5, "That is the chance of the opposite; stats.norm.sf gives the tail.")
    require(probability > 0, "The chaos is in metres, so the threshold is 0.1.")
    require(
        close(probability, exact, rel=0.1),
        "Use the layered soil, 4 patterns and order 1. How many standard deviations is 0.1 m out?",
    )
    return f"It is {exact:.1e}. A good mean and variance say little about a tail."


@exercise
def batch_error(function: Callable[[Floats], Any]) -> str:
    """The standard error of a chain's mean, from 20 batch means."""
    values = signal.lfilter([1], [1, -0.9], np.random.default_rng(0).standard_normal(20_000))
    error, means = answered(function(values.copy())), values.reshape(20, -1).mean(axis=1)
    require(
        not close(error, stats.sem(values), rel=0.05),
        "That takes the states to be independent. Use the scatter of the batch means.",
    )
    require(
        not close(error, means.std(), rel=0.05),
        "That is the error of one batch's mean. The chain's mean averages 20 of them.",
    )
    require(
        close(error, stats.sem(means), rel=0.04),
        "A batch is a run of consecutive states: reshape to (20, -1) and average along axis 1.",
    )
    return f"For our test chain it is {error / stats.sem(values):.1f} times the naive error."


@exercise
def best_cov(cov: float) -> str:
    """The cov of a product of three levels, after doubling the solves of the worst."""
    require(cov < 1, "Give a fraction, not a percentage.")
    require(
        not close(cov, math.hypot(0.02, 0.06, 0.06), rel=0.02),
        "Twice the solves halve the variance, not the cov.",
    )
    require(
        close(cov, math.hypot(0.02, 0.12 / math.sqrt(2), 0.06), rel=0.02),
        "Add the squares of the covs, with the largest square halved, and take the root.",
    )
    return "The worst level dominates, so space the thresholds to make the levels alike."
