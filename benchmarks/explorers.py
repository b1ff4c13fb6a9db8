"""How quickly each light explorer answers its first slider: in Python, and in Chromium."""

import shutil
import statistics
import time

from playwright.sync_api import sync_playwright
from timing import describe_machine, duration, table

from ucqlab.explorers import gallery
from ucqlab.explorers.base import SlowExplorer

PORT = 5617
# Milliseconds from a key press on the slider until a chart's pixels have changed.
NUDGE = """async (handle, key) => {
    const canvases = root => [...root.querySelectorAll("*")].flatMap(node =>
        node.shadowRoot ? canvases(node.shadowRoot) : node.tagName === "CANVAS" ? [node] : [])
    const pixels = () => canvases(document).map(canvas => canvas.toDataURL()).join()
    const before = pixels(), start = performance.now()
    handle.dispatchEvent(new KeyboardEvent("keydown", {key}))
    for (;;) {
        await new Promise(done => setTimeout(done, 30))
        const waited = performance.now() - start
        if (waited > 5000 || pixels() !== before) return waited
    }
}"""


def timed(explorer, times):
    """The explorer, noting how long each `view` takes."""

    def view(self):
        start = time.perf_counter()
        result = explorer.view(self)
        times.append(time.perf_counter() - start)
        return result

    return type(explorer.__name__, (explorer,), {"view": view})


def redraws(page, name):
    page.goto(f"http://127.0.0.1:{PORT}/{name}")
    page.locator(".bk-Canvas").first.wait_for()
    handle = page.locator(".noUi-handle").first
    keys = ["ArrowRight", "ArrowLeft"]
    if handle.get_attribute("aria-valuenow") == handle.get_attribute("aria-valuemax"):
        keys.reverse()
    for key in [*keys, keys[0]]:
        page.wait_for_timeout(600)
        yield handle.evaluate(NUDGE, key) / 1e3


def main():
    describe_machine()
    light = [
        each for each in gallery.every_explorer().values() if not issubclass(each, SlowExplorer)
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
            redraw = statistics.median(redraws(page, explorer.__name__))
            rows.append((explorer.title, duration(max(times[1:])), duration(redraw)))
    server.stop()
    table(["Explorer", "Computes, slowest of 3", "Redraws, median of 3"], rows)


if __name__ == "__main__":
    main()
