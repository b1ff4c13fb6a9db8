"""Cone penetration tests in the Geotechnical Exchange Format, through pygef."""

import io
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pygef

from ucqlab.site import columns


def _column_name(name: str) -> str:
    return columns.name_and_unit(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))[0]


def read_gef(path: Path) -> pd.DataFrame:
    """One sounding, with its position, depth and elevation. Void codes become NaN."""
    # Only the free text in a header lies outside ASCII.
    lines = path.read_text(encoding="ascii", errors="ignore").splitlines()
    text = "\n".join(line.strip() for line in lines if line.strip())
    try:
        # Left to itself, pygef fills voids by interpolation, which would invent readings.
        cpt = pygef.read_cpt(
            io.BytesIO(text.encode()),
            engine="gef",
            replace_column_voids=False,
            remove_pre_excavated_rows=False,
        )
        voids = cpt.column_void_mapping
        table = pd.DataFrame({name: cpt.data[name].to_numpy().astype(float) for name in voids})
    except Exception as error:  # pygef passes on whatever its parsers raise
        reason = str(error).partition("\n")[0]
        raise ValueError(f"it could not be read as a GEF cone test: {reason}") from None

    stated = cpt.raw_headers.get("LASTSCAN", [[len(table)]])[0][0]
    if int(stated) > len(table):
        raise ValueError(
            f"its header promises {stated} readings (#LASTSCAN) and {len(table)} are whole. "
            "The file may be cut short."
        )
    for name, void in voids.items():
        # pygef takes the magnitude of lengths, and so of their void codes.
        is_length = name in ("depth", "penetrationLength")
        table[name] = table[name].mask(table[name] == (abs(void) if is_length else void))

    information = sorted(cpt.raw_headers["COLUMNINFO"], key=lambda entry: int(entry[0]))
    units = {
        _column_name(name): entry[1].partition("(")[0].strip()
        for name, entry in zip(voids, information, strict=True)
    }
    table.columns = list(units)
    table = table[~(table["penetration_length"] < (cpt.predrilled_depth or 0))]

    depth = table.pop("depth") if "depth" in table else _depth(table)
    place = cpt.delivered_location
    position = {"x": place.x, "y": place.y, "depth": depth}
    if (ground := cpt.delivered_vertical_position_offset) is not None:
        position["elevation"] = ground - depth
    position = {name: value for name, value in position.items() if value is not None}
    table = pd.concat([pd.DataFrame(position), table], axis=1).reset_index(drop=True)
    table.insert(0, "sounding", cpt.alias or path.stem)
    table.attrs["units"] = dict.fromkeys(position, "m") | units
    return table


def _depth(table: pd.DataFrame) -> pd.Series:
    """Depth from the length of rod pushed in, less what its lean takes off."""
    length = table["penetration_length"].dropna()
    lean = table.get("inclination_resultant", pd.Series(0.0, table.index))[length.index]
    steps = length.diff() * np.cos(np.radians(lean.ffill().fillna(0)))
    return steps.fillna(length).cumsum().reindex(table.index)
