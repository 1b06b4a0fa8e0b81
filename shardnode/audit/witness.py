"""Witnessing peers' logs: cosigning only what continues the log that each has shown before."""

from collections.abc import Iterable

from governance.rules.audit import checkpoints
from governance.rules.audit.checkpoints import Checkpoint
from governance.rules.audit.leaves import Event
from seedwire.durations import SECOND
from seedwire.limits import MAX_NODES
from seedwire.net import rpc
from seedwire.net.fanout import Gatherer
from seedwire.v1.audit_pb2 import ConsistencyRequest, CosignRequest, CosignResponse
from shardnode.state.core import Core

HELD = "audit:held:"
CONFLICT = "audit:conflict:"

_MAX_DOUBTS = 4 * MAX_NODES


class Witness:
    def __init__(self, core: Core) -> None:
        self._core = core
        self._doubts: dict[str, Checkpoint] = {}
        """Checkpoints, by their text, that are yet to be compared with the one held of that log."""

    def notes(self, shelf: str, nodes: Iterable[str]) -> list[str]:
        stored = (self._core.db.setting(shelf + name) for name in nodes)
        return [note.decode() for note in stored if note]

    def _held(self, node: str) -> Checkpoint | None:
        return next(iter(checkpoints.genuine(self.notes(HELD, [node]), self._core.network)), None)

    def cosign(self, peer: str, request: CosignRequest) -> CosignResponse:
        core = self._core
        shown = checkpoints.verify(request.checkpoint, core.network, peer)
        with core.db.writing():
            held = self._held(peer)
            if held and not self._may_follow(held, shown, request):
                return CosignResponse(held=held.note)
            if held != shown:
                core.db.set(HELD + peer, shown.note.encode())
        if held and shown.restarts > held.restarts:
            core.alerts.incident(
                "audit_restarted",
                f"the audit log of {peer} lacks entries that it had published, "
                "as after a restore from an old disk",
            )
        witness = checkpoints.witness_key(core.network, core.name)
        return CosignResponse(
            cosignature=witness.sign(core.identity.key, shown.text, core.now().wall // SECOND),
            seen=self.notes(HELD, (name for name in core.peers if name != peer)),
        )

    def _may_follow(self, held: Checkpoint, shown: Checkpoint, request: CosignRequest) -> bool:
        if shown == held or shown.restarts > held.restarts:
            return True
        if request.old_size == held.size and checkpoints.extends(held, shown, request.path):
            return True
        # As likely a late or repeated call as a second log: `compare` finds out which.
        self._doubt(shown)
        return False

    def hear(self, notes: Iterable[str]) -> None:
        """Take in what another witness holds."""
        core = self._core
        known = {
            *self.notes(HELD, core.peers),
            *(each.note for each in self._doubts.copy().values()),
        }
        for checkpoint in checkpoints.genuine((n for n in notes if n not in known), core.network):
            self._doubt(checkpoint)

    def _doubt(self, checkpoint: Checkpoint) -> None:
        if len(self._doubts) < _MAX_DOUBTS:
            self._doubts[checkpoint.text] = checkpoint

    def compare(self) -> None:
        """Have each log prove that what it showed elsewhere, and what it showed here, are one log."""
        core = self._core
        with core.db.locked():
            doubts, self._doubts = self._doubts, {}
        pairs, calls = {}, {}
        for text, other in doubts.items():
            held = self._held(other.node)
            if held is None or held.restarts != other.restarts or held.text == text:
                continue
            if held.size == other.size:
                self._report(other)
            elif core.contacts[other.node].answering:
                old, new = pairs[text] = sorted([held, other], key=lambda each: each.size)
                request = ConsistencyRequest(old_size=old.size, new_size=new.size)
                calls[text] = core.call(other.node, rpc.CONSISTENCY, request)
        for text, answer in Gatherer().gather(calls, lambda _: False).good.items():
            old, new = pairs[text]
            if not checkpoints.extends(old, new, answer.path):
                self._report(doubts[text])

    def _report(self, other: Checkpoint) -> None:
        """Keep the second checkpoint, which every auditor is then shown."""
        core = self._core
        core.alerts.incident(
            f"audit_conflict:{other.node}", f"{other.node} has signed two audit logs that differ"
        )
        kept = checkpoints.genuine(self.notes(CONFLICT, [other.node]), core.network)
        if all(each.restarts < other.restarts for each in kept):
            with core.db.writing():
                core.db.set(CONFLICT + other.node, other.note.encode())
                core.audit.record(Event.LOG_CONFLICT)
