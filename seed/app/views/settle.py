"""Disputes, what assistants propose, and undoing a change."""

from typing import Literal

from seed.app.device import Session
from seed.app.routes import Answer, choice, done, is_sent, question, screen, show, text
from seed.app.views import amend, forget
from seed.app.views.items import Trail, place
from seedwire.errors import Invalid, Refused

_DISPUTES = ("Back to the disagreements", "settle.disputes", {"trail": ()})
_PROPOSALS = ("Back to the proposals", "settle.changes", {"which": "proposed", "trail": ()})


@screen
def disputes(session: Session, trail: Trail) -> Answer:
    page = session.vault.browser.disputes(place(trail))
    return show("memory/disputes.html", page=page, trail=trail)


@question
def dispute(session: Session, pair: tuple[str, str]) -> Answer:
    vault = session.vault
    with vault.memory.batch():  # so that no rival can be put aside unseen
        sides = [amend.current(session, id) for id in pair]
        if pair[1] not in [each.item.id for each in sides[0].rivals]:
            raise Invalid("these two items no longer disagree")
        seen = forget.mark(each.item for side in sides for each in side.rivals)
        if not is_sent():
            return show("memory/dispute.html", sides=sides, pair=pair, seen=seen)
        if text("seen") != seen:
            raise Invalid("another item has joined this disagreement. Look at it again")
        if (right := choice("right", "0", "1", "both")) == "both":
            vault.browser.keep_both(*pair)
            said = "Both stay in use, as confirmed by you."
        else:
            vault.memory.resolve(pair[int(right)])
            said = "The one that you chose is confirmed. What disagreed with it is now history."
    return done("It is settled", said, onward=_DISPUTES)


@screen
def changes(session: Session, which: Literal["proposed", "made"], trail: Trail) -> Answer:
    page = session.vault.browser.changes(which, place(trail))
    return show("memory/changes.html", page=page, which=which, trail=trail)


@question
def proposal(session: Session, id: str) -> Answer:
    change, records = session.vault.browser.change(id), session.vault.memory.consolidations
    if change.record.stage not in ("proposed", "approved"):
        raise Invalid("this proposal no longer waits for an answer")
    if not is_sent():
        return show("memory/proposal.html", change=change)
    approve = choice("answer", "yes", "no") == "yes"
    records.review(id, approve=approve)
    if not approve:
        return done("It is turned down", "Nothing has changed.", onward=_PROPOSALS)
    try:
        records.apply(id)
    except Refused as error:
        if "revision" not in error.gates:
            raise
        why = "One of its items has changed since it was proposed, so the proposal is dropped."
        return done("Nothing has changed", why, tone="warn", onward=_PROPOSALS)
    return done("It is done", "You can undo it under Recent changes.", onward=_PROPOSALS)


@question
def undo(session: Session, id: str) -> Answer:
    change, memory = session.vault.browser.change(id), session.vault.memory
    if change.record.stage != "applied":
        raise Invalid("this has been undone already")
    if not is_sent():
        return show("memory/undo.html", change=change)
    first = next(iter(change.record.inputs))
    if change.record.operation == "replacement" and choice("keep", "yes", "no") == "yes":
        memory.undo(first, keep=True)
    else:
        memory.consolidations.undo(id)
    return done("It is undone", onward=("See the item", "items.item", {"id": first}))
