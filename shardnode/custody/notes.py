"""A seed's contact notes at one node: given again for new Ombuds, or changed with Class H."""

from governance.rules.seeds import circles, notes, votes
from governance.rules.seeds.gates import Case
from seedwire.crypto.signing import Verified
from seedwire.errors import Invalid
from seedwire.limits import MAX_NOTE_CHANGES
from seedwire.v1.holding_pb2 import HeldNote
from seedwire.v1.node_pb2 import PendingWake, WakeStatus
from seedwire.v1.signed_pb2 import Signed
from seedwire.v1.wake_pb2 import Notes
from shardnode.custody.record import OpenRecord
from shardnode.state import bulletin
from shardnode.state.core import Core
from shardnode.storage.seeds import Record

_GIVEN = b"notes-given"


def take(record: OpenRecord, signed: Signed) -> None:
    """Apply the owner's `Notes`. An Ombud checks each box, so none can mislead them."""
    core = record.core
    given = notes.verify(signed, record.holding.terms.owner_key, core.network)
    # One from the future would outrank every later one.
    if given.body.issued_ms > core.now().wall + core.parameters.clock_tolerance_ms:
        raise Invalid("the contact note is dated in the future: check this machine's clock")
    if given.body.commitment:
        _take_change(record, given)
    else:
        for earlier in core.store.facts_at(record.stored, _GIVEN):
            body = earlier.signed.body
            if (Notes.FromString(body).issued_ms, body) > (given.body.issued_ms, signed.body):
                return
        record.keep(given, _GIVEN)
    core.db.after_commit(core.hurry)


def _take_change(record: OpenRecord, given: Verified[Notes]) -> None:
    """It waits beside the note in force, which only another approved change can displace."""
    holding, body = record.holding, given.body
    if all(each.digest != given.digest for each in holding.notes):  # or our copy was damaged
        new = HeldNote(
            digest=given.digest,
            issued_ms=body.issued_ms,
            commitment=body.commitment,
            seen_at=record.core.now().odometer,
        )
        in_the_way = notes.in_force(holding)
        waiting = (each for each in holding.notes if not each.approved)
        if is_full := len(holding.notes) >= MAX_NOTE_CHANGES:
            in_the_way = min(waiting, key=notes.order, default=in_the_way)
        if in_the_way and notes.order(new) < notes.order(in_the_way):
            raise Invalid("a later change of note has come first: check this machine's clock")
        if is_full and in_the_way:
            record.drop_note(in_the_way)
        holding.notes.append(new)
        bulletin.announce(record.core, record.seed_id)
    record.keep(given)


def change_in_force(core: Core, record: Record) -> Signed | None:
    """The owner's message for the note that the council has approved, if there is one."""
    change = notes.in_force(record.holding)
    fact = core.store.fact(record, change.digest) if change else None
    return fact.signed if fact else None


def status(case: Case, change: HeldNote) -> WakeStatus:
    """A change that waits, as the council's list shows it, in the form of a wake request."""
    charter, now = case.charter, case.now
    ballot = votes.on_change(change, charter, now.wall)
    return WakeStatus(
        request=change.digest,
        path=notes.PATH,
        shut=["quorum"],
        window_left_ms=max(circles.lapses_at(change, charter) - now.odometer, 0),
        approved_by=[m.name for key, m in charter.members.items() if key in ballot.approve],
        declined_by=[m.name for key, m in charter.members.items() if key in ballot.decline],
    )


def show(core: Core, record: Record, ombud: str, entry: PendingWake) -> None:
    """Add the seed's commitments to an entry of an Ombud's list, and the boxes that may open them."""
    entry.contact_commitment = record.holding.terms.contact_commitment
    # So many boxes of each, which keeps a page of the list within one message.
    facts = [(fact, 2) for fact in core.store.facts_at(record, _GIVEN)]
    for change in record.holding.notes:
        if change.approved:
            entry.changed_commitment = change.commitment
        elif change.digest == entry.status.request:
            entry.proposed_commitment = change.commitment
        else:
            continue
        if fact := core.store.fact(record, change.digest):
            facts.append((fact, 1))
    for fact, most in facts:
        theirs = [box for box in Notes.FromString(fact.signed.body).boxes if box.member == ombud]
        entry.more_notes.extend(theirs[:most])
