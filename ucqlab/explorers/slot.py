"""A place for one chart in an explorer: it updates in place, and reports the pointer."""

from collections.abc import Callable
from typing import Any, ClassVar

import holoviews as hv
import panel as pn
import param
from holoviews.plotting.bokeh.callbacks import PointerXYCallback

from ucqlab.plots.style import Plot

STARTS = ("tap", "panstart", "press")
# Bokeh can change these in a chart that is already drawn.
_CHANGEABLE = ("title", "xlim", "ylim", "xlabel", "ylabel", "xticks", "yticks")


class _Pointer(hv.streams.PointerXY):
    """Clicks and drags. HoloViews has no stream for a drag that is under way."""

    event_name = param.String(constant=True)


class _PointerCallback(PointerXYCallback):
    attributes: ClassVar = PointerXYCallback.attributes | {"event_name": "cb_obj.event_name"}
    # To Bokeh, a drag that begins with a pause is a press.
    on_events: ClassVar = [*STARTS, "pan", "panend", "pressup"]


hv.streams.Stream._callbacks["bokeh"][_Pointer] = _PointerCallback


def _structure(chart: Plot) -> object:
    options = chart.opts.get("plot", backend="bokeh").kwargs
    return (
        [(type(mark), mark.label, mark.vdims) for mark in chart],
        {name: name in _CHANGEABLE or value for name, value in options.items()},
    )


class Slot:
    """Sends only new data while the chart keeps its marks and axes."""

    def __init__(self, on_pointer: Callable[..., None] | None) -> None:
        self.pane = pn.pane.HoloViews(backend="bokeh", linked_axes=False)
        self._on_pointer = on_pointer
        self._pipe: Any = None

    def update(self, chart: Plot) -> bool:
        """Send the chart's data to the one that is drawn, if they fit; return whether they did."""
        fits = self._pipe is not None and _structure(chart) == _structure(self._pipe.data)
        if fits:
            self._pipe.send(chart)
        return fits

    def rebuild(self, chart: Plot) -> None:
        """Draw the chart anew."""
        self._pipe = hv.streams.Pipe(chart)
        streams = [self._pipe]
        if self._on_pointer:
            streams.append(_Pointer())
            streams[-1].add_subscriber(self._on_pointer)
        self.pane.object = hv.DynamicMap(lambda data, **_: data, streams=streams)
