"""What only a real browser shows about the shared pages."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.seedwire.web import sample
from tests.support.browser import PHONE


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


def test_a_page_on_another_port_cannot_frame_the_site_or_send_its_form(browse):
    """The hardest case: to the browser it is the same site, and it knows the secret path."""
    (site, state), cookies = sample.make(), []
    page = browse(site).page
    body = f'<iframe src="{page.url}"></iframe><form method=post action="{page.url}panic"><button>'
    with other_site(body, cookies) as address:
        page.goto(address)
        assert "0 notes" not in page.frames[1].content()
        with page.expect_navigation():
            page.click("button")
    assert page.inner_text("h1") == "This did not come from this page"
    assert (set(cookies), state.notes) == ({None}, [])


def test_a_page_follows_the_server_and_empties_when_the_visit_ends(browse):
    site, state = sample.make()
    tab = browse(site, PHONE)
    tab.press("Write a note")
    tab.submit_twice("Keep")
    tab.back()
    assert ("answered this already" in tab.text, state.notes) == (True, [""])
    state.notes.append("from elsewhere")
    tab.refresh()
    tab.page.get_by_text("2 notes").wait_for()
    site.login.enter(site.login.code)  # in another window
    tab.refresh()
    tab.page.get_by_text("This page has closed").wait_for()
    assert "notes" not in tab.text
    tab.check()
