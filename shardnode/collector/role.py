"""The collector's life: open an epoch, close it when it is due, and serve what it left."""

import threading
from collections.abc import Callable
from contextlib import suppress
from importlib.util import find_spec
from typing import Any

from governance.rules.collective import relays
from governance.rules.council import sentinel
from governance.rules.council.modes import Act
from governance.rules.council.sentinel import Trigger
from seedwire.errors import Invalid, Unavailable
from seedwire.net import rpc
from seedwire.net.rpc import Method
from seedwire.v1.collective_pb2 import Residue, ResidueRequest, ResidueResponse
from shardnode.collector import closing, noise, releases
from shardnode.collector.gathering import Gathering
from shardnode.collector.ledger import Epoch, Ledger
from shardnode.collector.rounds import Rounds
from shardnode.state import variance
from shardnode.state.core import Core

_ROUNDS_A_SLOT = 5


class Collector:
    """Every node has one. It does nothing until the charter names that node."""

    def __init__(self, core: Core) -> None:
        self._core, self.ledger = core, Ledger(core.db)
        self.mechanism: Callable[[float], noise.Mechanism] = noise.Mechanism
        self.for_analysts: dict[Method[Any, Any], Callable[[Any], Any]] = {
            rpc.RESIDUE: self.residue
        }
        self._stepping = threading.Lock()
        self._rounds: Rounds | None = None
        self._next_round = self._began_at = 0

    @property
    def _is_named(self) -> bool:
        return self._core.network.charter.body.programme.collector == self._core.name

    def step(self) -> None:
        with self._stepping:
            self._core.alerts.condition("collector", self._step())

    def _step(self) -> str | None:
        """Returns what is wrong, if anything."""
        core, epoch = self._core, self.ledger.unclosed()
        if not self._is_named:
            if epoch:  # its participants can no longer withdraw, so nothing may come of it
                self._abandon(epoch)
            return None
        if not all(map(find_spec, ("opendp", "voprf"))):
            return "this node is the collector, and needs the `collective` extra"
        if not relays.of(core.network):
            return "every node shares this collector's operator or regime, so none can relay"
        rounds = self._witnessed_rounds()
        epoch, now = rounds.gathering.epoch, core.now().odometer
        slot = relays.slot_ms(epoch.terms.programme.epoch_ms)
        patience = relays.LONGEST_HOLD * slot
        if now >= epoch.closes_at:
            # A relay that is away may hold a withdrawal.
            is_overdue = now >= max(epoch.closes_at, self._began_at) + patience
            if (is_whole := rounds.collect(closing=True)) or is_overdue:
                if is_whole or not rounds.is_put_back:
                    self._close(epoch)
                else:  # it would count a trail whose owner has a receipt for its withdrawal
                    core.alerts.incident(
                        "second_release",
                        "a relay knows of a later state of this disk, and one that is away may "
                        f"hold a withdrawal: epoch {epoch.number} is dropped, and not released",
                    )
                    self._abandon(epoch)
                self._witnessed_rounds()
        elif now >= self._next_round:
            self._next_round = now + slot // _ROUNDS_A_SLOT
            rounds.collect(closing=False)
        if rounds.is_witnessed or now < self._began_at + patience:
            return None
        return f"too few relays witness the epoch, so no one can contribute ({rounds.trouble})"

    def _witnessed_rounds(self) -> Rounds:
        """Those of the open epoch. It opens one if there is none, and asks relays to witness it."""
        core, after = self._core, 0
        while True:
            with core.db.locked():
                if (epoch := self.ledger.unclosed()) is None:
                    with core.db.writing():
                        self.ledger.open(core.network, core.now().odometer, {}, after)
                    continue
            if self._rounds is None:
                self._rounds = Rounds(core, Gathering(core, self.ledger, epoch))
                self._next_round = self._began_at = core.now().odometer
            rounds = self._rounds
            if not rounds.is_witnessed or core.now().odometer >= self._next_round:
                rounds.witness()
            if not (after := rounds.superseded_by):
                return rounds
            core.alerts.incident(
                "second_release",
                f"the relays have witnessed epoch {after}, which this disk does not know: "
                f"epoch {epoch.number} is dropped, and not released",
            )
            self._abandon(epoch)

    def _abandon(self, epoch: Epoch) -> None:
        core, self._rounds = self._core, None
        with core.db.writing(essential=True):
            self.ledger.close(epoch, Residue(node=core.name, epoch=epoch.number))
        self.ledger.sweep()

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
                self.ledger.open(core.network, core.now().odometer, result.weights)
        self._rounds = None  # it has keys that follow from the epoch's
        with suppress(Unavailable):
            self.ledger.sweep()
        with suppress(Unavailable):  # the first analyst's call then asks again
            releases.witnessed(core, residue)

    def residue(self, request: ResidueRequest) -> ResidueResponse:
        """The release that was stored at the close: asking again draws no new noise."""
        core, residue = self._core, self.ledger.residue(request.epoch)
        if not self._is_named:
            raise Invalid("this node is not the collector")
        if residue is None:
            if (current := self.ledger.unclosed()) and 0 < request.epoch < current.number:
                raise Invalid("that epoch was lost with the collector's disk")
            raise Unavailable("that epoch has not closed yet: ask again when it has")
        kept = releases.witnessed(core, residue)
        is_allowed = core.is_ready() and sentinel.allows(
            core.restrictions.triggers(), Act.PUBLISH_RESIDUE
        )
        return ResidueResponse(
            edition=core.network.edition,
            residue=kept.whole if is_allowed else kept.withheld,
            testimonies=kept.testimonies,
        )
