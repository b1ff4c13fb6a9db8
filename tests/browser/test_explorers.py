import numpy as np
import pytest
from endless import Endless, stop_in_every_way

from ucqlab.explorers import gallery
from ucqlab.explorers.base import SlowExplorer
from ucqlab.explorers.subset import SubsetExplorer


@pytest.mark.parametrize(
    "explorer", gallery.every_explorer().values(), ids=lambda each: each.__name__
)
def test_a_control_changes_the_picture(explorer, serve, visit):
    visit.page.goto(serve(explorer))
    with visit.expect_redraw():
        if issubclass(explorer, SlowExplorer):
            visit.page.get_by_role("button", name=explorer.action, exact=True).click()
        elif explorer.clickable is not None:
            visit.page.locator(".bk-Canvas .bk-events").nth(explorer.clickable).click()
        else:
            visit.nudge_slider()
    if issubclass(explorer, SlowExplorer):
        visit.page.get_by_role("button", name="Stop").click(force=True)
    assert visit.errors == []
    assert visit.outside == []


@pytest.mark.parametrize("pause", [0, 600])
def test_a_threshold_follows_a_drag(pause, serve, visit):
    page = visit.page
    page.goto(serve(SubsetExplorer))
    visit.settled_pictures()
    chart = page.locator(".bk-Canvas .bk-events").first.bounding_box()

    def move_to(across):
        page.mouse.move(chart["x"] + across, chart["y"] + 160, steps=4)

    def thresholds():
        visit.settled_pictures()
        handles = page.locator(".noUi-handle").all()[:4]
        return np.array([float(each.get_attribute("aria-valuenow")) for each in handles])

    with visit.expect_redraw():
        move_to(260)
        page.mouse.down()
        page.wait_for_timeout(pause)
        move_to(270)
    held = thresholds()
    with visit.expect_redraw():
        move_to(300)
        page.mouse.up()
    assert np.sign(thresholds() - held).tolist() == [0, 1, 0, 0]
    assert visit.errors == []


def test_the_gallery_lists_every_explorer_and_visitors_share_nothing(explore, visit):
    first = visit.page
    first.goto(explore)
    first.get_by_role("link", name="The elastic footing").wait_for()
    assert first.get_by_role("listitem").count() == len(gallery.every_explorer())
    first.get_by_role("link", name="The elastic footing").click()
    with visit.expect_redraw():
        visit.nudge_slider(3)
    first.get_by_text("more than 81 mm").wait_for()

    second = first.context.browser.new_page()
    second.goto(first.url, timeout=90_000)
    second.get_by_text("more than 80 mm").wait_for(timeout=90_000)
    second.close()
    assert visit.errors == visit.outside == []


def test_a_slow_explorer_stops_and_never_draws_a_stale_result(serve, visit):
    visit.page.goto(serve(Endless))
    stop_in_every_way(visit)
    assert visit.errors == []
