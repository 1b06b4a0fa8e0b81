"""A host's line to the relays. One that fails is replaced by another, and never by the collector."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from governance.rules.collective import relays
from seed.home.host import Host
from seedwire.crypto import boxes
from seedwire.crypto.secret import Secret
from seedwire.crypto.signing import Verified
from seedwire.errors import DeepSeedError, Invalid, Refused, Unavailable
from seedwire.net import rpc
from seedwire.net.channels import Unreachable
from seedwire.net.fanout import Answers
from seedwire.net.rpc import Method, Q, R
from seedwire.v1.programme_pb2 import Programme
from seedwire.v1.relay_pb2 import EpochOpening, EpochRequest, EpochResponse

T = TypeVar("T")


@dataclass(frozen=True)
class OpenEpoch:
    opening: Verified[EpochOpening]
    relay: str
    wall: int
    """What the clock of that relay showed."""


class Line:
    """For one act."""

    def __init__(self, host: Host) -> None:
        self.host, self.relay = host, ""
        """The relay that last did what was asked."""
        self.silent: set[str] = set()
        """Those that gave no word of a letter, and are not asked about another."""
        self._passed_over: set[str] = set()

    def order(self) -> list[str]:
        """A person always starts at the same relay, so the others seldom see their address."""
        secret = Secret(self.host.keyring.finder_keys[0])

        def rank(name: str) -> tuple[bool, bool, bytes]:
            lot = boxes.derive(secret, "relay", name.encode()).reveal()
            return name != self.relay, name in self._passed_over, lot

        return sorted(relays.of(self.host.network), key=rank)

    def prefer(self, relay: str) -> None:
        if relay not in self._passed_over:
            self.relay = relay

    def pass_over(self, relay: str) -> None:
        """For one that may answer, but gets nothing done. It comes last from now on."""
        self._passed_over.add(relay)
        if self.relay == relay:
            self.relay = ""

    def through(self, act: Callable[[str], T]) -> T:
        """The result of `act` at the first relay where it does not fail."""
        tried, nodes = Answers[T](), self.host.nodes
        for is_last in False, True:
            # Again after each, which may have told of a newer charter.
            while name := next((n for n in self.order() if n not in tried.failed), ""):
                try:
                    result, self.relay = act(name), name
                except DeepSeedError as error:
                    tried.failed[name] = error
                else:
                    return result
            if is_last or tried.refusals or not nodes.probe(tried.failed):
                break
            tried.failed.clear()
        errors = list(tried.failed.values())
        if errors and all(isinstance(each, Refused) for each in errors):
            raise errors[0]
        why = tried.why() or "every node shares the collector's operator or regime"
        raise Unavailable(f"no relay can reach the collector ({why}). Try again later")

    def call(self, relay: str, method: Method[Q, R], request: Q) -> R:
        return self.host.nodes.call(relay, method, request).result()

    def news(self, relay: str) -> EpochResponse:
        response = self.call(relay, rpc.EPOCH, EpochRequest())
        self.host.nodes.catch_up({relay: response.edition})
        if relay not in relays.of(self.host.network):
            raise Unreachable("no longer a relay")
        return response

    def programme(self) -> Programme:
        """The charter's, as fresh as a relay has it. It is empty if the network gathers nothing."""
        host = self.host
        if not host.network.charter.body.programme.topics:
            host.nodes.refresh()
        else:
            try:
                self.through(self.news)
            except Unavailable:
                if host.network.charter.body.programme.topics:
                    raise
        return host.network.charter.body.programme

    def epoch(self, is_wanted: Callable[[EpochOpening], bool] = lambda _: True) -> OpenEpoch:
        def fetch(relay: str) -> OpenEpoch:
            response = self.news(relay)
            shown = response.opening
            if response.HasField("opening"):
                network = self.host.network
                opening = relays.verify_witnessed(
                    shown.signed, EpochOpening, shown.testimonies, network
                )
                if is_wanted(opening.body):
                    return OpenEpoch(opening, relay, response.wall_ms)
            raise Unavailable("it knows of no open epoch")

        if not self.host.network.charter.body.programme.topics:
            self.host.nodes.refresh()
        try:
            return self.through(fetch)
        except Unavailable:
            check_gathers(self.host.network.charter.body.programme)
            raise


def check_gathers(programme: Programme) -> Programme:
    if not programme.topics:
        raise Invalid("this network gathers no collective signals: its council has set no topics")
    return programme
