"""A form acts once, whatever the browser does with it.

A form's address ends in `?once=` and a random name. The first POST to that name runs the view.
Any other waits for it, and gets the same answer. That answer is a redirect, so the browser's
history holds no POST that Back or reload could send again. A question's own page has the name in
its address too, so Back to it shows that it was answered, and not a fresh form.
"""

import secrets
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from http import HTTPStatus

import flask
from flask.typing import ResponseReturnValue
from werkzeug import Response

MAX_KEPT = 64  # pages and half-filled forms: far more than a person has tabs


class Again(Exception):
    """Raised by a question's view that did nothing. The form is shown again, with `problem`."""

    def __init__(self, problem: str, /, **typed: object) -> None:
        super().__init__()
        self.problem, self.typed = problem, typed


@dataclass(frozen=True, repr=False)
class _Page:
    template: str
    values: dict[str, object]


@dataclass(repr=False)
class _Form:
    lock: threading.Lock = field(default_factory=threading.Lock)
    leads_to: str = ""
    """Set once it has acted, and never forgotten."""


def _new_name() -> str:
    return secrets.token_hex(12)


def address(action: str = "") -> str:
    """Where a form is sent, under a name of its own. A question's form goes to its own page."""
    request = flask.request
    if not action or action == request.script_root + request.path:
        action = request.script_root + request.full_path.removesuffix("?")
        if _name():
            return action
    return f"{action}{'&' if '?' in action else '?'}once={_new_name()}"


def _name() -> str:
    return flask.request.args.get("once", "")


class Forms:
    def __init__(self) -> None:
        self._forms: dict[str, _Form] = {}
        self._kept: dict[str, _Page | Again] = {}
        self._lock = threading.Lock()

    def keep(self, name: str, what: _Page | Again) -> None:
        with self._lock:
            self._kept[name] = what
            if len(self._kept) > MAX_KEPT:
                del self._kept[next(iter(self._kept))]

    def forget(self) -> None:
        with self._lock:
            self._kept.clear()

    def submit(self, act: Callable[[], Response]) -> Response:
        """Answer a POST. One with no name, such as a panic button's, acts each time."""
        name = _name()
        form = self._forms.setdefault(name, _Form()) if name else _Form()
        with form.lock:
            if form.leads_to:
                return flask.redirect(form.leads_to, HTTPStatus.SEE_OTHER)
            try:
                response = act()
            except Again as again:
                self.keep(name, again.with_traceback(None))
                return flask.redirect(address(), HTTPStatus.SEE_OTHER)
            with self._lock:
                self._kept.pop(name, None)
            if response.location and not flask.g.get("is_step"):
                form.leads_to, response.status_code = response.location, HTTPStatus.SEE_OTHER
            return response

    def ask(self, view: Callable[[], ResponseReturnValue]) -> ResponseReturnValue:
        """Answer a GET of a question."""
        if not (name := _name()):
            return flask.redirect(address(), HTTPStatus.SEE_OTHER)
        if form := self._forms.get(name):
            with form.lock:  # its answer may be under way
                leads_to = form.leads_to
            if isinstance(page := self._kept.get(leads_to.rpartition("/")[2]), _Page):
                return flask.render_template(page.template, **page.values, is_repeat=True)
            if leads_to:
                return flask.render_template("web/notice.html", which="answered", link=leads_to)
        if isinstance(again := self._kept.get(name), Again):
            flask.g.again = again
        return view()

    def show(self, name: str) -> ResponseReturnValue:
        if isinstance(page := self._kept.get(name), _Page):
            return flask.render_template(page.template, **page.values)
        return flask.render_template("web/notice.html", which="forgotten"), HTTPStatus.GONE


def onward(location: str) -> Response:
    """End a POST that was only a step towards an act, so that Back offers its form again."""
    flask.g.is_step = True
    return flask.redirect(location, HTTPStatus.SEE_OTHER)


def outcome(template: str, /, **values: object) -> Response:
    """End a POST on a page that says what came of it, and that can be reloaded."""
    name = _new_name()
    flask.current_app.extensions["forms"].keep(name, _Page(template, values))
    return flask.redirect(flask.url_for("outcome", name=name), HTTPStatus.SEE_OTHER)
