"""The calls about a seed that change nothing: finding it, its status and a proof of dormancy."""

from governance.rules.seeds import circles, dormancy, gates, generations, retention
from governance.rules.seeds.gates import Case
from seedwire.crypto import sharing
from seedwire.errors import Corrupt, Invalid, Unavailable
from seedwire.limits import MAX_TAGS
from seedwire.v1 import node_pb2 as pb
from seedwire.v1 import signed_pb2 as kinds
from seedwire.v1.holding_pb2 import Wake
from seedwire.v1.seed_pb2 import DormancyProof
from shardnode.custody import notes
from shardnode.custody.record import current_share, kept, read_share, standing_of
from shardnode.state.core import Core
from shardnode.storage.seeds import Record

_IN_STATUS = [
    kinds.KIND_DEED,
    kinds.KIND_GENERATION,
    kinds.KIND_REQUEST,
    kinds.KIND_RETIREMENT,
    kinds.KIND_ERASURE,
    kinds.KIND_APPOINTMENT,
    kinds.KIND_DISMISSAL,
]


def wake_status(case: Case, wake: Wake, *, for_member: bool = False) -> pb.WakeStatus:
    """One request as this node sees it: its shut gates, its timers and who has voted.

    Only a member is told who on the council has attested or declined. An attestation beside a shut
    gate would give a finding away as surely as the decline itself.
    """
    case = Case(case.charter, case.holding, case.now, case.conditions, wake)

    path = circles.NAMES.get(wake.request.circle, "council")
    circle = circles.keys_of(circles.plan_of(wake.request))
    voters = {key: f"{path} #{number}" for number, key in enumerate(circle, 1)}
    voters |= {key: member.name for key, member in case.charter.members.items()}

    hidden = set() if for_member else set(case.charter.members)

    def names(keys: set[bytes]) -> list[str]:
        return [name for key, name in voters.items() if key in keys]

    return pb.WakeStatus(
        request=wake.digest,
        path=path,
        shut=gates.shut(case),
        lock_left_ms=max(case.unlocks_at(wake) - case.now.odometer, 0),
        window_left_ms=max(case.closes_at(wake) - case.now.odometer, 0),
        approved_by=names(case.ballot.approve),
        attested_by=names(case.ballot.attest - hidden),
        declined_by=names(case.declining - hidden),
    )


class SeedQueries:
    """Answers `Find`, `Status` and `Prove`. Knowing a tag or a seed's id is enough to ask."""

    def __init__(self, core: Core) -> None:
        self._core = core

    def find(self, request: pb.FindRequest) -> pb.FindResponse:
        """The ids of the seeds that are stored under these tags."""
        if len(request.tags) > MAX_TAGS:
            raise Invalid(f"ask for at most {MAX_TAGS} tags at once")
        found = [
            pb.Found(tag=tag, seed_id=seed_id)
            for tag in request.tags
            for seed_id in self._core.store.find(tag, request.skip)
        ]
        return pb.FindResponse(edition=self._core.network.edition, found=found)

    def status(self, request: pb.StatusRequest) -> pb.StatusResponse:
        """A seed's signed facts, and this node's unsigned view of its gates and timers."""
        core = self._core
        response = pb.StatusResponse(edition=core.network.edition, mode=core.mode())
        with core.db.locked():
            record = self._load(request.seed_id)
            if record is None:
                return response
            wanted = (
                [*_IN_STATUS, kinds.KIND_REVOCATION] if request.with_revocations else _IN_STATUS
            )
            response.facts.extend(core.store.facts(record, wanted))
            response.standing = standing_of(record, core.name)
            response.released = record.holding.released
            response.released_before = record.holding.opened_before
            response.released_to.extend(record.holding.released_to)
            if record.is_kept:
                self._describe(record, response)
                if request.with_revocations and (change := notes.change_in_force(core, record)):
                    response.note_change.CopyFrom(change)
        return response

    def _load(self, seed_id: bytes) -> Record | None:
        try:
            return self._core.store.load(seed_id)
        except Corrupt:
            self._core.damaged.add(seed_id)
            raise

    def _describe(self, record: Record, response: pb.StatusResponse) -> None:
        holding = record.holding
        case = self._core.case(holding)
        if current_share(holding):
            response.holds_order = holding.generation.roster.order
        response.holds_partial.extend(
            each.generation.roster.order
            for each in holding.partials
            if current_share(holding, each.generation)
        )
        if renewal := holding.retention.renewal:
            response.facts.extend(self._core.store.facts_at(record, renewal))
        response.resting = holding.retention.paused
        response.retention_left_ms = retention.left(holding.retention, case.now)
        response.spikes.extend(retention.spikes(holding))
        response.unused_requests.extend(holding.unused_requests)
        response.note_changes.extend(each.digest for each in holding.notes)
        response.hold_left_ms = case.hold_left
        response.silent_ms = max(case.now.odometer - holding.alive_at, 0)
        response.shut.extend(gates.shut(case))
        response.wakes.extend(
            wake_status(case, wake)
            for wake in holding.wakes
            if case.now.odometer < case.closes_at(wake)
        )

    def prove(self, request: pb.ProveRequest) -> pb.ProveResponse:
        """Prove that this node still has its share, and say whether one was ever released."""
        core = self._core
        if len(request.nonce) not in dormancy.NONCE_SIZES:
            raise Invalid("a nonce has 16 to 64 bytes")
        with core.db.locked():
            record = kept(self._load(request.seed_id))
            holding, generation = record.holding, generations.named(record.holding, request.order)
            if not core.is_current(generation.roster):
                raise Unavailable("this node has not caught up with its peers: try again")
            share = read_share(core, record, generation)
        context = dormancy.proof_context(generation, core.name, request.nonce)
        proof = DormancyProof(
            seed_id=record.seed_id,
            node=core.name,
            order=generation.roster.order,
            nonce=request.nonce,
            proof=sharing.prove(share, tuple(generation.commitments), context),
            opened=holding.released or holding.opened_before,
            wall_ms=core.now().wall,
            others=dormancy.other_rosters(holding, generation),
        )
        return pb.ProveResponse(proof=core.sign(proof))
