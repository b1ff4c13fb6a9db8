import os
import subprocess
import sys
from pathlib import Path

import endless
import nbformat

KERNEL_IS_IDLE = """() =>
    window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status === 'idle'"""


def run_all(page, address):
    page.goto(address)
    page.wait_for_function(KERNEL_IS_IDLE)
    page.evaluate("window.jupyterapp.commands.execute('notebook:run-all-cells')")


def test_explorers_work_in_jupyterlab_with_no_network(lab, visit, tmp_path):
    address, token = lab
    page, folder = visit.page, tmp_path / "course/notebooks"
    assert page.request.get(f"{address}/api/contents").status == 403

    notebook = nbformat.read(folder / "04b_elastic_footing.ipynb", as_version=4)
    wanted = ("import ucqlab as uq", "FootingExplorer()", "set by `ucqlab reproduce`")
    notebook.cells = [
        cell
        for cell in notebook.cells
        if cell.cell_type == "code" and any(text in cell.source for text in wanted)
    ]
    nbformat.write(notebook, folder / "footing.ipynb")
    run_all(page, f"{address}/lab/tree/notebooks/footing.ipynb?token={token}")
    page.get_by_text("settle more than 80 mm").wait_for()
    with visit.expect_redraw():
        visit.nudge_slider(0)
    with visit.expect_redraw():
        visit.nudge_slider(3)
    page.get_by_text("settle more than 81 mm").wait_for()

    (folder / "endless.py").write_bytes(Path(endless.__file__).read_bytes())
    notebook.cells = [nbformat.v4.new_code_cell("import endless; endless.Endless()")]
    nbformat.write(notebook, folder / "slow.ipynb")
    run_all(page, f"{address}/lab/workspaces/slow/tree/notebooks/slow.ipynb")
    endless.stop_in_every_way(visit)
    assert visit.outside == []


def test_binders_workspace_opens_the_start_page(lab, visit, tmp_path):
    address, token = lab
    workspace = Path(__file__).parents[2] / "binder/workspace.json"
    folder = {"JUPYTERLAB_WORKSPACES_DIR": str(tmp_path / "JUPYTERLAB_WORKSPACES_DIR")}
    command = [sys.executable, "-m", "jupyterlab", "workspaces", "import", workspace]
    subprocess.run(command, env=os.environ | folder, check=True)
    visit.page.goto(f"{address}/lab?token={token}")
    visit.page.wait_for_function(KERNEL_IS_IDLE)
    opened = visit.page.evaluate("window.jupyterapp.shell.currentWidget.context.path")
    assert opened == "notebooks/00_start.ipynb"
