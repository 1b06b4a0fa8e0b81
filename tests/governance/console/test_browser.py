"""The console in headless Chromium."""

import json
import re
import shutil
import signal
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect, sync_playwright

from conformance import Sandbox
from conformance.bench.meter import COMMAND
from governance.members import drafting, motions
from seed import Refused, Vault
from seedwire.words import as_words
from tests.governance.console.visitor import NOTE, serving
from tests.support.harness import PATIENCE, until

CHROMIUM = shutil.which("chromium")
MARKUP = '</blockquote></textarea><img src=x><script>document.title="ran"</script> &amp; {{ 7*7 }}'

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is absent: apt install chromium")


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=PATIENCE * 1000)
    loopback_only = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=CHROMIUM, args=[loopback_only], timeout=PATIENCE * 1000
        )


@pytest.fixture
def page(browser):
    with browser.new_context() as context:
        context.set_default_timeout(PATIENCE * 1000)
        yield context.new_page()


@contextmanager
def command(net, role, home):
    """Yields the process, and the address and code that it prints. The caller must close it."""
    key = net.network.parent / "council" / f"{role}.key"
    arguments = "council", "console", "--network", net.network, "--key", key, "--home", home
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*COMMAND, *arguments, "--json"], text=True, **pipes) as process:
        try:
            said = ""
            while "Ctrl-C" not in said:
                line = process.stderr.readline()
                assert line, said
                said += line
            yield process, re.search(r"http://\S+", said)[0], re.search(r"page: (.*)", said)[1]
            assert process.wait(PATIENCE) == 0
            assert json.load(process.stdout) == {"stopped": True}
        finally:
            process.kill()


def enter(page, address, code):
    page.goto(address)
    expect(page.get_by_label("Eight digits")).to_be_focused()
    page.keyboard.type(code)
    with page.expect_navigation():
        page.keyboard.press("Enter")


def tab_to(page, label):
    focused = "e = document.activeElement; (e.labels?.[0] ?? e).innerText.trim()"
    for _ in range(20):
        page.keyboard.press("Tab")
        if page.evaluate(focused).startswith(label):
            assert page.evaluate("getComputedStyle(document.activeElement).outlineWidth") == "3px"
            return
    pytest.fail(f"the keyboard does not reach {label}")


def press(page, *labels):
    for label in labels:
        tab_to(page, label)
        with page.expect_navigation():
            page.keyboard.press("Enter")


def test_a_real_wake_is_completed_by_keyboard_alone(page, tmp_path):
    fetched = []
    page.on("request", lambda request: fetched.append(request.url))
    with Sandbox(time_lock=0) as net:
        vault, phrase = Vault.create(tmp_path / "alice", network=net.network, contact_note=NOTE)
        seed = vault.seal(b"Prefers mornings").id
        words = as_words(bytes.fromhex(vault.request_wake(seed, phrase).id))
        for role in ("sc", "pc", "co"):
            with pytest.raises(Refused):
                vault.wake(seed, phrase)
            with command(net, role, tmp_path / role) as (process, address, code):
                fetched.clear()
                enter(page, address, code)
                assert page.locator(".words li").all_inner_texts() == words.split()
                assert (NOTE in page.inner_text("main")) == (role == "co")
                press(page, "Approve", "Yes, approve")
                assert page.inner_text("h1") == "You approved the request"
                if role == "co":
                    press(page, "Back to the overview", "Attest")
                    for statement in ("I reached", "They read", "I believe"):
                        tab_to(page, statement)
                        page.keyboard.press("Space")
                    press(page, "Yes, attest")
                    assert page.inner_text("h1") == "You attested the request"
                    press(page, "Close the console")
                    assert page.inner_text("h1") == "The console is closed"
                else:
                    process.send_signal(signal.SIGINT)
                assert all(url.startswith(address) for url in fetched)
        until(lambda: all(vault.status(seed).gates.values()))
        assert vault.wake(seed, phrase) == b"Prefers mornings"
        vault.close()


def test_markup_stays_text_and_nothing_spills_over_a_narrow_screen(world, page):
    vault, phrase = world.enrol(contact_note=MARKUP)
    vault.request_wake(vault.seal(b"a memory").id, phrase)
    edits = drafting.Edits(["time_lock=5d"])
    amendment = drafting.draft(world.network, edits, rollback_plan="w" * 500, notice=MARKUP)
    world.motions.move("cc", MARKUP, amendment=amendment)
    page.set_viewport_size({"width": 320, "height": 640})
    with serving(world.seat("co")) as server:
        enter(page, server.login.origin, server.login.code)
        assert page.locator("blockquote").all_inner_texts() == [MARKUP, MARKUP, "w" * 500, MARKUP]
        assert page.locator("img, script").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") == 320
        assert page.evaluate(
            "[...document.querySelectorAll('blockquote')].every(e => e.scrollWidth < 320)"
        )
        press(page, "Attest")
        assert page.evaluate("document.documentElement.scrollWidth") == 320


@contextmanager
def other_site(body, cookies):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            cookies.append(self.headers["Cookie"])
            self.send_response_only(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(body.encode())

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as site:
        threading.Thread(target=site.serve_forever, args=[0.01]).start()
        try:
            yield f"http://127.0.0.1:{site.server_port}/"
        finally:
            site.shutdown()


def test_a_page_on_another_port_cannot_frame_the_console_or_send_its_form(world, page):
    """The hardest case: to the browser it is the same site, and it knows the secret path."""
    cookies = []
    with serving(world.seat("co")) as server:
        enter(page, server.login.origin, server.login.code)
        overview = page.url
        press(page, "Pause the network")
        action = page.evaluate("document.querySelector('main form').action")
        body = f'<iframe src="{overview}"></iframe><form method=post action="{action}"><button>'
        with other_site(body, cookies) as address:
            page.goto(address)
            assert "Nothing waits" not in page.frames[1].content()
            with page.expect_navigation():
                page.click("button")
        assert page.inner_text("h1") == "This did not come from the console"
    assert set(cookies) == {None}
    assert motions.read(world.seat("cc")).motions == []
