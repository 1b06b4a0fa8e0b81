"""Filling in the templates. Whatever a person or a node wrote can only come out as text."""

from dataclasses import dataclass, field
from http import HTTPStatus
from importlib import resources

import jinja2

from governance.console import wording
from governance.members import wording as member_wording
from governance.rules.council.effects import State
from governance.rules.network.approvals import Class
from seedwire.cli.output import inert
from seedwire.limits import MAX_REASON


@dataclass(frozen=True, repr=False)
class Reply:
    status: HTTPStatus
    body: str = ""
    media: str = "text/html"
    headers: dict[str, str] = field(default_factory=dict)


def _as_text(value: object) -> object:
    """Escaping stops markup, but not the codes that reverse the order of what is read."""
    if not isinstance(value, str) or hasattr(value, "__html__"):
        return value
    return "\n".join(map(inert, value.replace("\r\n", "\n").split("\n")))


_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("governance.console"),
    autoescape=True,
    finalize=_as_text,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.globals.update(
    wording=wording,
    title_of=member_wording.title,
    grounds=member_wording.grounds,
    Class=Class,
    State=State,
    MAX_REASON=MAX_REASON,
)
_TEMPLATES.filters.update(
    span=wording.span,
    moment=wording.moment,
    listed=member_wording.listed,
    sentence=wording.sentence,
)


def page(name: str, status: HTTPStatus = HTTPStatus.OK, /, **values: object) -> Reply:
    return Reply(status, _TEMPLATES.get_template(f"{name}.html").render(values))


def notice(which: str, status: HTTPStatus = HTTPStatus.OK, /, **values: object) -> Reply:
    return page("notice", status, which=which, **values)


def redirect(path: str, headers: dict[str, str] | None = None) -> Reply:
    return Reply(HTTPStatus.SEE_OTHER, headers={"Location": path} | (headers or {}))


def stylesheet() -> Reply:
    text = resources.files("governance.console").joinpath("console.css").read_text("utf-8")
    return Reply(HTTPStatus.OK, text, "text/css")
