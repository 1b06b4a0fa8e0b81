"""What a holder takes over from t others with its share: their facts, and what time has done to them.

A fact does not say how long ago it came. So a new or restored node would give a guard that was
retired years ago another time-lock in office, and could not check the votes of members who have
left. It takes the word of t holders for these, since one of them is honest.
"""

from collections.abc import Collection, Mapping

from governance.rules.seeds import generations, guards, statements
from seedwire.limits import FIRST_GUARD_STATEMENTS
from seedwire.v1.peer_pb2 import GuardState, HandoverResponse
from seedwire.v1.signed_pb2 import KIND_DISMISSAL, KIND_RECEIPT, KIND_REQUEST
from shardnode.custody import apply
from shardnode.custody.record import OpenRecord
from shardnode.state.core import Core
from shardnode.storage.seeds import Record


def offer(core: Core, record: Record) -> HandoverResponse:
    """All that another holder takes over from this one, but the share. Call under the lock."""
    holding, now = record.holding, core.now().odometer
    return HandoverResponse(
        facts=core.store.facts(record, apply.SHARED - {KIND_RECEIPT}),
        lifted=[each.digest for each in holding.findings if each.lifted],
        guards=[
            GuardState(key=each.key, age_ms=guards.age(each, now), spent=guards.is_spent(each))
            for each in holding.guards
        ],
    )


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
    in_office = {guard.key for guard in record.case().guards}
    ages = [{state.key: state.age_ms for state in each.guards} for each in offers.values()]
    for guard in holding.guards:
        agreed = min(each.get(guard.key, 0) for each in ages)
        guard.earlier_ms += max(agreed - guards.age(guard, now), 0)
    retired = {guard.key for guard in holding.guards} - {each.key for each in record.case().guards}
    if retired and (retired & in_office or not holding.shares):
        _undo_late_words(record, retired, offers)


def _undo_late_words(
    record: OpenRecord, retired: Collection[bytes], offers: Mapping[str, HandoverResponse]
) -> None:
    """Undo what guards did here after they had stopped at the other holders.

    A dismissal that was effective in time is known to one of any t holders. The guards' other
    statements can stay: a hold runs out, a revocation ends with its guard, and Rest loses nothing.
    """
    store, network, holding = record.core.store, record.core.network, record.holding
    theirs = {
        statements.digest_of(fact, network): fact
        for each in offers.values()
        for fact in each.facts
        if fact.kind in (KIND_DISMISSAL, KIND_REQUEST)
    }
    for entry in list(holding.dismissals):
        fact = store.fact(record.stored, entry.digest)
        if fact and fact.signed.signatures[0].key in retired and entry.digest not in theirs:
            store.remove_fact(record.seed_id, entry.digest)
            holding.dismissals.remove(entry)
    # A request that such a word has ended here is still open at the others.
    for digest, fact in theirs.items():
        if fact.kind == KIND_REQUEST and store.fact(record.stored, digest) is None:
            store.remove_fact(record.seed_id, digest)
    for name, each in offers.items():
        apply.merge(record, each.facts, name)
