"""The cells of a file or sheet. Readings repeat, so each distinct cell is kept and judged once."""

import copy
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, count, islice

import numpy as np
from numpy.typing import ArrayLike

from ucqlab.arguments import Booleans, Integers
from ucqlab.site import columns, numerals
from ucqlab.site.numerals import Cell

MOST_CELLS = 20_000_000


def require_few(cells: int) -> None:
    """Refuse a table of this many cells, if that is too many."""
    if cells > MOST_CELLS:
        raise ValueError(f"it has over {MOST_CELLS:,} cells. Split it, or remove columns.")


@dataclass
class Row:
    """One line's tidied cells."""

    line: int
    cells: list[Cell]

    @cached_property
    def filled(self) -> list[Cell]:
        return [cell for cell in self.cells if not numerals.is_missing(cell)]

    @cached_property
    def has_number(self) -> bool:
        return any(map(numerals.is_number, self.cells))


class Rows:
    """The rows that hold anything. Each cell is a code: its place in `cells`, where 0 is empty.

    Attributes:
        cells: The distinct, tidied cells.
        missing: Which of them say that there is no value.
        lines, lengths: Each row's line number, and its number of cells.
    """

    def __init__(self, lines: Iterable[Sequence[Cell]]) -> None:
        seen: dict[Cell, int] = defaultdict(count().__next__)
        codes, lengths, remaining = array("i"), array("q"), iter(lines)
        while batch := list(islice(remaining, 200)):
            codes.fromlist(list(map(seen.__getitem__, chain.from_iterable(batch))))
            lengths.extend(map(len, batch))
            require_few(len(codes))
        tidied: dict[Cell, int] = {"": 0}
        merged = [
            tidied.setdefault(columns.tidy(cell) if isinstance(cell, str) else cell, len(tidied))
            for cell in seen
        ]
        self.cells = list(tidied)
        self.missing = np.fromiter(map(numerals.is_missing, self.cells), bool)
        self._codes = np.array(merged, np.int32)[np.asarray(codes)]
        self.lengths, self.lines = np.asarray(lengths), np.arange(1, len(lengths) + 1)
        self._starts = self.lengths.cumsum() - self.lengths
        self._keep(self.count(~self.missing) > 0)

    def _keep(self, rows: slice | Booleans) -> None:
        self._starts, self.lengths = self._starts[rows], self.lengths[rows]
        self.lines = self.lines[rows]

    def take(self, rows: slice | Booleans) -> Rows:
        """Some of the rows."""
        taken = copy.copy(self)
        taken._keep(rows)
        return taken

    def count(self, flags: ArrayLike, first: int = 0) -> Integers:
        """How many of each row's cells, from column `first`, are flagged among `cells`."""
        places = np.flatnonzero(np.asarray(flags)[self._codes])
        ends = self._starts + self.lengths
        starts = np.minimum(self._starts + first, ends)
        return np.asarray(places.searchsorted(ends) - places.searchsorted(starts))

    def column(self, index: int) -> Integers:
        """Each row's code in a column; a short row's is that of an empty cell."""
        return np.where(
            index < self.lengths, self._codes.take(self._starts + index, mode="clip"), 0
        )

    def equal(self, cells: list[Cell]) -> Booleans:
        """Which rows are exactly these cells, which must be among `cells`."""
        same = self.lengths == len(cells)
        for index, cell in enumerate(cells):
            same[same] = self.take(same).column(index) == self.cells.index(cell)
        return np.asarray(same)

    def __len__(self) -> int:
        return len(self.lines)

    def __getitem__(self, row: int) -> Row:
        codes = self._codes[self._starts[row] :][: self.lengths[row]]
        return Row(int(self.lines[row]), [self.cells[code] for code in codes.tolist()])

    def __iter__(self) -> Iterator[Row]:
        return map(self.__getitem__, range(len(self)))
