"""Headless Chromium, driven by the keyboard alone. One browser serves all tests of a worker.

With SCREENSHOTS=FOLDER in the environment, `Tab.check` saves each screen there at both widths.
"""

import asyncio
import os
import shutil
from contextlib import ExitStack
from importlib import resources
from pathlib import Path

import pytest

DESKTOP, PHONE = 1200, 390
PATIENCE_MS = 120_000
_FLAGS = [
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--disable-gpu",
    "--disable-software-rasterizer",
]
_FOCUSED = """() => {
    const e = document.activeElement;
    const label = e === document.body || e.id === "main" ? "" : (e.labels?.[0] ?? e).innerText;
    return [label.trim().replace(/\\s+/g, " "), getComputedStyle(e).outlineWidth];
}"""
_SERIOUS = """async () => (await axe.run({resultTypes: ["violations"]})).violations
    .filter(each => ["serious", "critical"].includes(each.impact))
    .map(each => `${each.id}: ${each.nodes.map(node => node.html).join(" ")}`)"""


@pytest.fixture(scope="session")
def chromium():
    from playwright.sync_api import expect, sync_playwright

    if not (program := shutil.which("chromium")):
        pytest.skip("Chromium is absent: apt install chromium")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=program, args=_FLAGS, timeout=PATIENCE_MS
        )
        loop = asyncio.get_running_loop()
        yield browser, loop
        asyncio._set_running_loop(loop)
        browser.close()


@pytest.fixture
def browse(chromium, request):
    """`browse(site)` serves it and types its code. `browse()` gives an empty tab."""
    from tests.support.pages import serving

    browser, loop = chromium
    # Playwright leaves its loop marked as running, which would break `asyncio.run` in other tests.
    asyncio._set_running_loop(loop)
    with ExitStack() as stack:
        stack.callback(asyncio._set_running_loop, None)
        context = stack.enter_context(browser.new_context())
        context.set_default_timeout(PATIENCE_MS)

        def start(site=None, width=DESKTOP):
            tab = Tab(context.new_page(), width, request.node.name)
            if site is not None:
                stack.enter_context(serving(site))
                tab.enter(site.login.origin, site.login.code)
            return tab

        yield start


class Tab:
    def __init__(self, page, width, name):
        self.page, self._name, self._checks = page, name, 0
        self.resize(width)

    def resize(self, width):
        self.width = width
        self.page.set_viewport_size({"width": width, "height": 800})

    @property
    def text(self):
        return " ".join(self.page.inner_text("body").split())

    @property
    def heading(self):
        return self.page.inner_text("h1")

    def enter(self, address, code):
        self.page.goto(address)
        self.fill("Eight digits", code)
        self.hit_enter()

    def reach(self, label):
        """Press Tab until the focus is, visibly, on a control whose label starts so."""
        for _ in range(80):
            focused, outline = self.page.evaluate(_FOCUSED)
            if focused.startswith(label):
                assert outline == "3px", f"the focus on {label} does not show"
                return
            self.page.keyboard.press("Tab")
        pytest.fail(f"the keyboard does not reach {label!r} in: {self.text}")

    def hit_enter(self):
        with self.page.expect_navigation():
            self.page.keyboard.press("Enter")

    def press(self, *labels):
        """Links or buttons, each of which leads to another page."""
        for label in labels:
            self.reach(label)
            self.hit_enter()

    def fill(self, label, text):
        self.reach(label)
        self.page.keyboard.press("ControlOrMeta+A")
        self.page.keyboard.insert_text(text)

    def tick(self, *labels):
        for label in labels:
            self.reach(label)
            self.page.keyboard.press("Space")

    def submit_twice(self, label):
        """As when the answer to a first click is slow: the form arrives twice."""
        self.reach(label)
        self.page.evaluate("""() => {
            const button = document.activeElement, form = button.form;
            const body = new URLSearchParams(new FormData(form, button));
            fetch(form.action, {method: "POST", body, keepalive: true, redirect: "manual"});
        }""")
        self.hit_enter()

    def back(self):
        self.page.go_back()

    def reload(self):
        self.page.reload()

    def refresh(self):
        """Have the live parts catch up, as they do when the window gets the focus."""
        self.page.evaluate("dispatchEvent(new Event('focus'))")

    def check(self, axe=True):
        """Nothing spills sideways at either width, and axe-core finds nothing serious."""
        self._checks += 1
        for width in (PHONE if self.width == DESKTOP else DESKTOP, self.width):
            self.resize(width)
            assert self.page.evaluate("document.documentElement.scrollWidth") <= width
            if folder := os.environ.get("SCREENSHOTS"):
                path = Path(folder, f"{self._name}-{self._checks}-{width}.png")
                self.page.screenshot(path=path, full_page=True)
        if axe:
            source = resources.files("axe_playwright_python") / "axe.min.js"
            self.page.evaluate(source.read_text("utf-8"))
            assert self.page.evaluate(_SERIOUS) == []
