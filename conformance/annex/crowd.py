"""Crowds that contribute through the relays for one whole epoch, in real time."""

import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import cycle

from conformance.annex.rig import PATIENCE, Rig, wall
from conformance.contributor import Contributor
from governance.rules.collective import relays
from seed.custody import enrol
from seedwire.crypto import signing
from seedwire.crypto.secret import Secret
from seedwire.crypto.signing import SigningKey, Verified
from seedwire.durations import MINUTE, SECOND
from seedwire.errors import Corrupt, DeepSeedError, Refused, Unavailable
from seedwire.net import rpc
from seedwire.net.rpc import Method, Q, R
from seedwire.v1 import collective_pb2 as pb
from seedwire.v1 import programme_pb2 as shapes
from seedwire.v1.relay_pb2 import EpochOpening, EpochRequest

COLLECTOR = "node1"
COHORTS = ("a", "b", "c", "d", "e", "f", "g", "probation")
EPOCHS = (MINUTE, 3 * MINUTE, 9 * MINUTE)
"""The next is tried only if the machine was too slow to fit the crowds into the last."""
ROUNDS = 40

# The rounds fill just enough of the epoch to be dispersed in Strict mode. A slow machine
# stretches them over the rest, and never catches up in a rush, which would be a burst.
_FILLED = 0.47


class Overrun(Unavailable):
    """The epoch closed before everyone had come, so there is nothing to judge."""

    def __init__(self, number: int) -> None:
        super().__init__(f"epoch {number} closed before the crowds had come")


@dataclass(frozen=True)
class Person:
    cohort: str
    category: int
    round: int


def _sponsor(cohort: str) -> SigningKey:
    """No secret: the network lasts for minutes, on loopback."""
    return SigningKey(Secret(signing.sha256(cohort.encode())))


def programme(topics: Sequence[str], epoch_ms: int) -> shapes.Programme:
    return shapes.Programme(
        collector=COLLECTOR,
        epoch_ms=epoch_ms,
        cohorts=[
            shapes.Cohort(name=n, sponsor_key=_sponsor(n).public, probation=n == "probation")
            for n in COHORTS
        ],
        topics=[
            shapes.Topic(name=name, shape=shapes.SHAPE_CATEGORY, cells=list("wxyz"))
            for name in topics
        ],
    )


def people(cohorts: Mapping[str, int], voices: Sequence[int], rounds: int = ROUNDS) -> list[Person]:
    """So many from each cohort, evenly mixed, of whom so many choose each category."""
    mixed = sorted(((i + 0.5) / size, name) for name, size in cohorts.items() for i in range(size))
    choices = [category for category, size in enumerate(voices) for _ in range(size)]
    return [
        Person(cohort, category, number * rounds // len(mixed))
        for number, ((_, cohort), category) in enumerate(zip(mixed, choices, strict=True))
    ]


class Epoch:
    def __init__(self, rig: Rig, number: int) -> None:
        self._rig, self._number = rig, number
        self._seconds = rig.network.charter.body.programme.epoch_ms / SECOND
        self._relays = relays.of(rig.network)

    def _ask(self, node: str, method: Method[Q, R], request: Q, seconds: float = PATIENCE) -> R:
        answer = self._rig.each(method, request, [node], seconds)[node]
        if isinstance(answer, DeepSeedError):
            raise answer
        return answer

    def _contributor(self) -> Contributor:
        """Once every relay shows this epoch's opening, with its witnesses."""
        rig, openings = self._rig, list[Verified[EpochOpening]]()

        def is_open() -> bool:
            openings.clear()
            for answer in rig.all(rpc.EPOCH, EpochRequest(), self._relays).values():
                with suppress(Corrupt):
                    shown = answer.opening.signed, EpochOpening, answer.opening.testimonies
                    openings.append(relays.verify_witnessed(*shown, rig.network))
            return sum(each.body.epoch >= self._number for each in openings) == len(self._relays)

        rig.require(is_open, "the relays to witness an epoch", 2 * self._seconds)
        if any(each.body.epoch != self._number for each in openings):
            raise Overrun(self._number)
        _, admission = enrol.read_network(rig.cluster.network_file)
        return Contributor(rig.network, admission, openings[0], self._ask)

    def live(self, crowds: Mapping[str, Sequence[Person]]) -> pb.Residue:
        """`crowds` has one for each topic."""
        send = partial(self._contribute, self._contributor())
        with ThreadPoolExecutor(len(self._relays)) as pool:
            for number in range(ROUNDS):
                began = time.monotonic()
                due = [(t, p) for t, crowd in crowds.items() for p in crowd if p.round == number]
                try:
                    list(pool.map(send, cycle(self._relays), due))
                except Refused as refusal:
                    if "epoch" in refusal.gates:
                        raise Overrun(self._number) from None
                    raise
                self._rig.sleep(began + _FILLED * self._seconds / ROUNDS - time.monotonic())
        return self.residue()

    def residue(self) -> pb.Residue:
        request, network = pb.ResidueRequest(epoch=self._number), self._rig.network
        answer = self._ask(COLLECTOR, rpc.RESIDUE, request, 2 * self._seconds)
        return relays.verify_witnessed(answer.residue, pb.Residue, answer.testimonies, network).body

    def _contribute(self, contributor: Contributor, relay: str, due: tuple[str, Person]) -> None:
        (topic, person), network, member = due, self._rig.network.id, SigningKey(Secret.random())
        shown = pb.Pass(cohort=person.cohort, member_key=member.public)
        sponsorship = _sponsor(person.cohort).sign(shown, network)
        key, trail = contributor.anchor(relay, member, sponsorship, topic)
        trail.category = person.category
        contributor.post(relay, key.sign(trail, network), wall() + 5 * MINUTE)
