import pytest

import ucqlab as uq
from ucqlab.course.exercises import elastic_footing as check


def footing_on(marginal, length):
    footing = uq.Footing()
    field = uq.RandomField(uq.SeparableExponential(length), footing.centres, marginal)
    return uq.Model(footing.settlement, modulus=field)


@pytest.mark.parametrize(
    ("exercise", "answer", "hint"),
    [
        (check.softer_soil, 65.2, "not 20% more"),
        (check.softer_soil, 0.0679, "metres"),
        (check.softer_soil, "68 mm", "ValueError"),
        (check.uniform_soil, 0.9888, "opposite"),
        (check.uniform_soil, 5.7e-3, "exactly 100 mm"),
        (check.runs_needed, lambda p, cov: (1 - p) / (p * cov), "square"),
        (check.runs_needed, lambda p, cov: 1 / (p * cov**2), "p = 0.5"),
        (check.lognormal_soil, footing_on(uq.normal(50e6, cov=0.2), (30, 10)), "symmetric"),
        (check.lognormal_soil, footing_on(uq.lognormal(50e6, cov=0.2), (10, 30)), "30 m across"),
    ],
)
def test_a_wrong_answer_gets_its_hint(exercise, answer, hint):
    feedback = exercise(answer)
    assert feedback.outcome == "wrong"
    assert hint in feedback.message
