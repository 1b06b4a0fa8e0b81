"""A member's console on a World, and a plain HTTP client that uses it as a browser would."""

import html
import re
import socket
import threading
from contextlib import closing, contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPMessage
from urllib.parse import urlencode

from governance.console.server import Server

NOTE = "Ring 555 0100 after six"
TICKED = {"affirm0": "on", "affirm1": "on", "affirm2": "on"}


@contextmanager
def serving(seat):
    with Server(seat) as server:
        server.timeout = 0.01
        thread = threading.Thread(target=server.run)
        thread.start()
        try:
            yield server
        finally:
            server.login.close()
            thread.join()


@dataclass
class Page:
    status: int
    headers: HTTPMessage
    html: str

    @property
    def text(self):
        spaced = re.sub(r"</?(?:bdi|b)>", "", self.html)
        return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", spaced)).split())

    @property
    def buttons(self):
        return dict(each[::-1] for each in re.findall(r'href="([^"]*)">([^<]*)…</a>', self.html))

    @property
    def form(self):
        return re.search(r'action="([^"]*/sign/[^"]*)"', self.html)[1]


class Visitor:
    def __init__(self, server):
        self.server, self.login, self.cookie = server, server.login, ""

    def send(self, path, form=None, body=None, hang_up=False, **changed):
        """A header that is given as None is left out."""
        body = body if form is None else urlencode(form).encode()
        headers = {"Host": self.login.host, "Cookie": self.cookie}
        if body is not None:
            headers |= {"Origin": self.login.origin, "Content-Length": str(len(body))}
        with closing(HTTPConnection(*self.server.server_address, timeout=120)) as line:
            line.putrequest("GET" if body is None else "POST", path, skip_host=True)
            for name, value in (headers | changed).items():
                if value is not None:
                    line.putheader(name, value)
            line.endheaders(body)
            if hang_up:
                line.sock.shutdown(socket.SHUT_WR)
            answer = line.getresponse()
            return Page(answer.status, answer.headers, answer.read().decode())

    def enter(self, code=None):
        page = self.send("/", {"code": code or self.login.code})
        if page.status == 303:
            self.base = page.headers["Location"]
            self.cookie = page.headers["Set-Cookie"].partition(";")[0]
        return page

    @property
    def overview(self):
        return self.send(self.base)

    def ask(self, button):
        return self.send(self.overview.buttons[button])

    def confirm(self, question, **form):
        page = self.send(question.form, form)
        return self.send(page.headers["Location"]) if page.status == 303 else page

    def do(self, button, **form):
        return self.confirm(self.ask(button), **form)
