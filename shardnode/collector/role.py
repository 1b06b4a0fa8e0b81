"""The collector's life: open an epoch, close it when it is due, and serve what it left."""

from collections.abc import Callable
from contextlib import suppress
from importlib.util import find_spec
from typing import Any

from governance.rules.council import sentinel
from governance.rules.council.modes import Act
from governance.rules.council.sentinel import Trigger
from seedwire.errors import Invalid, Unavailable
from seedwire.net import rpc
from seedwire.net.rpc import Method
from seedwire.v1.collective_pb2 import Residue, ResidueRequest, ResidueResponse
from shardnode.collector import closing, noise
from shardnode.collector.gathering import Gathering
from shardnode.collector.ledger import Epoch, Ledger
from shardnode.state import variance
from shardnode.state.core import Core


class Collector:
    """Every node has one. It does nothing until the charter names that node."""

    def __init__(self, core: Core) -> None:
        self._core, self.ledger = core, Ledger(core.db)
        self.mechanism: Callable[[float], noise.Mechanism] = noise.Mechanism
        gathering = Gathering(core, self.ledger)
        self.for_analysts: dict[Method[Any, Any], Callable[[Any], Any]] = {
            rpc.RESIDUE: self.residue
        }
        self.methods: dict[Method[Any, Any], Callable[[Any], Any]] = {
            **self.for_analysts,
            rpc.CALL: gathering.call,
            rpc.ISSUE: gathering.issue,
            rpc.CONTRIBUTE: gathering.contribute,
        }

    @property
    def _is_named(self) -> bool:
        return self._core.network.charter.body.programme.collector == self._core.name

    def step(self) -> None:
        core, epoch = self._core, self.ledger.unclosed()
        if not self._is_named:
            if epoch:  # its participants can no longer withdraw, so nothing may come of it
                with core.db.writing(essential=True):
                    self.ledger.close(epoch, Residue(node=core.name, epoch=epoch.number))
                self.ledger.sweep()
            return
        is_equipped = all(map(find_spec, ("opendp", "voprf")))
        lack = "this node is the collector, and needs the `collective` extra"
        core.alerts.condition("collector", None if is_equipped else lack)
        if is_equipped and epoch is None:
            with core.db.writing():
                if self.ledger.unclosed() is None:
                    self.ledger.open(core.network.charter.body, core.now().odometer, {})
        elif is_equipped and epoch and core.now().odometer >= epoch.closes_at:
            self._close(epoch)

    def _close(self, epoch: Epoch) -> None:
        core = self._core
        with core.db.writing(essential=True):
            core.time.save()  # so that no restart can open the epoch again while we count it
        result = closing.close(self.ledger, epoch, core.parameters, self.mechanism)
        if not result.resists:
            with core.db.locked():
                core.restrictions.raise_alarm(Trigger.RECONSTRUCTION_RISK)
        residue = Residue(
            node=core.name,
            epoch=epoch.number,
            epsilon_max=result.epsilon_max,
            findings=result.findings,
        )
        with core.db.writing(essential=True):
            if self.ledger.close(epoch, residue):
                variance.note_epoch(core, result.findings)
                self.ledger.open(core.network.charter.body, core.now().odometer, result.weights)
        with suppress(Unavailable):
            self.ledger.sweep()

    def residue(self, request: ResidueRequest) -> ResidueResponse:
        """The release that was stored at the close: asking again draws no new noise."""
        core, residue = self._core, self.ledger.residue(request.epoch)
        if not self._is_named:
            raise Invalid("this node is not the collector")
        if residue is None:
            raise Unavailable("that epoch has not closed yet: ask again when it has")
        if not (
            core.is_ready() and sentinel.allows(core.restrictions.triggers(), Act.PUBLISH_RESIDUE)
        ):
            for finding in residue.findings:
                finding.withheld = finding.withheld or "mode"
                finding.ClearField("figures")
        return ResidueResponse(edition=core.network.edition, residue=core.sign(residue))
