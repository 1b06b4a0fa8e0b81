"""A small site that uses each thing that `seedwire.web` offers."""

import hashlib
import threading
from types import SimpleNamespace

import flask

from seedwire import web
from seedwire.errors import Unavailable

LIMIT = 32 << 20


def make():
    state = SimpleNamespace(now=0, notes=[], started=threading.Event(), go=threading.Event())
    state.go.set()
    site = web.Site(__name__, title="Sample", clock=SimpleNamespace(wall=lambda: state.now))
    site.context_processor(lambda: {"notes": state.notes})

    @site.get("/")
    def start():
        return flask.render_template("page.html", said="Start")

    @site.question("/note")
    def note():
        if flask.request.method == "GET":
            return flask.render_template("page.html", said="Write")
        text = flask.request.form.get("text", "")
        if text.startswith("?"):
            raise web.Again("That is a question.", text=text)
        state.started.set()
        state.go.wait()
        state.notes.append(text)
        if text == "outage":
            raise Unavailable("no node answers")
        if text.startswith("crash"):
            raise KeyError(text)
        return web.outcome("page.html", said=f"Noted {text}")

    @site.post("/panic")
    def panic():
        state.notes.append("panic")
        return flask.redirect(flask.url_for("start"))

    @site.question("/file")
    def file():
        if flask.request.method == "GET":
            return flask.render_template("page.html", said="File")
        digest = hashlib.file_digest(web.upload("file", LIMIT).stream, "sha256")
        return web.outcome("page.html", said=digest.hexdigest())

    @site.get("/download")
    def download():
        spool = web.Spool()
        for _ in range(256):
            spool.write(b"memory" * 10_000)
        return web.download("memory.bin", spool)

    return site, state
