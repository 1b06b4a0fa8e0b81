"""Serving a site, and a plain HTTP client that uses it as a browser would."""

import html
import re
import socket
import threading
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPMessage
from urllib.parse import urlencode

from seedwire import web


@contextmanager
def serving(site):
    with web.Server(site) as server:
        thread = threading.Thread(target=server.run)
        thread.start()
        try:
            yield server
        finally:
            server.login.close()
            with suppress(OSError):  # a connection ends the server's wait for one
                socket.create_connection(server.socket.getsockname()).close()
            thread.join()


def _text(markup):
    spaced = re.sub(r"(?s)<(style|template)\b.*?</\1>|</?(?:bdi|b)>", "", markup)
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", spaced)).split())


@dataclass
class Page:
    address: str
    status: int
    headers: HTTPMessage
    body: bytes

    @property
    def html(self):
        return self.body.decode()

    @property
    def text(self):
        return _text(self.html)

    @property
    def links(self):
        """Addresses, by the text of their links."""
        found = re.findall(r'(?s)<a [^>]*?href="([^"]*)"[^>]*>(.*?)</a>', self.html)
        return {_text(label): html.unescape(address) for address, label in found}

    def form(self, button=""):
        """The address and hidden fields of the first form with a button that starts so."""
        forms = re.findall(r'(?s)<form method="post" action="([^"]*)"(.*?)</form>', self.html)
        for action, inside in forms:
            labels = re.findall(r"(?s)<button[^>]*>(.*?)</button>", inside)
            if any(_text(label).startswith(button) for label in labels):
                hidden = re.findall(r'type="hidden" name="([^"]*)" value="([^"]*)"', inside)
                return html.unescape(action), {name: html.unescape(v) for name, v in hidden}
        raise AssertionError(f"no button {button!r} in: {self.text}")


class Visitor:
    def __init__(self, server):
        self.server, self.login, self.cookie, self.base = server, server.login, "", "/"

    def send(self, path, form=None, body=None, hang_up=False, **changed):
        """One request. A header that is given as None is left out."""
        body = body if form is None else urlencode(form, doseq=True).encode()
        headers = {"Host": self.login.host, "Cookie": self.cookie}
        if body is not None:
            headers |= {
                "Origin": self.login.origin,
                "Content-Length": str(len(body)),
                "Content-Type": "application/x-www-form-urlencoded",
            }
        with closing(HTTPConnection(*self.server.socket.getsockname(), timeout=120)) as line:
            line.putrequest("GET" if body is None else "POST", path, skip_host=True)
            for name, value in (headers | changed).items():
                if value is not None:
                    line.putheader(name, value)
            line.endheaders(body)
            if hang_up:
                line.sock.shutdown(socket.SHUT_WR)
            answer = line.getresponse()
            return Page(path, answer.status, answer.headers, answer.read())

    def follow(self, page):
        while "Location" in page.headers:
            page = self.send(page.headers["Location"])
        return page

    def enter(self, code=None):
        page = self.send("/", {"code": code or self.login.code})
        if "Set-Cookie" not in page.headers:
            return self.follow(page)
        self.base = page.headers["Location"]
        self.cookie = page.headers["Set-Cookie"].partition(";")[0]
        return page

    def get(self, path=""):
        """A path that does not start with a slash is within the site."""
        return self.follow(self.send(path if path.startswith("/") else self.base + path))

    def submit(self, page, button="", /, **fields):
        action, hidden = page.form(button)
        return self.follow(self.send(action, hidden | fields))

    def upload(self, page, button, field, name, content, /, **fields):
        action, hidden = page.form(button)
        parts = [(f'name="{key}"', value.encode()) for key, value in (hidden | fields).items()]
        parts.append((f'name="{field}"; filename="{name}"', content))
        body = b"".join(
            f"--cut-here\r\nContent-Disposition: form-data; {head}\r\n\r\n".encode()
            + data
            + b"\r\n"
            for head, data in parts
        )
        kind = {"Content-Type": "multipart/form-data; boundary=cut-here"}
        return self.follow(self.send(action, body=body + b"--cut-here--\r\n", **kind))
