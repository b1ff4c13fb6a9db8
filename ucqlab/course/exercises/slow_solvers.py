"""Checks for slow and external solvers."""

from collections.abc import Callable
from typing import Any

import numpy as np

import ucqlab as uq
from ucqlab.course.exercises import answered, close, exercise, require


@exercise
def hours(answer: float) -> str:
    """The time for 6,000 solves of 3 minutes on 20 workers."""
    require(not close(answer, 300, rel=0.01), "That is on one worker; there are 20.")
    require(not close(answer, 900, rel=0.01), "That is in minutes; give hours.")
    require(close(answer, 15, rel=0.01), "Multiply the runs by the time, and share it out.")
    return "That is the least: a batch of 30 keeps 20 workers busy for two rounds, not 1.5."


@exercise
def read_deflection(function: Callable[[str], Any]) -> str:
    """A reader that gives NaN for a solve that did not converge."""
    good = answered(function("step 1\nCONVERGED\ntip deflection = 4.25e-02\n"))
    require(
        close(good, 0.0425, rel=1e-9), "Return the number after 'tip deflection =', as a float."
    )
    bad = answered(function("step 1\nNOT CONVERGED\ntip deflection = 1.00e-03\n"))
    require(
        np.isnan(bad),
        "A solve that did not converge printed a number, and you passed it on. Return np.nan. "
        "Note that 'CONVERGED' is also in 'NOT CONVERGED'.",
    )
    return "Now the estimator stops and asks, where it would have counted a collapse as safe."


@exercise
def buckling(model: uq.Model) -> str:
    """A strut's margin, from a function of one sample."""
    require(isinstance(model, uq.Model), "Pass the uq.Model itself.")
    require(model.dimension == 2, "The modulus and the load are random; the length is a constant.")
    z = np.random.default_rng(0).standard_normal((5, 2))
    inputs = model.from_normal(z)
    require(inputs.keys() == {"modulus", "load"}, "Name the inputs modulus and load.")
    medians = model.from_normal(np.zeros((1, 2)))
    require(close(medians["modulus"], 200e9, rel=0.01), "The modulus is 200e9 Pa, with cov 0.05.")
    require(close(medians["load"], 120e3, rel=0.03), "The load is 120e3 N, with cov 0.2.")
    try:
        margin = model.evaluate(z)
    except TypeError:
        require(False, "math.sqrt takes one number, not a batch. Wrap strut in uq.per_sample.")
    exact = np.pi * np.sqrt(inputs["modulus"] * 2e-6 / inputs["load"]) - 4
    require(close(margin, exact, rel=1e-6), "Use strut as it is, with length=4.")
    return "Any function of one sample now works with every estimator."
