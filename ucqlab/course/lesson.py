"""A notebook's link to the report: it shows each figure and table, judges it, and files it."""

import dataclasses
import hashlib
import json
import re
import shlex
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import Any, cast

import pandas as pd
from IPython.display import HTML, display

import ucqlab
from ucqlab import arguments, plots
from ucqlab.course import manifest, report
from ucqlab.course.provenance import provenance
from ucqlab.course.verdicts import Measured, judge
from ucqlab.estimate import Estimate
from ucqlab.files import write_whole
from ucqlab.plots.export import save
from ucqlab.plots.style import Plot

type Values = Mapping[str, float | Estimate | Measured]
_FORMULA = re.compile(r"\s*([=@]|[+-](?![\d.]+(e[+-]?\d+)?%?\Z))")  # but not a signed number


@cache
def _source_digest() -> str:
    sources = sorted(Path(ucqlab.__file__).parent.rglob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:16]


def _as_text(cell: object) -> object:
    """Keep a spreadsheet from running text as a formula."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


class Lesson:
    """The figures and tables of one notebook.

    Args:
        notebook: Its name in `chapter.toml`.
        scale: "smoke", "class" or "thesis".
        out: The report's folder; None, as in JupyterLab, writes nothing.
    """

    def __init__(self, notebook: str, scale: str = "class", out: str | None = None) -> None:
        arguments.choice("notebook", notebook, manifest.notebooks())
        arguments.choice("scale", scale, manifest.SCALES)
        self._items = {item.id: item for item in manifest.notebooks()[notebook].items}
        self._chapter = next(
            chapter
            for chapter in manifest.chapters()
            if notebook in (each.name for each in chapter.notebooks)
        )
        self._name, self.scale = notebook, scale
        self._out = None if out is None else Path(out)

    @property
    def recorded(self) -> Path:
        """The folder of this chapter's recorded results."""
        return self._chapter.folder / "recorded"

    def record(
        self, name: str, results: Mapping[str, Any], *, seed: int = 0, **changed: Any
    ) -> None:
        """Write small results to `recorded/<name>.json` under the output folder, if there is one.

        The file also gets the command, `seed`, commit and hardware; `changed` are the parameters
        that were set with -p. Copy it to the chapter's `recorded/` folder to keep it.
        """
        if self._out:
            options = [f"-p {shlex.quote(f'{key}={value}')}" for key, value in changed.items()]
            command = f"ucqlab reproduce {self._name} --scale {self.scale} --seed {seed}"
            content = {**provenance(" ".join([command, *options]), seed), **results}
            text = json.dumps(content, default=lambda array: array.tolist())
            write_whole(self._path(f"recorded/{name}.json"), f"{text}\n".encode())

    def recall(self, name: str) -> dict[str, Any] | None:
        """The chapter's `recorded/<name>.json`, or None if no such run has been recorded."""
        path = self.recorded / f"{name}.json"
        return json.loads(path.read_text(encoding="utf-8")) if path.exists() else None

    def published(self, item: str) -> dict[str, float]:
        """The source's numbers for an item, by quantity."""
        quantities = self._item(item).quantities.items()
        return {name: each.published.value for name, each in quantities if each.published}

    def figure(
        self,
        item: str,
        plot: Plot,
        *,
        values: Values | None = None,
        checks: Mapping[str, Any] | None = None,
        note: str = "",
    ) -> None:
        """Show a figure of the source, and its verdict.

        Args:
            item: Its id.
            plot: A chart or panels.
            values: Our number for each of its quantities in `chapter.toml`.
            checks: Claims about its data, each with whether it holds.
            note: Small print on the figure, such as how the run was scaled down.
        """
        title = self._item(item).title
        figure = plots.render(plot, note)
        plots.show(figure, alt=title)
        files = [f"figures/{item}.png", f"figures/{item}.pdf"]
        if self._out:
            for name in files:
                save(figure, self._path(name))
        self._conclude(item, values, checks, note, files)

    def table(
        self,
        item: str,
        table: pd.DataFrame,
        *,
        values: Values | None = None,
        checks: Mapping[str, Any] | None = None,
        note: str = "",
    ) -> None:
        """Show a table of the source, and its verdict, as for `figure`. The index is left out."""
        self._item(item)
        display(HTML(page := report.table_html(table)))
        files = [f"tables/{item}.csv"]
        if self._out:
            self._path(report.table_name(item)).write_text(page, encoding="utf-8")
            safe = table.map(_as_text).rename(columns=_as_text)
            safe.to_csv(self._path(files[0]), index=False, encoding="utf-8")
        self._conclude(item, values, checks, note, files)

    def stage[Function: Callable[..., Any]](self, function: Function) -> Function:
        """Keep a slow function's results under the output folder, so that a long run resumes.

        They are keyed by its code, its arguments and the package's source. So it must take
        everything that varies, the seed included, as an argument.
        """
        if self._out is None:
            return function
        from joblib import Memory

        return cast(
            Function, Memory(self._out / "cache" / _source_digest(), verbose=0).cache(function)
        )

    def _item(self, item: str) -> manifest.Item:
        arguments.choice("item", item, self._items)
        return self._items[item]

    def _path(self, name: str) -> Path:
        path = cast(Path, self._out) / name
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def _conclude(
        self,
        item: str,
        values: Values | None,
        checks: Mapping[str, Any] | None,
        note: str,
        files: list[str],
    ) -> None:
        measured = {
            name: value if isinstance(value, Measured) else Measured.of(value)
            for name, value in (values or {}).items()
        }
        holds = {claim: bool(outcome) for claim, outcome in (checks or {}).items()}
        verdict = judge(self._items[item], measured, holds)
        notes = tuple(filter(None, [self._items[item].label, note]))
        record = dataclasses.asdict(dataclasses.replace(verdict, notes=notes, files=tuple(files)))
        display(HTML(report.verdict_html(record)))
        if self._out:
            self._path(report.record_name(item)).write_text(json.dumps(record), encoding="utf-8")
