"""Site files as one table."""

import codecs
import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from ucqlab import arguments
from ucqlab.site import columns, sheets

type PathLike = str | os.PathLike[str]

MOST_BYTES = 100_000_000
_SUFFIXES = (".csv", ".tsv", ".gef", ".xlsx", ".xlsm")
_VOID_CODE = re.compile(r"-99\.0|-?9{3,}\.(0|9+|25)|-?99\.9{2,}")


def read_site(
    *files: PathLike | Iterable[PathLike],
    missing: float | Sequence[float] | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
    encoding: str = "utf-8-sig",
) -> pd.DataFrame:
    """Read CSV, xlsx and GEF soundings into one table, a row for each reading.

    Column names are in lower case, with `_` for spaces; their units are in `table.attrs["units"]`.
    The `sounding` column names each row's test, and a missing value is NaN. `uq.site.select`
    takes points and values from the table.

    Args:
        files: Files, folders of them, or patterns such as `"cpt/*.gef"`.
        missing: Numbers that stand for no value, such as -9999. If this is not given, a number
            that looks like such a code is refused; `[]` says that there are none.
        decimal: "." or ",". Needed only if no cell shows which it is.
        sheet: The one sheet to read from each workbook; by default, all that hold a table.
        encoding: That of the CSV files.
    """
    arguments.choice("decimal", decimal, [None, ".", ","])
    codes = None if missing is None else arguments.finite("missing", missing).ravel()
    try:
        codecs.lookup(encoding)
    except LookupError:
        raise ValueError(f"encoding must be like 'utf-16' or 'cp1252', not {encoding!r}.") from None

    tables: list[tuple[str, pd.DataFrame]] = []
    for path in _paths(files):
        try:
            for name, table in _read(path, decimal, sheet, encoding).items():
                _void(table, codes)
                tables.append((name, table))
        except ValueError as error:
            raise ValueError(f"{path}: {error}") from None
    return _joined(tables)


def _paths(files: Iterable[PathLike | Iterable[PathLike]]) -> list[Path]:
    paths: list[Path] = []
    for each in files:
        if not isinstance(each, str | os.PathLike):
            if not isinstance(each, Iterable) or isinstance(each, bytes | pd.DataFrame):
                raise TypeError(f"Give the paths of the files, not a {type(each).__name__}.")
            paths += _paths(each)
            continue
        path = Path(each).expanduser()
        if path.is_dir():
            found = [file for file in path.iterdir() if file.suffix.lower() in _SUFFIXES]
        else:
            found = [path] if path.exists() else list(path.parent.glob(path.name))
        # Excel and macOS leave hidden companions beside a file.
        found = [file for file in found if file == path or not file.name.startswith(("~$", "."))]
        if not found:
            raise FileNotFoundError(f"There is no CSV, xlsx or GEF file at {path}.")
        paths += sorted(found)
    if not paths:
        raise ValueError("Give at least one file.")
    return list({path.resolve(): path for path in paths}.values())


def _read(
    path: Path, decimal: str | None, sheet: str | None, encoding: str
) -> dict[str, pd.DataFrame]:
    """The file's tables, by the name that their sounding takes if they give none."""
    if path.stat().st_size > MOST_BYTES:
        raise ValueError(f"it is over the limit of {MOST_BYTES / 1e6:g} MB. Split it.")
    match path.suffix.lower():
        case ".gef":
            from ucqlab.site.gef import read_gef

            return {path.stem: read_gef(path)}
        case ".xlsx" | ".xlsm":
            tables = sheets.read_workbook(path, decimal, sheet)
            if len(tables) == 1:
                return {path.stem: tables.popitem()[1]}
            return {f"{path.stem} {title}": table for title, table in tables.items()}
        case ".xls" | ".ods" | ".xml" | ".ags" | ".pdf":
            raise ValueError("this format is not read. Save it as xlsx or CSV.")
    return {path.stem: sheets.read_csv(path, decimal, encoding)}


def _void(table: pd.DataFrame, codes: arguments.Floats | None) -> None:
    """Blank the given codes or, with none given, refuse a value that looks like one."""
    for name in table.select_dtypes("number"):
        if codes is not None:
            table[name] = table[name].mask(table[name].isin(codes))
            continue
        values = np.unique(table[name].dropna())
        for code, rest in ((values[:1], values[1:]), (values[-1:], values[:-1])):
            if not len(rest) or not _VOID_CODE.fullmatch(str(code[0])):
                continue
            if abs(rest - code).min() > np.ptp(rest) or code[0] < 0 <= rest.min():
                raise ValueError(
                    f"{name} holds {code[0]:g}, far from its other values. If that stands for no "
                    f"value, give missing={code[0]:g}; if it is a reading, give missing=[]."
                )


def _only_name(table: pd.DataFrame) -> str | None:
    """The sounding's name, if the table gives just one."""
    label = columns.find("sounding", table.columns)
    names = table[label].dropna().unique() if label else []
    return str(names[0]) if len(names) == 1 else None


def _joined(tables: list[tuple[str, pd.DataFrame]]) -> pd.DataFrame:
    """One table, in which each column has the name and unit that it first had."""
    units: dict[str, str] = {"sounding": ""}
    parts = []
    stems = [stem for stem, _ in tables]
    # A name that several whole files share is the site's, and does not tell its soundings apart.
    names = [_only_name(table) for _, table in tables]
    for index, (stem, table) in enumerate(tables):
        renamed = {new: old for old in units if (new := columns.find(old, table.columns))}
        renamed |= {name: name for name in table.columns if name in units}
        for name in table.columns:
            unit, old = table.attrs["units"].get(name, ""), renamed.get(name, name)
            if not columns.same_unit(unit, units.get(old, "")):
                raise ValueError(
                    f"{name} is in {unit} in {stem}, and in {units[old]} before it. "
                    "Convert them to one unit."
                )
            units[old] = units.get(old) or unit
        part = table.rename(columns=renamed)
        own = stem if stems.count(stem) == 1 else f"{stem} {index + 1}"
        if "sounding" not in part:
            part["sounding"] = own
        elif names[index] and names.count(names[index]) > 1:
            part["sounding"] = f"{names[index]} ({own})"
        parts.append(part)
    joined = pd.concat(parts, ignore_index=True)[list(units)]
    joined.attrs = {"units": {name: unit for name, unit in units.items() if unit}}
    return joined
