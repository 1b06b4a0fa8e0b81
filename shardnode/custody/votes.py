"""What council members ask of a node: the requests that wait for them, and to take their votes."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

from governance.rules.seeds import votes, wake
from governance.rules.seeds.circles import NAMES
from governance.rules.seeds.gates import Case
from seedwire.crypto import signing
from seedwire.errors import Corrupt, Invalid
from seedwire.v1 import node_pb2 as pb
from seedwire.v1.charter_pb2 import ROLE_CO, Member
from seedwire.v1.holding_pb2 import Holding, Wake
from seedwire.v1.signed_pb2 import KIND_VOTE, Fact
from seedwire.v1.wake_pb2 import VERDICT_ATTEST, Inquiry, NoteBox, Request, Vote
from shardnode.custody import apply, circles, findings, notes
from shardnode.custody.queries import wake_status
from shardnode.custody.record import open_record
from shardnode.state.core import Core
from shardnode.state.inquiries import verify_inquiry

_PAGE = 500


def _attested_left(case: Case, opened: Wake) -> int:
    """How long until the last attestation that stands expires."""
    standing = case.ballot.attest
    expiries = (
        votes.expiry(each.vote, case.charter.parameters)
        for each in opened.votes
        if each.vote.verdict == VERDICT_ATTEST and each.vote.voter_key in standing
    )
    return max([case.now.wall, *expiries]) - case.now.wall


class WakeVotes:
    """Answers `Pending` and `Cast`, which are step 3 of "Waking" in docs/protocol.md."""

    def __init__(self, core: Core, hear_member: Callable[[bytes, int], None]) -> None:
        self._core, self._hear_member = core, hear_member

    def pending(self, request: pb.PendingRequest) -> pb.PendingResponse:
        """A page of the open requests for a council member, or one request for its kin or heirs."""
        core = self._core
        if request.only:
            return self._for_kin(request)
        members = core.network.charter.members
        member = members[verify_inquiry(core, request.inquiry, members)]
        page = core.store.open_requests(request.after, _PAGE)
        response = pb.PendingResponse(edition=core.network.edition, more=len(page) == _PAGE)
        for digest, seed_id in page:
            with core.db.locked(), suppress(Corrupt):
                response.wakes.extend(self._shown(member, digest, seed_id))
        return response

    def _for_kin(self, request: pb.PendingRequest) -> pb.PendingResponse:
        core = self._core
        asker = verify_inquiry(
            core, request.inquiry, [signing.parse(Inquiry, request.inquiry.body).asker_key]
        )
        response = pb.PendingResponse(edition=core.network.edition)
        with core.db.locked():
            seed_id = core.store.seed_of_request(request.only)
            if record := seed_id and core.store.load(seed_id):
                found, circle = circles.voted_on(record.holding, request.only)
                if isinstance(found, Wake) and asker in circle:
                    response.wakes.add(status=wake_status(core.case(record.holding), found))
        return response

    def _shown(self, member: Member, digest: bytes, seed_id: bytes) -> list[pb.PendingWake]:
        core = self._core
        record = core.store.load(seed_id)
        if record is None:
            return []
        holding = record.holding
        for named in holding.circles:
            if named.digest == digest:
                status = circles.appointment_status(core.case(holding), named)
                found = findings.shown(holding, core.network)
                return [pb.PendingWake(status=status, findings=found)]
        shown = []
        for entry, boxes in self._entries(holding, digest):
            entry.findings.extend(findings.shown(holding, core.network))
            if ROLE_CO in member.roles:
                notes.show(core, record, member.name, entry)
                for note in boxes:
                    if note.member == member.name:
                        entry.contact_note.CopyFrom(note)
            shown.append(entry)
        return shown

    def _entries(
        self, holding: Holding, digest: bytes
    ) -> Iterator[tuple[pb.PendingWake, Sequence[NoteBox]]]:
        """The request or change of note with this digest, and the notes that a request brought."""
        for opened in holding.wakes:
            if opened.digest == digest:
                case = self._core.case(holding, opened)
                members = case.charter.members
                entry = pb.PendingWake(
                    status=wake_status(case, opened, for_member=True),
                    unsure=[m.name for key, m in members.items() if key in case.ballot.unsure],
                    covers=wake.covered(opened.request),
                    attested_left_ms=_attested_left(case, opened),
                )
                yield entry, opened.request.contact_notes
        for ended in holding.ended:
            if ended.digest == digest:
                request = Request.FromString(ended.request)
                path = NAMES.get(request.circle, "council")
                status = pb.WakeStatus(request=digest, path=path, shut=["consent"])
                entry = pb.PendingWake(status=status, ended=True, covers=wake.covered(request))
                yield entry, request.contact_notes
        for change in holding.notes:
            if change.digest == digest:
                yield pb.PendingWake(status=notes.status(self._core.case(holding), change)), ()

    def cast(self, request: pb.CastRequest) -> pb.CastResponse:
        """Take a timely vote on a request, an appointment, a change of note or a finding."""
        core = self._core
        # Who may vote depends on the subject, so that is checked as the vote is taken.
        claimed = signing.parse(Vote, request.vote.body).voter_key
        cast = wake.verify_vote(request.vote, [claimed], core.network)
        vote = cast.body
        expiry = votes.expiry(vote, core.parameters)
        if not votes.is_timely(vote.issued_ms, expiry, core.now().wall, core.parameters):
            raise Invalid("the vote has expired or is dated in the future: check the clock")
        # Anyone else could guess at a finding's digest, and tell from the error that it exists.
        is_member = cast.signer in core.network.charter.members
        if is_member:  # a node that does not hold the seed is sent the vote too
            self._hear_member(cast.signer, vote.issued_ms)
        seed_id = core.store.seed_of_request(vote.subject, for_member=is_member)
        if seed_id is None:
            raise Invalid("no such request is open here")
        with open_record(core, seed_id, essential=True) as record:
            if not findings.make_late(record, cast):
                apply.take(record, Fact(kind=KIND_VOTE, signed=request.vote))
            findings.require_in_force(record.holding, cast)
        return pb.CastResponse(edition=core.network.edition)
