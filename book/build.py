"""Build the course as a static site: `python book/build.py RUN SITE`.

RUN is the output folder of `ucqlab reproduce`. A lesson that it left out appears without results.
"""

import base64
import inspect
import io
import json
import shutil
import sys
import tempfile
from pathlib import Path

import nbformat
from sphinx.cmd.build import build_main

import ucqlab
from ucqlab import plots
from ucqlab.course import manifest
from ucqlab.explorers.gallery import every_explorer
from ucqlab.plots.export import save

ROOT = Path(__file__).parent.parent


def still_of(explorer):
    """A live explorer needs a kernel, so the book shows its first view."""
    view, picture = explorer().view(), io.BytesIO()
    save(plots.render(plots.panels(*view.charts, columns=min(len(view.charts), 2))), picture, 90)
    caption = (
        f"*{explorer.title}, as it opens. For its controls, run the lesson or `ucqlab explore`.*"
    )
    return [
        nbformat.v4.new_output("display_data", data)
        for data in (
            {"image/png": base64.b64encode(picture.getvalue()).decode()},
            {"text/markdown": caption},
        )
    ]


def for_reading(path, explorers):
    """An executed notebook without papermill's cell, progress bars and live widgets."""
    notebook = nbformat.read(path, as_version=4)
    notebook.metadata = {"kernelspec": notebook.metadata.kernelspec}
    notebook.cells = [
        cell
        for cell in notebook.cells
        if "injected-parameters" not in cell.metadata.get("tags", [])
    ]
    for cell in notebook.cells:
        if not cell.get("outputs"):
            continue
        shown = [kind for name, kind in explorers.items() if cell.source.split("(")[0] == name]
        cell.outputs = still_of(*shown) if shown else list(filter(is_static, cell.outputs))
    return notebook


def is_static(output):
    is_widget = any(kind.startswith("application/") for kind in output.get("data", {}))
    return not is_widget and "\r" not in output.get("text", "")


def api_reference():
    """The top-level names, then the subpackages that list names of their own."""
    page = "API reference\n=============\n\n"
    modules = [getattr(ucqlab, name) for name in ucqlab.__all__]
    for module in [ucqlab, *filter(inspect.ismodule, modules)]:
        members = {name: getattr(module, name) for name in getattr(module, "__all__", [])}
        members = {name: member for name, member in members.items() if callable(member)}
        if members:
            page += f"{module.__name__}\n{'-' * len(module.__name__)}\n\n"
        for name, member in members.items():
            kind, options = (
                ("class", "   :members:\n") if inspect.isclass(member) else ("function", "")
            )
            page += f".. auto{kind}:: {module.__name__}.{name}\n{options}\n"
    return page


def contents(caption, pages):
    return "\n".join(["```{toctree}", f":caption: {caption}", ":hidden:", *pages, "```", ""])


def gather(run, source):
    """Lay out the book's sources as the repository is, so that links between them hold."""
    for pattern in (
        "docs/*.*",
        "chapters/*/README.md",
        "notebooks/assignments/*",
        "notebooks/00_*",
    ):
        for path in ROOT.glob(pattern):
            target = source / path.relative_to(ROOT)
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, target)
    shutil.copyfile(ROOT / "book/conf.py", source / "conf.py")
    leave = shutil.ignore_patterns("notebooks", "cache", "items", ".lock")
    shutil.copytree(run, source / "extra/reproduction", ignore=leave)

    report = source / "extra/reproduction/report.html"
    page = report.read_text(encoding="utf-8")
    page = page.replace('href="notebooks/', 'href="../notebooks/').replace('.ipynb"', '.html"')
    report.write_text(page, encoding="utf-8")

    index = (ROOT / "README.md").read_text(encoding="utf-8") + "\n"
    index += contents("Start", ["notebooks/00_start"])
    ran = {each["name"] for each in json.loads((run / "report.json").read_text())["notebooks"]}
    explorers = every_explorer()
    for chapter in manifest.chapters():
        pages = [f"notebooks/{each.name}" for each in chapter.notebooks]
        for lesson, page in zip(chapter.notebooks, pages, strict=True):
            path = run / f"{page}.ipynb" if lesson.name in ran else lesson.path
            nbformat.write(for_reading(path, explorers), source / f"{page}.ipynb")
        pages.append(f"Findings <chapters/{chapter.folder.name}/README>")
        for path in source.glob(f"notebooks/assignments/*_{chapter.number:02}.ipynb"):
            pages.append(f"notebooks/assignments/{path.stem}")
        index += contents(f"{chapter.number}. {chapter.title}", pages)

    manual = [f"docs/{path.stem}" for path in sorted(ROOT.glob("docs/*.md"))]
    index += contents("Manual", [*manual, "api", "report"])
    link = '<a href="reproduction/report.html">Open the report</a>'
    generated = {
        "index.md": index,
        "api.rst": api_reference(),
        "report.md": f"# Reproduction report\n\n{link} of the run that made this book.\n",
    }
    for name, text in generated.items():
        (source / name).write_text(text, encoding="utf-8")


def main(run, site):
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder) / "source"
        gather(Path(run), source)
        return build_main(["-q", "-W", "-d", f"{folder}/doctrees", str(source), site])


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
