"""The reproduction report, as a page and as JSON."""

import json
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import jinja2

if TYPE_CHECKING:
    import pandas as pd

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


def write(out: Path, run: dict[str, Any]) -> None:
    """Write `report.json` and `report.html` for a run's `items` and `notebooks`."""
    import pandas as pd

    tables = {
        name: table_html(pd.read_csv(out / name))
        for item in run["items"]
        for name in item["files"]
        if name.endswith(".csv")
    }
    page = _TEMPLATES.get_template("report.html").render(
        **run, tables=tables, tally=tally(run["items"]), folded=False
    )
    for name, text in {"report.json": json.dumps(run, indent=1), "report.html": page}.items():
        partial = out / f"{name}.partial"  # so that a full disk leaves the last report whole
        partial.write_text(text, encoding="utf-8")
        partial.replace(out / name)
