"""The relay's methods and its upkeep."""

from collections.abc import Callable
from functools import cached_property
from importlib.util import find_spec
from typing import Any

from governance.rules.collective import relays
from seedwire.errors import Unavailable
from seedwire.net import rpc
from seedwire.net.rpc import Method
from seedwire.v1 import relay_pb2 as pb
from shardnode.relay.issuing import Issuing
from shardnode.relay.letterbox import Letterbox
from shardnode.relay.witness import Witness
from shardnode.state.core import Core

_LACK = "this node is a relay for collective signals, and needs the `collective` extra"


class Relay:
    """Every node has one. It does nothing unless the charter makes that node a relay."""

    def __init__(self, core: Core) -> None:
        self._core, self._witness = core, Witness(core)
        self.letterbox = Letterbox(core, self._witness)
        self._issuing = Issuing(core, self._witness)
        self.public: dict[Method[Any, Any], Callable[[Any], Any]] = {
            rpc.EPOCH: self._epoch,
            rpc.FORWARD: self._issuing.forward,
            rpc.POST: self.letterbox.post,
            rpc.REDEEM: self.letterbox.redeem,
        }
        self.for_peers: dict[Method[Any, Any], Callable[[str, Any], Any]] = {
            rpc.WITNESS_OPENING: self._opening,
            rpc.WITNESS_RELEASE: self._witness.release,
            rpc.COLLECT: self.letterbox.collect,
            rpc.ISSUE: self._issuing.issue,
        }

    @cached_property
    def _can_issue(self) -> bool:
        return find_spec("voprf") is not None

    def _opening(self, peer: str, request: pb.WitnessOpeningRequest) -> pb.WitnessOpeningResponse:
        if not self._can_issue:
            raise Unavailable(_LACK)
        return self._witness.opening(peer, request)

    def _epoch(self, _: pb.EpochRequest) -> pb.EpochResponse:
        """Anyone may ask, and need not say who they are, so no one can be given keys of their own."""
        core, held = self._core, self._witness.held()
        response = pb.EpochResponse(edition=core.network.edition, wall_ms=core.now().wall)
        if held and held.is_open and self._witness.serves(held.opening.body.node):
            response.opening.CopyFrom(held.kept.opening)
        return response

    def step(self) -> None:
        core = self._core
        is_lacking = core.name in relays.of(core.network) and not self._can_issue
        core.alerts.condition("relay", _LACK if is_lacking else None)
        with core.db.locked():
            if (held := self._witness.held()) and not self._witness.serves(held.opening.body.node):
                self._witness.end()
        self._issuing.sweep()
        self.letterbox.sweep()
