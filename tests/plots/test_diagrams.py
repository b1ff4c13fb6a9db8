import numpy as np

from ucqlab.plots import diagrams


def test_an_arrow_runs_from_rim_to_rim():
    shapes = {"a": diagrams.node(0, 0, "a", radius=1), "b": diagrams.box(6, 8, "b", height=2)}
    arrow = next(iter(diagrams.diagram(shapes, [("a", "b")])))
    np.testing.assert_allclose(arrow.array()[:2], [[0.6, 0.8], [5.25, 7]])


def test_the_frame_holds_every_shape():
    shapes = {1: diagrams.node(0, 0), 2: diagrams.box(5, 3, "b")}
    options = diagrams.diagram(shapes, margin=0.1).opts.get("plot", backend="bokeh").kwargs
    np.testing.assert_allclose([options["xlim"], options["ylim"]], [[-0.5, 6.1], [-0.5, 3.6]])
