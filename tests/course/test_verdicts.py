import numpy as np
import pytest

import ucqlab as uq
from ucqlab.course.manifest import Item, Quantity, Reference
from ucqlab.course.verdicts import Measured, judge


def status(ours, *, published=None, independent=None, reason="", checks=None):
    references = [
        value and Reference(value, "source", error=0.4) for value in (published, independent)
    ]
    item = Item("table-0", "", "", {"x": Quantity("x", *references, reason)})
    return judge(item, {} if ours is None else {"x": ours}, checks or {}).status


TEN = Measured.of(10, error=0.3)  # with the references' 0.4, four combined errors are 2


@pytest.mark.parametrize(
    ("ours", "options", "expected"),
    [
        (TEN, {"published": 11.99}, "matches"),
        (TEN, {"published": 12.01}, "failed"),
        (TEN, {"published": 7.99}, "failed"),
        (TEN, {"published": 10, "reason": "why"}, "matches"),
        (TEN, {"published": 20, "reason": "why"}, "differs"),
        (TEN, {"published": 20, "independent": 10}, "failed"),
        (TEN, {"published": 20, "independent": 10, "reason": "why"}, "differs"),
        (TEN, {"published": 20, "independent": 15, "reason": "why"}, "failed"),
        (TEN, {"published": 10, "independent": 15}, "failed"),
        (TEN, {"published": 10, "checks": {"claim": False}}, "failed"),
        (TEN, {"independent": 10}, "drawn"),
        (TEN, {"checks": {"claim": True}}, "drawn"),
        (TEN, {}, "failed"),
        (None, {"published": 10, "reason": "why"}, "failed"),
        (Measured.of(np.nan), {"published": 10, "reason": "why"}, "failed"),
        (Measured.of(10, recorded=True), {"published": 10, "checks": {"claim": True}}, "drawn"),
    ],
)
def test_the_status_follows_from_the_numbers(ours, options, expected):
    assert status(ours, **options) == expected


def test_no_failures_agrees_with_a_probability_too_small_to_see():
    model = uq.Model(lambda x: x, x=uq.normal(0, 1))
    none = Measured.of(uq.monte_carlo(model, above=9, samples=1000, rng=0))
    assert none.agrees(Reference(5e-3, ""))
    assert not none.agrees(Reference(2e-2, ""))
