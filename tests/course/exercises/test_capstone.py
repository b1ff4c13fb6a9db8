import pytest

from ucqlab.course.exercises import capstone as check


@pytest.mark.parametrize(
    ("exercise", "answer", "hint"),
    [
        (check.chance_by_hand, 0.0455, "Variances add"),
        (check.chance_by_hand, 0.0084, "ground's share"),
        (check.chance_by_hand, 0.5, "How many standard deviations"),
        (check.perfect_information, lambda c: c.min(axis=1).mean(), "What does it save"),
        (check.perfect_information, lambda c: c.min(1).mean() - c.mean(0).min(), "sign"),
        (check.load_test, lambda u, e: u * e[:, None] > 0.05, "divide by the error"),
        (check.load_test, lambda u, e: u > 0.05, "each row"),
    ],
)
def test_a_wrong_answer_gets_its_hint(exercise, answer, hint):
    feedback = exercise(answer)
    assert feedback.outcome == "wrong"
    assert hint in feedback.message
