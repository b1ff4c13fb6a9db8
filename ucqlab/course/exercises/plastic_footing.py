"""Checks for the plastic footing."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

import ucqlab as uq
from ucqlab.course.exercises import answered, close, exercise, require

_LEAST_COHESION = 200 / (2 + math.pi)  # kPa


@exercise
def crushing_strength(function: Callable[[float, float], Any]) -> str:
    """The pressure at which an unconfined column of soil yields."""
    for cohesion, degrees in [(30.0, 0.0), (30.0, 25.0), (10.0, 40.0)]:
        phi, given = math.radians(degrees), answered(function(cohesion, degrees))
        exact = 2 * cohesion * math.cos(phi) / (1 - math.sin(phi))
        require(not close(given, exact / 2, rel=1e-6), "That is the radius; q is the diameter.")
        require(not close(given, -exact, rel=1e-6), "Give the pressure as a positive number.")
        if degrees:
            pulled = 2 * cohesion * math.cos(phi) / (1 + math.sin(phi))
            require(
                not close(given, pulled, rel=1e-6),
                "That is the strength in tension. Under pressure the centre is at -q/2.",
            )
            raw = 2 * cohesion * math.cos(degrees) / (1 - math.sin(degrees))
            require(not close(given, raw, rel=1e-6), "The angle is in degrees; use np.radians.")
        require(
            close(given, exact, rel=1e-6),
            f"For c = {cohesion:g} and φ = {degrees:g}° you gave {given}. Put r = q/2 and "
            "s = -q/2 into the yield condition, and solve for q.",
        )
    return "Soil under a footing carries several times this, since the soil around confines it."


@exercise
def least_cohesion(kilopascals: float) -> str:
    """The cohesion at which clay just carries 200 kPa."""
    require(not close(kilopascals, 1e3 * _LEAST_COHESION, rel=0.05), "That is in Pa; give kPa.")
    require(
        not close(kilopascals, 200 / math.pi, rel=0.05),
        "That stops any yield at all. The footing stands well beyond first yield.",
    )
    require(close(kilopascals, _LEAST_COHESION, rel=0.01), "Use Prandtl's load, with φ = 0.")
    return f"It is {_LEAST_COHESION:.1f} kPa, whatever the modulus and the footing's width."


@exercise
def uniform_clay(probability: float) -> str:
    """The chance that a uniform lognormal clay collapses."""
    exact = uq.lognormal(mean=60, cov=0.3).cdf(_LEAST_COHESION)
    require(not close(probability, 1 - exact, rel=0.01), "That is the chance that it stands.")
    require(
        not close(probability, uq.normal(mean=60, cov=0.3).cdf(_LEAST_COHESION), rel=0.02),
        "That is for a normal cohesion; this one is lognormal.",
    )
    require(close(probability, exact, rel=0.03), "How likely is a cohesion below exercise 2's?")
    return f"It is {exact:.3f}, although the mean soil carries 1.5 times the load."


@exercise
def patchy_clay(model: uq.Model) -> str:
    """A footing that can collapse, on a lognormal clay with lengths (30, 10)."""
    require(isinstance(model, uq.Model), "Pass the uq.Model itself, not an estimate.")
    z = np.random.default_rng(0).standard_normal((5000, model.dimension))
    cohesion = model.from_normal(z).get("cohesion", 0)
    require(np.ndim(cohesion) == 2, "Pass a random field to the model as cohesion=.")
    require(close(np.mean(cohesion), 60e3, rel=0.03), "The mean cohesion should be 60 kPa, in Pa.")
    require(close(np.std(cohesion), 18e3, rel=0.05), "The cov should be 0.3.")
    weakest = np.argsort(np.mean(cohesion, axis=1))[:10]
    require(
        np.isinf(model.evaluate(z[weakest])).any(),
        "Even the weakest soils stand. Is the friction angle 0, and can your elements collapse?",
    )
    return "A slip must pass through weak and strong patches alike, but it seeks out the weak ones."
