import functools
import subprocess
import sys
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from ucqlab.course import cli

ROOT = Path(__file__).parents[2]


def test_the_book_shows_results_maths_and_search_with_no_network(tmp_path, visit):
    run, site = tmp_path / "run", tmp_path / "site"
    assert cli.main(["reproduce", "04b", "--scale", "smoke", "--out", str(run)]) == 0
    subprocess.run([sys.executable, ROOT / "book/build.py", run, site], check=True)

    handler = functools.partial(SimpleHTTPRequestHandler, directory=site)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        page, address = visit.page, f"http://127.0.0.1:{server.server_port}"
        page.goto(f"{address}/reproduction/report.html")
        page.get_by_role("link", name="04b_elastic_footing").click()
        page.locator("mjx-container").first.wait_for()
        assert page.get_by_text("The elastic footing, as it opens").is_visible()
        assert str(tmp_path) not in page.content()
        page.goto(f"{address}/search.html?q=subset_simulation")
        page.get_by_role("link", name="ucqlab.subset_simulation").wait_for()
        server.shutdown()
    assert visit.outside == []
