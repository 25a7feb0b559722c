"""Real Chromium, and a server in this process for it to look at."""

import os
import shutil
import threading
from contextlib import contextmanager

import pytest
from axe_playwright_python.sync_playwright import Axe
from django.core.servers.basehttp import ThreadedWSGIServer, WSGIRequestHandler
from django.core.wsgi import get_wsgi_application
from playwright.sync_api import sync_playwright

WIDE = {"width": 1360, "height": 900}
NARROW = {"width": 390, "height": 800}
_NAMES = ("chromium", "chromium-browser", "google-chrome")


class Window:
    """A tab, and the errors that its console has shown."""

    def __init__(self, browser):
        self.page = browser.new_context(viewport=WIDE).new_page()
        self.errors = []
        self.page.on("console", lambda message: message.type == "error" and self.errors.append(message.text))
        self.page.on("pageerror", lambda error: self.errors.append(str(error)))

    def faults(self):
        """Console errors since the last call, serious axe findings, and being wider than the window."""
        found = list(self.errors)
        self.errors[:] = []
        # axe would fetch the style sheets, which the policy forbids.
        for violation in Axe().run(self.page, options={"preload": False}).response["violations"]:
            if violation["impact"] in ("serious", "critical"):
                found += [f"{violation['id']}: {node['html'][:200]}" for node in violation["nodes"]]
        return found + ["too wide"] * self.page.evaluate("document.documentElement.scrollWidth > innerWidth")


@contextmanager
def window():
    """Django refuses queries in this thread meanwhile, since Playwright runs an event loop in it."""
    path = os.environ.get("CHROMIUM") or next(filter(None, map(shutil.which, _NAMES)), None)
    if path is None:
        pytest.skip("Needs Chromium on PATH, or its path in CHROMIUM.")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=["--disable-quic"])
        try:
            yield Window(browser)
        finally:
            browser.close()


class _Quiet(WSGIRequestHandler):
    def log_message(self, *_):
        pass


@contextmanager
def serving():
    """Gives the address of the tests' own Django."""
    with ThreadedWSGIServer(("127.0.0.1", 0), _Quiet) as server:
        server.set_app(get_wsgi_application())
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def sign_in(window, visitor, address):
    cookies = [{"name": name, "value": one.value, "url": address} for name, one in visitor.client.cookies.items()]
    window.page.context.add_cookies(cookies)
