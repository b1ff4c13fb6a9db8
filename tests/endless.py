"""A slow explorer that runs until it is stopped, and gains a mark when it starts."""

import re
import time

import param

from ucqlab import plots
from ucqlab.explorers.base import SlowExplorer, View


class Endless(SlowExplorer):
    title = "Endless"
    clickable = 0
    slope = param.Integer(1, bounds=(1, 9))

    def counted(self, count, slope):
        marks = [plots.line([0, 1, 2], [0, slope, count])] + [plots.rule(y=1)] * (count > 0)
        chart = plots.chart(*marks, x="x", y="y")
        return View([chart], f"slope {slope}, count {count}")

    def view(self):
        return self.counted(0, self.slope)

    def run(self):
        slope = self.slope
        for count in range(1, 3000):
            time.sleep(0.05)
            yield self.counted(count, slope)

    def clicked(self, x, y):
        self.slope = 9

    def code(self):
        return ""


def stop_in_every_way(visit):
    page = visit.page
    for interrupt, afterwards in [
        (page.get_by_role("button", name="Stop", exact=True).click, "slope 1, count"),
        (visit.nudge_slider, "slope 2, count 0"),
        (page.locator(".bk-Canvas .bk-events").click, "slope 9, count 0"),
    ]:
        with visit.expect_redraw():
            page.get_by_role("button", name="Run", exact=True).click()
        page.get_by_text(re.compile(r"count \d\d")).wait_for()
        interrupt()
        page.get_by_role("button", name="Run", exact=True, disabled=False).wait_for()
        visit.settled_pictures()
        assert page.get_by_text(afterwards).is_visible()
