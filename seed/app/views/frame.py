"""What the layout and its script call."""

import flask

from seed.app.device import Session
from seed.app.routes import Answer, File, screen, show
from seedwire import web


@screen
def pulse(session: Session) -> Answer:
    """A page clears itself once this is no longer the name that it was made under."""
    return flask.Response(session.name, mimetype="text/plain")


@screen
def cleared(session: Session) -> Answer:
    return show("cleared.html")


@screen
def save(session: Session, file: File) -> Answer:
    return web.download(file.name, [file.content])
