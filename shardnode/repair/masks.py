"""The masks that hide each helper's part in a recovery."""

from seedwire.crypto import boxes, sharing
from seedwire.crypto.secret import Secret
from seedwire.crypto.sharing import Share
from seedwire.durations import MINUTE
from seedwire.errors import Invalid
from seedwire.v1.peer_pb2 import MaskRequest, MaskResponse
from shardnode.state.core import Core

_KEPT_FOR = 10 * MINUTE  # so that no later break-in can unmask an old answer


class Masks:
    """This node's mask for each recovery and peer. All follow from a key that is only in memory."""

    def __init__(self, core: Core) -> None:
        self._core = core
        self._key, self._drawn_at = Secret.random(), core.now().odometer

    def for_peer(self, peer: str, recovery: bytes, slot: int = 1) -> Share:
        random = boxes.derive(self._key, "recovery-mask", recovery, peer.encode())
        return sharing.mask(random.reveal(), slot)

    def serve(self, peer: str, request: MaskRequest) -> MaskResponse:
        """Any peer may have its own mask: that says nothing of a share, or of another's mask."""
        if len(request.recovery) != 32:
            raise Invalid("a recovery's digest has 32 bytes")
        return MaskResponse(mask=self.for_peer(peer, request.recovery).to_bytes())

    def drop_stale(self) -> None:
        """A recovery that this interrupts fails its check, and is tried again."""
        now = self._core.now().odometer
        if now - self._drawn_at > _KEPT_FOR:
            self._key, self._drawn_at = Secret.random(), now
