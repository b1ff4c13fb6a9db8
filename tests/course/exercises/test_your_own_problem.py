import math

import numpy as np
import pytest

import ucqlab as uq
from ucqlab.course.exercises import slow_solvers, your_own_problem
from ucqlab.reliability.problems import PROBLEMS


def one_region():
    return uq.importance_sampling(PROBLEMS["hyperbola"].model, below=0, samples=2000, rng=0)


def unwrapped():
    inputs = {"modulus": uq.lognormal(200e9, cov=0.05), "load": uq.lognormal(120e3, cov=0.2)}
    return uq.Model(lambda modulus, load: math.sqrt(modulus / load), **inputs)


def upside_down(z, centre):
    return np.exp(z @ centre - centre @ centre / 2)


@pytest.mark.parametrize(
    ("attempt", "hint"),
    [
        (lambda: your_own_problem.index_by_hand(150 / 70), "variances"),
        (lambda: your_own_problem.index_by_hand(0.00135), "give β"),
        (lambda: your_own_problem.weights(upside_down), "upside down"),
        (lambda: your_own_problem.all_four_regions(one_region()), "regions are missing"),
        (lambda: slow_solvers.hours(300), "one worker"),
        (lambda: slow_solvers.read_deflection(lambda text: float(text.split()[-1])), "np.nan"),
        (lambda: slow_solvers.buckling(unwrapped()), "per_sample"),
    ],
)
def test_a_wrong_answer_gets_its_hint(attempt, hint):
    feedback = attempt()
    assert feedback.outcome == "wrong"
    assert hint in feedback.message
