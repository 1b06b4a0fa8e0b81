"""Logging a seed's events in the audit log, so that only the participant can recognise them.

A leaf of the log is a salted commitment. Its *stub*, which has the salt, is kept with the seed, in
a box for the guard key. So the node cannot open its own leaves, and an erasure destroys all earlier
salts.
"""

from governance.rules.audit import leaves
from governance.rules.audit.leaves import Event
from seedwire.crypto import signing
from seedwire.v1 import signed_pb2 as kinds
from seedwire.v1.signed_pb2 import Fact, Kind, Signed
from shardnode.state.core import Core
from shardnode.storage.seeds import Record

EVENTS: dict[Kind, Event] = {
    kinds.KIND_DEED: Event.SEAL,
    kinds.KIND_HOLD: Event.HOLD,
    kinds.KIND_REVOCATION: Event.REVOKE,
    kinds.KIND_ERASURE: Event.ERASE,
    kinds.KIND_RENEWAL: Event.RENEW,
    kinds.KIND_RETIREMENT: Event.RETIRE,
    kinds.KIND_REQUEST: Event.REQUEST,
    kinds.KIND_GENERATION: Event.MOVE,
    kinds.KIND_APPOINTMENT: Event.APPOINT,
    kinds.KIND_DISMISSAL: Event.DISMISS,
    kinds.KIND_PRESENCE: Event.PRESENT,
    kinds.KIND_VOTE: Event.VOTE,
}
"""What is logged when a node keeps a fact of each kind."""

_RECURRING = (Event.MOVE, Event.PRESENT)
MOST_RECURRING = 100
"""Refreshes and signs of life come for as long as a seed lasts, so only the newest stubs stay."""


def newest_guard(record: Record | None) -> bytes | None:
    """The guard key of the latest epoch, which stubs are encrypted to."""
    if record is None or not record.holding.guards:
        return None
    return max(record.holding.guards, key=lambda guard: guard.epoch).key


def log(core: Core, record: Record, guard: bytes | None, event: Event, subject: bytes) -> None:
    """Append a leaf for an event, and keep its stub in a box for `guard`."""
    stub = core.audit.record(event, subject, record.seed_id)
    if guard and event in leaves.OF_SEEDS:
        box = signing.seal_to(guard, stub.SerializeToString())
        fact, digest = Fact(kind=kinds.KIND_STUB, signed=Signed(body=box)), signing.sha256(box)
        core.store.put_fact(record, _place(event) + digest, digest, fact)
        most = MOST_RECURRING if event in _RECURRING else leaves.MAX_STUBS
        core.store.keep_newest_at(record.seed_id, _place(event), most)


def kept(core: Core, seed_id: bytes, event: Event) -> list[bytes]:
    """The boxed stubs of a seed's events of one kind."""
    with core.db.locked():
        record = core.store.load(seed_id)
        facts = core.store.facts_at(record, _place(event)) if record else []
    return [fact.signed.body for fact in facts[: leaves.MAX_STUBS]]


def _place(event: Event) -> bytes:
    return b"stub/" + bytes([event])
