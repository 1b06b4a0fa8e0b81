"""One seed's record, open for change: its life from the deed to the tombstone."""

from collections.abc import Iterator
from contextlib import contextmanager

from google.protobuf.message import Message

from governance.rules.audit.leaves import Event
from governance.rules.seeds import (
    circles,
    findings,
    gates,
    generations,
    guards,
    notes,
    retention,
    statements,
)
from governance.rules.seeds.deed import Deed
from governance.rules.seeds.generations import rank
from seedwire.crypto.sharing import Share
from seedwire.crypto.signing import M, Verified, frame, sha256
from seedwire.errors import Corrupt, Erased, Invalid, Unavailable
from seedwire.limits import MAX_ENDED_REQUESTS
from seedwire.v1.circle_pb2 import CIRCLE_HEIRS, CIRCLE_KIN
from seedwire.v1.holding_pb2 import Guard, HeldFragment, HeldNote, HeldShare, Holding, Wake
from seedwire.v1.node_pb2 import STANDING_COMPOSTED, STANDING_ERASED, STANDING_UNSPECIFIED, Standing
from seedwire.v1.seed_pb2 import Drop, Generation, Roster
from seedwire.v1.signed_pb2 import KIND_DESCRIPTOR, KIND_DROP, KIND_GENERATION, Fact, Kind, Signed
from shardnode.custody import audit_stubs
from shardnode.state.core import Core
from shardnode.storage.seeds import Record, Schedule

_DELIVERY_BEATS = 6  # a holder that hears of a new seed leaves its host this long to deliver it
_UNUSED_LISTED = 16  # pushing one out takes requests that are news themselves


def kept(record: Record | None) -> Record:
    """Return a record whose seed still exists. Raise if the seed is unknown, erased or composted."""
    if record is None:
        raise Invalid("this node does not know the seed")
    if record.standing == STANDING_ERASED:
        raise Erased("the seed was erased")
    if record.standing == STANDING_COMPOSTED:
        raise Erased("the seed was composted when its retention ended")
    return record


def standing_of(record: Record | None, node: str) -> Standing:
    """What a node tells clients has become of a seed.

    A former holder composts its record by its own timer, and the seed may well live on elsewhere.
    """
    if record is None:
        return STANDING_UNSPECIFIED
    newest = max(record.holding.rosters, key=rank, default=None)
    if record.standing == STANDING_COMPOSTED and newest and node not in newest.holders:
        return STANDING_UNSPECIFIED
    return record.standing


def current_share(holding: Holding, generation: Generation | None = None) -> HeldShare | None:
    """Where this node keeps its share of a generation, by default the certified one, if it does."""
    generation = generation or holding.generation
    return next((held for held in holding.shares if held.generation == generation), None)


def lacking(holding: Holding, node: str) -> list[Generation]:
    """The usable generations that name this node, and of which it has no share."""
    return [g for g in generations.held_by(holding, node) if current_share(holding, g) is None]


def fragment_in(holding: Holding, slot: int) -> HeldFragment | None:
    """The fragment of the payload that this node keeps for a slot, if any."""
    return next((held for held in holding.fragments if held.slot == slot), None)


def read_share(core: Core, record: Record, generation: Generation | None = None) -> Share:
    """Decrypt the `current_share`. If it is damaged, mark the seed for repair and raise."""
    held = current_share(record.holding, generation)
    if held is None:
        raise Unavailable("this node holds no share of the seed's current generation")
    try:
        slot = generations.slot_of(held.generation.roster, core.name)
        return core.store.read_share(record, held.key_slot, slot)
    except Corrupt:
        core.damaged.add(record.seed_id)
        raise


def read_descriptor(core: Core, record: Record) -> Signed | None:
    """The signed hashes of the payload's pieces, if this node has them."""
    return next((fact.signed for fact in core.store.facts(record, [KIND_DESCRIPTOR])), None)


@contextmanager
def open_record(core: Core, seed_id: bytes, *, essential: bool = False) -> Iterator["OpenRecord"]:
    """Open a seed's record. All that is done to it in the block is one durable transaction.

    An `essential` transaction may use the disk's reserve.
    """
    with core.db.writing(essential=essential):
        record = OpenRecord(core, seed_id)
        yield record
        record.save()


class OpenRecord:
    """A seed's record inside a transaction. `found` is None if the node does not know the seed."""

    def __init__(self, core: Core, seed_id: bytes) -> None:
        self.core, self.seed_id = core, seed_id
        self.found = core.store.load(seed_id)
        self._last_guard: bytes | None = None
        self._as_loaded = self._fingerprint()

    def _fingerprint(self) -> tuple[int, bytes] | None:
        found = self.found
        return (found.standing, found.holding.SerializeToString()) if found else None

    @property
    def stored(self) -> Record:
        """The record of a seed that is still kept."""
        return kept(self.found)

    @property
    def holding(self) -> Holding:
        """The state of a seed that is still kept: its terms, shares, guards, requests and timers."""
        return self.stored.holding

    def case(self, wake: Wake | None = None, roster: Roster | None = None) -> gates.Case:
        """What the gates need to judge this seed, and perhaps one of its requests, now."""
        return self.core.case(self.holding, wake, roster)

    def keep(self, fact: Verified[M], place: bytes | None = None, *, logged: bool = True) -> None:
        """Store a verified fact, which peers then fetch. It replaces any fact in the same `place`."""
        stored = statements.as_fact(fact)
        self._put(stored, fact.digest, place or fact.digest)
        if logged and stored.kind in audit_stubs.EVENTS:
            self.log(audit_stubs.EVENTS[stored.kind], fact.digest)

    def log(self, event: Event, subject: bytes = b"") -> None:
        """Add an event of this seed to the audit log."""
        if self.found:
            guard = audit_stubs.newest_guard(self.found) or self._last_guard
            audit_stubs.log(self.core, self.found, guard, event, subject)

    def issue(self, body: Message, place: bytes, *, can_wait: bool = False) -> Fact:
        """Sign and keep a fact of this node's own. Peers are called at once, unless it `can_wait`."""
        fact = statements.sign(self.core.identity.key, body, self.core.network)
        self._put(fact, statements.digest_of(fact, self.core.network), place)
        if not can_wait:
            self.core.db.after_commit(self.core.hurry)
        return fact

    def _put(self, fact: Fact, digest: bytes, place: bytes) -> None:
        if self.found is None:
            raise Invalid("this node does not know the seed")
        self.core.store.put_fact(self.found, place, digest, fact)

    def begin(self, deed: Deed) -> None:
        """Start a record, as yet without a share. Retention counts from here."""
        now, body = self.core.now(), deed.body
        holding = Holding(terms=body, generation=deed.generation, generation_at=now.odometer)
        holding.terms.ClearField("owner_box")
        holding.terms.ClearField("key_box")
        holding.terms.ClearField("heirs_box")
        holding.alive_at, holding.lists_spikes, holding.marks_spent = now.odometer, True, True
        named = {CIRCLE_KIN: body.kin_commitment, CIRCLE_HEIRS: body.heirs_commitment}
        for circle, commitment in named.items():
            holding.circles.add(circle=circle, commitment=commitment, approved_at=now.odometer)
        if self.found:
            holding.MergeFrom(self.found.holding)  # what its compost tombstone remembers
        generations.record(holding.rosters, deed.generation.roster)
        if self.core.name not in body.holders:
            holding.unsure_at = now.odometer  # a move has named it, perhaps before it was restored
        holding.guards.append(Guard(key=body.guard_key, epoch=body.guard_epoch))
        holding.retention.resting = body.resting
        holding.retention.rests_on_spike = body.rests_on_spike
        longest = self.core.network.longest_retention(body.charter_version)
        retention.restart(holding.retention, min(body.retention_ms, longest), now)
        self.found = self.core.store.create(self.seed_id, body.tag, holding)
        self.keep(deed)

    def from_guard(self, signed: Signed, kind: type[M]) -> tuple[Verified[M], Guard]:
        """Verify a statement that only a guard in office may make."""
        by_key = {guard.key: guard for guard in self.case().guards}
        statement = statements.verify_about(signed, kind, self.seed_id, by_key, self.core.network)
        return statement, by_key[statement.signer]

    def count(self, statement: Verified[M], guard: Guard) -> bool:
        """Keep a guard's statement and return True, unless that guard is spent."""
        if guards.is_spent(guard):
            return False
        guard.statements += 1
        self.keep(statement)
        return True

    def supersede(self, statement: bytes) -> None:
        """Keep at most the digest of a statement that a later one has replaced, and no receipts."""
        self.core.store.end_fact(self.seed_id, statement)
        self.core.store.remove_facts_at(self.seed_id, receipt_place(statement))
        self.core.unconfirmed.pop((self.seed_id, statement), None)

    def ration(self, kind: Kind, most: int) -> None:
        """Raise if the seed already has `most` facts of a kind.

        Anyone who may store a seed has an owner key, and no quota counts what that key signs.
        """
        if self.core.store.count_facts(self.seed_id, kind) >= most:
            raise Invalid("the seed has had as many of these as a node keeps: seal it anew")

    def note_life(self) -> None:
        """Note that the owner has acted. The heirs' requests end, and their wait starts again."""
        self.holding.alive_at = self.core.now().odometer
        for wake in list(self.holding.wakes):
            if wake.request.circle == CIRCLE_HEIRS:
                self._end(wake)

    def involve(self, roster: Roster) -> None:
        """Remember a roster whose nodes may hold shares, and pass them the seed's facts."""
        rosters = self.holding.rosters
        newcomers = set(roster.holders) - generations.involved(rosters)
        generations.record(rosters, roster)
        if newcomers:
            self.core.store.republish(self.seed_id)

    def add_share(self, generation: Generation, share: Share) -> None:
        """Store a verified share of a generation, in a key slot of its own."""
        key_slot = self.core.store.put_share(self.stored, share)
        self.holding.shares.append(HeldShare(generation=generation, key_slot=key_slot))

    def remove_share(self, held: HeldShare) -> None:
        """Destroy one share. Its slot is overwritten when the transaction commits."""
        self.core.store.drop_share(held.key_slot)
        self.holding.shares.remove(held)

    def add_fragment(self, fragment: HeldFragment, descriptor: Signed) -> None:
        """Record a fragment that is already synced, and checked against `descriptor`."""
        if replaced := fragment_in(self.holding, fragment.slot):
            self._remove_fragment(replaced)
        self.holding.fragments.append(fragment)
        self.core.store.add_fragment(self.seed_id, fragment.file)
        fact = Fact(kind=KIND_DESCRIPTOR, signed=descriptor)
        self._put(fact, statements.digest_of(fact, self.core.network), b"descriptor")

    def charge(self, token: str, size: int) -> None:
        """Count the seed against the admission token that delivered it, until it is buried."""
        self.holding.charged_to, self.holding.charged_bytes = token, size
        self.core.store.charge(token, 1, size)

    def _remove_fragment(self, held: HeldFragment) -> None:
        self.core.store.drop_fragment(held.file)
        self.holding.fragments.remove(held)

    def advance(self, certificate: Verified[Generation]) -> None:
        """Adopt a higher generation. Nothing else makes a node drop a sound share of a kept seed."""
        holding, roster, name = self.holding, certificate.body.roster, self.core.name
        if rank(roster) <= rank(holding.generation.roster):
            return
        self.involve(roster)
        self.keep(certificate, b"generation")
        holding.generation.CopyFrom(certificate.body)
        holding.generation_at = self.core.now().odometer
        holding.ClearField("orders")
        holding.ClearField("misses")
        holding.ClearField("recovered_at")
        holding.ClearField("unclosed_at")
        for partial in list(holding.partials):
            if rank(partial.generation.roster) <= rank(roster):
                self.core.store.remove_fact(self.seed_id, _partial_digest(partial.generation))
                holding.partials.remove(partial)
        for held in list(holding.shares):
            if rank(held.generation.roster) < rank(roster):
                self.remove_share(held)
        rosters = [roster, *(held.generation.roster for held in holding.shares)]
        needed = {generations.slot_of(each, name) for each in rosters if name in each.holders}
        for fragment in list(holding.fragments):
            if fragment.slot not in needed:
                self._remove_fragment(fragment)
        final_ms = self.core.db.slots.final_ms(self.seed_id)
        notice = Drop(seed_id=self.seed_id, node=name, successor=roster, final_ms=final_ms)
        notice.others.extend(each for each in holding.rosters if each != roster)
        self.issue(notice, drop_place(name))

    def add_partial(self, partial: generations.Partial) -> None:
        """Make a higher generation usable beside the certified one. No share is dropped for it."""
        holding, body = self.holding, partial.body
        certified, digest = holding.generation.roster, _partial_digest(body)
        # Without a new holder it is a refresh, which waits for all.
        if rank(body.roster) <= rank(certified) or set(partial.signers) <= set(certified.holders):
            return
        if body not in generations.usable(holding):
            self.involve(body.roster)
            holding.partials.add(generation=body, signers=partial.signers)
            holding.partials.sort(key=lambda each: rank(each.generation.roster))
            self.log(Event.MOVE, digest)
        if self.core.store.kind_of(self.seed_id, digest) is None:
            self._put(Fact(kind=KIND_GENERATION, signed=partial.signed), digest, digest)
            self.core.db.after_commit(self.core.hurry)

    def bury(self, standing: Standing, tag: bytes) -> None:
        """Destroy the seed's key, shares, fragments and facts, for an erasure or for compost.

        The tombstone keeps only the tag, what a receipt must say, and after an erasure the drop
        notices.
        """
        store, old = self.core.store, self.found
        remains = Holding()
        notices = []
        if old:
            remains = Holding(rosters=old.holding.rosters, released=old.holding.released)
            remains.opened_before = old.holding.opened_before
            remains.released_to.extend(old.holding.released_to)
            notices = store.facts(old, [KIND_DROP]) if standing == STANDING_ERASED else []
        self._last_guard = audit_stubs.newest_guard(old)  # the tombstone does not keep it
        if old and old.holding.charged_to:
            store.charge(old.holding.charged_to, -1, -old.holding.charged_bytes)
        store.destroy(self.seed_id)
        self.found = Record(self.seed_id, old.tag if old else tag, standing, remains)
        for notice in notices:
            node = Drop.FromString(notice.signed.body).node
            self._put(notice, statements.digest_of(notice, self.core.network), drop_place(node))
        if standing == STANDING_COMPOSTED:
            self.log(Event.COMPOST)

    def settle(self) -> None:
        """End the requests that are over, and stop or start the timers that follow from them."""
        holding = self.holding
        findings.settle(holding, self.core.network.charter)
        circles.settle(holding, self.core.network.charter, self.core.now())
        if holding.wakes:
            case = self.case()
            stalling = any(not gates.GATES[name](case) for name in gates.STALLING)
            for wake in list(holding.wakes):
                if case.is_revoked(wake) or case.now.odometer >= case.closes_at(wake):
                    self._end(wake)
                elif stalling and not wake.HasField("stalled_at"):
                    wake.stalled_at = case.now.odometer
                elif wake.HasField("stalled_at") and not stalling:
                    wake.stalled_ms = case.stalled(wake)
                    wake.ClearField("stalled_at")
        now = self.core.now()
        before = [each.digest for each in holding.notes if each.approved]
        for change in notes.settle(holding, self.core.network.charter, now.wall, now.odometer):
            self.drop_note(change)
        # Only once it is approved: the log only grows, and an owner can ask without end.
        if (after := notes.in_force(holding)) and after.digest not in before:
            self.log(Event.APPOINT, after.digest)
        for ended in list(holding.ended):
            is_old = now.odometer >= ended.ended_at + self.core.parameters.wake_window_ms
            if is_old or any(each.digest == ended.digest for each in holding.wakes):
                holding.ended.remove(ended)
        retention.settle(holding, now)

    def drop_note(self, change: HeldNote) -> None:
        """Forget a change of contact note, and the votes on it."""
        for digest in (change.digest, *(cast.digest for cast in change.votes)):
            self.core.store.remove_fact(self.seed_id, digest)
        self.holding.notes.remove(change)

    def _remember(self, wake: Wake) -> None:
        """Keep a request that is ending, for an Ombud who has yet to decline it.

        Those that were open the longest stay, so a burst of others cannot push one out. Its digest
        stays longer, for an owner who has yet to hear of it.
        """
        if wake.digest not in self.holding.unused_requests:
            self.holding.unused_requests.append(wake.digest)
            del self.holding.unused_requests[:-_UNUSED_LISTED]
        ended, now = self.holding.ended, self.core.now().odometer
        if fact := self.core.store.fact(self.stored, wake.digest):
            ended.add(
                digest=wake.digest, request=fact.signed.body, seen_at=wake.seen_at, ended_at=now
            )
        if len(ended) > MAX_ENDED_REQUESTS:
            ended.remove(min(reversed(ended), key=lambda each: each.ended_at - each.seen_at))

    def _end(self, wake: Wake) -> None:
        if not wake.tokens:  # or it was attested, and is now being closed
            self._remember(wake)
        self.core.store.end_fact(self.seed_id, wake.digest)
        for cast in wake.votes:
            self.core.store.remove_fact(self.seed_id, cast.digest)
        self.holding.wakes.remove(wake)

    def save(self, *, always: bool = False) -> None:
        """Bring the timers up to date, and write the record if it has changed."""
        if self.found is None:
            return
        if self.found.is_kept:
            self.settle()
        if always or self._fingerprint() != self._as_loaded:
            self.core.store.save(self.found, self._schedule() if self.found.is_kept else Schedule())
            self._as_loaded = self._fingerprint()

    def _schedule(self) -> Schedule:
        holding, now, parameters = self.holding, self.core.now(), self.core.parameters
        paused = holding.retention.paused
        compost_at = None if paused else now.odometer + retention.left(holding.retention, now)
        due = [refresh_at(self.core, holding)]
        if holding.HasField("unsure_at"):
            due.append(holding.unsure_at + _DELIVERY_BEATS * parameters.heartbeat_ms)
        mend_at = min((at for at in due if at is not None), default=None)
        held = generations.held_by(holding, self.core.name)
        if not held:
            return Schedule(refresh_at=mend_at, compost_at=compost_at)
        holders = " ".join(sorted(held[-1].roster.holders))
        return Schedule(holders, holding.generation_at, mend_at, compost_at)


def refresh_at(core: Core, holding: Holding) -> int | None:
    """When a holder wants its share back or a refresh, apart from the routine one."""
    held, parameters = generations.held_by(holding, core.name), core.parameters
    if not held:
        return None
    if lacking(holding, core.name) or holding.partials or generations.has_rival(holding):
        # The host may still be delivering generation 0. No one is delivering a later one.
        wait = 0 if held[-1].roster.number else _DELIVERY_BEATS * parameters.heartbeat_ms
        return holding.generation_at + wait
    if holding.HasField("unclosed_at"):
        return holding.unclosed_at + parameters.token_ttl_ms
    if holding.HasField("recovered_at"):
        # The disk that was lost has the same share. The other seeds' recoveries go first.
        return holding.recovered_at + parameters.repair_after_ms
    return None


def _partial_digest(generation: Generation) -> bytes:
    """Not the message's digest, or the whole certificate would be taken for a repeat of it."""
    return sha256(frame(b"partial", generation.SerializeToString(deterministic=True)))


def drop_place(node: str) -> bytes:
    """The place of a node's drop notice among a seed's facts. A newer notice replaces it."""
    return b"drop/" + node.encode() + b"/"


def receipt_place(statement: bytes, node: str = "") -> bytes:
    """The place of a node's receipt for a statement. With no `node`, the prefix of them all."""
    return b"receipt/" + statement + (node.encode() + b"/" if node else b"")
