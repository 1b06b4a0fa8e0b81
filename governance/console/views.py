"""The console's pages."""

import math
from http import HTTPStatus

import flask
from flask.typing import ResponseReturnValue

from governance.console import proposals, wording
from governance.console.desk import Desk
from governance.console.signing import Signing
from governance.members import weighing
from governance.members import wording as member_wording
from governance.members.member import MemberSession
from governance.rules.council.effects import State
from seedwire import web
from seedwire.errors import Corrupt, Invalid, Unavailable
from seedwire.limits import MAX_REASON
from seedwire.words import as_words

PER_PAGE = 12
_MAX_QUERY = 200  # characters


def site(member: MemberSession) -> web.Site:
    desk = Desk(member)
    views = _Views(desk)
    made = web.Site("governance.console", title="Deep Seed council", clock=member.clock)
    made.get("/")(views.overview)
    made.get("/status")(views.status)
    made.get("/matter/<source>/<id>")(views.matter)
    made.question("/ask/<source>/<id>/<name>")(Signing(desk).ask)
    made.get("/propose")(views.tasks)
    made.question("/propose/<task>")(views.propose)
    made.context_processor(views.context)
    made.register_error_handler(Unavailable, _unreachable)
    made.jinja_env.filters["listed"] = member_wording.listed
    made.jinja_env.globals.update(
        wording=wording,
        weighing=weighing,
        title_of=member_wording.title,
        grounds=member_wording.grounds,
        State=State,
        MAX_REASON=MAX_REASON,
        PARTIAL_VIEW=member_wording.PARTIAL_VIEW,
        TASKS=proposals.TASKS,
    )
    return made


def _unreachable(error: Unavailable) -> ResponseReturnValue:
    """Without the line at the top, which was read before this failure."""
    page = flask.render_template("unreachable.html", cause=str(error), picture=None)
    return page, HTTPStatus.SERVICE_UNAVAILABLE


class _Views:
    def __init__(self, desk: Desk) -> None:
        self._desk, self._member = desk, desk.member
        self._page = 1

    def context(self) -> dict[str, object]:
        """Templates get the public charter, and never the session, which holds the key."""
        member, network = self._member, self._member.nodes.network
        return {
            "charter": network.charter.body,
            "network_words": as_words(network.id),
            "me": network.charter.members.get(member.key.signing.public),
            "is_ombud": member.is_ombud,
            "now": member.clock.wall(),
            "picture": self._desk.picture,
            "list_address": flask.url_for("overview", page=self._page if self._page > 1 else None),
        }

    def overview(self) -> str:
        desk, request = self._desk, flask.request
        # Each key press asks for the list, and need not ask the nodes.
        if request.headers.get("X-Refresh") != "typing":
            desk.look()
        query, matters = request.args.get("q", "")[:_MAX_QUERY].strip(), desk.matters
        found = [each for each in matters if each.matches(query)]
        pages = max(math.ceil(len(found) / PER_PAGE), 1)
        page = min(max(request.args.get("page", 1, type=int), 1), pages)
        if not query and "X-Refresh" not in request.headers:
            self._page = page  # where the member comes back to after an answer
        return flask.render_template(
            "overview.html",
            waiting=sum(each.waits for each in matters),
            total=len(matters),
            found=len(found),
            shown=found[(page - 1) * PER_PAGE : page * PER_PAGE],
            discarded=[each for each in matters if each.kind == "discarded"],
            query=query,
            page=page,
            pages=pages,
            powers=desk.read("powers"),
            presence=desk.read("presence"),
            unread=desk.unread,
            saw_all=self._member.saw_all,
            read_at=desk.read_at,
        )

    def status(self) -> str:
        """For the line at the top of every other page."""
        self._desk.look_at_network()
        return flask.render_template("layout.html")

    def matter(self, source: str, id: str) -> ResponseReturnValue:
        if source in ("wakes", "business") and (matter := self._desk.find(source, id)):
            return flask.render_template("matter.html", matter=matter)
        return flask.render_template("gone.html"), HTTPStatus.NOT_FOUND

    def tasks(self) -> str:
        return flask.render_template("tasks.html")

    def propose(self, task: str) -> ResponseReturnValue:
        request = flask.request
        if task not in proposals.TASKS:
            flask.abort(HTTPStatus.NOT_FOUND)
        if request.method == "GET":
            return flask.render_template("propose.html", task=task)
        typed = {
            field: request.form.get(field, "").replace("\r\n", "\n").strip()
            for field in ("name", "notice", "rollback_plan")
        }
        sent = request.files.get("file")
        file = sent.stream.read(proposals.MAX_FILE + 1) if sent else None
        try:
            edits = proposals.edits(task, self._member.nodes.network.charter, typed["name"], file)
            draft = self._desk.drafts.add(edits, typed["rollback_plan"], typed["notice"])
        except (Invalid, Corrupt) as error:
            raise web.Again(str(error), **typed) from None
        return web.onward(flask.url_for("ask", source="drafts", id=draft, name="propose"))
