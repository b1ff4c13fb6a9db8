import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from urllib.parse import urlparse

import pytest
from playwright.sync_api import sync_playwright

from ucqlab.explorers import gallery


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Visit:
    """A page that notes console errors, and blocks and notes requests to other hosts."""

    def __init__(self, browser):
        self.page = browser.new_page(viewport={"width": 1500, "height": 1100})
        self.page.set_default_timeout(90_000)
        self.errors, self.outside = [], []
        self.page.on("pageerror", lambda error: self.errors.append(str(error)))
        self.page.on("console", lambda m: m.type == "error" and self.errors.append(m.text))
        self.page.route(lambda url: urlparse(url).hostname != "127.0.0.1", self._block)

    def _block(self, route):
        self.outside.append(route.request.url)
        route.abort()

    def pictures(self):
        return self.page.locator(".bk-Canvas canvas").evaluate_all(
            "all => all.map(canvas => canvas.toDataURL())"
        )

    def settled_pictures(self):
        self.page.locator(".bk-Canvas").first.wait_for()
        last = None
        while (now := self.pictures()) != last:
            last = now
            self.page.wait_for_timeout(500)
        return now

    @contextmanager
    def expect_redraw(self):
        before = self.settled_pictures()
        yield
        deadline = time.monotonic() + 120
        while self.pictures() == before:
            assert time.monotonic() < deadline, "the picture did not change"
            self.page.wait_for_timeout(20)

    def nudge_slider(self, index=0):
        handle = self.page.locator(".noUi-handle").nth(index)
        at_end = handle.get_attribute("aria-valuenow") == handle.get_attribute("aria-valuemax")
        handle.press("ArrowLeft" if at_end else "ArrowRight")


@pytest.fixture(scope="module")
def browser():
    names = ("chromium", "chromium-browser", "google-chrome")
    path = next(filter(None, map(shutil.which, names)), None)
    if path is None and not os.environ.get("CI"):
        pytest.skip("needs Chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def visit(browser):
    visit = Visit(browser)
    yield visit
    visit.page.close()


@pytest.fixture
def serve():
    """Serve an explorer class in a gallery on loopback, and return its page's address."""
    servers = []

    def start(explorer):
        port = free_port()
        options = {"threaded": True, "show": False, "verbose": False}
        servers.append(gallery.serve({"Test": [explorer]}, port=port, **options))
        wait_for_port(port)
        return f"http://127.0.0.1:{port}/{explorer.__name__}"

    yield start
    for server in servers:
        server.stop()


@pytest.fixture
def explore():
    """`ucqlab explore`; yields its address."""
    port = free_port()
    command = [sys.executable, "-m", "ucqlab", "explore", f"--port={port}", "--no-browser"]
    with subprocess.Popen(command) as server:
        try:
            wait_for_port(port)
            yield f"http://127.0.0.1:{port}/"
        finally:
            server.terminate()


def wait_for_port(port):
    for _ in range(1200):
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.1)
    raise TimeoutError(f"nothing is listening on port {port}")


@pytest.fixture
def lab(tmp_path):
    """`ucqlab lab` on a copy of the course; yields its address and token."""
    port, token = free_port(), "test-token"
    private = {
        name: str(tmp_path / name)
        for name in ("JUPYTER_CONFIG_DIR", "JUPYTER_RUNTIME_DIR", "JUPYTERLAB_WORKSPACES_DIR")
    }
    command = [sys.executable, "-m", "ucqlab", "lab", tmp_path / "course", f"--port={port}"]
    command += ["--no-browser", "--allow-root", "--LabApp.expose_app_in_browser=True"]
    with subprocess.Popen(command, env=os.environ | private | {"JUPYTER_TOKEN": token}) as server:
        try:
            wait_for_port(port)
            yield f"http://127.0.0.1:{port}", token
        finally:
            server.terminate()
