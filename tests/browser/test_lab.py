import nbformat

KERNEL_IS_IDLE = """() =>
    window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status === 'idle'"""


def test_a_slider_redraws_the_footing_in_jupyterlab(lab, visit, tmp_path):
    address, token = lab
    path = tmp_path / "course/notebooks/04b_elastic_footing.ipynb"
    notebook = nbformat.read(path, as_version=4)
    wanted = ("import ucqlab as uq", "FootingExplorer()", "set by `ucqlab reproduce`")
    notebook.cells = [
        cell
        for cell in notebook.cells
        if cell.cell_type == "code" and any(text in cell.source for text in wanted)
    ]
    nbformat.write(notebook, path)

    page = visit.page
    assert page.request.get(f"{address}/api/contents").status == 403
    page.goto(f"{address}/lab/tree/notebooks/{path.name}?token={token}")
    page.wait_for_function(KERNEL_IS_IDLE)
    page.evaluate("window.jupyterapp.commands.execute('notebook:run-all-cells')")
    page.get_by_text("settle more than 80 mm").wait_for()

    with visit.expect_redraw():
        visit.nudge_slider(0)
    with visit.expect_redraw():
        visit.nudge_slider(3)
    page.get_by_text("settle more than 81 mm").wait_for()
    assert visit.outside == []
