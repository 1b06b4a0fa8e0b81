"""Waking step by step, here or onto a service."""

from pathlib import Path

from flask import url_for

from seed import warning
from seed.app import sealed
from seed.app.device import Session
from seed.app.routes import (
    Answer,
    File,
    action,
    choice,
    done,
    go,
    is_sent,
    new_place,
    notes,
    phrase,
    question,
    scratch,
    show,
    text,
)
from seed.results import Offer
from seedwire import web
from seedwire.errors import Invalid
from seedwire.web.text import span
from seedwire.words import as_words, typed_words


@question
def steps(session: Session, seed: str) -> Answer:
    if is_sent():
        return (
            _open(session, seed) if choice("step", "ask", "open") == "open" else _ask(session, seed)
        )
    vault, copy = session.vault, sealed.look_up(session, seed)
    status = copy.status
    is_held = len(status.holders) >= copy.threshold
    remarks, also = session.kept.get(("asked", status.request), ((), ()))
    return show(
        "wake.html",
        copy=copy,
        gates=status.gates,
        timers=vault.timers(seed) if is_held else None,
        words=status.request and as_words(bytes.fromhex(status.request)),
        notes=remarks,
        also=also,
        parameters=vault.network.parameters,
        has_kin=vault.choices().has_kin,
        place=Path.home() / f"opened-{seed[:8]}",
    )


def _ask(session: Session, seed: str) -> Answer:
    vault = session.vault
    made = vault.request_wake(seed, phrase(), kin=text("through") == "kin")
    session.kept["asked", made.id] = notes(), list(made.also.values())
    return go("wake.steps", seed=made.seed)


def _open(session: Session, seed: str) -> Answer:
    vault = session.vault
    with warning.collected():  # or the next screen would say that the seed is ready to open
        content = vault.status(seed, phrase()).content
    if content in ("memory", "tether"):
        vault.memory.wake(seed, phrase())
        if any(each.dormant for each in vault.memory.status().copies):
            line = "An earlier part of it is still asleep. The first screen shows how to wake that."
            return done("Part of your memory is awake", line, tone="warn")
        return done("Your memory is awake", "Your assistant can use it again.")
    woken = vault.wake(seed, phrase(), into=new_place())
    return done("It is open", f"It is saved as {woken.path}. Anyone at this device can read it.")


@question
def service(session: Session) -> Answer:
    """The offers' words are never shown: the person must take them from the service itself."""
    offers = session.vault.offers()
    if not is_sent():
        return show("service.html", waiting=len(offers))
    words = typed_words(text("secret-words"))
    if not (offer := next((each for each in offers if each.words == words), None)):
        raise Invalid(
            "no offer has these words. Compare them with what the service shows. If they are "
            "right, its offer has ended: ask it for a new one"
        )
    return web.onward(url_for("wake.consent", offer=offer))


@question
def consent(session: Session, offer: Offer) -> Answer:
    vault = session.vault
    if not is_sent():
        return show("consent.html", offer=offer, copy=sealed.look_up(session, offer.id))
    vault.accept_offer(offer.words, phrase())
    lasts = span(vault.network.parameters.token_ttl_ms)
    return done("The service can open it", f"Go back to the service now. It has {lasts} to do so.")


@action
def keyring(session: Session) -> Answer:
    with scratch() as folder:
        session.vault.export_keyring(folder / "keyring")
        file = File("Save the file", "keyring.json", (folder / "keyring").read_bytes())
    return done(
        "Give this file to the service",
        "Then delete it. With it a service can put your memory to sleep and keep it shut, but "
        "cannot wake it. Never give a service your 24 words.",
        files=[file],
    )
