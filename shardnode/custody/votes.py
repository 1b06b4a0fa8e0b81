"""What council members ask of a node: the requests that wait for them, and to take their votes."""

from contextlib import suppress

from governance.rules.seeds import votes, wake
from seedwire.crypto import signing
from seedwire.errors import Corrupt, Invalid
from seedwire.v1 import node_pb2 as pb
from seedwire.v1.charter_pb2 import ROLE_CO, Member
from seedwire.v1.holding_pb2 import Wake
from seedwire.v1.signed_pb2 import KIND_VOTE, Fact
from seedwire.v1.wake_pb2 import Inquiry, Vote
from shardnode.custody import apply, circles, findings
from shardnode.custody.queries import wake_status
from shardnode.custody.record import open_record
from shardnode.state.core import Core
from shardnode.state.inquiries import verify_inquiry

_PAGE = 500


class WakeVotes:
    """Answers `Pending` and `Cast`, which are step 3 of "Waking" in docs/protocol.md."""

    def __init__(self, core: Core) -> None:
        self._core = core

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
        record = self._core.store.load(seed_id)
        shown = []
        for request in record.holding.wakes if record else ():
            if record and request.digest == digest:
                case = self._core.case(record.holding, request)
                members = case.charter.members
                entry = pb.PendingWake(
                    status=wake_status(case, request),
                    findings=findings.shown(record.holding, self._core.network),
                    unsure=[m.name for key, m in members.items() if key in case.ballot.unsure],
                )
                if ROLE_CO in member.roles:
                    entry.contact_commitment = record.holding.terms.contact_commitment
                    for note in request.request.contact_notes:
                        if note.member == member.name:
                            entry.contact_note.CopyFrom(note)
                shown.append(entry)
        for named in record.holding.circles if record else ():
            if record and named.digest == digest:
                status = circles.appointment_status(self._core.case(record.holding), named)
                shown.append(pb.PendingWake(status=status))
        return shown

    def cast(self, request: pb.CastRequest) -> pb.CastResponse:
        """Take a timely vote on an open request, an appointment or a finding."""
        core = self._core
        # Who may vote depends on the subject, so that is checked as the vote is taken.
        claimed = signing.parse(Vote, request.vote.body).voter_key
        cast = wake.verify_vote(request.vote, [claimed], core.network)
        vote = cast.body
        expiry = votes.expiry(vote, core.parameters)
        if not votes.is_timely(vote.issued_ms, expiry, core.now().wall, core.parameters):
            raise Invalid("the vote has expired or is dated in the future: check the clock")
        seed_id = core.store.seed_of_request(vote.subject)
        if seed_id is None:
            raise Invalid("no such request is open here")
        with open_record(core, seed_id, essential=True) as record:
            apply.take(record, Fact(kind=KIND_VOTE, signed=request.vote))
            findings.require_in_force(record.holding, cast)
        return pb.CastResponse(edition=core.network.edition)
