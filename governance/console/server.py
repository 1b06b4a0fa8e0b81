"""The console's HTTP server. No request reaches a view without passing the login."""

import threading
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from urllib.parse import parse_qsl

from governance.console import pages
from governance.console.login import Login
from governance.console.pages import Reply
from governance.console.views import Views
from governance.members.member import MemberSession
from seedwire.errors import Invalid, Unavailable
from seedwire.limits import KIB

MAX_FORM = 64 * KIB  # the longest reason, at 12 bytes for each escaped character, is under half

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'self'; form-action 'self'; frame-ancestors 'none'; "
        "base-uri 'none'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",  # under no-referrer, our own forms would lose their Origin
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",  # a contact note must not stay in the browser's cache
}


class Server(ThreadingTCPServer):
    """With threads, since browsers open spare connections and leave them idle."""

    allow_reuse_address = daemon_threads = True
    request_queue_size = 32
    timeout = 0.2  # seconds between checks of whether the login has ended

    def __init__(self, member: MemberSession, port: int = 0) -> None:
        try:
            super().__init__(("127.0.0.1", port), _Handler)
        except OSError as error:
            raise Unavailable(
                f"cannot listen on port {port} ({error.strerror}): leave --port out"
            ) from None
        self.login = Login(f"127.0.0.1:{self.server_address[1]}", member.clock)
        self.views = Views(member)
        self.busy = threading.Lock()

    def run(self) -> None:
        """Until the login ends, and whatever was being signed has its answer."""
        while self.login.is_open:
            self.handle_request()
        with self.busy:
            self.login.close()


class _Handler(BaseHTTPRequestHandler):
    server: Server
    timeout = 30

    def handle(self) -> None:
        with suppress(ConnectionError):  # the browser went elsewhere
            super().handle()

    def log_message(self, format: str, *args: object) -> None:
        """Paths hold the visit's secret."""

    def end_headers(self) -> None:
        for name, value in _HEADERS.items():
            self.send_header(name, value)
        super().end_headers()

    def do_GET(self) -> None:
        login, header = self.server.login, self.headers.get
        if not login.is_addressed(self.command, header("Host"), header("Origin")):
            self._send(pages.notice("foreign", HTTPStatus.FORBIDDEN))
        elif (form := self._form()) is None:
            self._send(pages.notice("unreadable", HTTPStatus.BAD_REQUEST))
        elif self.path == "/console.css":
            self._send(pages.stylesheet())
        elif self.path == "/":
            self._send(self._enter(form))
        elif visit := login.admit(self.path, header("Cookie", "")):
            with self.server.busy:
                self._send(self._serve(visit.base, form))
        else:
            self._send(pages.notice("stranger", HTTPStatus.FORBIDDEN))

    do_POST = do_GET

    def _form(self) -> dict[str, str] | None:
        with suppress(ValueError):
            length = int(self.headers.get("Content-Length", 0))
            # A form that was cut short would sign half of a reason.
            if 0 <= length <= MAX_FORM and len(body := self.rfile.read(length)) == length:
                return dict(parse_qsl(body.decode(), errors="strict", max_num_fields=16))
        return None

    def _enter(self, form: dict[str, str]) -> Reply:
        if self.command == "GET":
            return pages.page("enter", problem="")
        try:
            visit = self.server.login.enter(form.get("code", ""))
        except Invalid as error:
            return pages.page("enter", HTTPStatus.FORBIDDEN, problem=str(error))
        return pages.redirect(visit.base, {"Set-Cookie": visit.cookie})

    def _serve(self, base: str, form: dict[str, str]) -> Reply:
        views = self.server.views
        match self.command, *self.path[len(base) :].split("/"):
            case "GET", "":
                return views.overview(base)
            case "GET", "ask", source, matter, act:
                return views.ask(base, source, matter, act)
            case "POST", "sign", ticket:
                return views.sign(base, ticket, form)
            case "GET", "outcome", ticket:
                return views.outcome(base, ticket)
            case "POST", "close":
                self.server.login.close()
                return pages.notice("closed")
        return pages.notice("missing", HTTPStatus.NOT_FOUND, base=base)

    def _send(self, reply: Reply) -> None:
        body = reply.body.encode()
        self.send_response_only(reply.status)
        self.send_header("Content-Type", f"{reply.media}; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        for name, value in reply.headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)
