"""One sealed copy: keeping it, and keeping it shut."""

from seed.app import sealed
from seed.app.device import Session
from seed.app.routes import Answer, action, choice, is_sent, phrase, question, screen, show
from seedwire.web.text import span


@screen
def one(session: Session, seed: str) -> Answer:
    hold = session.vault.network.parameters.harm_hold_ms
    return show("copy.html", copy=sealed.look_up(session, seed), hold=hold)


@question
def keep(session: Session, seed: str) -> Answer:
    vault = session.vault
    retention = vault.network.parameters.retention_ms
    if not is_sent():
        return show("keep.html", copy=sealed.look_up(session, seed), retention=retention)
    if choice("how", "rest", "renew") == "rest":
        outcome = vault.rest(seed, phrase())
        return sealed.told("It is at Rest", [outcome], "It does not expire until you renew it.")
    outcome = vault.renew(seed, phrase())
    return sealed.told("It is renewed", [outcome], f"It is kept for {span(retention)} from now.")


@action
def hold(session: Session, seed: str) -> Answer:
    lasts = span(session.vault.network.parameters.harm_hold_ms)
    return sealed.told(
        "It is held shut", [session.vault.hold(seed)], f"It cannot wake for {lasts}."
    )


@action
def revoke(session: Session, seed: str) -> Answer:
    return sealed.told(
        "Every request to wake it has ended",
        [session.vault.revoke(seed)],
        "Whoever has your recovery card can ask again, and would have to wait anew.",
    )
