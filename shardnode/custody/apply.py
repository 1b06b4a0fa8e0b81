"""Taking a fact into an open record. The checks are the same whether a client or a peer brought it.

Each rule verifies first and changes the open record after, so a refused fact leaves no trace.
"""

from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial

from governance.rules.seeds import deed, generations, receipts, retention, statements, wake
from seedwire.crypto import signing
from seedwire.crypto.signing import Verified
from seedwire.errors import Corrupt, Erased, Invalid, Unavailable
from seedwire.limits import (
    MAX_FACT,
    MAX_FINDING,
    MAX_GUARD_EPOCH,
    MAX_OPEN_REQUESTS,
    MAX_OWNER_FACTS,
    MAX_TOMBSTONES_A_SEED,
)
from seedwire.v1 import signed_pb2 as kinds
from seedwire.v1.circle_pb2 import CIRCLE_HEIRS
from seedwire.v1.holding_pb2 import CastVote, Guard, HeldFinding, Wake
from seedwire.v1.node_pb2 import STANDING_ERASED
from seedwire.v1.seed_pb2 import Drop, Generation
from seedwire.v1.signed_pb2 import Fact, Kind, Signed
from seedwire.v1.statement_pb2 import Hold, Receipt, Revocation
from seedwire.v1.wake_pb2 import VERDICT_DECLINE, VERDICT_LIFT, Vote
from shardnode.custody import circles, findings, notes
from shardnode.custody.record import OpenRecord, drop_place, receipt_place
from shardnode.state import bulletin, spreading
from shardnode.state.core import Core


def take(record: OpenRecord, fact: Fact, via: str = "") -> Fact | None:
    """Apply a fact. For a statement, return this node's receipt."""
    core = record.core
    most = MAX_FINDING if fact.kind == kinds.KIND_FINDING else MAX_FACT
    if fact.ByteSize() > most or fact.kind not in _RULES:
        raise Invalid("the message is too large, or of a kind that this node does not take")
    digest = statements.digest_of(fact, core.network)
    if core.store.kind_of(record.seed_id, digest) is None:
        _RULES[fact.kind](record, fact.signed)
    return _receipt(record, digest, via) if fact.kind in statements.STATEMENTS else None


def is_old(core: Core, seed_id: bytes, fact: Fact) -> bool:
    """Whether taking a fact could change nothing. A known statement may still lack its receipt."""
    if fact.kind not in _RULES:
        return False
    digest = statements.digest_of(fact, core.network)
    return core.store.kind_of(seed_id, digest) is not None and (
        fact.kind not in statements.STATEMENTS
        or core.store.has_fact_at(seed_id, receipt_place(digest, core.name))
    )


def merge(record: OpenRecord, facts: Iterable[Fact], via: str) -> None:
    """Apply what verifies. A peer may lie, and may know less than this node does."""
    for fact in facts:
        with suppress(Corrupt, Erased, Invalid, Unavailable):
            take(record, fact, via)


def _receipt(record: OpenRecord, statement: bytes, via: str) -> Fact | None:
    """This node's receipt for a statement: the one that it gave before, or a new one."""
    core, stored = record.core, record.found
    if stored is None:
        return None
    place = receipt_place(statement, core.name)
    for earlier in core.store.facts_at(stored, place):
        return earlier
    now = core.now()
    body = Receipt(
        seed_id=stored.seed_id,
        statement=statement,
        node=core.name,
        via=via,
        wall_ms=now.wall,
        released=stored.holding.released or stored.holding.opened_before,
        rosters=stored.holding.rosters,
        final_ms=0 if stored.is_kept else core.db.slots.final_ms(stored.seed_id),
    )
    if not core.store.has_body(stored.seed_id, statement):
        # Taken without being stored: a second erasure, a spent guard's word, or a superseded one.
        return statements.sign(core.identity.key, body, core.network)
    core.unconfirmed.setdefault((stored.seed_id, statement), now.odometer)
    # Any node may yet be sent a share of an erased seed, so each must have the tombstone.
    told = generations.involved(stored.holding.rosters) if stored.is_kept else core.network.cards
    spreading.await_receipts(core, told, stored.seed_id, statement)
    if via:  # that peer may be the only node that the client can reach, and it lacks this receipt
        core.db.after_commit(partial(core.hurry, via))
    return record.issue(body, place, can_wait=True)


def _deed(record: OpenRecord, signed: Signed) -> None:
    if record.found and record.found.is_kept:
        known = deed.authenticate(signed, record.core.network)
        if known.digest != record.holding.generation.deed:
            raise Invalid("this node keeps another deed for the seed")
        record.keep(known)  # our own copy was damaged
        return
    if record.found:
        raise Erased("the seed is gone")
    verified = deed.verify(signed, record.core.network)
    if verified.seed_id != record.seed_id:
        raise Corrupt("the deed belongs to another seed")
    record.core.check_quota(seeds=1)
    record.begin(verified)


def _hold(record: OpenRecord, signed: Signed) -> None:
    hold, guard = record.from_guard(signed, Hold)
    record.holding.hold_at = record.core.now().odometer
    is_listed = hold.digest in guard.spikes  # it comes again if our copy was damaged
    if record.count(hold, guard) and retention.is_spike(hold.body) and not is_listed:
        guard.spikes.append(hold.digest)


def _revocation(record: OpenRecord, signed: Signed) -> None:
    revocation, guard = record.from_guard(signed, Revocation)
    record.holding.ClearField("unclosed_at")
    if record.count(revocation, guard):
        guard.revocations.append(revocation.digest)


def _erasure(record: OpenRecord, signed: Signed) -> None:
    """Destroy the seed. An unknown seed gets a tombstone too, so it can never be delivered."""
    erasure = statements.verify_erasure(signed, record.seed_id, record.core.network)
    if record.found is None:
        if record.core.store.tombstones() >= MAX_TOMBSTONES_A_SEED * record.core.quota.seeds:
            raise Unavailable("the node has its quota of tombstones: its operator can raise it")
    elif record.found.standing == STANDING_ERASED:
        return
    was_known = record.found is not None
    record.bury(STANDING_ERASED, erasure.body.tag)
    if record.found:
        generations.record(record.found.holding.rosters, erasure.body.roster)
    record.keep(erasure)
    if was_known:
        bulletin.announce(record.core, record.seed_id)


def _renewal(record: OpenRecord, signed: Signed) -> None:
    core, holding = record.core, record.holding
    renewal = statements.verify_renewal(signed, holding.terms.owner_key, core.network)
    record.ration(kinds.KIND_RENEWAL, MAX_OWNER_FACTS)
    longest = core.network.longest_retention(holding.terms.charter_version)
    terms = holding.retention
    earlier = terms.renewal
    retention.renew(terms, renewal, longest, core.now())
    record.keep(renewal)
    # A move hands over every fact in one message, so only the renewal that holds stays whole.
    for digest in {earlier, renewal.digest} - {terms.renewal, b""}:
        record.supersede(digest)
    if terms.renewal != earlier:  # a new holder cannot tell an older one from a replay
        record.note_life()
        bulletin.announce(core, record.seed_id)  # it may have shortened the retention


def _retirement(record: OpenRecord, signed: Signed) -> None:
    core, holding = record.core, record.holding
    named = statements.verify_retirement(signed, holding.terms.owner_key, core.network)
    key, epoch = named.body.guard_key, named.body.guard_epoch
    if epoch <= holding.terms.guard_epoch:
        raise Invalid("a new guard must have a later epoch than the deed's")
    record.ration(kinds.KIND_RETIREMENT, MAX_GUARD_EPOCH)
    if all(guard.key != key for guard in holding.guards):
        holding.guards.append(Guard(key=key, epoch=epoch, named_at=core.now().odometer))
    record.keep(named)
    record.note_life()


def _request(record: OpenRecord, signed: Signed) -> None:
    """Open a wake request. Its time-lock starts here, at `seen_at`."""
    core, holding = record.core, record.holding
    request = wake.verify_request(
        signed, holding.terms.owner_key, holding.generation.deed, core.network
    )
    by_heir = request.body.circle == CIRCLE_HEIRS  # heirs must leave the owner some
    record.ration(kinds.KIND_REQUEST, MAX_OWNER_FACTS // 2 if by_heir else MAX_OWNER_FACTS)
    record.settle()
    if request.body.circle:
        circles.admit_request(record, request)
    if all(each.digest != request.digest for each in holding.wakes):
        opened = Wake(digest=request.digest, request=request.body, seen_at=core.now().odometer)
        if by_heir:
            opened.opener = request.signer
        elif sum(not each.opener for each in holding.wakes) >= MAX_OPEN_REQUESTS:
            raise Invalid("the seed has too many open requests: revoke them first")
        else:
            record.note_life()
        holding.wakes.append(opened)
        bulletin.announce(core, record.seed_id)
    record.keep(request)
    core.db.after_commit(core.hurry)


def _vote(record: OpenRecord, signed: Signed) -> None:
    core = record.core
    request, circle = circles.voted_on(record.holding, signing.parse(Vote, signed.body).subject)
    vote = wake.verify_vote(signed, {*core.network.charter.members, *circle}, core.network)
    if (vote.body.verdict == VERDICT_LIFT) != isinstance(request, HeldFinding):
        raise Invalid("a finding takes only votes to lift it, and nothing else takes those")
    place, logged = _vote_place(vote.body), True
    for earlier in request.votes:
        if _vote_place(earlier.vote) == place:
            if (earlier.vote.issued_ms, earlier.digest) > (vote.body.issued_ms, vote.digest):
                return
            request.votes.remove(earlier)
            # The log only grows, and anyone who may store a seed can name kin to vote for ever.
            logged = vote.signer in core.network.charter.members
            break
    request.votes.append(CastVote(vote=vote.body, digest=vote.digest))
    if findings.is_unlogged(record, vote.body, on_change=not isinstance(request, Wake)):
        logged = False
    record.keep(vote, place, logged=logged)
    if vote.body.verdict == VERDICT_DECLINE:
        findings.make(record)
    core.db.after_commit(core.hurry)


def _vote_place(vote: Vote) -> bytes:
    return b"vote/" + vote.subject + vote.voter_key + bytes([vote.verdict])


def _peer_receipt(record: OpenRecord, signed: Signed) -> None:
    store = record.core.store
    receipt = receipts.verify_receipt(signed, record.seed_id, record.core.network)
    answers = record.seed_id, receipt.body.statement
    if store.kind_of(*answers) not in statements.STATEMENTS or not store.has_body(*answers):
        raise Invalid("the receipt answers a statement that this node does not have")
    spreading.note_receipt(record.core, receipt.body.node, *answers)
    place = receipt_place(receipt.body.statement, receipt.body.node)
    kept = store.facts_at(record.found, place) if record.found else []
    earlier = [Receipt.FromString(each.signed.body) for each in kept]
    # A restored node signs anew, and `takeover` needs the date on which it first had these.
    is_dated = store.kind_of(*answers) in (kinds.KIND_RETIREMENT, kinds.KIND_DISMISSAL)
    if record.found and all(
        receipts.confirms(receipt.body, each) or (is_dated and receipt.body.wall_ms < each.wall_ms)
        for each in earlier
    ):
        record.keep(receipt, place)


def _certificate(record: OpenRecord, signed: Signed) -> None:
    known = record.holding.generation
    certificate = generations.verify_whole_or_partial(signed, known, record.core.network)
    if _lacks_vouchers(record, certificate):
        record.holding.unvouched.CopyFrom(certificate.signed)
        return
    if isinstance(certificate, generations.Partial):
        record.add_partial(certificate)
        return
    if certificate.body == known:
        record.keep(certificate, b"generation")  # our own copy was damaged
    record.advance(certificate)


def _lacks_vouchers(
    record: OpenRecord, certificate: Verified[Generation] | generations.Partial
) -> bool:
    """A node with no share has nothing to lose, and may know no holder that is still there."""
    holding, roster = record.holding, certificate.body.roster
    is_higher = generations.rank(roster) > generations.rank(holding.generation.roster)
    signers = (
        certificate.signers if isinstance(certificate, generations.Partial) else roster.holders
    )
    if not (holding.shares and is_higher) or generations.is_vouched_for(holding, roster, signers):
        return False
    notices = record.core.store.facts(record.stored, [kinds.KIND_DROP])
    drops = (Drop.FromString(each.signed.body) for each in notices)
    return not generations.is_vouched_for(holding, roster, signers, drops)


def _drop(record: OpenRecord, signed: Signed) -> None:
    stored = record.found
    if stored is None or not (stored.is_kept or stored.standing == STANDING_ERASED):
        raise Invalid("this node does not know the seed")
    drop = receipts.verify_drop(signed, record.seed_id, record.core.network)
    place = drop_place(drop.body.node)
    earlier = [Drop.FromString(f.signed.body) for f in record.core.store.facts_at(stored, place)]
    if all(receipts.weight(each) < receipts.weight(drop.body) for each in earlier):
        record.keep(drop, place)
        if stored.holding.HasField("unvouched"):  # a certificate travels ahead of its drop notices
            waiting = Signed.FromString(stored.holding.unvouched.SerializeToString())
            stored.holding.ClearField("unvouched")
            with suppress(Corrupt):
                _certificate(record, waiting)


_RULES: dict[Kind, Callable[[OpenRecord, Signed], None]] = {
    kinds.KIND_DEED: _deed,
    kinds.KIND_HOLD: _hold,
    kinds.KIND_REVOCATION: _revocation,
    kinds.KIND_ERASURE: _erasure,
    kinds.KIND_RENEWAL: _renewal,
    kinds.KIND_RETIREMENT: _retirement,
    kinds.KIND_REQUEST: _request,
    kinds.KIND_VOTE: _vote,
    kinds.KIND_FINDING: findings.take,
    kinds.KIND_NOTES: notes.take,
    kinds.KIND_RECEIPT: _peer_receipt,
    kinds.KIND_GENERATION: _certificate,
    kinds.KIND_DROP: _drop,
    kinds.KIND_APPOINTMENT: circles.take_appointment,
    kinds.KIND_DISMISSAL: circles.take_dismissal,
    kinds.KIND_PRESENCE: circles.take_presence,
}
SHARED = frozenset(_RULES)
"""The kinds of fact that nodes pass on."""
