"""Checks for the elastic footing."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import stats

import ucqlab as uq
from ucqlab.course.exercises import answered, close, exercise, require


@exercise
def softer_soil(millimetres: float) -> str:
    """The settlement of a uniform soil of 40 MPa."""
    footing = uq.Footing()
    softer, usual = 1e3 * footing.settlement([[40e6], [50e6]])
    require(not close(millimetres, softer / 1e3, rel=0.01), "That is in metres; give millimetres.")
    require(
        not close(millimetres, 1.2 * usual, rel=0.005),
        "20% less stiffness is not 20% more settlement. If K is scaled by 0.8, what scales u?",
    )
    require(close(millimetres, softer, rel=0.005), "K u = f, and every entry of K scales with E.")
    return "Settlement goes as 1/E, so soft soils cost more than stiff soils give back."


@exercise
def uniform_soil(probability: float) -> str:
    """P(u > 100 mm) when both correlation lengths are infinite."""
    critical = 50e6 * uq.Footing().settlement(50e6)[0] / 0.1
    exact = stats.norm(50e6, 10e6).cdf(critical)
    require(not close(probability, 1 - exact, rel=0.01), "That is the chance of the opposite.")
    require(
        close(probability, exact, error=math.sqrt(exact / 1e5)),
        "Find the modulus that settles exactly 100 mm. How likely is a softer one?",
    )
    return f"It is {exact:.3g}. Ignoring variation in space overstates this risk about tenfold."


@exercise
def runs_needed(function: Callable[[float, float], Any]) -> str:
    """The sample size at which a probability is estimated with a given cov."""
    for probability, cov in [(1e-4, 0.1), (0.5, 0.01), (0.02, 0.25)]:
        exact = (1 - probability) / (probability * cov**2)
        runs = answered(function(probability, cov))
        require(
            not close(runs, exact * cov, rel=0.02), "The error falls as 1/√N, so square the cov."
        )
        require(
            close(runs, exact, rel=0.005),
            f"For p = {probability} and cov = {cov} you gave {runs}. Solve cov² = (1 - p)/(N p).",
        )
    return "One more zero in the probability costs ten times the runs."


@exercise
def lognormal_soil(model: uq.Model) -> str:
    """The footing on a lognormal soil with lengths (30, 10)."""
    require(isinstance(model, uq.Model), "Pass the uq.Model itself, not an estimate.")
    footing = uq.Footing()
    require(model.dimension == len(footing.centres), "Give the field a value in each element.")
    z = np.random.default_rng(0).standard_normal((20_000, model.dimension))
    moduli = next(iter(model.from_normal(z).values()))
    require(stats.skew(moduli[:, 0]) > 0.3, "This modulus is symmetric; use uq.lognormal.")
    require(close(moduli.mean(), 50e6, rel=0.01), "The mean should stay at 50 MPa, in Pa.")
    require(close(moduli.std(), 10e6, rel=0.03), "The cov should stay at 0.2.")
    wanted = uq.SeparableExponential((30, 10))(footing.centres)
    require(
        close(np.corrcoef(np.log(moduli).T), wanted, error=0.01),
        "Use the separable exponential kernel, 30 m across and 10 m down.",
    )
    require(
        close(model.evaluate(z[:5]), footing.settlement(moduli[:5]), rel=1e-9),
        "The model should return the footing's settlement in metres.",
    )
    return "The mean and cov are the same, and the far tail is many times thinner."
