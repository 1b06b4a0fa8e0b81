"""What a node tells of its log: to auditors, to participants, to peers and to the Privacy Council."""

from governance.rules.audit import checkpoints, inspection, leaves, merkle
from governance.rules.audit.leaves import Event
from seedwire.crypto import boxes
from seedwire.durations import DAY
from seedwire.errors import Invalid, Refused
from seedwire.v1 import audit_pb2 as pb
from seedwire.v1.charter_pb2 import ROLE_PC
from shardnode.audit import publisher, witness
from shardnode.audit.publisher import NEWEST, WITNESSED
from shardnode.custody import audit_stubs
from shardnode.state.core import Core
from shardnode.state.inquiries import verify_inquiry

_PAGE = 200
_EARLY = DAY // 2


class AuditQueries:
    def __init__(self, core: Core, peers_logs: witness.Witness) -> None:
        self._core, self._witness = core, peers_logs

    def _published(self, which: str) -> tuple[str, int]:
        note = publisher.published(self._core, which)
        return note, checkpoints.verify(note, self._core.network).size if note else 0

    def _path(self, old: int, new: int, published: int) -> bytes:
        """Only between sizes that a checkpoint could have, so no path gives one leaf's hash."""
        if old % checkpoints.BATCH or new % checkpoints.BATCH:
            raise Invalid(f"the size of a checkpoint is a multiple of {checkpoints.BATCH}")
        return merkle.consistency(old, new, self._core.audit.subtree) if new <= published else b""

    def audit(self, request: pb.AuditRequest) -> pb.AuditResponse:
        core = self._core
        if len(request.sizes) != inspection.SIZES_ASKED:
            raise Invalid(f"an audit query names exactly {inspection.SIZES_ASKED} sizes")
        with core.db.writing():
            answer = self._spend()
            if not answer.retry_in_ms:
                answer.checkpoint, size = self._published(NEWEST)
                answer.witnessed = publisher.published(core, WITNESSED)
                answer.paths.extend(self._path(old, size, size) for old in request.sizes)
                answer.seen.extend(self._witness.notes(witness.HELD, core.peers))
                answer.seen.extend(self._witness.notes(witness.CONFLICT, core.peers))
                answer.parameters = core.audit.parameters
                answer.parameters_logged.extend(core.audit.parameters_logged(64))
        return pb.AuditResponse(
            padded=boxes.pad(answer.SerializeToString(), inspection.ANSWER_SIZE)
        )

    def _spend(self) -> pb.AuditAnswer:
        """One budget for all who ask, since an auditor could take any number of names."""
        core, budget = self._core, self._core.parameters.metadata_budget_daily
        now = core.now().odometer
        began, spent = core.db.setting("audit:day"), core.db.setting("audit:spent")
        if began is None or now - began >= DAY:
            began, spent = now, 0
        if spent >= budget:
            return pb.AuditAnswer(retry_in_ms=began + DAY - now)
        core.db.set("audit:day", began)
        core.db.set("audit:spent", spent + 1)
        if spent + 1 == budget and now - began < _EARLY:
            core.audit.record(Event.BUDGET_SPENT)
            message = f"the day's {budget} audit queries to {core.name} were used in under 12 hours"
            core.db.after_commit(lambda: core.alerts.incident("audit_budget", message))
        return pb.AuditAnswer(queries_left=budget - spent - 1)

    def consistency(self, _peer: str, request: pb.ConsistencyRequest) -> pb.ConsistencyResponse:
        _, published = self._published(NEWEST)
        return pb.ConsistencyResponse(
            path=self._path(request.old_size, request.new_size, published)
        )

    def stubs(self, request: pb.StubsRequest) -> pb.StubsResponse:
        if request.event not in leaves.OF_SEEDS:
            raise Invalid("that is not an event of a seed")
        return pb.StubsResponse(
            boxes=audit_stubs.kept(self._core, request.seed_id, Event(request.event))
        )

    def inclusion(self, request: pb.InclusionRequest) -> pb.InclusionResponse:
        """A wrong leaf and one that is not yet published get the same answer."""
        log = self._core.audit
        note, size = self._published(WITNESSED)
        if request.index >= size or log.subtree(0, request.index) != merkle.leaf_hash(request.leaf):
            return pb.InclusionResponse()
        path = merkle.inclusion(request.index, size, log.subtree)
        return pb.InclusionResponse(checkpoint=note, path=path)

    def confidences(self, request: pb.ConfidencesRequest) -> pb.ConfidencesResponse:
        core = self._core
        members = core.network.charter.members
        asker = verify_inquiry(core, request.inquiry, members)
        if ROLE_PC not in members[asker].roles:
            raise Refused("only the Privacy Council may read these entries")
        page = core.audit.confidences(asker, request.first, _PAGE)
        following = page[-1][0] + 1 if len(page) == _PAGE else 0
        return pb.ConfidencesResponse(boxes=[box for _, box in page], next=following)
