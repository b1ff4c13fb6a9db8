"""Cells as numbers, whichever decimal mark they use. What could be read two ways is refused."""

import math
import re
from collections.abc import Iterable

type Cell = str | float
"""Tidied text, or a number that a spreadsheet already holds as one."""

_MISSING = frozenset(
    {"", "-", "--", "\u2014", "?", "na", "n/a", "n.a.", "#n/a", "nan", "null", "none", "missing"}
)
_PATTERNS = {
    mark: re.compile(
        rf"[+-]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{other} ']\d{{3}})+)(?:[{mark}]\d*)?|[{mark}]\d+)"
        r"(?:[eE][+-]?\d{1,2})?",
        re.ASCII,
    )
    for mark, other in (".,", ",.")
}
_TO_PLAIN = {mark: str.maketrans(mark, ".", f"{other} '") for mark, other in (".,", ",.")}


def is_missing(cell: Cell) -> bool:
    """Whether a cell is empty, or says that there is no value."""
    return isinstance(cell, str) and cell.casefold() in _MISSING


def meanings(cell: Cell) -> dict[str, float]:
    """The cell's value under each decimal mark with which it is a number."""
    if not isinstance(cell, str) or is_missing(cell):
        return dict.fromkeys(_PATTERNS, math.nan if isinstance(cell, str) else cell)
    return {
        mark: float(cell.translate(_TO_PLAIN[mark]))
        for mark, pattern in _PATTERNS.items()
        if pattern.fullmatch(cell)
    }


def is_number(cell: Cell) -> bool:
    """Whether a cell is a number under either mark."""
    return not isinstance(cell, str) or any(each.fullmatch(cell) for each in _PATTERNS.values())


def marks_in_use(cells: Iterable[dict[str, float]]) -> set[str]:
    """The decimal marks of the cells that can be read only one way, such as 0,5 or 1,234.5."""
    return {mark for cell in cells if len(cell) == 1 for mark in cell}


def value_of(cell: dict[str, float], mark: str | None) -> float | None:
    """The number, or None if it depends on a decimal mark that is not known."""
    if mark in cell:
        return cell[mark]
    first, *others = cell.values()
    return first if not others or math.isnan(first) or first == others[0] else None
