"""CSV files and workbooks: find the header, then turn the cells under it into columns."""

import csv
import io
import re
import zipfile
from collections import Counter
from collections.abc import Iterable
from itertools import islice, pairwise
from pathlib import Path

import numpy as np
import pandas as pd

from ucqlab.arguments import Floats
from ucqlab.site import columns, numerals
from ucqlab.site.numerals import Cell
from ucqlab.site.rows import Row, Rows, require_few

_HEADER_WITHIN, _FIRST_LINES = 200, 1000  # rows that hold anything, and lines of any kind
_SUMMARY = re.compile(
    r"((grand |sub)?totals?|sum|mean|average|median|min(imum)?|max(imum)?|std)[:.]?", re.IGNORECASE
)
# A comma may be a decimal mark and a space part of a name, so they come last.
_SEPARATORS = "\t;|, "


def _is_footnote(row: Row) -> bool:
    return not row.has_number or bool(_SUMMARY.fullmatch(str(row.filled[0])))


def _is_units(row: Row) -> bool:
    return all(isinstance(cell, str) and columns.is_unit(cell) for cell in row.filled)


def _without_comments(rows: Rows) -> Rows:
    marked = np.array([isinstance(cell, str) and cell.startswith("#") for cell in rows.cells])
    if not marked.any():
        return rows
    return rows.take(~marked[rows.column(0)] | (rows.count(~rows.missing) != 1))


def _header(rows: Rows) -> Row | None:
    """The fullest row of words that has numbers under it. Titles and notes are narrower."""
    first = _without_comments(rows.take(slice(_HEADER_WITHIN)))
    top = [row for row in first if row.has_number or not _is_units(row)]
    headers = [
        row
        for row, below in pairwise(top)
        if not row.has_number and below.has_number and len(row.filled) > 1 and len(below.cells) > 1
    ]
    return max(headers, key=lambda row: len(row.filled), default=None)


def _body(rows: Rows, header: Row) -> tuple[dict[int, str], Rows]:
    """The units by position, if they have a row of their own, and the rows of readings."""
    for row in rows.take(rows.lines < header.line):
        if len(row.filled) > 1 and all(map(numerals.is_number, row.filled)):
            raise ValueError(
                f"line {row.line} has readings above the header on line {header.line}. "
                "Keep one table in a file or sheet."
            )
    body = _without_comments(rows.take(rows.lines > header.line))
    units = body[0].cells if _is_units(body[0]) else []
    body = body.take(slice(bool(units), None))
    while len(body) > 1 and _is_footnote(body[-1]):
        body = body.take(slice(-1))
    # Tables pasted one under another repeat the header. Only a position tells them apart.
    if columns.find("x", map(str, header.cells)):
        body = body.take(~(body.equal(header.cells) | body.equal(units)))
    return {index: str(unit).strip("([-])") for index, unit in enumerate(units)}, body


class _Column:
    """A column's distinct cells, what each could mean, and which of them each row holds."""

    def __init__(self, body: Rows, index: int) -> None:
        self._places, codes = pd.factorize(body.column(index))
        self._lines, self._missing = body.lines, body.missing[codes]
        self.cells = [body.cells[code] for code in codes.tolist()]
        self.meanings = list(map(numerals.meanings, self.cells))

    def is_numeric(self) -> bool:
        """Whether at least half of the cells that are given are numbers."""
        votes = np.where(np.fromiter(map(bool, self.meanings), bool), 1, -1) * ~self._missing
        return bool(votes[self._places].sum() >= 0)

    def texts(self) -> list[str | None]:
        texts = [cell if isinstance(cell, str) else f"{cell:.15g}" for cell in self.cells]
        given = np.array(texts, object)
        given[self._missing] = None
        return list(given[self._places])

    def numbers(self, name: str, mark: str | None, *, trusted: bool) -> Floats:
        values: list[float] = []
        for cell, meanings in zip(self.cells, self.meanings, strict=True):
            if not meanings or (trusted and mark not in meanings):
                how = f" with the decimal mark {mark!r}" if trusted else ""
                fault = f"is not a number{how}. Correct it, or empty the cell."
            elif (value := numerals.value_of(meanings, mark)) is None:
                fault = (
                    f"may be {meanings['.']:g} or {meanings[',']:g}. "
                    "Give the decimal mark: decimal='.' or decimal=','."
                )
            else:
                values.append(value)
                continue
            line = self._lines[(self._places == len(values)).argmax()]
            raise ValueError(f"line {line} has {cell!r} for {name}, which {fault}")
        return np.asarray(np.take(values, self._places))


def _table(rows: Rows, header: Row, decimal: str | None, separator: str) -> pd.DataFrame:
    units, body = _body(rows, header)
    width = len(header.cells)
    require_few(width * len(body))
    long = body.take(body.lengths > width)
    is_not_empty = np.arange(len(rows.cells)) > 0
    if len(long) and len(long := long.take(long.count(is_not_empty, first=width) > 0)):
        raise ValueError(
            f"line {long.lines[0]} has {long.lengths[0]} cells and the header has {width}. If its "
            "numbers have decimal commas, separate the cells with semicolons."
        )

    named = [columns.name_and_unit(str(heading)) for heading in header.cells]
    names = [name for name, _ in named if name]
    if repeated := [name for name, times in Counter(names).items() if times > 1]:
        raise ValueError(f"two columns are called {repeated[0]!r}. Rename one.")
    found = {}
    for index, (name, _) in enumerate(named):
        if name:
            found[name] = _Column(body, index)
        # An unnamed first column is a row number; any other may be half of a number.
        elif index and any(map(numerals.is_number, _Column(body, index).cells)):
            raise ValueError(f"column {index + 1} has numbers and no heading. Give it one.")

    label = columns.find("sounding", names)
    numeric = {name: each for name, each in found.items() if name != label and each.is_numeric()}
    marks = numerals.marks_in_use(cell for each in numeric.values() for cell in each.meanings)
    cells = (str(cell) for each in numeric.values() for cell in each.cells)
    if not marks and separator != ";" and not any("," in cell for cell in cells):
        marks = {"."}  # semicolons hint at decimal commas, which would make 1.234 a thousand
    mark = decimal or (marks.pop() if len(marks) == 1 else None)

    table = pd.DataFrame(
        {
            name: each.numbers(name, mark, trusted=bool(decimal))
            if name in numeric
            else each.texts()
            for name, each in found.items()
        },
        index=range(len(body)),
    )
    table.attrs["units"] = {
        name: columns.unit_of(name, unit or units.get(index, ""))
        for index, (name, unit) in enumerate(named)
        if name
    }
    return table


_NO_HEADER = (
    "no header was found. It needs a row of two or more column names, such as depth and qc, "
    "with numbers under it."
)


def _split(text: str, separator: str, most: int | None = None) -> Rows:
    lines: Iterable[str] = io.StringIO(text)
    if separator == " ":
        lines = (line.strip() for line in lines)
    return Rows(islice(csv.reader(lines, delimiter=separator, skipinitialspace=True), most))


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
            if separator in text and (header := _header(_split(text, separator, _FIRST_LINES))):
                rows = _split(text, separator)
                if separator == " " or '"' in text:
                    _require_whole(rows, header, separator)
                return _table(rows, header, decimal, separator)
    except csv.Error as error:
        raise ValueError(f"{error}. Look for a quotation mark that is not closed.") from None
    raise ValueError(_NO_HEADER)


def _require_whole(rows: Rows, header: Row, separator: str) -> None:
    """Refuse the two faults that would otherwise lose or shift cells unseen."""
    suspect = rows.count(["\n" in str(cell) for cell in rows.cells]) > 0
    if separator == " ":
        suspect |= rows.lengths != len(header.cells)
    for row in rows.take(suspect & (rows.lines > header.line)):
        if any(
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


def _cell(value: object) -> Cell:
    if isinstance(value, int | float) and not isinstance(value, bool):
        return float(value)
    return "" if value is None else str(value)


def read_workbook(path: Path, decimal: str | None, sheet: str | None) -> dict[str, pd.DataFrame]:
    """The tables of an xlsx file, by sheet: all that hold one, or only the named `sheet`."""
    from openpyxl import load_workbook

    try:
        book = load_workbook(path, read_only=True, data_only=True)
    except zipfile.BadZipFile, KeyError, SyntaxError:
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
            rows = Rows(list(map(_cell, values)) for values in each.iter_rows(values_only=True))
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
