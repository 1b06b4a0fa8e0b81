"""Vouching for one opening and one release of each epoch, and keeping the open epoch's secret."""

from dataclasses import dataclass

from governance.rules.collective import relays
from seedwire.crypto.secret import Secret
from seedwire.crypto.signing import Verified
from seedwire.errors import Corrupt, Invalid, Refused, Unavailable
from seedwire.v1 import relay_pb2 as pb
from shardnode.state.core import Core

_OPENING = "relay:opening"


@dataclass(frozen=True, repr=False)
class Held:
    opening: Verified[pb.EpochOpening]
    kept: pb.KeptOpening

    @property
    def is_open(self) -> bool:
        return self.kept.HasField("key_slot")


class Witness:
    def __init__(self, core: Core) -> None:
        self._core = core
        self._parsed: tuple[bytes, Held] | None = None

    def held(self) -> Held | None:
        """The latest opening that this node has witnessed, whether or not it has ended."""
        if not (stored := self._core.db.setting(_OPENING)):
            return None
        if (parsed := self._parsed) is None or parsed[0] != stored:
            kept = pb.KeptOpening.FromString(stored)
            opening = self._core.network.from_node(kept.opening.signed, pb.EpochOpening)
            parsed = self._parsed = stored, Held(opening, kept)
        return parsed[1]

    def serves(self, collector: str) -> bool:
        network = self._core.network
        is_named = collector == network.charter.body.programme.collector
        return is_named and self._core.name in relays.of(network)

    def check_collector(self, peer: str) -> None:
        if not self.serves(peer):
            raise Refused("only the collector may ask this, and only of its relays")

    def open_epoch(self, digest: bytes) -> Held:
        held = self.held()
        if not (held and held.is_open and held.opening.digest == digest):
            raise Refused("that epoch is not open here", ["epoch"])
        self.check_collector(held.opening.body.node)
        return held

    def secret(self, held: Held) -> Secret:
        """Call it under the node's lock, since the slot is used again once the epoch ends."""
        return Secret(self._core.db.slots.read(held.kept.key_slot)[:32])

    def opening(self, peer: str, request: pb.WitnessOpeningRequest) -> pb.WitnessOpeningResponse:
        """The collector asks again once it has the testimonies, which hosts then get from here."""
        core = self._core
        self.check_collector(peer)
        opening = core.network.from_node(request.opening.signed, pb.EpochOpening)
        if opening.body.node != peer or len(request.issuer_secret) != 32:
            raise Corrupt("the opening is not the collector's own, or its secret is malformed")
        # Or it could announce a short epoch, and so a short hold.
        if all(each.body.programme != opening.body.programme for each in core.network.charters):
            raise Unavailable("the opening's programme is in no charter that this relay knows")
        testimonies = relays.witnesses(opening.digest, request.opening.testimonies, core.network)
        with core.db.writing():
            held, kept = self.held(), pb.KeptOpening()
            if held and held.opening.digest == opening.digest:
                kept.CopyFrom(held.kept)
                # A collector that has restarted comes with none.
                earlier = relays.witnesses(opening.digest, kept.opening.testimonies, core.network)
                testimonies = earlier | testimonies
            else:
                if held and held.opening.body.node == peer:
                    if held.opening.body.epoch >= opening.body.epoch:
                        return pb.WitnessOpeningResponse(held=held.opening.signed)
                    self._check_pace(held)
                self.end()
                kept.odometer, kept.wall_ms = core.now().odometer, core.now().wall
                kept.key_slot = core.db.slots.fill(b"issuer", request.issuer_secret)
            kept.opening.CopyFrom(
                pb.Witnessed(signed=opening.signed, testimonies=testimonies.values())
            )
            core.db.set(_OPENING, kept.SerializeToString())
        testimony = pb.Testimony(node=core.name, digests=[opening.digest])
        return pb.WitnessOpeningResponse(testimony=core.sign(testimony))

    def _check_pace(self, last: Held) -> None:
        """A close empties the letterbox, so a collector that closed often would undo the hold."""
        now, lengths = self._core.now(), (last.opening.body, self._core.network.charter.body)
        passed = max(now.odometer - last.kept.odometer, now.wall - last.kept.wall_ms)
        length = min(each.programme.epoch_ms for each in lengths)
        if passed < length // 2:
            raise Unavailable("the last epoch began too recently for another to open")

    def end(self) -> None:
        """Take nothing more for the epoch, and destroy its secret."""
        with self._core.db.locked():
            if (held := self.held()) and held.is_open:
                kept = pb.KeptOpening()
                kept.CopyFrom(held.kept)
                kept.ClearField("key_slot")
                with self._core.db.writing(essential=True):
                    self._core.db.slots.free(held.kept.key_slot)
                    self._core.db.set(_OPENING, kept.SerializeToString())

    def release(self, peer: str, request: pb.WitnessReleaseRequest) -> pb.WitnessReleaseResponse:
        """It sees only digests, since the network's mode may forbid showing the figures."""
        core = self._core
        self.check_collector(peer)
        if [len(each) for each in request.digests] != [32, 32]:
            raise Invalid("a release has two digests")
        name, digests = f"relay:release:{peer}:{request.epoch}", b"".join(request.digests)
        with core.db.writing():
            if (earlier := core.db.setting(name)) is None:
                held = self.held()
                if (
                    not held
                    or held.opening.body.node != peer
                    or (request.epoch > held.opening.body.epoch)
                ):
                    raise Unavailable("this relay has yet to hear of that epoch")
                core.db.set(name, digests)
        if earlier not in (None, digests):
            core.alerts.incident("second_release", f"{peer} tried to release an epoch twice")
            raise Refused("this relay has witnessed another release of that epoch")
        testimony = pb.Testimony(node=core.name, digests=request.digests)
        return pb.WitnessReleaseResponse(testimony=core.sign(testimony))
