"""Planning soundings: which layouts can tell the horizontal correlation length."""

from typing import Any

import numpy as np
import param
from scipy.interpolate import Akima1DInterpolator

import ucqlab as uq
from ucqlab import plots
from ucqlab.explorers.base import Explorer, View
from ucqlab.plots.fitting import depth_ticks

_TRIED, _DRAWN = (np.geomspace(0.3, 1000, count) for count in (14, 120))
_DEPTHS = 25


class SoundingsExplorer(Explorer):
    """Evenly spaced soundings in a synthetic layer, and the likelihood of each length."""

    title = "What can the soundings tell?"

    spacing = param.Selector(default=5, objects=[1, 2, 5, 10, 20, 50, 100], label="Spacing (m)")
    soundings = param.Integer(4, bounds=(2, 6), label="Soundings")
    length = param.Selector(default=10, objects=[2, 5, 10, 20, 50], label="True length θx (m)")
    site = param.Integer(1, bounds=(1, 20), label="Synthetic site")

    def _fit(self) -> Any:
        places = self.spacing * np.arange(self.soundings)
        points = [(x, depth) for x in places for depth in 0.25 * np.arange(_DEPTHS)]
        truth = uq.RandomField(uq.Exponential((self.length, 0.5)), points)
        return uq.fit_field(points, truth.sample(1, rng=self.site)[0], noise=0)

    @uq.threads(1)
    def view(self) -> View:
        fit = self._fit()
        low, high = fit.interval("horizontal")
        if low and np.isfinite(high):
            summary = f"θx is about {fit.kernel.length[0]:.3g} m: from {low:.3g} to {high:.3g} m."
        elif np.isfinite(high):
            summary = f"These soundings tell only that θx is under {high:.3g} m."
        elif low:
            summary = f"These soundings tell only that θx is over {low:.3g} m."
        else:
            summary = "These soundings fit any θx."
        # Each trace is drawn about its sounding's place, one std to a sixth of the spacing.
        across = (fit.points[:, 0] + fit.values * self.spacing / 6).reshape(-1, _DEPTHS)
        traces = plots.chart(
            plots.line(across, -fit.points[:, 1].reshape(-1, _DEPTHS), width=1.5),
            x="Distance (m)",
            y="Depth (m)",
            title="The readings",
            yticks=depth_ticks(6),
        )
        profile = Akima1DInterpolator(np.log(_TRIED), fit.profile("horizontal", _TRIED))
        likelihood = plots.chart(
            plots.line(_DRAWN, profile(np.log(_DRAWN)).clip(-50, 0)),
            plots.line(_TRIED[[0, -1]], -1.92, "95% limit", colour="black", dash="dashed"),
            plots.line(self.length, [-10, 0.5], "truth", colour="red"),
            x="Horizontal length θx (m)",
            y="Log likelihood below its peak",
            log="x",
            ylim=(-10, 0.5),
            legend="bottom_left",
        )
        return View([traces, likelihood], summary)

    def code(self) -> str:
        return f"""\
import numpy as np
import ucqlab as uq

places = {self.spacing} * np.arange({self.soundings})
points = [(x, depth) for x in places for depth in 0.25 * np.arange({_DEPTHS})]
truth = uq.RandomField(uq.Exponential(({self.length}, 0.5)), points)
print(uq.fit_field(points, truth.sample(1, rng={self.site})[0], noise=0))"""
