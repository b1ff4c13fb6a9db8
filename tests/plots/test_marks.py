import numpy as np
import pytest
import skfem

from ucqlab import plots


def test_a_mark_keeps_its_numbers_when_the_array_is_reused():
    y = np.zeros(3)
    line = plots.line([0, 1, 2], y)
    y += 1
    assert line.dimension_values("y").tolist() == [0, 0, 0]


def test_marks_share_options_only_when_they_are_alike():
    drawn = [plots.line([0, 1], [0, 1], colour=name) for name in ("red", "blue", "red")]
    drawn[0].opts(backend="bokeh", color="#123456")
    drawn.append(plots.line([0, 1], [0, 1], colour="red"))
    colours = [each.opts.get("style", backend="bokeh").kwargs["color"] for each in drawn]
    assert colours == ["#123456", *(plots.COLOURS[name] for name in ("blue", "red", "red"))]


@pytest.mark.parametrize("kind", [skfem.MeshQuad, skfem.MeshTri])
@pytest.mark.parametrize("shear", [0, 0.5])
def test_cells_cover_their_mesh_with_their_values(kind, shear):
    mesh = kind.init_tensor(np.array([1.0, 2, 5]), np.array([0.0, 1, 2]))
    nodes, values = mesh.p.T @ [[1, 0], [shear, 1]], np.arange(mesh.nelements)
    chart = plots.chart(plots.cells(mesh, values, nodes=nodes), x="x", y="y", to_scale=True)
    axes = plots.render(chart).axes[0]
    assert axes.get_xlim() == (1, 5 + 2 * shear)
    assert axes.collections[0].get_array().tolist() == values.tolist()
    corners = [{*map(tuple, path.vertices)} for path in axes.collections[0].get_paths()]
    assert corners == [{*map(tuple, each)} for each in nodes[mesh.t.T]]
