"""A seed's findings of coercion at one node: making them, taking them from peers, showing them."""

from governance.rules.network.directory import Network
from governance.rules.seeds import findings
from seedwire.crypto.signing import Verified
from seedwire.errors import Invalid
from seedwire.v1.holding_pb2 import Appointed, HeldFinding, HeldNote, Holding, Wake
from seedwire.v1.node_pb2 import FindingStatus
from seedwire.v1.signed_pb2 import Signed
from seedwire.v1.wake_pb2 import (
    VERDICT_APPROVE,
    VERDICT_ATTEST,
    VERDICT_DECLINE,
    VERDICT_LIFT,
    CoercionFinding,
    Vote,
)
from shardnode.custody.record import OpenRecord


def make(record: OpenRecord) -> None:
    """Turn each Ombud's decline of an open request into a finding, which outlasts the request."""
    core = record.core
    ombuds = {member.signing_key for member in core.network.charter.ombuds}
    holding = record.holding
    subjects: list[Wake | Appointed | HeldNote] = [*holding.wakes, *holding.circles, *holding.notes]
    for subject in subjects:
        for cast in subject.votes:
            vote = cast.vote
            if (
                vote.verdict == VERDICT_DECLINE
                and vote.voter_key in ombuds
                and not findings.covering(record.holding, vote, cast.digest)
            ):
                request = core.store.fact(record.stored, subject.digest)
                decline = core.store.fact(record.stored, cast.digest)
                if request and decline:  # or else one is damaged, and the scrub fetches it again
                    body = CoercionFinding(
                        node=core.name, decline=decline.signed, request=request.signed.body
                    )
                    take(record, core.sign(body))


def make_late(record: OpenRecord, vote: Verified[Vote]) -> bool:
    """Make a finding of a request that has ended, so that revoking it in haste is no escape.

    Returns False if the vote is about something else.
    """
    core = record.core
    for ended in record.holding.ended:
        if ended.digest == vote.body.subject:
            is_ombud = any(vote.signer == each.signing_key for each in core.network.charter.ombuds)
            if not (is_ombud and vote.body.verdict == VERDICT_DECLINE):
                raise Invalid("no such request is open here")
            body = CoercionFinding(node=core.name, decline=vote.signed, request=ended.request)
            take(record, core.sign(body))
            return True
    return False


def is_unlogged(record: OpenRecord, vote: Vote, *, on_change: bool) -> bool:
    """Whether a vote on a request or a finding is left out of the audit log.

    The stubs of a seed's events show their places in the log, so its owner can count the leaves
    between two holds. No leaf may come of a finding, or of a vote that one outweighs.
    """
    if vote.verdict == VERDICT_LIFT or (on_change and findings.standing(record.holding)):
        return True
    if all(vote.voter_key != each.signing_key for each in record.core.network.charter.ombuds):
        return False
    if vote.verdict == VERDICT_ATTEST:
        return bool(findings.standing(record.holding))
    return vote.verdict != VERDICT_APPROVE


def take(record: OpenRecord, signed: Signed) -> None:
    """Apply a finding. It replaces an earlier one by the same Ombud, and the votes to lift that."""
    core, holding = record.core, record.holding
    finding, decline = findings.verify(signed, record.seed_id, core.network)
    place = b"finding/" + decline.signer
    if known := findings.covering(holding, decline.body, decline.digest):
        if known.digest == decline.digest and not core.store.facts_at(record.stored, place):
            record.keep(finding, place)  # our own copy was damaged
        return
    for earlier in list(holding.findings):
        if earlier.decline.voter_key == decline.signer:
            for cast in earlier.votes:
                core.store.remove_fact(record.seed_id, cast.digest)
            holding.findings.remove(earlier)
    holding.findings.append(HeldFinding(decline=decline.body, digest=decline.digest))
    record.keep(finding, place)
    core.db.after_commit(core.hurry)


def require_in_force(holding: Holding, vote: Verified[Vote]) -> None:
    """Raise if a decline is no later than a finding that was lifted, and so would bind nothing."""
    if vote.body.verdict == VERDICT_DECLINE:
        finding = findings.covering(holding, vote.body, vote.digest)
        if finding and finding.lifted:
            raise Invalid("the decline is no later than one that was lifted: check the clock")


def shown(holding: Holding, network: Network) -> list[FindingStatus]:
    """The findings that stand. They are for the council alone, and no part of a seed's status."""
    names = {key: member.name for key, member in network.members_ever.items()}
    return [
        FindingStatus(
            finding=each.digest,
            found_by=names[each.decline.voter_key],
            lift_votes=[names[cast.vote.voter_key] for cast in each.votes],
            found_ms=each.decline.issued_ms,
        )
        for each in findings.standing(holding)
    ]
