"""Kin and heirs: which plans are sound, and when a seed's circle has a say.

A *circle* is a group that the owner names. Kin can approve a wake in the council's place, and heirs
can wake a seed after the owner's long silence. Its *plan* lists their keys and threshold. A node
has only a commitment to the plan, until a request relies on it and shows it.
"""

from collections import Counter
from collections.abc import Container

from governance.rules.network import approvals
from governance.rules.network.charter import Charter
from governance.rules.network.directory import Network
from governance.rules.seeds import deed, statements, votes
from governance.rules.timekeeping import Moment
from seedwire import durations
from seedwire.crypto import boxes, signing
from seedwire.crypto.signing import Verified
from seedwire.errors import Invalid
from seedwire.limits import MAX_HEIRS, MAX_KIN, MAX_NAME
from seedwire.v1.charter_pb2 import Parameters
from seedwire.v1.circle_pb2 import CIRCLE_HEIRS, CIRCLE_KIN, Appointment, Circle, Plan, Presence
from seedwire.v1.holding_pb2 import Appointed, HeldNote, Holding
from seedwire.v1.seed_pb2 import Opening
from seedwire.v1.signed_pb2 import Signed
from seedwire.v1.wake_pb2 import Request

NAMES = {CIRCLE_KIN: "kin", CIRCLE_HEIRS: "heirs"}
KIN_BOX_PLAIN = 1024
_DATED = b"alive"
_BOX_PLAIN = {CIRCLE_KIN: KIN_BOX_PLAIN, CIRCLE_HEIRS: deed.HEIRS_BOX_PLAIN}


def commitment(circle: Circle, salt: bytes, plan_digest: bytes) -> bytes:
    """Commit to a plan by its digest, so that a host can seal for kin without knowing them."""
    return deed.commit(NAMES[circle], Opening(salt=salt, value=plan_digest))


def check_plan(plan: Plan, circle: Circle) -> None:
    """Raise `Invalid` unless a plan is sound. No one legal regime may hold a threshold of kin."""
    keys, most = keys_of(plan), MAX_KIN if circle == CIRCLE_KIN else MAX_HEIRS
    if not 1 <= plan.threshold <= len(keys) <= most:
        raise Invalid(
            f"name at most {most} {NAMES[circle]}, with a threshold from 1 to their number"
        )
    if len(set(keys)) < len(keys) or not all(map(signing.is_signing_key, keys)):
        raise Invalid(f"each of the {NAMES[circle]} needs a key of their own")
    if circle == CIRCLE_HEIRS:
        if not 0 < plan.inactivity_ms <= durations.LONGEST:
            raise Invalid("the inactivity period must be more than zero")
        return
    regimes = Counter(person.regime for person in plan.people)
    if any(not 0 < len(each.encode()) <= MAX_NAME or each != each.casefold() for each in regimes):
        raise Invalid(
            f"each of the kin needs a legal regime: up to {MAX_NAME} bytes, in lower case"
        )
    if max(regimes.values()) >= plan.threshold:
        raise Invalid(
            "the kin in one legal regime would reach the threshold by themselves: "
            "raise it, or name kin elsewhere"
        )


def longest_inactivity(retention: int, time_lock: int, parameters: Parameters) -> int:
    """The longest silence that heirs can be told to wait for.

    They need the lock and the window after it, and a quarter of the retention to spare.
    """
    return retention * 3 // 4 - time_lock - parameters.wake_window_ms


def keys_of(plan: Plan) -> list[bytes]:
    """The signing keys of a plan's people."""
    return [person.signing_key for person in plan.people]


def agrees(plan: Plan | None, keys: Container[bytes]) -> bool:
    """Whether a threshold of the plan's people are among `keys`. A stranger's key adds nothing."""
    return plan is not None and sum(key in keys for key in keys_of(plan)) >= plan.threshold


def plan_of(request: Request) -> Plan:
    """The plan that a request shows, or an empty one. `stands` says whether it is genuine."""
    return signing.parse(Plan, request.plan.value)


def verify_appointment(signed: Signed, owner_key: bytes, network: Network) -> Verified[Appointment]:
    """Check the owner's statement that names a circle for a seed that is already sealed."""
    seed_id = deed.seed_id(owner_key)
    appointment = statements.verify_about(signed, Appointment, seed_id, [owner_key], network)
    body = appointment.body
    if not (
        body.circle in NAMES
        and body.sequence > 0
        and len(body.box) == _BOX_PLAIN[body.circle] + boxes.WRAP_OVERHEAD
        and all(len(each) == 32 for each in (body.commitment, *body.supersedes))
    ):
        raise Invalid("the appointment has the wrong form")
    return appointment


def presence_nonce(wall: int, random: bytes) -> bytes:
    """The nonce of a sign of life, which dates it. A new field would make older nodes refuse it."""
    return _DATED + max(wall, 0).to_bytes(8, "big") + random


def presence_date(presence: Presence, wall: int) -> int | None:
    """The date by which a sign of life replaces earlier ones. None if it has none to go by.

    One from the future has none, or the thief of a keyring could make the owner's own look old.
    """
    if not presence.nonce.startswith(_DATED):
        return None
    date = int.from_bytes(presence.nonce.removeprefix(_DATED)[:8], "big")
    return date if date <= wall + durations.HOUR else None


def appointed(holding: Holding, circle: Circle) -> Appointed | None:
    """The seed's latest appointment to this circle, unless it has been dismissed."""
    entry = next((each for each in holding.circles if each.circle == circle), None)
    if entry is None:
        return None
    dismissals = (each.digest for each in holding.dismissals if each.circle == circle)
    return entry if set(entry.supersedes).issuperset(dismissals) else None


def stands(holding: Holding, request: Request) -> bool:
    """Whether the plan that a request shows is the one that the owner named, and still wants."""
    entry = appointed(holding, request.circle)
    return entry is not None and entry.commitment == commitment(
        request.circle, request.plan.salt, signing.sha256(request.plan.value)
    )


def is_approved(entry: Appointed, charter: Charter, wall: int) -> bool:
    """Whether the council has approved an appointment, which might be a coercer's.

    One that the deed itself made needs no approval.
    """
    people = approvals.signers(charter.body.members, votes.on_change(entry, charter, wall).approve)
    return entry.sequence == 0 or approvals.satisfies(people, approvals.Class.H)


def cooldown_left(entry: Appointed, parameters: Parameters, odometer: int) -> int:
    """How long until an appointment takes effect. The wait starts when it is approved."""
    if entry.circle == CIRCLE_HEIRS and entry.sequence == 0:
        return 0  # their wait is the inactivity period
    since = entry.approved_at if entry.HasField("approved_at") else odometer
    return max(since + parameters.delegation_cooldown_ms - odometer, 0)


def is_active(holding: Holding, request: Request, charter: Charter, now: Moment) -> bool:
    """Whether a request's circle has a say: it stands, is approved, and has waited its cooldown."""
    entry = appointed(holding, request.circle)
    return (
        entry is not None
        and stands(holding, request)
        and is_approved(entry, charter, now.wall)
        and not votes.is_stopped(entry, charter, now.wall)
        and cooldown_left(entry, charter.parameters, now.odometer) == 0
    )


def lapses_at(entry: Appointed | HeldNote, charter: Charter) -> int:
    """When an appointment or a new note that lacks its approvals leaves the council's list."""
    parameters = charter.parameters
    return entry.seen_at + parameters.delegation_cooldown_ms + parameters.wake_window_ms


def settle(holding: Holding, charter: Charter, now: Moment) -> None:
    """Start the timers that wait for signatures: the heirs' lock, and an appointment's cooldown."""
    for wake in holding.wakes:
        if wake.request.circle == CIRCLE_HEIRS and not wake.joined:
            cast = votes.count((each.vote for each in wake.votes), now.wall, charter.parameters)
            if agrees(plan_of(wake.request), cast.approve):
                wake.joined, wake.seen_at = True, now.odometer
    is_bound = any(not each.lifted for each in holding.findings)
    for entry in holding.circles:
        if entry.sequence == 0:
            continue
        is_held = is_bound and not entry.HasField("approved_at")  # no cooldown starts meanwhile
        if is_held or not is_approved(entry, charter, now.wall):
            entry.ClearField("approved_at")
            # Approvals leave with their members, and by then the owner may be unable to ask again.
            is_needed = any(wake.request.circle == entry.circle for wake in holding.wakes)
            waiting = is_needed or now.odometer < lapses_at(entry, charter)
        else:
            if not entry.HasField("approved_at"):
                entry.approved_at = now.odometer
            waiting = cooldown_left(entry, charter.parameters, now.odometer) > 0
        entry.before_council = waiting and appointed(holding, entry.circle) is not None
