"""A person's say over an item: its wording, who may use it, and how long it is kept."""

import flask

from seed.app.device import Session
from seed.app.routes import Answer, action, choice, done, go, is_sent, question, show, text
from seed.memory.recall.browsing import Detail
from seedwire.errors import Invalid
from seedwire.web.text import as_text, span

LONGEST = 20_000  # characters: what a form can carry
BACK: tuple[str, str, dict[str, object]] = ("Back to your memory", "items.start", {})


def current(session: Session, id: str) -> Detail:
    detail = session.vault.browser.detail(id)
    if detail.entry.item.status != "active":
        raise Invalid("this item is no longer in use. Open it again, to see what became of it")
    return detail


@action
def confirm(session: Session, id: str) -> Answer:
    session.vault.memory.confirm(current(session, id).entry.item.id)
    return go("items.item", id=id)


@action
def finish(session: Session, id: str) -> Answer:
    session.vault.memory.finish(current(session, id).entry.item.id)
    return go("items.item", id=id)


@action
def bring_back(session: Session, id: str) -> Answer:
    # Otherwise a second press would undo some replacement that the item has made itself.
    if session.vault.browser.detail(id).is_stranded:
        session.vault.memory.undo(id)
    return go("items.item", id=id)


@question
def correct(session: Session, id: str) -> Answer:
    item = current(session, id).entry.item
    if len(shown := str(as_text(item.text))) > LONGEST:
        shown = ""
    if not is_sent():
        return show("memory/correct.html", item=item, shown=shown, longest=LONGEST)
    if (wording := text("wording")) and wording == shown.strip():
        raise Invalid("that is what it says already. Change it, or go back and confirm it")
    for char in set(item.text):  # the form had to spell out each tab and mark of direction
        if (spelled := str(as_text(char))) not in item.text:
            wording = wording.replace(spelled, char)
    new = session.vault.memory.correct(item.id, wording)
    onward = ("See it", "items.item", {"id": new.id})
    return done("It is corrected", "The old wording stays in its history.", onward=onward)


def _agents(session: Session) -> list[str]:
    """Those that were ticked, by their names in the session, and one that was typed."""
    ticked = [session.named(each) for each in flask.request.form.getlist("agent")]
    return [each for each in (*ticked, text("other")) if isinstance(each, str) and each]


@question
def restrict(session: Session, id: str) -> Answer:
    item = current(session, id).entry.item
    if not is_sent():
        agents = sorted({*session.vault.browser.agents(), *item.audience})
        return show("memory/restrict.html", item=item, agents=agents)
    is_private = choice("private", "yes", "no") == "yes"
    audience = _agents(session)
    session.vault.memory.scope(item.id, audience=audience, sensitive=is_private)
    who = "Only the assistants that you chose" if audience else "Any assistant"
    return done(
        "It is saved",
        f"{who} may use it{', and only while you allow that' if is_private else ''}.",
        "An assistant that has already read it may still have it in a conversation.",
        onward=("See it", "items.item", {"id": id}),
    )


@question
def allow(session: Session) -> Answer:
    vault = session.vault
    lasts = vault.network.parameters.token_ttl_ms
    if not is_sent():
        agents, allowed = vault.browser.agents(), vault.browser.consented()
        return show("memory/allow.html", agents=agents, allowed=allowed, lasts=lasts)
    if not (agents := _agents(session) + [""] * bool(text("unnamed"))):
        raise Invalid("choose an assistant first")
    with vault.memory.batch():
        for agent in agents:
            vault.memory.consent(agent=agent)
    return done("It is allowed", f"That ends by itself in {span(lasts)}.", onward=BACK)


@action
def disallow(session: Session) -> Answer:
    session.vault.memory.withdraw_consent()
    return done("No assistant may use private items now", onward=BACK)


def _keep(session: Session, heading: str, *ids: str) -> Answer:
    vault = session.vault
    vault.memory.renew(*ids)
    vault.events()  # so that the first screen stops warning
    return done(
        heading,
        f"It is kept for {span(vault.network.parameters.retention_ms)} from now.",
        "" if ids else "Anything that an assistant saved with an end date still ends then.",
        onward=("See what expires soon", "items.shelf", {"name": "expiring", "trail": ()}),
    )


@action
def keep(session: Session, id: str) -> Answer:
    return _keep(session, "This item is kept", id)


@action
def keep_all(session: Session) -> Answer:
    return _keep(session, "Your whole memory is kept")
