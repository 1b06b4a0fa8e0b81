"""A seed as the page shows it: what to call it, and how safe it is."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import flask
from werkzeug import Response

from seed.app import wording
from seed.app.device import Session
from seed.app.routes import Tone, done
from seed.memory.model import Overview
from seed.results import Outcome, Status
from seedwire.errors import Unavailable

_LABELLED = "labelled"
_SAFETY: dict[str, tuple[Tone, str]] = {
    "placed": ("good", "Safe"),
    "degraded": ("warn", "Safe for now"),
    "dark": ("bad", "At risk"),
    "unknown": ("warn", "Not known"),
    "erased": ("warn", "Erased"),
    "composted": ("warn", "Expired"),
}
_NOT_YET = (
    "Too few nodes have it, so it does not count yet. This device keeps sending it while the "
    "program runs. Check that you are online."
)
_UNREACHED = ("too few nodes answered to find", "do not know of this yet")
"""By these, a warning says that an act may not cover what the person's other devices have."""


@dataclass(frozen=True)
class SealedCopy:
    status: Status
    name: str
    label: str
    """The person's own text, if the phrase has shown it."""
    is_memory: bool | None
    """None if only the phrase can tell."""
    threshold: int
    is_asleep: bool
    """It is this device's own memory, and no spare copy of it."""

    @property
    def id(self) -> str:
        return self.status.id

    @property
    def is_gone(self) -> bool:
        return self.status.state in ("erased", "composted")

    @property
    def tone(self) -> Tone:
        return _SAFETY[self.status.state][0]

    @property
    def verdict(self) -> str:
        return _SAFETY[self.status.state][1]

    @property
    def safety(self) -> str:
        held = len(self.status.holders)
        return {
            "placed": f"All {held} of its nodes hold it.",
            "degraded": f"{held} of its {held + len(self.status.missing)} nodes hold it, and a wake "
            f"needs {self.threshold}.",
            "dark": "Too few nodes hold it. If the device that sealed it is lost, so is it.",
            "unknown": "Too few nodes answer to tell how safe it is.",
            "erased": "It was erased, for good.",
            "composted": "Its time ran out, and the nodes destroyed it.",
        }[self.status.state]

    @property
    def lifetime(self) -> str:
        if self.status.resting:
            return "It is at Rest, and does not expire."
        if self.status.paused_by:
            return "It does not expire while a request to wake it is open."
        if self.status.expires_at:
            return f"It expires on {wording.when(self.status.expires_at)}."
        return ""


def note_labels(session: Session, statuses: Iterable[Status]) -> None:
    """What the phrase has shown of each seed stays until the session ends."""
    session.kept.setdefault(_LABELLED, {}).update({s.id: s for s in statuses if s.content})


def described(session: Session, status: Status, memory: Overview | None) -> SealedCopy:
    known: Status | None = session.kept.get(_LABELLED, {}).get(status.id)
    copy = next((c for c in memory.copies if c.seed == status.id), None) if memory else None
    name, label, is_memory = f"Sealed copy {status.id[:8]}", "", None
    if copy:
        since = "asleep since" if copy.dormant else "as it was on"
        name, is_memory = f"Your memory, {since} {wording.when(copy.taken)}", True
    elif known and known.sealed_at:
        is_memory = known.content in ("memory", "tether")
        what = {"memory": "Your memory", "tether": "A tether's spare key"}.get(known.content or "")
        name = f"{what or 'Files'}, sealed on {wording.when(known.sealed_at)}"
        label = "" if is_memory else known.label or ""
    threshold = session.vault.network.charter.body.threshold
    return SealedCopy(status, name, label, is_memory, threshold, bool(copy and copy.dormant))


def look_up(session: Session, seed: str) -> SealedCopy:
    """With the nodes away, a seed can still be held, revoked or erased."""
    try:
        status = session.vault.status(seed)
    except Unavailable:
        status = Status(seed, "unknown")
    return described(session, status, memory_if_known(session))


def memory_if_known(session: Session) -> Overview | None:
    """A seed can be woken or erased whatever is wrong with live memory."""
    return session.recent(session.vault.memory.status).value


def told(heading: str, outcomes: Sequence[Outcome], *lines: str, **values: object) -> Response:
    """`heading` and `lines` are said only if enough nodes have every statement."""
    if not all(each.effective for each in outcomes):
        why = _NOT_YET
    elif any(sign in each for each in flask.g.warnings for sign in _UNREACHED):
        why = "It may not cover your other devices. Check that you are online, and do it again."
    else:
        return done(heading, *lines, tone="good", template="done.html", **values)
    return done("It is not done yet", why, tone="warn", template="done.html", **values)
