"""What every explorer shares: controls from its parameters, charts that update in place, and
its current state as code."""

import asyncio
import html
from collections.abc import Generator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from numbers import Real
from typing import Any, ClassVar

import holoviews as hv
import panel as pn
import param
from IPython.display import display

from ucqlab.explorers.slot import STARTS, Slot
from ucqlab.plots.style import Plot

_CONTROL_WIDTH = 215


@dataclass(frozen=True)
class View:
    """What an explorer shows: charts, and a sentence or two of plain text about them."""

    charts: Sequence[Plot]
    summary: str


class Explorer(pn.viewable.Viewer):
    """An explorer that redraws as its controls move. Keep `view` under about 100 ms.

    A subclass declares its controls as `param` parameters, and writes `view` and `code`. A
    `ValueError` or `MemoryError` from `view` is shown to the user as a plain message.
    """

    title: ClassVar[str]
    clickable: ClassVar[int | None] = None
    """The index of the chart whose clicks go to `clicked`, and drags to `dragged`."""

    def view(self) -> View:
        """The charts and summary for the current settings."""
        raise NotImplementedError

    def code(self) -> str:
        """A few lines of Python, starting with their imports, that reproduce the current state."""
        raise NotImplementedError

    def clicked(self, x: float, y: float) -> None:
        """Respond to a click, or the start of a drag, by changing a parameter."""

    def dragged(self, x: float, y: float) -> None:
        """Respond to the pointer as it moves on with its button held."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        # Widgets, since in a notebook a pane fetches its styles from the web each time it changes.
        self.summary = pn.widgets.StaticText(sizing_mode="stretch_width")
        self._source = pn.widgets.StaticText(sizing_mode="stretch_width")
        self._charts = pn.FlexBox()
        self._slots: list[Slot] = []
        self._controls = [name for name in self.param if name != "name"]
        self._layout: Any = None

    def _widget(self, name: str) -> Any:
        parameter = self.param[name]
        is_scale = isinstance(parameter, param.Selector) and all(
            isinstance(value, Real) for value in parameter.objects
        )
        kind = pn.widgets.DiscreteSlider if is_scale else pn.Param.widget_type(parameter)
        return kind.from_param(parameter, width=_CONTROL_WIDTH)

    def _buttons(self) -> list[Any]:
        return []

    def _pointed(self, x: float, y: float, event_name: str) -> None:
        (self.clicked if event_name in STARTS else self.dragged)(x, y)

    def _say(self, words: str) -> None:
        self.summary.value = html.escape(words).replace("\n", "<br>")

    def _show(self, view: View) -> None:
        if len(view.charts) != len(self._slots):
            self._slots = [
                Slot(self._pointed if index == self.clickable else None)
                for index in range(len(view.charts))
            ]
            self._charts.objects = [slot.pane for slot in self._slots]
        pairs = zip(self._slots, view.charts, strict=True)
        # Bokeh takes stock of the page once, not after each chart. But from 3.10 a chart that is
        # built in this block misses its later updates.
        with pn.state.curdoc.models.freeze() if pn.state.curdoc else nullcontext():
            unlike = [(slot, chart) for slot, chart in pairs if not slot.update(chart)]
        for slot, chart in unlike:
            slot.rebuild(chart)
        self._charts.visible = True
        self._say(view.summary)
        self._source.value = f"<pre>{html.escape(self.code())}</pre>"

    def _refuse(self, error: Exception) -> None:
        self._charts.visible = False  # they belong to other settings
        self._say(str(error))

    def _changed(self, *_: object) -> None:
        try:
            view = self.view()
        except (ValueError, MemoryError) as error:
            self._refuse(error)
        else:
            self._show(view)

    def __panel__(self) -> Any:
        if self._layout is None:
            # As in panel.Param, a negative precedence hides a parameter.
            shown = [name for name in self._controls if (self.param[name].precedence or 0) >= 0]
            self._layout = pn.Column(
                pn.pane.HTML(f"<h3>{html.escape(self.title)}</h3>", margin=(0, 10)),
                pn.FlexBox(*map(self._widget, shown), *self._buttons(), align_items="flex-end"),
                self.summary,
                self._charts,
                pn.Card(self._source, title="Python for these settings", collapsed=True, margin=10),
                sizing_mode="stretch_width",
            )
            self.param.watch(self._changed, self._controls)
            self._changed()
        return self._layout

    def _ipython_display_(self) -> None:
        # Inline, so that it works offline. Each time, since running a cell again drops its scripts.
        pn.extension(inline=True)
        hv.extension("bokeh", inline=True, logo=False)
        display(self.__panel__())


class SlowExplorer(Explorer):
    """An explorer for long computations, with Run and Stop buttons.

    `view` is what shows before a run, and must be quick. `run` works on another thread, and yields
    a view every second or so. Stop, or a change of settings, ends it at its next yield.
    """

    action: ClassVar[str] = "Run"

    def run(self) -> Generator[View]:
        """Yield the progress of a run. Read the settings once, at the start."""
        raise NotImplementedError

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        self.start_button = pn.widgets.Button(
            label=self.action, color="primary", on_click=self.start
        )
        self.stop_button = pn.widgets.Button(label="Stop", disabled=True, on_click=self.stop)
        self._spinner = pn.indicators.LoadingSpinner(value=True, size=28, visible=False)
        self._wanted = False

    def _buttons(self) -> list[Any]:
        return [pn.Row(self.start_button, self.stop_button, self._spinner)]

    def _busy(self, busy: bool) -> None:
        self._wanted = self.start_button.disabled = self._spinner.visible = busy
        self.stop_button.disabled = not busy

    async def start(self, *_: object) -> None:
        """Run to the end, drawing each view, unless stopped."""
        if self.start_button.disabled:
            return
        self._busy(True)
        views = self.run()
        try:
            while self._wanted and (view := await asyncio.to_thread(next, views, None)):
                if self._wanted:
                    self._show(view)
            await asyncio.to_thread(views.close)
        except (ValueError, MemoryError) as error:
            if self._wanted:
                self._refuse(error)
        finally:
            self._busy(False)

    def stop(self, *_: object) -> None:
        """End the run, and keep what it has drawn."""
        self._wanted = False

    def _changed(self, *_: object) -> None:
        self.stop()
        super()._changed()
