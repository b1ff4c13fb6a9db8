import numpy as np
from matplotlib.colors import to_hex

from ucqlab import plots


def test_a_static_chart_keeps_its_colours_labels_and_scales():
    chart = plots.chart(
        plots.band([1, 2], [1, 1], [2, 3], "band", colour="green"),
        plots.line([1, 2], [1, 2], "line", colour="subset simulation"),
        plots.line([1, 2], [2, 2]),
        x="across (m)",
        y="up (m)",
        title="{braces}",
        log="y",
    )
    (axes,) = plots.render(chart).axes
    assert (axes.get_xlabel(), axes.get_title(), axes.get_yscale()) == (
        "across (m)",
        "{braces}",
        "log",
    )
    assert [text.get_text() for text in axes.get_legend().get_texts()] == ["band", "line"]
    assert to_hex(axes.collections[0].get_facecolor()[0]) == plots.COLOURS["green"].lower()
    assert to_hex(axes.lines[0].get_color()) == plots.COLOURS["red"].lower()


def test_an_image_is_indexed_by_x_then_y():
    mark = plots.image(np.arange(6).reshape(3, 2), (0, 3, 0, 2), "value")
    assert mark[2.5, 0.5] == 4
    (axes,) = plots.render(plots.chart(mark, x="x", y="y", to_scale=True)).axes
    assert axes.get_box_aspect() == 2 / 3
    assert axes.child_axes[0].get_ylabel() == "value"


def test_prices_in_any_label_stay_text():
    price = "$5k (10%) or $9k"
    line = plots.line([1, 2], [[1], [100]], price)
    words = {"x": price, "y": price, "title": price, "xticks": {1: price}}
    figure = plots.render(plots.chart(line, **words, log="y", ylim=np.array([1, 100])), price)
    figure.canvas.draw()
    assert figure.axes[0].lines[0].get_ydata().tolist() == [1, 100]
    assert figure.axes[0].get_yticklabels()[0].get_parse_math()
