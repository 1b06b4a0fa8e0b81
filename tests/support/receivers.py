"""The other ends of a notice, on loopback."""

import email
import email.policy
import json
import queue
import socket
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from aiosmtpd.controller import Controller


@contextmanager
def receiver(answer=lambda: 200, body=lambda path: b""):
    """Yields its URL, and a queue of each request's path and JSON."""
    posts = queue.Queue()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            posts.put((self.path, json.loads(sent or b"null")))
            self.send_response(answer())
            self.send_header("Location", "/elsewhere")
            self.end_headers()
            self.wfile.write(body(self.path))

        do_GET = do_PUT = do_POST

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", posts
        finally:
            server.shutdown()


@contextmanager
def hanging():
    """Yields its URL, and the queue of `receiver`. It answers nothing until the block ends."""
    release = threading.Event()
    with receiver(lambda: release.wait(60) and 200) as both:
        try:
            yield both
        finally:
            release.set()


@contextmanager
def mail_server():
    """A real SMTP server. Yields its Apprise URL, and a queue of the messages that it has taken."""
    inbox = queue.Queue()

    class Handler:
        async def handle_DATA(self, server, session, envelope):
            inbox.put(email.message_from_bytes(envelope.content, policy=email.policy.default))
            return "250 OK"

    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    server = Controller(Handler(), "127.0.0.1", port, server_hostname="localhost")
    server.start()
    try:
        yield f"mailto://127.0.0.1:{port}?from=me@example.org&to=you@example.org", inbox
    finally:
        server.stop()


def text_of(mail):
    return mail.get_body(["plain"]).get_content().strip()


def keep_to_loopback(monkeypatch):
    """Apprise knows many public hosts. A slip in a test must fail before it looks one up."""
    resolve = socket.getaddrinfo

    def checked(host, *args, **options):
        assert host == "127.0.0.1", f"a test would have called {host}"
        return resolve(host, *args, **options)

    monkeypatch.setattr(socket, "getaddrinfo", checked)
    monkeypatch.setattr(socket, "getfqdn", lambda *_: "localhost")
    monkeypatch.setenv("no_proxy", "*")
