"""How quickly each light explorer answers its sliders: in Python, and in Chromium."""

import shutil
import sys
import time

import numpy as np
from playwright.sync_api import sync_playwright
from timing import describe_machine, duration, table

from ucqlab.explorers import gallery
from ucqlab.explorers.base import SlowExplorer

PORT = 5617
# Milliseconds from a key press on the slider until the last chart has been painted, or -1.
NUDGE = """async (handle, key) => {
    const canvas = CanvasRenderingContext2D.prototype, clear = canvas.clearRect
    const start = performance.now()
    let painted = -1
    canvas.clearRect = function (...area) {
        queueMicrotask(() => { painted = performance.now() - start })
        clear.apply(this, area)
    }
    handle.dispatchEvent(new KeyboardEvent("keydown", {key}))
    await new Promise(done => setTimeout(done, 900))
    canvas.clearRect = clear
    return painted
}"""


def timed(explorer, times):
    """The explorer, noting how long each `view` takes."""

    def view(self):
        start = time.perf_counter()
        result = explorer.view(self)
        times.append(time.perf_counter() - start)
        return result

    return type(explorer.__name__, (explorer,), {"view": view})


def slowest_slider(page, name, times):
    """The time to compute and to redraw, each the median of two steps out and two back."""
    page.goto(f"http://127.0.0.1:{PORT}/{name}")
    page.locator(".bk-Canvas").first.wait_for()
    page.wait_for_timeout(1000)
    medians = []
    for handle in page.locator(".noUi-handle").all():
        keys = ["ArrowRight", "ArrowRight", "ArrowLeft", "ArrowLeft"]
        place, top = (float(handle.get_attribute(f"aria-value{end}")) for end in ("now", "max"))
        if place > top / 2:
            keys.reverse()
        moves = []
        for key in keys:
            redraw = handle.evaluate(NUDGE, key) / 1e3
            if redraw > 0:  # some settings leave the picture as it was
                moves.append((times[-1], redraw))
        if moves:
            medians.append(np.median(moves, axis=0))
    return np.max(medians, axis=0)


def main():
    describe_machine()
    light = [
        each
        for name, each in gallery.every_explorer().items()
        if not issubclass(each, SlowExplorer) or name == "GibbsExplorer"  # which draws at once too
        if any(word in name for word in sys.argv[1:] or [""])
    ]
    views = {each: [] for each in light}
    sections = {"All": [timed(each, times) for each, times in views.items()]}
    server = gallery.serve(sections, port=PORT, threaded=True, show=False, verbose=False)
    rows = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1500, "height": 1000})
        time.sleep(2)
        for explorer, times in views.items():
            slowest = slowest_slider(page, explorer.__name__, times)
            rows.append((explorer.title, *map(duration, slowest)))
    server.stop()
    table(["Explorer", "Computes", "Redraws"], rows)


if __name__ == "__main__":
    main()
