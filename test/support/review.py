"""Running `insightsee review` as users do, and a real browser for its page."""

import io
import json
import shutil
import signal
import subprocess
import threading
from contextlib import contextmanager
from urllib.request import ProxyHandler, Request, build_opener

import pytest
from PIL import Image
from werkzeug.serving import make_server

from insightsee_ros.review.app import make_app
from insightsee_ros.review.session import open_session
from insightsee_ros.review.sources.opening import Inputs
from insightsee_ros.web.server import guarded
from support.processes import INSIGHTSEE

_OFFLINE = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
_OFFLINE += ["--disable-component-update", "--disable-sync", "--no-proxy-server"]
_OFFLINE += ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"]  # not even a DNS query
_PATIENCE_MS = 60_000


class Client:
    def __init__(self, address):
        self.address = address

    def call(self, path, content=None):
        request = Request(
            self.address.replace("/?", f"/api/{path}?orderSince=0&"), content and json.dumps(content).encode()
        )
        with build_opener(ProxyHandler({})).open(request, timeout=60) as response:
            return json.load(response)

    def keys(self):
        """The key of each row, by its name."""
        return {row["name"]: row["key"] for row in self.call("changes")["rows"]}

    def save(self, key, label, before=""):
        self.call("labels", {"edits": [[key, before, label]]})


class Review(Client):
    def __init__(self, *arguments, cwd=None):
        command = [*INSIGHTSEE, "review", *map(str, arguments), "--no-browser"]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, cwd=cwd)
        super().__init__(self.process.stdout.readline().strip())
        assert self.address.startswith("http://"), self.process.communicate()[1]

    def stop(self):
        """Press Ctrl-C, and return the rest of the output."""
        self.process.send_signal(signal.SIGINT)
        return self.process.communicate(timeout=30)[0]

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        with self.process:
            self.process.kill()


@contextmanager
def review_in_this_process(folder, **flags):
    """It starts much sooner than the command."""
    with open_session(Inputs(folder, **flags)) as session:
        server = make_server(
            "127.0.0.1", 0, guarded(make_app(session), token="secret", loopback_only=True), threaded=True
        )
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield Client(f"http://127.0.0.1:{server.port}/?token=secret")
        finally:
            server.shutdown()


def chromium_path():
    return shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium_path(), args=_OFFLINE)
        try:
            yield browser
        finally:
            browser.close()


def browser_fixture():
    """Playwright keeps an event loop running in this thread, so its scope must end before other tests begin."""
    if not chromium_path():
        pytest.skip("needs Chromium: apt install chromium")
    with chromium() as started:
        yield started


def save_screenshot(tab, path):
    """With 256 colours, which keeps a picture for the docs small."""
    tab.evaluate("Promise.all([...document.images].map(image => image.decode()))")
    picture = Image.open(io.BytesIO(tab.screenshot())).convert("RGB")
    picture.quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=2, dither=Image.Dither.NONE).save(path, optimize=True)


class ReviewPage:
    """A tab with the page. It waits for what the page shows, and never for a fixed time."""

    def __init__(self, browser, address, **options):
        from playwright.sync_api import expect

        expect.set_options(timeout=_PATIENCE_MS)
        self.context = browser.new_context(**{"viewport": {"width": 1280, "height": 800}} | options)
        self.tab, self.errors, self.requests = self.context.new_page(), [], []
        self.tab.set_default_timeout(_PATIENCE_MS)
        self.tab.on("pageerror", lambda error: self.errors.append(str(error)))
        self.tab.on("request", lambda request: self.requests.append(request.url))
        self.tab.goto(address)
        self.settle()

    def settle(self):
        self.tab.locator('body[aria-busy="false"]').wait_for(state="attached")

    def press(self, *keys):
        for key in keys:
            self.tab.keyboard.press(key)
            self.settle()

    def click(self, text):
        self.tab.get_by_role("button", name=text).first.click()
        self.settle()

    def drag(self, *corners, picture="#stage img"):
        """The two corners are shares of the picture's width and height."""
        shown = self.tab.locator(picture).bounding_box()
        for (x, y), button in zip(corners, (self.tab.mouse.down, self.tab.mouse.up), strict=True):
            self.tab.mouse.move(shown["x"] + x * shown["width"], shown["y"] + y * shown["height"])
            button()

    @contextmanager
    def stopped_clock(self):
        """For the page, all that happens inside happens at one moment, however slow the machine is."""
        self.tab.clock.pause_at(self.tab.evaluate("Date.now()") / 1000 + _PATIENCE_MS / 1000)
        yield
        self.tab.clock.resume()
        self.settle()

    def cell(self, name):
        return self.tab.locator(f'#grid [title="{name}"]')

    def cells(self):
        """The names of the rows in the grid."""
        return self.tab.locator("#grid .cell").evaluate_all("cells => cells.map(cell => cell.title)")

    def label(self, key):
        """Press a key, and return the name of the row that was on the screen."""
        name = self.row
        self.press(key)
        return name

    @property
    def row(self):
        return self.text("#row-name").partition(" · ")[0]

    def text(self, selector):
        return self.tab.locator(selector).inner_text()
