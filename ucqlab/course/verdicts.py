"""The status of a figure or table, computed from a run's numbers and the manifest's."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from statistics import NormalDist
from typing import Literal

from ucqlab.course.manifest import Item, Quantity, Reference
from ucqlab.estimate import Estimate

Status = Literal["matches", "differs", "drawn", "failed"]
STANDARD_ERRORS = 4
_ROUNDING = 1e-12


@dataclass(frozen=True)
class Measured:
    """One of our numbers.

    Attributes:
        value: The number.
        interval: Its 95% interval.
        limits: Its interval at four standard errors.
        recorded: Whether it was read from an earlier run, and so cannot count as a match.
    """

    value: float
    interval: tuple[float, float]
    limits: tuple[float, float]
    recorded: bool = False

    @classmethod
    def of(cls, value: float | Estimate, error: float = 0, *, recorded: bool = False) -> Measured:
        """An estimate, or a number with its standard `error`.

        An estimate's own interval is used, since a count of 0 has no useful standard error.
        """
        if isinstance(value, Estimate):
            level = 2 * NormalDist().cdf(STANDARD_ERRORS) - 1
            return cls(float(value.probability), value.interval(), value.interval(level), recorded)
        value, error = float(value), float(error)
        interval, limits = ((value - k * error, value + k * error) for k in (1.96, STANDARD_ERRORS))
        return cls(value, interval, limits, recorded)

    def agrees(self, reference: Reference) -> bool:
        """Whether the gap is within four combined standard errors, plus the tolerance."""
        ours = self.limits[reference.value > self.value] - self.value
        allowed = math.hypot(ours, STANDARD_ERRORS * reference.error) + reference.tolerance
        return abs(self.value - reference.value) <= allowed + _ROUNDING * abs(reference.value)


@dataclass(frozen=True)
class Comparison:
    """One quantity's outcome; "recorded" takes no part in its item's status."""

    quantity: Quantity
    ours: Measured | None
    status: Status | Literal["recorded"]
    reason: str = ""


@dataclass(frozen=True)
class Verdict:
    """An item's outcome. `files` are relative to the output folder."""

    id: str
    title: str
    status: Status
    reasons: tuple[str, ...]
    comparisons: tuple[Comparison, ...] = ()
    checks: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    files: tuple[str, ...] = ()


def compare(quantity: Quantity, ours: Measured | None) -> Comparison:
    """Judge one quantity. A reason excuses a difference from the source, and nothing else."""
    if ours is None or not all(map(math.isfinite, (ours.value, *ours.limits))):
        return Comparison(quantity, None, "failed", f"{quantity.label}: the run gave no value.")
    published, independent = quantity.published, quantity.independent
    if independent and not ours.agrees(independent):
        return Comparison(quantity, ours, "failed", f"{quantity.label}: off the independent value.")
    if published and not ours.agrees(published):
        if not quantity.reason:
            return Comparison(
                quantity, ours, "failed", f"{quantity.label}: off the published value."
            )
        return Comparison(
            quantity, ours, "recorded" if ours.recorded else "differs", quantity.reason
        )
    if ours.recorded:
        return Comparison(quantity, ours, "recorded")
    return Comparison(quantity, ours, "matches" if published else "drawn")


def judge(item: Item, values: Mapping[str, Measured], checks: Mapping[str, bool]) -> Verdict:
    """The item's status: the worst of its quantities', given that all of its `checks` hold."""
    if unknown := values.keys() - item.quantities.keys():
        raise ValueError(f"chapter.toml lists no quantity {sorted(unknown)} for {item.id}.")
    comparisons = [compare(each, values.get(name)) for name, each in item.quantities.items()]
    faults = [f"This does not hold: {claim}." for claim, holds in checks.items() if not holds]
    faults += [each.reason for each in comparisons if each.status == "failed"]
    compared = any(
        each.status != "recorded" and (each.quantity.published or each.quantity.independent)
        for each in comparisons
    )
    if not checks and not compared:
        faults.append("Nothing about this item's data was checked.")
    found = {each.status for each in comparisons}
    status: Status = (
        "differs" if "differs" in found else "matches" if "matches" in found else "drawn"
    )
    return Verdict(
        item.id,
        item.title,
        "failed" if faults else status,
        tuple(faults or dict.fromkeys(each.reason for each in comparisons if each.reason)),
        tuple(comparisons),
        tuple(claim for claim, holds in checks.items() if holds),
    )
