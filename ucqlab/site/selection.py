"""From a site's table to the points and values of a fit: one layer, one section, one quantity."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from ucqlab import arguments
from ucqlab.arguments import Booleans, Floats
from ucqlab.site import columns

_VERTICALS = ("depth", "elevation", "z", "penetration_length")


@dataclass(frozen=True, repr=False)
class Readings:
    """Values at points, ready for `uq.fit_field`.

    Attributes:
        points: `(n, d)` coordinates, with the vertical one last.
        values: `(n,)` readings.
        soundings: `(n,)` names of the tests that they come from.
        coords: The name of each coordinate.
        dropped: How many of the table's rows had no value or no position.
        unit, length_unit: Those of the values and the coordinates; "" if the files do not say.
    """

    points: Floats
    values: Floats
    soundings: NDArray[np.str_]
    coords: tuple[str, ...]
    dropped: int = 0
    unit: str = ""
    length_unit: str = ""

    def __len__(self) -> int:
        return len(self.values)

    def __repr__(self) -> str:
        count, heights = len(set(self.soundings)), self.points[:, -1]
        return (
            f"{len(self):,} readings from {count} sounding{'s' * (count != 1)} over "
            f"{', '.join(self.coords)}, with {self.coords[-1]} from {heights.min():g} to "
            f"{heights.max():g}; {self.dropped:,} missing and dropped"
        )

    @property
    def groups(self) -> NDArray[np.str_] | None:
        """For `fit_field`: the soundings, if they have no position and so count as unrelated."""
        profiles = self.points.shape[1] == 1 and len(set(self.soundings)) > 1
        return self.soundings if profiles and self.coords[0] in _VERTICALS else None

    def where(self, keep: Booleans) -> Readings:
        """Only the readings for which `keep` is true."""
        return replace(
            self, points=self.points[keep], values=self.values[keep], soundings=self.soundings[keep]
        )

    def layer(self, top: float, bottom: float) -> Readings:
        """The readings from one depth or elevation to another, without those at the larger."""
        low, high = sorted(arguments.floats("A layer's limits", [top, bottom]))
        keep = (low <= self.points[:, -1]) & (self.points[:, -1] < high)
        if not keep.any():
            raise ValueError(f"No reading lies between {low:g} and {high:g}. There are {self}.")
        return self.where(keep)

    def thinned(self, spacing: float) -> Readings:
        """One reading in each `spacing` of each sounding. None is averaged: that hides variance."""
        steps = np.floor(self.points[:, -1] / arguments.positive("spacing", spacing) + 1e-6)
        keys = pd.DataFrame(self.points[:, :-1]).assign(sounding=self.soundings, step=steps)
        return self.where(~keys.duplicated().to_numpy())

    def section(self, line: ArrayLike | None = None, within: float | None = None) -> Readings:
        """The readings on a vertical plane, by distance along it.

        Args:
            line: Its start and end, `[(x, y), (x, y)]`. By default, the line that best fits the
                soundings, from the first of them in the direction of rising x.
            within: Leave out what lies further than this from the plane.
        """
        if self.points.shape[1] != 3:
            raise ValueError(f"A section needs three coordinates, and these are {self.coords}.")
        plan = self.points[:, :2]
        if line is None:
            places = np.unique(plan, axis=0)
            centre = places.mean(axis=0)
            along = np.linalg.svd(places - centre, full_matrices=False)[2][0]
            along = along * np.sign(along[0] if abs(along[0]) > 1e-9 else along[1])
            start = centre + along * ((places - centre) @ along).min()
        else:
            ends = arguments.finite("line", line)
            if ends.size != 4 or not np.ptp(ends.reshape(2, 2), axis=0).any():
                raise ValueError(f"line must be two different points (x, y), not {line}.")
            start, end = ends.reshape(2, 2)
            along = (end - start) / np.linalg.norm(end - start)
        offsets = abs((plan - start) @ [along[1], -along[0]])
        keep = offsets <= (np.inf if within is None else arguments.positive("within", within))
        if not keep.any():
            raise ValueError(
                f"No sounding is within {within:g} of the section; the nearest is "
                f"{offsets.min():.4g} away."
            )
        distance = np.round((plan - start) @ along, 6) + 0.0  # not -0.0
        points = np.column_stack([distance, self.points[:, 2]])
        return replace(self, points=points, coords=("distance", self.coords[2])).where(keep)


def _column(table: pd.DataFrame, name: str) -> str:
    found = columns.find(name, table.columns)
    if found is None:
        names = list(map(str, table.columns))
        nearest = get_close_matches(name.casefold(), names, n=1)
        hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
        raise ValueError(f"There is no column {name!r}.{hint} There are: {', '.join(names)}.")
    if not pd.api.types.is_numeric_dtype(table[found]):
        words = [cell for cell in table[found] if isinstance(cell, str)]
        raise ValueError(f"{found} holds text, such as {words[:1]}, where numbers are needed.")
    return found


def _default_coords(table: pd.DataFrame, vertical: str | None) -> list[str]:
    heights = [vertical] if vertical else _VERTICALS
    height = [name for name in heights if vertical or columns.find(name, table.columns)][:1]
    coords = [name for name in ("x", "y") if columns.find(name, table.columns)] + height
    if not coords:
        raise ValueError(
            "No column is called x, y, depth or elevation. Name the coordinates with coords, "
            f"from: {', '.join(map(str, table.columns))}."
        )
    return coords


def _passes(readings: Readings) -> float:
    """The most times that one hole's readings, if they are in order, travel its whole length."""
    keys = [readings.soundings, *readings.points[:, :-1].T]
    heights = pd.Series(readings.points[:, -1])
    steps = heights.groupby(keys).diff()
    steps *= 1 if (steps > 0).sum() >= (steps < 0).sum() else -1
    rows = pd.DataFrame({"height": heights, "onward": steps.clip(lower=0), "back": steps < 0})
    holes = rows.groupby(keys)
    is_ordered = (holes.size() >= 12) & (
        holes["back"].sum() < 0.2 * steps.ne(0).groupby(keys).sum()
    )
    passes = holes["onward"].sum() / (holes["height"].max() - holes["height"].min())
    return float(np.nan_to_num(passes[is_ordered].max()))


def select(
    table: pd.DataFrame,
    value: str,
    coords: Sequence[str] | None = None,
    *,
    vertical: str | None = None,
) -> Readings:
    """The readings of one column. Rows with no value or no position are dropped and counted.

    Args:
        table: From `uq.read_site`, or any table with named columns.
        value: The column, in any letter case; `qc` also finds `cone_resistance`.
        coords: One to three columns, the vertical last. By default `x`, `y` and the vertical.
        vertical: "depth" (the default, if there is one) or "elevation". Layers that follow the
            ground suit the first, and level layers the second.
    """
    if coords is not None and vertical is not None:
        raise ValueError("Give coords or vertical, not both: the last of coords is the vertical.")
    wanted = [coords] if isinstance(coords, str) else coords or _default_coords(table, vertical)
    axes, measured = [_column(table, name) for name in wanted], _column(table, value)
    if len(axes) > 3 or len({*axes, measured}) != len(axes) + 1:
        raise ValueError(f"coords must be one to three columns, other than {measured}; got {axes}.")

    points, values = table[axes].to_numpy(float), table[measured].to_numpy(float)
    has_value, has_place = ~np.isnan(values), ~np.isnan(points).any(axis=1)
    keep = has_value & has_place
    if not has_value.any():
        raise ValueError(f"{measured} has no values.")
    if 2 * keep.sum() < has_value.sum():
        raise ValueError(
            f"Only {keep.sum():,} of {has_value.sum():,} readings have all of {', '.join(axes)}. "
            "Fill those columns in on every row, or choose other coords."
        )
    label = columns.find("sounding", table.columns)
    # A name is often typed only on a sounding's first row.
    soundings = np.array(table[label].ffill() if label else [""] * len(table), dtype=str)
    names = tuple(
        next((role for role in _VERTICALS if columns.find(role, [axis])), axis) for axis in axes
    )
    units = {name: columns.unit_of(*columns.name_and_unit(name)) for name in [*axes, measured]}
    units |= table.attrs.get("units", {})
    lengths = [units[axis] for axis in axes if units[axis]] or [""]
    if not all(columns.same_unit(unit, lengths[0]) for unit in lengths):
        raise ValueError(f"The coordinates are in {', '.join(lengths)}. Convert them to one unit.")
    dropped = int((~keep).sum())
    readings = Readings(points, values, soundings, names, dropped, units[measured], lengths[0])
    readings = readings.where(keep)
    if (passes := _passes(readings)) > 1.5:
        others = [str(name) for name in table.columns if name not in (*axes, measured, label)]
        raise ValueError(
            f"{axes[-1]} runs through its range about {passes:.0f} times in one place, as if from "
            "several soundings. Call the column that names them 'sounding', or give their "
            f"positions in coords. The other columns are: {', '.join(others) or 'none'}."
        )
    return readings
