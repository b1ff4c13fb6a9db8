"""Run notebooks with papermill: the one road to every figure."""

import dataclasses
import datetime
import json
import logging
import re
import time
from collections.abc import Iterator, Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

import filelock
import nbformat
import papermill
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient.exceptions import DeadKernelError

from ucqlab.course import report
from ucqlab.course.manifest import Item, Notebook
from ucqlab.course.verdicts import Verdict

_ANSI_COLOUR = re.compile(r"\x1b\[[0-9;]*m")


class _ThisPython(AsyncKernelManager):
    """Starts this interpreter, even where the user has another kernel named python3."""

    def __init__(self, **options: Any) -> None:
        super().__init__(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]), **options)


def _hidden_errors(executed: Any) -> Iterator[str]:
    """Errors in widget callbacks, which do not stop papermill."""
    widgets = executed.metadata.get("widgets", {}).get(
        "application/vnd.jupyter.widget-state+json", {}
    )
    holders = [*executed.cells, *(each["state"] for each in widgets.get("state", {}).values())]
    for holder in holders:
        for output in holder.get("outputs", []):
            if output["output_type"] == "error":
                yield f"{output['ename']} in a widget: {output['evalue']}"


def execute(source: Path, executed: Path, parameters: Mapping[str, Any]) -> str:
    """Run a notebook and save it; return its error, or "" if it had none."""
    logging.getLogger("papermill").setLevel(logging.ERROR)
    executed.parent.mkdir(parents=True, exist_ok=True)
    try:
        papermill.execute_notebook(
            source,
            executed,
            dict(parameters),
            kernel_name="python3",
            kernel_manager_class=_ThisPython,
            progress_bar={"desc": source.stem, "delay": 2, "leave": False, "disable": None},
            request_save_on_cell_execute=False,
            start_timeout=300,
            extra_arguments=["--IPKernelApp.log_level=CRITICAL"],
        )
    except papermill.PapermillExecutionError as error:
        return _ANSI_COLOUR.sub("", f"{error.ename} in cell {error.exec_count}: {error.evalue}")
    except DeadKernelError:
        return "The kernel died, perhaps for lack of memory."
    return "\n".join(_hidden_errors(nbformat.read(executed, as_version=4)))


def _scale_note(notebook: Notebook, scale: str, parameters: Mapping[str, Any]) -> list[str]:
    source = notebook.scales["thesis"]
    changed = [
        f"{name} = {value} (the source's: {source[name]})"
        for name, value in parameters.items()
        if value != source[name]
    ]
    if changed:
        return [f"Run at {scale} scale, not at the source's settings: {', '.join(changed)}."]
    return []


def _record(item: Item, out: Path, error: str) -> dict[str, Any]:
    """What the notebook filed for an item. An error anywhere in it fails all of its items."""
    path = out / report.record_name(item.id)
    if path.exists():
        record: dict[str, Any] = json.loads(path.read_text(encoding="utf-8"))
    else:
        missing = Verdict(item.id, item.title, "failed", ("The notebook did not make it.",))
        record = dataclasses.asdict(missing)
    if error:
        record |= {"status": "failed", "reasons": [error]}
    return record


def run_notebook(
    notebook: Notebook,
    out: Path,
    *,
    scale: str,
    seed: int,
    overrides: Mapping[str, Any],
    source: Path | None = None,
) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    """Run a notebook, or `source` in its place; return the report's entry and items for it."""
    parameters = {
        name: overrides.get(name, value) for name, value in notebook.scales[scale].items()
    }
    for item in notebook.items:
        (out / report.record_name(item.id)).unlink(missing_ok=True)
    file = f"notebooks/{notebook.name}.ipynb"
    started = time.perf_counter()
    common = {"seed": seed, "scale": scale, "out": str(out)}
    error = execute(source or notebook.path, out / file, parameters | common)
    seconds = round(time.perf_counter() - started, 1)
    items = [
        _record(item, out, error) | {"notebook": file, "scale": scale} for item in notebook.items
    ]
    for record in items:
        record["notes"] = [*record["notes"], *_scale_note(notebook, scale, parameters)]
    entry = {"name": notebook.name, "file": file, "parameters": parameters, "seconds": seconds}
    return entry | {"scale": scale, "seed": seed, "error": error}, items


def reproduce(
    notebooks: Sequence[Notebook], out: Path, *, scale: str, seed: int, overrides: Mapping[str, Any]
) -> bool:
    """Run the notebooks, rewriting the report after each; return whether nothing failed."""
    out = out.expanduser().resolve()
    out.mkdir(parents=True, exist_ok=True)
    run: dict[str, Any] = {
        "scale": scale,
        "seed": seed,
        "version": version("ucqlab"),
        "date": datetime.date.today().isoformat(),
        "items": [],
        "notebooks": [],
    }
    try:
        with filelock.FileLock(out / ".lock", blocking=False):
            run["earlier"] = report.read(out)
            for notebook in notebooks:
                entry, items = run_notebook(
                    notebook, out, scale=scale, seed=seed, overrides=overrides
                )
                run["notebooks"].append(entry)
                run["items"] += items
                run["earlier"] = report.without(run["earlier"], entry["file"])
                report.write(out, run)
                print(f"{notebook.name} ({entry['seconds']} s) {entry['error']}".strip())
                for item in items:
                    print(f"  {item['id']:<30}{item['status']}", flush=True)
    except filelock.Timeout:
        raise ValueError(
            f"Another run is writing to {out}. Wait, or choose another --out."
        ) from None
    print(f"{report.tally(run['items'])}. Report: {out / 'report.html'}")
    failed = [item for item in run["items"] if item["status"] == "failed"]
    return not failed and not any(entry["error"] for entry in run["notebooks"])
