"""What a holder takes over from t others with its share: their facts, and what time has done to them.

A fact does not say how long ago it came. So a new or restored node would give a guard that was
retired years ago another time-lock in office, and could not check the votes of members who have
left. It takes the word of t holders for these, since one of them is honest. Where they differ,
it goes by the dates of t nodes' receipts, for the same reason.
"""

from collections.abc import Iterator, Mapping, Sequence

from governance.rules.seeds import generations, guards, notes, statements
from seedwire.crypto import signing
from seedwire.limits import FIRST_GUARD_STATEMENTS
from seedwire.v1.holding_pb2 import Guard
from seedwire.v1.peer_pb2 import GuardState, HandoverResponse
from seedwire.v1.signed_pb2 import KIND_DISMISSAL, KIND_RECEIPT, KIND_REQUEST, KIND_RETIREMENT, Fact
from seedwire.v1.statement_pb2 import Receipt, Retirement
from shardnode.custody import apply
from shardnode.custody.record import OpenRecord, receipt_place
from shardnode.state.core import Core
from shardnode.storage.seeds import Record

_DATED = 8  # retirements, and likewise dismissals, whose receipts a handover has room for


def offer(core: Core, record: Record) -> HandoverResponse:
    """All that another holder takes over from this one, but the share. Call under the lock."""
    holding, now = record.holding, core.now().odometer
    return HandoverResponse(
        facts=[*core.store.facts(record, apply.SHARED - {KIND_RECEIPT}), *_dates(core, record)],
        lifted=[each.digest for each in holding.findings if each.lifted],
        note_change=change.digest if (change := notes.in_force(holding)) else b"",
        guards=[
            GuardState(key=each.key, age_ms=guards.age(each, now), spent=guards.is_spent(each))
            for each in holding.guards
        ],
    )


def _dates(core: Core, record: Record) -> Iterator[Fact]:
    """The receipts of the latest retirements, and of the first dismissals that still count."""
    retirements = core.store.facts(record, [KIND_RETIREMENT])[-_DATED:]
    superseded = {digest for entry in record.holding.circles for digest in entry.supersedes}
    dismissals = [e.digest for e in record.holding.dismissals if e.digest not in superseded]
    for digest in (
        *(statements.digest_of(fact, core.network) for fact in retirements),
        *dismissals[:_DATED],
    ):
        yield from core.store.facts_at(record, receipt_place(digest))


def _taken_by(record: OpenRecord, statement: bytes) -> float:
    """The date by which t nodes, and so an honest one, had a statement. Infinite if fewer have."""
    receipts = record.core.store.facts_at(record.stored, receipt_place(statement))
    dates = sorted(signing.parse(Receipt, each.signed.body).wall_ms for each in receipts)
    threshold = record.holding.terms.threshold
    return dates[threshold - 1] if len(dates) >= threshold else float("inf")


def _agreed_age(record: OpenRecord, guard: Guard, reported: Sequence[int]) -> int:
    """The least age that any holder reports, or a greater one as far as the receipts bear it out."""
    core, least, most = record.core, min(reported), max(reported)
    if least == most or not core.trusts_clock():
        return least
    dates = [
        _taken_by(record, statements.digest_of(fact, core.network))
        for fact in core.store.facts(record.stored, [KIND_RETIREMENT])
        if signing.parse(Retirement, fact.signed.body).guard_key == guard.key
    ]
    return int(max(least, min(most, core.now().wall - min(dates)))) if dates else least


def take(record: OpenRecord, offers: Mapping[str, HandoverResponse]) -> None:
    """Take the facts that any of these holders has, and the rest only if t of them all agree."""
    now = record.core.now().odometer
    found = record.found
    if found and found.is_kept and not generations.held_by(found.holding, record.core.name):
        # One peer may have told this node of a retirement long ago, and not of the old guard's
        # Harm Spike. So it takes that guard's word again, as a node that knew nothing would.
        for guard in record.holding.guards:
            guard.named_at, guard.earlier_ms = now, 0
    for name, each in offers.items():
        apply.merge(record, each.facts, name)
    holding = record.holding
    for guard in holding.guards:
        # A spent guard's last spike may be unrecorded, and the Rest for it must follow the seed. So
        # one holder's word is enough, once the statements bear it out. Release 0.1.0 lists no guards.
        guard.spent_before |= guard.statements >= FIRST_GUARD_STATEMENTS and any(
            not each.guards or any(s.key == guard.key and s.spent for s in each.guards)
            for each in offers.values()
        )
    if len(offers) < holding.terms.threshold:
        return
    for finding in holding.findings:
        finding.lifted |= all(finding.digest in each.lifted for each in offers.values())
    for change in holding.notes:
        change.approved |= all(change.digest == each.note_change for each in offers.values())
    in_office = {guard.key for guard in record.case().guards}
    ages = [{state.key: state.age_ms for state in each.guards} for each in offers.values()]
    for guard in holding.guards:
        agreed = _agreed_age(record, guard, [each.get(guard.key, 0) for each in ages])
        guard.earlier_ms += max(agreed - guards.age(guard, now), 0)
    retired = {guard.key for guard in holding.guards} - {each.key for each in record.case().guards}
    if retired and (retired & in_office or not holding.shares):
        _undo_late_words(record, offers)


def _stopped_on(record: OpenRecord) -> dict[bytes, int]:
    """For each guard that has stopped, the latest date on which it may have."""
    case, named = record.case(), record.holding.guards
    stopped = {}
    for guard in named:
        later = (each for each in named[1:] if each.epoch > guard.epoch)
        age = max((guards.age(each, case.now.odometer) for each in later), default=-1)
        if age >= case.time_lock:
            stopped[guard.key] = case.now.wall - age + case.time_lock
    return stopped


def _undo_late_words(record: OpenRecord, offers: Mapping[str, HandoverResponse]) -> None:
    """Undo what guards did here after they had stopped at the other holders.

    A dismissal stays if all t holders have it, or t receipts show that it came in time. The guards'
    other statements can stay: a hold runs out, a revocation ends with its guard, and Rest loses
    nothing.
    """
    store, network, holding = record.core.store, record.core.network, record.holding
    theirs = [
        {
            statements.digest_of(fact, network): fact
            for fact in each.facts
            if fact.kind in (KIND_DISMISSAL, KIND_REQUEST)
        }
        for each in offers.values()
    ]
    stopped, tolerance = _stopped_on(record), record.core.parameters.clock_tolerance_ms
    for entry in list(holding.dismissals):
        fact = store.fact(record.stored, entry.digest)
        until = stopped.get(fact.signed.signatures[0].key) if fact else None
        if (
            until is not None
            and any(entry.digest not in each for each in theirs)
            and _taken_by(record, entry.digest) > until + tolerance
        ):
            store.remove_fact(record.seed_id, entry.digest)
            store.remove_facts_at(record.seed_id, receipt_place(entry.digest))
            holding.dismissals.remove(entry)
    # A request that such a word has ended here is still open at the others.
    for digest, fact in (pair for each in theirs for pair in each.items()):
        if fact.kind == KIND_REQUEST and store.fact(record.stored, digest) is None:
            store.remove_fact(record.seed_id, digest)
    for name, each in offers.items():
        apply.merge(record, each.facts, name)
