"""The reproduction report, as a page and as JSON."""

import json
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import jinja2

from ucqlab.files import write_whole

if TYPE_CHECKING:
    import pandas as pd

type Results = dict[str, list[dict[str, Any]]]

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("ucqlab.course"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def _number(value: float) -> str:
    return f"{value:.4g}"


_TEMPLATES.filters["number"] = _number


def record_name(item: str) -> str:
    """Where, within the output folder, a notebook leaves an item's verdict for the report."""
    return f"items/{item}.json"


def table_name(item: str) -> str:
    """Where it leaves the item's `table_html`, if it is a table."""
    return f"items/{item}.html"


def table_html(table: "pd.DataFrame") -> str:
    """A table as HTML, with its text escaped."""
    return str(table.to_html(index=False, float_format=_number, na_rep="", border=0))


def verdict_html(item: Mapping[str, Any]) -> str:
    """An item's caption and status, with the comparison folded away, for a notebook."""
    return _TEMPLATES.get_template("verdict.html").render(item=item, folded=True)


def tally(items: list[dict[str, Any]]) -> str:
    """How many items have each status, in words."""
    counts = Counter(item["status"] for item in items)
    return ", ".join(f"{counts[each]} {each}" for each in ("matches", "differs", "drawn", "failed"))


def read(out: Path) -> Results:
    """The `items` and `notebooks` of every run so far into a folder, where their files remain."""
    path = out / "report.json"
    try:
        run = json.loads(path.read_text(encoding="utf-8")) if path.exists() else {}
        both = [run, run["earlier"]] if run else []
        found = {key: [each for one in both for each in one[key]] for key in ("items", "notebooks")}
    except ValueError, LookupError, TypeError:
        raise ValueError(f"{path} is not a ucqlab report. Choose another --out.") from None
    for item in found["items"]:
        item["files"] = [name for name in item["files"] if (out / name).exists()]
    return found


def without(results: Results, notebook: str) -> Results:
    """The results less those of the notebook with this file."""
    return {
        "items": [each for each in results["items"] if each["notebook"] != notebook],
        "notebooks": [each for each in results["notebooks"] if each["file"] != notebook],
    }


def write(out: Path, run: dict[str, Any]) -> None:
    """Write `report.json` and `report.html` for a run's results and the `earlier` ones."""
    pages = {
        item["id"]: out / table_name(item["id"]) for item in run["items"] + run["earlier"]["items"]
    }
    tables = {
        item: path.read_text(encoding="utf-8") for item, path in pages.items() if path.exists()
    }
    page = _TEMPLATES.get_template("report.html").render(
        **run, tables=tables, tally=tally(run["items"]), folded=False
    )
    write_whole(out / "report.json", json.dumps(run, indent=1).encode())
    write_whole(out / "report.html", page.encode())
