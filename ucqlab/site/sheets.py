"""CSV files and workbooks: find the header, then turn the cells under it into columns."""

import csv
import io
import re
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import islice, pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from ucqlab.site import columns, numerals
from ucqlab.site.numerals import Cell

MOST_CELLS = 20_000_000
_HEADER_WITHIN = 200
_SUMMARY = re.compile(
    r"((grand |sub)?totals?|sum|mean|average|median|min(imum)?|max(imum)?|std)[:.]?", re.IGNORECASE
)
# A comma may be a decimal mark and a space part of a name, so they come last.
_SEPARATORS = "\t;|, "


class _Row(NamedTuple):
    line: int
    cells: list[Cell]

    @property
    def filled(self) -> list[Cell]:
        return [cell for cell in self.cells if not numerals.is_missing(cell)]

    @property
    def has_number(self) -> bool:
        return any(map(numerals.is_number, self.cells))

    @property
    def is_footnote(self) -> bool:
        return not self.has_number or bool(_SUMMARY.fullmatch(str(self.filled[0])))

    @property
    def is_units(self) -> bool:
        return all(isinstance(cell, str) and columns.is_unit(cell) for cell in self.filled)


def _cell(value: object) -> Cell:
    if isinstance(value, int | float) and not isinstance(value, bool):
        return float(value)
    return "" if value is None else columns.tidy(str(value))


def _rows(lines: Iterable[Iterable[object]]) -> Iterator[_Row]:
    """The rows that hold anything, with their line numbers."""
    total, cell = 0, lru_cache(2**16, typed=True)(_cell)  # readings repeat
    for line, values in enumerate(lines, start=1):
        row = _Row(line, list(map(cell, values)))
        if (total := total + len(row.cells)) > MOST_CELLS:
            raise ValueError(f"it has over {MOST_CELLS:,} cells. Split it, or remove columns.")
        if not all(map(numerals.is_missing, row.cells)):
            yield row


def _header(rows: Iterable[_Row]) -> _Row | None:
    """The fullest row of words that has numbers under it. Titles and notes are narrower."""
    top = [row for row in islice(rows, _HEADER_WITHIN) if row.has_number or not row.is_units]
    top = [row for row in top if not _is_comment(row)]
    headers = [
        row
        for row, below in pairwise(top)
        if len(row.filled) > 1 and len(below.cells) > 1 and below.has_number and not row.has_number
    ]
    return max(headers, key=lambda row: len(row.filled), default=None)


def _is_comment(row: _Row) -> bool:
    return str(row.cells[0]).startswith("#") and len(row.filled) == 1


def _body(rows: list[_Row], header: _Row) -> tuple[dict[int, str], list[_Row]]:
    """The units by position, if they have a row of their own, and the rows of readings."""
    start = rows.index(header)
    for row in rows[:start]:
        if len(row.filled) > 1 and all(map(numerals.is_number, row.filled)):
            raise ValueError(
                f"line {row.line} has readings above the header on line {header.line}. "
                "Keep one table in a file or sheet."
            )
    body = [row for row in rows[start + 1 :] if not _is_comment(row)]
    units = body.pop(0).cells if body[0].is_units else []
    while len(body) > 1 and body[-1].is_footnote:
        body.pop()
    # Tables pasted one under another repeat the header. Only a position tells them apart.
    if columns.find("x", map(str, header.cells)):
        body = [row for row in body if row.cells not in (header.cells, units)]
    return {index: str(unit).strip("([-])") for index, unit in enumerate(units)}, body


def _table(rows: list[_Row], header: _Row, decimal: str | None, separator: str) -> pd.DataFrame:
    units, body = _body(rows, header)
    width = len(header.cells)
    for row in (row for row in body if len(row.cells) != width):
        if any(cell != "" for cell in row.cells[width:]):
            raise ValueError(
                f"line {row.line} has {len(row.cells)} cells and the header has {width}. If its "
                "numbers have decimal commas, separate the cells with semicolons."
            )
        row.cells.extend([""] * (width - len(row.cells)))

    named = {
        index: columns.name_and_unit(str(heading)) for index, heading in enumerate(header.cells)
    }
    names = [name for name, _ in named.values() if name]
    if repeated := [name for name, times in Counter(names).items() if times > 1]:
        raise ValueError(f"two columns are called {repeated[0]!r}. Rename one.")
    cells = {index: [row.cells[index] for row in body] for index in named}
    for index, (name, _) in named.items():
        # An unnamed first column is a row number; any other may be half of a number.
        if not name and index and any(map(numerals.is_number, cells[index])):
            raise ValueError(f"column {index + 1} has numbers and no heading. Give it one.")

    label = columns.find("sounding", names)
    counts = {index: Counter(column) for index, column in cells.items()}
    known = {index: {cell: numerals.meanings(cell) for cell in counts[index]} for index in cells}
    numeric = [
        index
        for index, (name, _) in named.items()
        if name != label and _is_numeric(counts[index], known[index])
    ]
    marks = numerals.marks_in_use(each for index in numeric for each in known[index].values())
    has_comma = any("," in str(cell) for index in numeric for cell in known[index])
    if not marks and not has_comma and separator != ";":
        marks = {"."}  # semicolons hint at decimal commas, which would make 1.234 a thousand
    mark = decimal or (marks.pop() if len(marks) == 1 else None)

    table = pd.DataFrame(index=range(len(body)))
    for index, (name, _) in named.items():
        if name and index in numeric:
            values = _numbers(name, index, body, known[index], mark, trusted=bool(decimal))
            table[name] = np.fromiter(map(values.__getitem__, cells[index]), float, len(body))
        elif name:
            table[name] = list(map({c: _text(c) for c in counts[index]}.get, cells[index]))
    table.attrs["units"] = {
        name: columns.unit_of(name, unit or units.get(index, ""))
        for index, (name, unit) in named.items()
        if name
    }
    return table


def _text(cell: Cell) -> str | None:
    if numerals.is_missing(cell):
        return None
    return cell if isinstance(cell, str) else f"{cell:.15g}"


def _is_numeric(counts: Counter[Cell], known: dict[Cell, dict[str, float]]) -> bool:
    """Whether at least half of the cells that are given are numbers."""
    given = [cell for cell in counts if not numerals.is_missing(cell)]
    return sum(counts[cell] if known[cell] else -counts[cell] for cell in given) >= 0


def _numbers(
    name: str,
    index: int,
    body: list[_Row],
    known: dict[Cell, dict[str, float]],
    mark: str | None,
    *,
    trusted: bool,
) -> dict[Cell, float]:
    """The value of each distinct cell in a column."""
    values = {}
    for cell, meanings in known.items():
        if not meanings or (trusted and mark not in meanings):
            how = f" with the decimal mark {mark!r}" if trusted else ""
            fault = f"is not a number{how}. Correct it, or empty the cell."
        elif (value := numerals.value_of(meanings, mark)) is None:
            fault = (
                f"may be {meanings['.']:g} or {meanings[',']:g}. "
                "Give the decimal mark: decimal='.' or decimal=','."
            )
        else:
            values[cell] = value
            continue
        line = next(row.line for row in body if row.cells[index] == cell)
        raise ValueError(f"line {line} has {cell!r} for {name}, which {fault}")
    return values


_NO_HEADER = (
    "no header was found. It needs a row of two or more column names, such as depth and qc, "
    "with numbers under it."
)


def _split(text: str, separator: str) -> Iterator[_Row]:
    lines: Iterable[str] = io.StringIO(text, newline=None)
    if separator == " ":
        lines = (line.strip() for line in lines)
    return _rows(csv.reader(lines, delimiter=separator, skipinitialspace=True))


def read_csv(path: Path, decimal: str | None, encoding: str) -> pd.DataFrame:
    """The table in a text file whose cells are set apart by tabs, `;`, `|`, commas or spaces."""
    text = path.read_text(encoding=encoding, errors="replace")
    if "\0" in text[:8]:
        raise ValueError(
            "it is not plain text. Save it as CSV UTF-8, or give its encoding, such as "
            "encoding='utf-16'."
        )
    text = text.replace("\0", "")
    try:
        for separator in _SEPARATORS:
            if header := _header(_split(text, separator)):
                rows = list(_split(text, separator))
                if separator == " " or '"' in text:
                    _require_whole(rows, header, separator)
                return _table(rows, header, decimal, separator)
    except csv.Error as error:
        raise ValueError(f"{error}. Look for a quotation mark that is not closed.") from None
    raise ValueError(_NO_HEADER)


def _require_whole(rows: list[_Row], header: _Row, separator: str) -> None:
    """Refuse the two faults that would otherwise lose or shift cells unseen."""
    for row in rows:
        if row.line <= header.line:
            continue
        if "\n" in "".join(map(str, row.cells)) and any(
            numerals.is_number(part)
            for cell in row.cells
            for line in str(cell).split("\n")[1:]
            if separator in line
            for part in line.split(separator)
        ):
            raise ValueError(f"line {row.line} opens a quotation mark and does not close it.")
        if separator == " " and len(row.cells) != len(header.cells) and row.has_number:
            raise ValueError(
                f"line {row.line} has {len(row.cells)} cells and the header has "
                f"{len(header.cells)}. Spaces cannot show which is missing: use commas."
            )


def read_workbook(path: Path, decimal: str | None, sheet: str | None) -> dict[str, pd.DataFrame]:
    """The tables of an xlsx file, by sheet: all that hold one, or only the named `sheet`."""
    from openpyxl import load_workbook

    try:
        book = load_workbook(path, read_only=True, data_only=True)
    except (zipfile.BadZipFile, KeyError, SyntaxError):
        raise ValueError("it is not a whole xlsx workbook. Save it again as xlsx.") from None
    try:
        shown = [each for each in book.worksheets if each.sheet_state == "visible"]
        if sheet is not None:
            shown = [each for each in book.worksheets if each.title.casefold() == sheet.casefold()]
            if not shown:
                raise ValueError(f"it has no sheet {sheet!r}, only {', '.join(book.sheetnames)}.")
        tables = {}
        for each in shown:
            each.reset_dimensions()  # some programs write a wrong size, which would cut rows off
            rows = list(_rows(each.iter_rows(values_only=True)))
            if header := _header(rows):
                try:
                    tables[each.title] = _table(rows, header, decimal, "")
                except ValueError as error:
                    raise ValueError(f"sheet {each.title!r}, {error}") from None
    finally:
        book.close()
    if not tables:
        raise ValueError(_NO_HEADER)
    return tables
