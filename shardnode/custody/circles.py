"""A seed's kin and heirs at one node: appointments, dismissals and signs of life."""

from governance.rules.seeds import circles, votes
from governance.rules.seeds.gates import Case
from seedwire.crypto.signing import Verified
from seedwire.durations import DAY
from seedwire.errors import Invalid
from seedwire.limits import MAX_APPOINTMENTS
from seedwire.v1.circle_pb2 import CIRCLE_HEIRS, Dismissal, Presence
from seedwire.v1.holding_pb2 import Appointed, Dismissed, HeldFinding, HeldNote, Holding, Wake
from seedwire.v1.node_pb2 import WakeStatus
from seedwire.v1.signed_pb2 import KIND_APPOINTMENT, Signed
from seedwire.v1.wake_pb2 import Request
from shardnode.custody.record import OpenRecord
from shardnode.state import bulletin


def take_appointment(record: OpenRecord, signed: Signed) -> None:
    """Apply the owner's naming of kin or heirs. It replaces an earlier one, and its votes."""
    core, holding = record.core, record.holding
    appointment = circles.verify_appointment(signed, holding.terms.owner_key, core.network)
    body = appointment.body
    [entry] = [each for each in holding.circles if each.circle == body.circle]
    if (body.sequence, appointment.digest) < (entry.sequence, entry.digest):
        raise Invalid("a later appointment has come first")
    if entry.digest != appointment.digest:
        record.ration(KIND_APPOINTMENT, MAX_APPOINTMENTS)
        core.store.end_fact(record.seed_id, entry.digest)  # or status would outgrow a message
        for cast in entry.votes:
            core.store.remove_fact(record.seed_id, cast.digest)
        entry.CopyFrom(
            Appointed(
                circle=body.circle,
                commitment=body.commitment,
                digest=appointment.digest,
                sequence=body.sequence,
                supersedes=body.supersedes,
                seen_at=core.now().odometer,
            )
        )
        record.note_life()
        bulletin.announce(core, record.seed_id)
    record.keep(appointment)


def take_dismissal(record: OpenRecord, signed: Signed) -> None:
    """Apply a guard's statement that ends a circle at once."""
    dismissal, guard = record.from_guard(signed, Dismissal)
    if dismissal.body.circle not in circles.NAMES:
        raise Invalid("the dismissal names no circle")
    entry = Dismissed(circle=dismissal.body.circle, digest=dismissal.digest)
    if not record.count(dismissal, guard):
        if not circles.appointed(record.holding, entry.circle):
            return
        # A spent guard still ends a circle that stands. Other holders must hear of it, and so must
        # the owner, whose next appointment has to list it.
        record.keep(dismissal)
    record.holding.dismissals.append(entry)


def take_presence(record: OpenRecord, signed: Signed) -> None:
    """Apply a guard's statement that the owner is alive. Only the latest dated one is kept.

    An earlier one changes nothing, so it cannot be replayed to keep the heirs waiting.
    """
    presence, guard = record.from_guard(signed, Presence)
    date = circles.presence_date(presence.body, record.core.now().wall)
    if date is None:
        record.count(presence, guard)
    elif (date, presence.digest) >= (guard.presence_ms, guard.presence):
        # The log only grows, and nothing else limits how often a guard may speak.
        is_new_day = date // DAY > guard.presence_ms // DAY
        if guard.presence:
            record.supersede(guard.presence)
        guard.presence_ms, guard.presence = date, presence.digest
        record.keep(presence, b"presence/" + guard.key, logged=is_new_day)
    elif date < guard.presence_ms - record.core.parameters.clock_tolerance_ms:
        raise Invalid("a later sign of life has come first: check this machine's clock")
    else:
        return
    record.note_life()


def admit_request(record: OpenRecord, request: Verified[Request]) -> None:
    """Raise unless a request that relies on a circle may be kept."""
    holding = record.holding
    if not circles.stands(holding, request.body):
        raise Invalid(f"the request's {circles.NAMES[request.body.circle]} are not this seed's")
    if request.body.circle != CIRCLE_HEIRS:
        return
    # An heir is not the owner, and must not be able to fill the node with dead requests.
    if record.case().kills(request.body):
        raise Invalid("a revocation has come that the request does not list: make a new one")
    if any(w.opener == request.signer and w.digest != request.digest for w in holding.wakes):
        raise Invalid("this heir already has a request open")


def voted_on(
    holding: Holding, subject: bytes
) -> tuple[Wake | Appointed | HeldFinding | HeldNote, list[bytes]]:
    """Whatever has this digest and can be voted on, and its voters besides the council."""
    for wake in holding.wakes:
        if wake.digest == subject:
            return wake, circles.keys_of(circles.plan_of(wake.request))
    entries: list[Appointed | HeldFinding | HeldNote] = [
        *holding.circles,
        *holding.findings,
        *holding.notes,
    ]
    for entry in entries:
        if subject and entry.digest == subject:
            return entry, []
    raise Invalid("no such request is open here")


def appointment_status(case: Case, entry: Appointed) -> WakeStatus:
    """An appointment as the council's list shows it, in the form of a wake request."""
    charter, now = case.charter, case.now
    ballot = votes.on_change(entry, charter, now.wall)
    cooldown = circles.cooldown_left(entry, charter.parameters, now.odometer)
    approved = circles.is_approved(entry, charter, now.wall)
    is_shut = {"quorum": not approved, "time_lock": cooldown > 0}
    return WakeStatus(
        request=entry.digest,
        path=f"appointment of {circles.NAMES[entry.circle]}",
        shut=[gate for gate, shut in is_shut.items() if shut],
        lock_left_ms=cooldown,
        window_left_ms=cooldown
        if approved
        else max(circles.lapses_at(entry, charter) - now.odometer, 0),
        approved_by=[m.name for key, m in charter.members.items() if key in ballot.approve],
        declined_by=[m.name for key, m in charter.members.items() if key in ballot.decline],
    )
