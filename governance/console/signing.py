"""Putting a question to the member, and signing only what it showed."""

import secrets
from dataclasses import dataclass
from http import HTTPStatus

import flask
from flask.typing import ResponseReturnValue

from governance.console.desk import Desk
from governance.console.matters import Act, Matter
from governance.rules.network import amendments
from seedwire import web
from seedwire.cli.output import say
from seedwire.errors import DeepSeedError, Invalid, Unavailable

MAX_SHOWN = 64  # far more than a person has tabs


@dataclass(frozen=True, repr=False)
class Question:
    matter: Matter
    act: Act


class Signing:
    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self._shown: dict[str, Question] = {}

    def ask(self, source: str, id: str, name: str) -> ResponseReturnValue:
        if flask.request.method == "POST":
            return self._sign(source, id, name)
        question = self._find(source, id, name)
        if question is None:
            return flask.render_template("gone.html"), HTTPStatus.NOT_FOUND
        shown = secrets.token_hex(16)
        self._shown = dict([*self._shown.items(), (shown, question)][-MAX_SHOWN:])
        return flask.render_template("question.html", shown=shown, **vars(question))

    def _find(self, source: str, id: str, name: str) -> Question | None:
        matter = self._desk.find(source, id)
        offered = [Question(matter, act) for act in matter.acts] if matter else []
        return next((each for each in offered if each.act.name == name), None)

    def _sign(self, source: str, id: str, name: str) -> ResponseReturnValue:
        form = flask.request.form
        typed = form.get("text", "").replace("\r\n", "\n").strip()
        try:
            now = self._find(source, id, name)
        except DeepSeedError as error:
            problem = "Too few nodes answered to check this again. Try once more."
            raise web.Again(problem, text=typed, cause=str(error)) from None
        if now is None:
            return web.outcome("gone.html", was_answered=True)
        if now != self._shown.get(form.get("shown", "")):
            problem = "This has changed since you opened it. Read it again before you answer."
            raise web.Again(problem, text=typed)
        act, text = now.act, typed or now.act.default
        if not all(f"affirm{index}" in form for index in range(len(act.affirmations))):
            raise web.Again("Tick every statement, or go back if one is not true.", text=typed)
        try:
            if act.prompt:
                amendments.check_text(text, "your answer")
        except Invalid as error:
            raise web.Again(f"Please {error}.", text=typed) from None
        return self._send(now, text)

    def _send(self, question: Question, text: str) -> ResponseReturnValue:
        matter, act = question.matter, question.act
        try:
            nodes = act.send(text)
        except DeepSeedError as error:
            say(f"{act.button} did not go through: {matter.words}".removesuffix(": "))
            # Some nodes may have it, and they pass on what they have.
            is_unsure = isinstance(error, Unavailable)
            self._desk.picture = None  # it may still say that all is well
            return web.outcome("failed.html", matter=matter, cause=str(error), is_unsure=is_unsure)
        say(f"{act.done}: {matter.words}".removesuffix(": "))
        if matter.source != "wakes":
            self._desk.look_at_network()  # the line at the top must show a pause, or its end
        following = self._desk.next_after(matter)
        return web.outcome("done.html", **vars(question), nodes=nodes, following=following)
