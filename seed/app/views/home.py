"""The one screen, and putting the memory to sleep."""

import flask

from seed.app import needs, sealed
from seed.app.device import Session
from seed.app.routes import (
    Answer,
    action,
    done,
    go,
    going_dark,
    is_sent,
    phrase,
    question,
    screen,
    show,
)
from seedwire.durations import SECOND

_ASK_EVERY = 30 * SECOND  # the nodes, while the screen only refreshes itself


@screen
def start(session: Session) -> Answer:
    if not session.device.is_set_up:
        return show("welcome.html")
    vault = session.vault
    memory = session.recent(vault.memory.status)
    seeds = session.recent(vault.list, reuse=_ASK_EVERY * ("X-Refresh" in flask.request.headers))
    statuses = seeds.value or []
    copies = {each.id: sealed.described(session, each, memory.value) for each in statuses}
    dormant = [each.seed for each in memory.value.copies if each.dormant] if memory.value else []
    return show(
        "home.html",
        memory=memory,
        seeds=seeds,
        copies=copies,
        asleep=[seed for seed in dormant if not (seed in copies and copies[seed].is_gone)],
        needs=needs.of(vault.recorded_events(), statuses, is_admitted=vault.is_admitted),
    )


@action
def seen(session: Session, event: tuple[str, str]) -> Answer:
    session.vault.clear_event(*event)
    return go("home.start")


@action
def send(session: Session) -> Answer:
    session.vault.sync()
    return go("home.start")


@question
def names(session: Session) -> Answer:
    if not is_sent():
        return show("names.html")
    sealed.note_labels(session, session.vault.list(phrase()))
    return go("home.start")


@question
def sleep(session: Session) -> Answer:
    vault = session.vault
    if not is_sent():
        return show("sleep.html", wait=vault.network.parameters.time_lock_ms)
    with going_dark():
        made = vault.memory.seal()
    if made.state in ("placed", "degraded"):
        return done("Your memory is asleep", "It is sealed, and enough nodes hold it.")
    risk = "If this device is lost before they do, so is your memory. It keeps trying."
    return done("Your memory is asleep", f"Too few nodes hold it yet. {risk}", tone="warn")


@question
def begin(session: Session) -> Answer:
    if not is_sent():
        return show("begin.html")
    session.vault.memory.start()
    return go("home.start")
