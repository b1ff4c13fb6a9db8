"""Run notebooks with papermill: the one road to every figure."""

import dataclasses
import datetime
import io
import json
import logging
import re
import time
from collections.abc import Generator, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed, wait
from contextlib import closing
from importlib.metadata import version
from pathlib import Path
from typing import Any

import filelock
import nbformat
import papermill
from nbclient.exceptions import DeadKernelError

from ucqlab import arguments
from ucqlab.course import report
from ucqlab.course.kernels import Kernels
from ucqlab.course.manifest import Item, Notebook
from ucqlab.course.verdicts import Verdict
from ucqlab.parallel import thread_count
from ucqlab.progress import LONG_RUN

_MEMORY_A_JOB = 2e9
_ANSI_COLOUR = re.compile(r"\x1b\[[0-9;]*m")


class _Forecasts(io.StringIO):
    """Takes all that a notebook prints, and shows only how long it expects to run."""

    def write(self, text: str) -> int:
        for line in text.splitlines():  # a progress bar ends its lines with a carriage return
            if line.startswith(LONG_RUN):
                print(line, flush=True)
        return len(text)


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


def execute(
    source: Path, executed: Path, parameters: Mapping[str, Any], kernels: Kernels | None = None
) -> str:
    """Run a notebook and save it; return its error, or "" if it had none."""
    logging.getLogger("papermill").setLevel(logging.ERROR)
    executed.parent.mkdir(parents=True, exist_ok=True)
    try:
        papermill.execute_notebook(
            source,
            executed,
            dict(parameters),
            kernel_name="python3",
            kernel_manager_class=(kernels or Kernels()).manager,
            progress_bar={"desc": source.stem, "delay": 2, "leave": False, "disable": None},
            request_save_on_cell_execute=False,
            stdout_file=_Forecasts(),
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


def _file(notebook: Notebook) -> str:
    return f"notebooks/{notebook.name}.ipynb"


def run_notebook(
    notebook: Notebook,
    out: Path,
    *,
    scale: str,
    seed: int,
    overrides: Mapping[str, Any],
    source: Path | None = None,
    kernels: Kernels | None = None,
) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    """Run a notebook, or `source` in its place; return the report's entry and items for it."""
    parameters = {
        name: overrides.get(name, value) for name, value in notebook.scales[scale].items()
    }
    for item in notebook.items:
        (out / report.record_name(item.id)).unlink(missing_ok=True)
    file = _file(notebook)
    started = time.perf_counter()
    common = {"seed": seed, "scale": scale, "out": str(out)}
    error = execute(source or notebook.path, out / file, parameters | common, kernels)
    seconds = round(time.perf_counter() - started, 1)
    items = [
        _record(item, out, error) | {"notebook": file, "scale": scale} for item in notebook.items
    ]
    for record in items:
        record["notes"] = [*record["notes"], *_scale_note(notebook, scale, parameters)]
    entry = {"name": notebook.name, "file": file, "parameters": parameters, "seconds": seconds}
    return entry | {"scale": scale, "seed": seed, "error": error}, items


def _as_they_finish(
    notebooks: Sequence[Notebook], out: Path, jobs: int, **settings: Any
) -> Generator[tuple[dict[str, Any], list[dict[str, Any]]]]:
    """Run `jobs` notebooks at a time, sharing the cores among them. Closing this stops them."""
    jobs = min(jobs, len(notebooks))
    kernels = Kernels(max(1, thread_count() // jobs) if jobs > 1 else None)
    with ThreadPoolExecutor(jobs) as pool:
        runs = [
            pool.submit(run_notebook, each, out, kernels=kernels, **settings) for each in notebooks
        ]
        try:
            for run in as_completed(runs):
                yield run.result()
        finally:
            running = [run for run in runs if not run.cancel()]
            while wait(running, timeout=0.1).not_done:
                kernels.stop()


def reproduce(
    notebooks: Sequence[Notebook],
    out: Path,
    *,
    scale: str,
    seed: int,
    overrides: Mapping[str, Any],
    jobs: int | None = None,
) -> bool:
    """Run the notebooks, rewriting the report after each; return whether nothing failed.

    `jobs` run at once: by default one a core, as memory allows, but at thesis scale just one.
    """
    if jobs is None:
        room = max(1, int(arguments.MEMORY_LIMIT // _MEMORY_A_JOB))
        jobs = 1 if scale == "thesis" else min(thread_count(), room)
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
    settings = {"scale": scale, "seed": seed, "overrides": overrides}
    finished = _as_they_finish(notebooks, out, jobs, **settings)
    place = [_file(each) for each in notebooks].index
    try:
        with filelock.FileLock(out / ".lock", blocking=False), closing(finished):
            run["earlier"] = report.read(out)
            for entry, items in finished:
                run["notebooks"] = sorted(
                    [*run["notebooks"], entry], key=lambda n: place(n["file"])
                )
                run["items"] = sorted(run["items"] + items, key=lambda i: place(i["notebook"]))
                run["earlier"] = report.without(run["earlier"], entry["file"])
                report.write(out, run)
                print(f"{entry['name']} ({entry['seconds']} s) {entry['error']}".strip())
                for item in items:
                    print(f"  {item['id']:<30}{item['status']}", flush=True)
    except filelock.Timeout:
        raise ValueError(
            f"Another run is writing to {out}. Wait, or choose another --out."
        ) from None
    print(f"{report.tally(run['items'])}. Report: {out / 'report.html'}")
    failed = [item for item in run["items"] if item["status"] == "failed"]
    return not failed and not any(entry["error"] for entry in run["notebooks"])
