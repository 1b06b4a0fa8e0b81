"""A Flask application that no request reaches without passing the login."""

import base64
import hashlib
import traceback
from collections.abc import Callable, Iterable
from functools import partial, wraps
from http import HTTPStatus
from importlib import resources
from typing import Any, TypeVar
from wsgiref.types import StartResponse, WSGIEnvironment

import flask
import jinja2
from flask.typing import ResponseReturnValue
from markupsafe import Markup
from werkzeug import Request, Response
from werkzeug.exceptions import HTTPException

from seedwire.cli.output import say
from seedwire.clock import Clock
from seedwire.errors import DeepSeedError, Invalid
from seedwire.limits import KIB
from seedwire.web import files, forms, text
from seedwire.web.login import IDLE, Login

MAX_FORM = 256 * KIB  # without a file: 20,000 characters, at 12 bytes for each that is escaped

View = TypeVar("View", bound=Callable[..., ResponseReturnValue])

_ASSETS = resources.files("seedwire.web") / "assets"
_SCRIPT = (_ASSETS / "script.js").read_text("utf-8")
# The style is inside each page, so that the last one, after which the server is gone, has it too.
_STYLE = (_ASSETS / "style.css").read_text("utf-8")
_STYLE_HASH = base64.b64encode(hashlib.sha256(_STYLE.encode()).digest()).decode()
_HEADERS = {
    "Content-Security-Policy": (
        f"default-src 'none'; style-src 'self' 'sha256-{_STYLE_HASH}'; script-src 'self'; "
        "connect-src 'self'; img-src data:; form-action 'self'; frame-ancestors 'none'; "
        "base-uri 'none'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",  # under no-referrer, our own forms would lose their Origin
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",  # no memory or contact note may stay in the browser's cache
}
_NOTICES = {404: "missing", 405: "missing", 413: "long"}


class _Compiled(jinja2.BytecodeCache):
    """Each template is compiled once in a process, however many sites it serves."""

    def __init__(self) -> None:
        self._code: dict[str, bytes] = {}

    def load_bytecode(self, bucket: jinja2.bccache.Bucket) -> None:
        bucket.bytecode_from_string(self._code.get(bucket.key, b""))

    def dump_bytecode(self, bucket: jinja2.bccache.Bucket) -> None:
        self._code[bucket.key] = bucket.bytecode_to_string()


_COMPILED = _Compiled()


class Site(flask.Flask):
    """`package` holds `templates/`, with a `layout.html` that extends `web/layout.html`.

    Views see paths without the visit's secret prefix, and `url_for` puts it back.
    """

    request_class = files.Request

    def __init__(self, package: str, *, title: str, clock: Clock, idle: int = IDLE) -> None:
        super().__init__(package)
        self.login = Login(clock, idle)
        self._forms = self.extensions["forms"] = forms.Forms()
        self.config["MAX_CONTENT_LENGTH"] = MAX_FORM
        self.jinja_options = {
            "loader": jinja2.ChoiceLoader(
                [jinja2.PackageLoader(package), jinja2.PackageLoader("seedwire.web")]
            ),
            "autoescape": True,
            "finalize": text.as_text,
            "undefined": jinja2.StrictUndefined,
            "trim_blocks": True,
            "lstrip_blocks": True,
            "bytecode_cache": _COMPILED,
        }
        self.jinja_env.filters.update(
            span=text.span, moment=text.moment, sentence=text.sentence, message=text.message
        )
        self.jinja_env.globals.update(
            site_title=title,
            style=Markup(_STYLE),  # noqa: S704 (our own file)
            form_address=forms.address,
        )
        self.context_processor(_context)
        self.add_url_rule("/outcome/<name>", "outcome", self._forms.show)
        self.add_url_rule("/close", "close", self._close, methods=["POST"])
        self.register_error_handler(Exception, _failed)

    def question(self, rule: str) -> Callable[[View], View]:
        """Route a page with a form that acts. The view gets both its GET and its POST."""

        def route(view: View) -> View:
            @wraps(view)
            def asked(**values: Any) -> ResponseReturnValue:
                if flask.request.method == "POST":
                    return view(**values)
                return self._forms.ask(partial(view, **values))

            self.add_url_rule(rule, view_func=asked, methods=["GET", "POST"])
            return view

        return route

    def forget(self) -> None:
        """Drop every kept outcome and half-filled form. What has acted still cannot act again."""
        self._forms.forget()

    def dispatch_request(self) -> ResponseReturnValue:
        dispatch = super().dispatch_request
        if flask.request.method != "POST" or flask.request.routing_exception:
            return dispatch()

        def act() -> Response:
            try:
                return self.make_response(dispatch())
            except forms.Again:
                raise
            except Exception as error:
                return forms.outcome("web/notice.html", **_explain(error)[0])

        return self._forms.submit(act)

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        def start(status: str, headers: list[tuple[str, str]], *rest: Any) -> Any:
            others = [each for each in headers if each[0] not in _HEADERS]
            return start_response(status, [*others, *_HEADERS.items()], *rest)

        return (self._guard(Request(environ)) or self.wsgi_app)(environ, start)

    def _guard(self, request: Request) -> Response | None:
        """The answer to a request that is to reach no view."""
        header, path = request.headers.get, request.path
        if not self.login.is_addressed(request.method, header("Host"), header("Origin")):
            return self._outside("notice", HTTPStatus.FORBIDDEN, which="foreign")
        if request.method != "GET" and not header("Content-Length", "").isdecimal():
            return self._outside("notice", HTTPStatus.BAD_REQUEST, which="unreadable")
        if path == "/script.js":
            return Response(_SCRIPT, mimetype="text/javascript")
        if path == "/":
            return self._enter(request)
        is_use = "X-Refresh" not in request.headers
        visit = self.login.admit(path, header("Cookie", ""), is_use=is_use)
        if visit is None:
            return self._outside("notice", HTTPStatus.FORBIDDEN, which="stranger")
        prefix, environ = visit.base.removesuffix("/"), request.environ
        environ.update(SCRIPT_NAME=prefix, PATH_INFO=environ["PATH_INFO"].removeprefix(prefix))
        return None

    def _enter(self, request: Request) -> Response:
        if request.method == "GET":
            problem = self.login.refusal if "wrong" in request.args else ""
            return self._outside("enter", HTTPStatus.OK, problem=problem)
        request.max_content_length = KIB
        try:
            visit = self.login.enter(request.form.get("code", ""))
        except (Invalid, HTTPException):
            return Response(status=HTTPStatus.SEE_OTHER, headers={"Location": "/?wrong"})
        headers = {"Location": visit.base, "Set-Cookie": visit.cookie}
        return Response(status=HTTPStatus.SEE_OTHER, headers=headers)

    def _close(self) -> Response:
        self.login.close()
        return self._outside("notice", HTTPStatus.OK, which="closed")

    def _outside(self, name: str, status: HTTPStatus, **values: object) -> Response:
        """A page that anyone may see, so it gets nothing from the site's own layout or context."""
        page = self.jinja_env.get_template(f"web/{name}.html").render(base="", **values)
        return Response(page, status, mimetype="text/html")


def _context() -> dict[str, object]:
    again = flask.g.get("again") or forms.Again("")
    return {"base": f"{flask.request.script_root}/", "problem": again.problem, "typed": again.typed}


def _explain(error: Exception) -> tuple[dict[str, object], int]:
    if isinstance(error, HTTPException):
        return {"which": _NOTICES.get(error.code or 0, "unreadable")}, error.code or 400
    if isinstance(error, DeepSeedError):
        return {"which": "failed", "cause": str(error)}, HTTPStatus.CONFLICT
    # Only where it happened, since the message of an unforeseen error may quote a memory.
    frames = traceback.extract_tb(error.__traceback__)[-4:]
    places = ", ".join(f"{frame.filename}:{frame.lineno}" for frame in frames)
    say(f"unexpected {type(error).__name__} at {places}")
    return {"which": "crashed"}, HTTPStatus.INTERNAL_SERVER_ERROR


def _failed(error: Exception) -> ResponseReturnValue:
    values, status = _explain(error)
    return flask.render_template("web/notice.html", **values), status
