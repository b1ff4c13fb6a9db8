from bokeh.models import Plot

from ucqlab import plots
from ucqlab.explorers.slot import Slot


def test_new_data_ticks_and_labels_reach_the_chart_that_is_already_drawn():
    def chart(k):
        line = plots.line([1, 1e4], [0, k])
        return plots.chart(line, x=f"x {k}", y="y", log="x", xticks={10.0**k: f"tick {k}"})

    slot = Slot(None)
    slot.rebuild(chart(1))
    drawn = slot.pane.get_root().select_one({"type": Plot})
    assert slot.update(chart(2))
    assert drawn.xaxis.axis_label == "x 2"
    assert drawn.xaxis.ticker.ticks == [100]
    assert drawn.xaxis.major_label_overrides == {100: "tick 2"}
    assert list(drawn.renderers[0].data_source.data["y"]) == [0, 2]
    assert not slot.update(plots.chart(plots.line([1, 2], [0, 1]), x="x", y="y"))
