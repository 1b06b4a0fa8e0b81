"""The site, and the few addresses outside a visit: panic, its report, and leaving.

Those need only a cookie that the browser got when the code was last typed. So the button works
after the person has left or been idle, and on a page from an earlier visit. A browser also sends
that cookie to this machine's other ports, so nothing that it opens may name the visit's secret path.
"""

import hmac
import re
import secrets
from collections.abc import Hashable
from http import HTTPStatus
from importlib import resources
from typing import Any

import flask
from werkzeug import Request, Response
from werkzeug.exceptions import HTTPException
from werkzeug.routing import BaseConverter, ValidationError

from seed.app import routes, views, wording
from seed.app.device import Device
from seed.app.panic import Attempt
from seedwire import web
from seedwire.clock import Clock
from seedwire.durations import DAY, MINUTE
from seedwire.limits import KIB

TITLE = "Notes"
LOCK_AFTER = 30 * MINUTE  # long enough to copy a card by hand
PANIC, LEAVE, REPORT_PULSE = "/_/1", "/_/2", "/_/3"

_CLOSE_AFTER = 30 * DAY  # until then, the panic button of a locked page still works
_BASE = re.compile("/[0-9a-f]+/")
_ASSETS = {
    f"/_/{name}": ((resources.files("seed.app") / "assets" / name).read_text("utf-8"), media)
    for name, media in (("app.css", "text/css"), ("app.js", "text/javascript"))
}


class App(web.Site):
    def __init__(self, device: Device, clock: Clock) -> None:
        """`clock` times the visit."""
        super().__init__("seed.app", title=TITLE, clock=clock, idle=_CLOSE_AFTER)
        self.device, self._clock, self._used_at = device, clock, clock.wall()
        # Under a name of its own, or the page of another home would replace it in the browser.
        self._cookie = f"{secrets.token_hex(4)}={secrets.token_hex(32)}"
        self._attempts: list[Attempt] = []
        self._shown: Attempt | None = None
        device.on_forget = self.forget
        self.url_map.converters["named"] = _converter(device)
        self.jinja_env.filters.update(when=wording.when)
        self.jinja_env.globals.update(
            panic_address=PANIC, leave_address=LEAVE, count=wording.count, wording=wording
        )
        self.before_request(self._begin)
        self.context_processor(lambda: {"visit": flask.g.session, "places": views.PLACES})
        for route in routes.ROUTES:
            self._add(route)

    def _add(self, route: routes.Route) -> None:
        def view(**arguments: Any) -> routes.Answer:
            return route.answer(**arguments)

        view.__name__ = route.endpoint
        rule = "/" if route.endpoint == views.START else route.new_rule()
        {"screen": self.get, "question": self.question, "action": self.post}[route.kind](rule)(view)

    def _begin(self) -> None:
        flask.g.session = self.device.session()

    def leave(self) -> None:
        self.login.leave()
        self.device.forget()
        self._shown = None

    def sync(self) -> int:
        """For `BackgroundSync`. What the session keeps is dropped in time even with no page open."""
        self._lock_if_idle()
        try:
            return self.device.sync()
        finally:
            self.device.session()

    def _lock_if_idle(self) -> None:
        if self._clock.wall() - self._used_at >= LOCK_AFTER:
            self._used_at = self._clock.wall()
            self.leave()

    def close(self) -> None:
        """A panic that is under way is finished first."""
        for attempt in self._attempts:
            attempt.wait()
        self.device.close()

    def _guard(self, request: Request) -> Response | None:
        header, path = request.headers.get, request.path
        if not self.login.is_addressed(request.method, header("Host"), header("Origin")):
            if request.method == "GET":  # as for `localhost`, where no button would work
                return _see(f"{self.login.origin}/")
            return super()._guard(request)
        if path in _ASSETS:
            return Response(_ASSETS[path][0], mimetype=_ASSETS[path][1])
        self._lock_if_idle()
        if path == REPORT_PULSE:
            shown = self._shown if self._is_known(request) else None
            return Response(shown.name if shown else "", mimetype="text/plain")
        if path == PANIC:
            return self._panic(request) if request.method == "POST" else self._report(request)
        if path == LEAVE and request.method == "POST" and self._is_known(request):
            self.leave()
            return _see("/")
        refusal = super()._guard(request)
        if refusal is None and "X-Refresh" not in request.headers:
            self._used_at = self._clock.wall()
        return refusal

    def _enter(self, request: Request) -> Response:
        response = super()._enter(request)
        if "Set-Cookie" in response.headers:
            self._used_at = self._clock.wall()
            cookie = f"{self._cookie}; Path=/_/; HttpOnly; SameSite=Strict"
            response.headers.add("Set-Cookie", cookie)
        return response

    def _is_known(self, request: Request) -> bool:
        cookies = request.headers.get("Cookie", "").encode(errors="replace").split(b";")
        return any(hmac.compare_digest(each.strip(), self._cookie.encode()) for each in cookies)

    def _panic(self, request: Request) -> Response:
        """Another user of this machine must not be able to shut the memory, so some proof is needed."""
        response, request.max_content_length = _see(PANIC), KIB
        try:
            back, has_code = request.form.get("back", ""), "code" in request.form
        except HTTPException:
            back, has_code = "", False
        if not self._is_known(request):
            entered = self._enter(request) if has_code else response
            if not (cookies := entered.headers.getlist("Set-Cookie")):
                return _see(PANIC + "?wrong" * has_code)
            response.headers.setlist("Set-Cookie", cookies)
            back = entered.location
        if _BASE.fullmatch(back):
            response.location = f"{PANIC}?{back.strip('/')}"
        attempt = Attempt(self.device)
        self._attempts.append(attempt)
        self._shown, self._used_at = attempt, self._clock.wall()
        self.device.forget()
        attempt.wait(self.device.patience)
        return response

    def _report(self, request: Request) -> Response:
        if not self._is_known(request):
            problem = self.login.refusal if "wrong" in request.args else ""
            return self._page("enter.html", HTTPStatus.OK, problem=problem, for_panic=True)
        if (attempt := self._shown) is None:
            return _see("/")
        back = f"/{request.query_string.decode(errors='replace')}/"
        return self._page(
            "panic.html",
            HTTPStatus.OK,
            attempt=attempt,
            report=attempt.report(),
            back=back if _BASE.fullmatch(back) else "/",
            pulse=REPORT_PULSE,
        )

    def _outside(self, name: str, status: HTTPStatus, **values: object) -> Response:
        if name == "enter" or values.get("which") == "stranger":
            problem = values.get("problem", "")
            return self._page("enter.html", status, problem=problem, for_panic=False)
        if values.get("which") == "closed":  # no button can work any longer
            return super()._outside(name, status, **values)
        return self._page("refused.html", status)

    def _page(self, template: str, status: HTTPStatus, **values: object) -> Response:
        page = self.jinja_env.get_template(template).render(base="", **values)
        return Response(page, status, mimetype="text/html")


def _see(address: str) -> Response:
    return Response(status=HTTPStatus.SEE_OTHER, headers={"Location": address})


def _converter(device: Device) -> type[BaseConverter]:
    class Named(BaseConverter):
        def to_python(self, value: str) -> Hashable:
            if (thing := device.session().named(value)) is None:
                raise ValidationError
            return thing

        def to_url(self, value: Hashable) -> str:
            name: str = flask.g.session.name_for(value)
            return name

    return Named
