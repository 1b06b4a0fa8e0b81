"""Naming and removing kin and heirs, and giving a sign of life."""

from governance.rules.seeds.circles import longest_inactivity
from seed.app import sealed
from seed.app.device import Session
from seed.app.routes import (
    Answer,
    action,
    done,
    is_sent,
    number,
    phrase,
    question,
    scratch,
    show,
    uploads,
)
from seed.app.views import settings
from seedwire.durations import DAY

_HAND_OVER = (
    "Give each heir this card, and then delete it. It shows their names and your contact note."
)


@question
def kin(session: Session) -> Answer:
    vault = session.vault
    if not is_sent():
        return show("kin.html", choices=vault.choices(), parameters=vault.network.parameters)
    with uploads("people") as people:
        asks = vault.appoint_kin(people, phrase(), threshold=number("threshold"))
    return done("Your kin are named", asks=asks)


@question
def heirs(session: Session) -> Answer:
    vault = session.vault
    if not is_sent():
        terms = vault.network.parameters
        most = longest_inactivity(terms.retention_ms, terms.time_lock_ms, terms) // DAY
        return show("heirs.html", choices=vault.choices(), most=most)
    with uploads("people") as people, scratch() as folder:
        asks = vault.appoint_heirs(
            people,
            phrase(),
            threshold=number("threshold"),
            inactivity=f"{number('days')}d",
            card=folder / "card",
        )
        card = settings.heirs_card((folder / "card").read_bytes())
    here = "Press “I am here” on the first screen now and then. Nothing else shows that you are."
    return done("Your heirs are named", _HAND_OVER, here, asks=asks, files=[card])


@question
def heirs_card(session: Session) -> Answer:
    if not is_sent():
        return show("heirs_card.html")
    with scratch() as folder:
        session.vault.write_heirs_card(folder / "card", phrase())
        card = settings.heirs_card((folder / "card").read_bytes())
    return done("Here is your heirs' card", _HAND_OVER, files=[card])


@question
def remove(session: Session, who: str) -> Answer:
    if not is_sent():
        return show("remove.html", who=who)
    revoke = session.vault.revoke_kin if who == "kin" else session.vault.revoke_heirs
    line = "They have no say over anything that is sealed."
    return sealed.told(f"Your {who} are removed", revoke(phrase() or None), line)


@action
def present(session: Session) -> Answer:
    line = "Your heirs' wait has started again, and any request of theirs has ended."
    return sealed.told("The nodes know that you are here", session.vault.present(), line)
