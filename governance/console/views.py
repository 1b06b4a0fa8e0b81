"""The member's desk: showing a matter, and signing only what was shown."""

import secrets
from collections.abc import Callable
from dataclasses import dataclass
from http import HTTPStatus

from governance.console import motions, network, pages, wakes
from governance.console.matters import Act, Matter
from governance.console.pages import Reply
from governance.members.member import MemberSession
from governance.rules.assurance.health import Health
from governance.rules.network import amendments
from seedwire.cli.output import say
from seedwire.errors import DeepSeedError, Invalid, Unavailable
from seedwire.net import rpc
from seedwire.v1.node_pb2 import ReportRequest
from seedwire.words import as_words

_SOURCES: dict[str, Callable[[MemberSession], list[Matter]]] = {
    "wakes": wakes.read,
    "business": motions.read,
    "powers": motions.powers,
}
MAX_TICKETS = 64  # far more than a person has tabs


@dataclass(frozen=True)
class Outcome:
    nodes: list[str]
    error: DeepSeedError | None = None

    @property
    def is_unsure(self) -> bool:
        """Some nodes may have it, and they pass on what they have."""
        return isinstance(self.error, Unavailable)


@dataclass(repr=False)
class Ticket:
    """One question that was put to the member. A form names it, and cannot say what to sign."""

    matter: Matter
    act: Act
    outcome: Outcome | None = None


class Views:
    def __init__(self, member: MemberSession) -> None:
        self._member = member
        self._tickets: dict[str, Ticket] = {}

    def overview(self, base: str) -> Reply:
        member, matters = self._member, []
        reports = member.nodes.ask(rpc.REPORT, ReportRequest())
        unread = {} if reports.good else {"network": reports.why()}
        for source in ("wakes", "business") if reports.good else ():
            try:
                matters += _SOURCES[source](member)
            except DeepSeedError as error:
                unread[source] = str(error)
        return self._page(
            "overview",
            base,
            waiting=[each for each in matters if each.waits],
            others=[each for each in matters if not each.waits],
            powers=motions.powers(member),
            unread=unread,
            picture=network.draw(Health.of(member.nodes.network, reports.good)),
        )

    def ask(self, base: str, source: str, matter_id: str, act_name: str) -> Reply:
        try:
            ticket = self._find(source, matter_id, act_name)
        except DeepSeedError as error:
            return self._notice("unreachable", HTTPStatus.SERVICE_UNAVAILABLE, base, str(error))
        if ticket is None:
            return self._notice("gone", HTTPStatus.NOT_FOUND, base)
        return self._question(base, self._keep(ticket))

    def sign(self, base: str, number: str, form: dict[str, str]) -> Reply:
        shown = self._tickets.get(number)
        if shown is None:
            return self._notice("stale", HTTPStatus.GONE, base)
        if shown.outcome:  # a second click
            return pages.redirect(f"{base}outcome/{number}")
        typed = form.get("text", "").replace("\r\n", "\n").strip()
        text = typed or shown.act.default
        if problem := _incomplete(shown.act, form, text):
            return self._question(base, number, HTTPStatus.BAD_REQUEST, problem, typed)
        try:
            now = self._find(shown.matter.source, shown.matter.id, shown.act.name)
        except DeepSeedError as error:
            problem = "Too few nodes answer to check this again. Try once more in a few minutes."
            status = HTTPStatus.SERVICE_UNAVAILABLE
            return self._question(base, number, status, problem, typed, str(error))
        if now is None:
            return self._notice("gone", HTTPStatus.CONFLICT, base)
        if now != shown:
            problem = "This has changed since you opened it. Read it again before you answer."
            return self._question(base, self._keep(now), HTTPStatus.CONFLICT, problem, typed)
        try:
            shown.outcome, said = Outcome(now.act.send(text)), now.act.done
        except DeepSeedError as error:
            shown.outcome, said = Outcome([], error), f"{now.act.button} did not go through"
        say(f"{said}: {now.matter.words}".removesuffix(": "))
        return pages.redirect(f"{base}outcome/{number}")

    def outcome(self, base: str, number: str) -> Reply:
        ticket = self._tickets.get(number)
        if ticket is None or ticket.outcome is None:
            return self._notice("missing", HTTPStatus.NOT_FOUND, base)
        return self._page("outcome", base, **vars(ticket))

    def _find(self, source: str, matter_id: str, act_name: str) -> Ticket | None:
        matters = _SOURCES[source](self._member) if source in _SOURCES else []
        offered = (Ticket(m, act) for m in matters if m.id == matter_id for act in m.acts)
        return next((each for each in offered if each.act.name == act_name), None)

    def _keep(self, ticket: Ticket) -> str:
        if len(self._tickets) >= MAX_TICKETS:
            del self._tickets[next(iter(self._tickets))]
        number = secrets.token_hex(16)
        self._tickets[number] = ticket
        return number

    def _question(
        self,
        base: str,
        number: str,
        status: HTTPStatus = HTTPStatus.OK,
        problem: str = "",
        typed: str = "",
        cause: str = "",
    ) -> Reply:
        values = {"number": number, "problem": problem, "typed": typed, "cause": cause}
        return self._page("question", base, status, **values, **vars(self._tickets[number]))

    def _notice(self, which: str, status: HTTPStatus, base: str, cause: str = "") -> Reply:
        return self._page("notice", base, status, which=which, cause=cause)

    def _page(
        self, name: str, base: str, status: HTTPStatus = HTTPStatus.OK, /, **values: object
    ) -> Reply:
        """Templates get the public charter, and never the seat, which holds the key."""
        member, network = self._member, self._member.nodes.network
        return pages.page(
            name,
            status,
            base=base,
            charter=network.charter.body,
            network_words=as_words(network.id),
            me=network.charter.members.get(member.key.signing.public),
            is_ombud=member.is_ombud,
            now=member.clock.wall(),
            **values,
        )


def _incomplete(act: Act, form: dict[str, str], text: str) -> str:
    if not all(f"affirm{index}" in form for index in range(len(act.affirmations))):
        return "Tick every statement, or go back if one of them is not true."
    try:
        if act.prompt:
            amendments.check_text(text, "your answer")
    except Invalid as error:
        return f"Please {error}."
    return ""
