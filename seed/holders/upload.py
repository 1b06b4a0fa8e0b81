"""One attempt to hand a seed to its holders, batch by batch."""

import secrets
from collections import deque
from collections.abc import Sequence
from concurrent.futures import Future
from enum import Enum, auto

from governance.rules.seeds import deed, generations
from seed.home.host import Host
from seedwire.crypto import signing
from seedwire.errors import Corrupt, Invalid
from seedwire.limits import KIB, MAX_DEPOSIT_STATEMENTS
from seedwire.net import rpc
from seedwire.net.fanout import GRACE, Answers
from seedwire.v1.files_pb2 import ParcelFile
from seedwire.v1.node_pb2 import DepositRequest, DepositResponse
from seedwire.v1.seed_pb2 import Acknowledgement, Descriptor
from seedwire.v1.signed_pb2 import Fact

_IN_FLIGHT = 2  # batches, so that coding one overlaps with sending another
_WORKING_GRACE = 5.0  # seconds; a holder that has taken a batch is more likely busy than hung
_SLOWEST_LINK = 10 * KIB  # bytes a second

_Calls = dict[str, Future[DepositResponse]]
Pieces = Sequence[Sequence[bytes]]
"""For each chunk of a batch, its pieces in the order of slots."""


class Wait(Enum):
    """For whom each batch waits, before the rest get only a grace."""

    FOR_NONE = auto()
    FOR_ENOUGH = auto()
    FOR_ALL = auto()


class Upload:
    """It takes each holder that acknowledges out of the parcel's envelopes."""

    def __init__(self, host: Host, parcel: ParcelFile, wait: Wait) -> None:
        self._host, self._parcel, self._wait = host, parcel, wait
        self.deed = deed.authenticate(parcel.deed, host.network)
        self.active = set(parcel.envelopes)
        """The holders that have neither failed nor acknowledged."""
        self.failures: Answers[None] = Answers()
        self.editions: dict[str, bytes] = {}
        self._working: set[str] = set()
        self._acknowledged: dict[str, DepositResponse] = {}
        self._ids = {name: secrets.token_bytes(16) for name in sorted(self.active)}
        self._in_flight: deque[_Calls] = deque()

    @property
    def is_hopeless(self) -> bool:
        """Whether every holder has failed, so that further batches would serve no one."""
        return not (self.active or self._acknowledged)

    def send(self, first: int, pieces: Pieces) -> None:
        """Any batch but the last. A holder keeps nothing of a delivery that ends without that."""
        self._drain(_IN_FLIGHT - 1)
        self._start(first, pieces, DepositRequest())

    def finish(self, first: int, pieces: Pieces, statements: Sequence[Fact] = ()) -> None:
        """The last batch, with the parcel's descriptor."""
        self._drain(0)
        if self._working and self._wait is Wait.FOR_NONE:
            self._wait = Wait.FOR_ENOUGH  # they now sync a large fragment, which takes time
        carried = statements[:MAX_DEPOSIT_STATEMENTS]  # all stay queued until they have receipts
        closing = DepositRequest(descriptor=self._parcel.descriptor, statements=carried)
        self._start(first, pieces, closing)
        self._drain(0)
        # A holder that has the seed already says so at the first batch, before we know our descriptor.
        for name, response in self._acknowledged.items():
            try:
                self._check(name, response)
            except (Corrupt, Invalid) as error:
                self.failures.failed[name] = error
            else:
                del self._parcel.envelopes[name]

    def _drain(self, most: int) -> None:
        while len(self._in_flight) > most:
            self._collect(self._in_flight.popleft())

    def _start(self, first: int, pieces: Pieces, extras: DepositRequest) -> None:
        size = sum(len(piece) for coded in pieces for piece in coded)
        timeout = min(rpc.STATUS.timeout + size / _SLOWEST_LINK, rpc.DEPOSIT.timeout)
        roster, calls = self.deed.generation.roster, {}
        for name in sorted(self.active):
            slot = generations.slot_of(roster, name)
            request = DepositRequest(
                admission=self._host.admission,
                upload=self._ids[name],
                first_chunk=first,
                pieces=[coded[slot - 1] for coded in pieces],
                deed=self._parcel.deed,
                envelope=self._parcel.envelopes[name],
            )
            request.MergeFrom(extras)
            # The last of many batches may be small, and still wait for a long sync.
            limit = rpc.DEPOSIT.timeout if first else timeout
            calls[name] = self._host.nodes.call(name, rpc.DEPOSIT, request, limit)
        self._in_flight.append(calls)

    def _is_enough(self, so_far: Answers[DepositResponse]) -> bool:
        terms = self.deed.body
        holding = len(terms.holders) - len(self._parcel.envelopes) + len(self._acknowledged)
        return self._wait is Wait.FOR_NONE or (
            self._wait is Wait.FOR_ENOUGH and holding + len(so_far.good) >= terms.threshold
        )

    def _collect(self, calls: _Calls) -> None:
        calls = {name: call for name, call in calls.items() if name in self.active}
        grace = _WORKING_GRACE if self._working.issuperset(calls) else GRACE
        answers = self._host.nodes.gatherer.gather(calls, self._is_enough, grace=grace)
        for name, response in answers.good.items():
            self._working.add(name)
            self.editions[name] = response.edition
            if response.HasField("acknowledgement"):
                self.active.remove(name)
                self._acknowledged[name] = response
        self.active -= answers.failed.keys()
        self.failures.failed.update(answers.failed)

    def _check(self, name: str, response: DepositResponse) -> None:
        network = self._host.network
        descriptor = signing.digest(Descriptor, network.id, self._parcel.descriptor.body)
        expected = Acknowledgement(node=name, deed=self.deed.digest, descriptor=descriptor)
        if network.from_node(response.acknowledgement, Acknowledgement).body != expected:
            raise Corrupt("the acknowledgement is for other content")
