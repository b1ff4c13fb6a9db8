import numpy as np
import pytest

import ucqlab as uq
from ucqlab.course.exercises import plastic_footing as check


def strength(factor, sign=1, angle=np.radians):
    return lambda c, phi: factor * c * np.cos(angle(phi)) / (1 - sign * np.sin(angle(phi)))


def clay(element, mean=60e3):
    footing = uq.Footing(element=element)
    marginal = uq.lognormal(mean, cov=0.3)
    field = uq.RandomField(uq.SeparableExponential((30, 10)), footing.centres, marginal)
    return uq.Model(footing.settlement, modulus=50e6, cohesion=field, friction_angle=0)


@pytest.mark.parametrize(
    ("exercise", "answer", "hint"),
    [
        (check.crushing_strength, strength(1), "diameter"),
        (check.crushing_strength, strength(2, sign=-1), "tension"),
        (check.crushing_strength, strength(2, angle=float), "degrees"),
        (check.least_cohesion, 38_900, "give kPa"),
        (check.least_cohesion, 63.7, "first yield"),
        (check.uniform_clay, 0.908, "stands"),
        (check.uniform_clay, 0.12, "lognormal"),
        (check.patchy_clay, clay("plain"), "elements collapse"),
        (check.patchy_clay, clay("b-bar", mean=60), "in Pa"),
    ],
)
def test_a_wrong_answer_gets_its_hint(exercise, answer, hint):
    feedback = exercise(answer)
    assert feedback.outcome == "wrong"
    assert hint in feedback.message
