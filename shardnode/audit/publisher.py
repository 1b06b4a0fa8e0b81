"""Signing checkpoints of this node's log, and collecting its peers' cosignatures."""

from contextlib import suppress

from governance.rules.audit import checkpoints, merkle, signed_notes
from governance.rules.audit.checkpoints import BATCH, Checkpoint
from governance.rules.audit.leaves import Event
from seedwire.errors import Corrupt
from seedwire.net import rpc
from seedwire.net.fanout import Gatherer
from seedwire.v1.audit_pb2 import CosignRequest, CosignResponse
from shardnode.audit.witness import Witness
from shardnode.state.core import Core

NEWEST = "audit:newest"
WITNESSED = "audit:witnessed"
_DUE_AT = "audit:due_at"


def published(core: Core, which: str) -> str:
    """A checkpoint with its cosignatures, or nothing."""
    note: bytes = core.db.setting(which) or b""
    return note.decode()


class Publisher:
    """It has a thread of its own, and holds no lock while it waits: a hung witness stops nothing."""

    def __init__(self, core: Core, witness: Witness) -> None:
        self._core, self._witness = core, witness
        self._gatherer = Gatherer()
        self._held: dict[str, int] = {}
        """The size that each peer holds, as far as we know."""
        self._done: set[str] = set()
        """Peers that need not be shown the newest checkpoint again.

        It is not stored: after a restore from an old disk, the first call shows what was lost.
        """

    def step(self) -> None:
        core = self._core
        if core.now().odometer >= (core.db.setting(_DUE_AT) or 0):
            self._publish()
        for _ in range(2):  # the first call may only find out which size a peer holds
            waiting = [n for n in core.peers if n not in self._done and core.contacts[n].answering]
            if waiting and published(core, NEWEST) and not self._collect(waiting):
                break
        self._witness.compare()

    def _newest(self) -> Checkpoint:
        return checkpoints.verify(published(self._core, NEWEST), self._core.network)

    def _publish(self, restarts: int | None = None) -> None:
        """On a schedule, whatever has happened, and with filler: 0 events look like 15."""
        core, log = self._core, self._core.audit
        if not core.reserve.allows(0):
            return  # what room is left is for statements
        with core.db.writing():
            if restarts is not None:
                log.record(Event.LOG_RESTARTED)
            else:
                restarts = self._newest().restarts if published(core, NEWEST) else 0
            for _ in range(BATCH - log.size % BATCH):
                log.record(Event.FILLER)
            head = checkpoints.sign(
                core.identity.key, core.network, core.name, restarts, log.size, log.root(log.size)
            )
            core.db.set(NEWEST, head.note.encode())
            core.db.set(_DUE_AT, core.now().odometer + core.parameters.checkpoint_every_ms)
        self._done.clear()

    def _collect(self, peers: list[str]) -> bool:
        """Returns whether another round would get further."""
        core, head = self._core, self._newest()
        calls = {}
        for peer in peers:
            old = self._held.get(peer, 0)
            path = merkle.consistency(old, head.size, core.audit.subtree)
            request = CosignRequest(checkpoint=head.note, old_size=old, path=path)
            calls[peer] = core.call(peer, rpc.COSIGN, request)
        answers = self._gatherer.gather(
            calls, lambda so_far: 2 * len(so_far.good) > len(calls)
        ).good
        self._keep(head, answers)
        for answer in answers.values():
            self._witness.hear(answer.seen[: len(core.peers)])
        refusals = {peer: answer for peer, answer in answers.items() if peer not in self._done}
        for peer, answer in refusals.items():
            with suppress(Corrupt):
                held = checkpoints.verify(answer.held, core.network, core.name)
                if self._is_lost(held, head):
                    self._restart(held)
                    return True
                self._held[peer] = held.size if held.restarts == head.restarts else 0
        return bool(refusals)

    def _keep(self, head: Checkpoint, answers: dict[str, CosignResponse]) -> None:
        core, network = self._core, self._core.network
        signed = checkpoints.cosignatures(published(core, NEWEST), core.name, network)
        fresh = {}
        for peer, answer in answers.items():
            with suppress(Corrupt):
                note = signed_notes.Note.parse(head.note + answer.cosignature)
                if signature := checkpoints.witness_key(network, peer).find(note):
                    fresh[peer] = signature
        if not fresh:
            return
        signed |= fresh
        whole = head.note + "".join(
            signed_notes.line(checkpoints.witness_key(network, peer).name, signature)
            for peer, signature in sorted(signed.items())
        )
        with core.db.writing():
            core.db.set(NEWEST, whole.encode())
            if checkpoints.is_witnessed(core.name, signed, network.charter):
                core.db.set(WITNESSED, whole.encode())
        self._held.update(dict.fromkeys(fresh, head.size))
        self._done.update(fresh)

    def _is_lost(self, held: Checkpoint, head: Checkpoint) -> bool:
        """Whether this node once signed a log that its present one does not continue."""
        if held.restarts != head.restarts:
            return held.restarts > head.restarts
        return held.size > head.size or held.root != self._core.audit.root(held.size)

    def _restart(self, lost: Checkpoint) -> None:
        """Go on under the next name. That admits the break for good, and lets peers cosign again."""
        self._core.alerts.incident(
            "audit_restarted",
            f"the audit log of {self._core.name} lacks entries that it had published, "
            "as after a restore from an old disk",
        )
        self._publish(min(lost.restarts + 1, checkpoints.MAX_RESTARTS))
        self._held.clear()
