"""Serving a site on loopback, until its login ends."""

import signal
import socket
import sys
import threading
import webbrowser
from collections.abc import Iterable
from wsgiref.types import StartResponse, WSGIEnvironment

from werkzeug.serving import ThreadedWSGIServer, WSGIRequestHandler

from seedwire.cli.output import say
from seedwire.errors import Unavailable
from seedwire.web.site import Site
from seedwire.web.text import span


class _Handler(WSGIRequestHandler):
    timeout = 30  # seconds, since browsers open spare connections and leave them idle

    def log(self, type: str, message: str, *args: object) -> None:
        """Paths hold the visit's secret."""


class Server(ThreadedWSGIServer):
    """Werkzeug's, since the larger servers put a big upload or download on the disk in the clear."""

    timeout = 0.2  # seconds between checks of whether the login has ended

    def __init__(self, site: Site, port: int = 0) -> None:
        try:
            listener = socket.create_server(("127.0.0.1", port))
        except OSError as error:
            raise Unavailable(
                f"cannot listen on port {port} ({error.strerror}): leave --port out"
            ) from None
        with listener:
            super().__init__("127.0.0.1", port, self._answer, _Handler, fd=listener.fileno())
        self.site, self.login = site, site.login
        self.login.host = f"127.0.0.1:{self.socket.getsockname()[1]}"
        self._acting: set[threading.Thread] = set()

    def _answer(self, environ: WSGIEnvironment, start: StartResponse) -> Iterable[bytes]:
        path, cookies = environ["PATH_INFO"], environ.get("HTTP_COOKIE", "")
        if environ["REQUEST_METHOD"] == "POST" and self.login.admit(path, cookies, is_use=False):
            self._acting.add(threading.current_thread())
        return self.site(environ, start)

    def run(self) -> None:
        """Until the login ends, and every form that was being acted on has its answer."""
        while self.login.is_open:
            self.handle_request()
            self._acting -= {each for each in list(self._acting) if not each.is_alive()}
        self.login.close()
        for thread in list(self._acting):
            thread.join()


def serve(server: Server, *, open_browser: bool) -> None:
    """Say in the terminal how to get in, and run until the page is closed."""
    login = server.login

    def stop(number: int, _: object) -> None:
        login.close()
        signal.signal(number, signal.SIG_DFL)  # a second Ctrl-C does not wait for work under way

    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, stop)
    say(f"The page is at {login.origin}/")
    say(f"Type this code into that page: {login.code}")
    say(
        f"Leave this window open. Ctrl-C closes the page, and so does {span(login.idle)} without use."
    )
    if open_browser and sys.stdin.isatty():
        # In a thread, since some browsers do not return until they are closed.
        threading.Thread(target=webbrowser.open, args=[login.origin], daemon=True).start()
    server.run()
