"""How a function becomes a screen, and what it may ask of the request.

A view takes the `Session`, and then any hashable arguments. Its endpoint is `module.function`. Its
address is a random name for the view and one for each argument, so a browser's history shows
neither what was done nor to what.
"""

import inspect
import secrets
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from http import HTTPStatus
from pathlib import Path
from typing import Any, Literal, TypeVar

import flask
from flask.typing import ResponseReturnValue
from werkzeug import Response

from seed import warning
from seed.app import wording
from seed.keys import recovery_card
from seedwire import files, web
from seedwire.errors import DeepSeedError, Invalid
from seedwire.limits import MAX_DOCUMENT

Answer = ResponseReturnValue
View = TypeVar("View", bound=Callable[..., Answer])
Tone = Literal["good", "warn", "bad"]

_MAX_FILES = 16  # in one field: more than there can be kin


@dataclass(frozen=True)
class Route:
    kind: Literal["screen", "question", "action"]
    view: Callable[..., Answer]

    @property
    def endpoint(self) -> str:
        return f"{self.view.__module__.rpartition('.')[2]}.{self.view.__name__}"

    def new_rule(self) -> str:
        _, *arguments = inspect.signature(self.view).parameters
        return "/".join(["", secrets.token_hex(6), *(f"<named:{each}>" for each in arguments)])

    def answer(self, **arguments: Any) -> Answer:
        """Run the view. Nothing that it made is shown if a Harm Spike came meanwhile."""
        request, device = flask.request, flask.g.session.device
        if request.mimetype == "multipart/form-data":
            request.max_content_length = MAX_DOCUMENT
        again = None
        with warning.collected() as flask.g.warnings:
            try:
                answer = self.view(flask.g.session, **arguments)
            except web.Again as raised:
                again = web.Again(raised.problem, **raised.typed)
            except DeepSeedError as error:
                problem = wording.problem(error)
                if request.method == "GET":
                    answer = show("failed.html", trouble=problem), HTTPStatus.CONFLICT
                elif self.kind == "action":
                    answer = web.outcome("failed.html", trouble=problem)
                else:
                    again = web.Again(problem.text, exact=problem.exact, **_typed())
        if request.method == "POST":
            flask.g.session.drop_readings()
        if device.session() is not flask.g.session:
            device.on_forget()
            return go("frame.cleared")
        if again:
            raise again  # out here, so that it is tied to no frame that held the phrase
        return answer


ROUTES: list[Route] = []


def screen(view: View) -> View:
    """A page that changes nothing."""
    ROUTES.append(Route("screen", view))
    return view


def question(view: View) -> View:
    """A form and its act, which runs once. If that raises, the form comes back with the cause."""
    ROUTES.append(Route("question", view))
    return view


def action(view: View) -> View:
    """What a button on another screen does."""
    ROUTES.append(Route("action", view))
    return view


@contextmanager
def going_dark() -> Iterator[None]:
    """Around an act that itself ends the session, and must still say what came of it."""
    try:
        yield
    finally:
        flask.g.session = flask.g.session.device.session()


# Answers.


@dataclass(frozen=True)
class File:
    """Something to save. A link to `frame.save` gives it, until the session ends."""

    label: str
    name: str
    content: bytes = field(repr=False)


def show(template: str, /, **values: object) -> str:
    return flask.render_template(template, **values)


def go(endpoint: str, /, **arguments: Any) -> Response:
    return flask.redirect(flask.url_for(endpoint, **arguments), HTTPStatus.SEE_OTHER)


def done(
    heading: str, *lines: str, tone: Tone = "good", template: str = "done.html", **values: object
) -> Response:
    """Say what came of an act, with the vault's warnings. `files` are offered for saving."""
    values = {"files": (), "asks": (), "words": "", "onward": None, **values}
    return web.outcome(template, heading=heading, lines=lines, tone=tone, notes=notes(), **values)


def notes() -> list[wording.Plain]:
    """The vault's warnings during this request."""
    return [wording.plain(each) for each in dict.fromkeys(flask.g.warnings)]


# What the form holds.


def is_sent() -> bool:
    return flask.request.method == "POST"


def text(name: str) -> str:
    return flask.request.form.get(name, "").replace("\r\n", "\n").strip()


def choice(name: str, *options: str) -> str:
    if (chosen := text(name)) not in options:
        raise Invalid("answer each question first")
    return chosen


def number(name: str) -> int:
    if not (text(name).isdecimal() and len(text(name)) < 6):
        raise Invalid("type a whole number, in digits")
    return int(text(name))


def phrase() -> str:
    return recovery_card.words(text("secret-phrase"))


def new_place() -> Path:
    if not (place := Path(text("place"))).is_absolute() or "\0" in str(place):
        raise Invalid("give the whole path of a new place for what it holds")
    return place


def _typed() -> dict[str, str]:
    kept = (name for name in flask.request.form if not name.startswith("secret"))
    return {name: text(name) for name in kept if name != "exact"}


@contextmanager
def scratch() -> Iterator[Path]:
    """A private folder, for a call that reads or writes its files by path."""
    with tempfile.TemporaryDirectory() as name:
        try:
            yield Path(name)
        finally:
            for path in Path(name).glob("**/*"):
                if path.is_file():
                    files.shred(path)


@contextmanager
def uploads(name: str) -> Iterator[list[Path]]:
    """The files of a field, for as long as the block lasts. An error calls each by its own name."""
    sent = [each for each in flask.request.files.getlist(name) if each.filename]
    if len(sent) > _MAX_FILES:
        raise Invalid(f"choose {_MAX_FILES} files at most")
    with scratch() as folder:
        paths = [folder / f"{place}.upload" for place in range(len(sent))]
        for path, each in zip(paths, sent, strict=True):
            each.save(path)
        try:
            yield paths
        except DeepSeedError as error:
            message = str(error).replace("Check the path", "Choose another file")
            for path, each in zip(paths, sent, strict=True):
                message = message.replace(str(path), f"the file “{each.filename}”")
            error.args = (message,)
            raise


@contextmanager
def upload(name: str, what: str) -> Iterator[Path]:
    with uploads(name) as paths:
        if len(paths) != 1:
            raise Invalid(f"choose {what} first")
        yield paths[0]
