"""Crowds that contribute to a collector through one whole epoch, in real time."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from conformance.annex.rig import Rig, accepted, wall
from seedwire.crypto import signing
from seedwire.crypto.secret import Secret
from seedwire.crypto.signing import SigningKey
from seedwire.durations import MINUTE, SECOND
from seedwire.errors import DeepSeedError, Refused, Unavailable
from seedwire.net import rpc
from seedwire.net.rpc import Method, Q, R
from seedwire.v1 import collective_pb2 as pb
from seedwire.v1 import programme_pb2 as shapes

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

    def _ask(self, method: Method[Q, R], request: Q) -> R:
        answer = self._rig.each(method, request, [COLLECTOR])[COLLECTOR]
        if isinstance(answer, Refused) and "epoch" in answer.gates:
            raise Overrun(self._number)
        if isinstance(answer, DeepSeedError):
            raise Unavailable(f"the collector refused {method.name}: {answer}")
        return answer

    def _await(self, method: Method[Q, R], request: Q, what: str) -> R:
        answers: dict[str, R] = {}
        patience = 2 * self._seconds

        def has_answered() -> bool:
            answers.update(accepted(self._rig.each(method, request, [COLLECTOR], patience)))
            return bool(answers)

        self._rig.require(has_answered, what, patience)
        return answers[COLLECTOR]

    def _call(self, topic: str) -> pb.Call:
        answer = self._await(rpc.CALL, pb.CallRequest(topic=topic), "an epoch to open")
        call = self._rig.network.from_node(answer.call, pb.Call).body
        if call.epoch != self._number:
            raise Overrun(self._number)
        return call

    def live(self, crowds: Mapping[str, Sequence[Person]]) -> pb.Residue:
        """`crowds` has one for each topic."""
        calls = {topic: self._call(topic) for topic in crowds}
        for number in range(ROUNDS):
            began = time.monotonic()
            for topic, crowd in crowds.items():
                for person in crowd:
                    if person.round == number:
                        self._contribute(calls[topic], person)
            self._rig.sleep(began + _FILLED * self._seconds / ROUNDS - time.monotonic())
        return self.residue()

    def residue(self) -> pb.Residue:
        answer = self._await(rpc.RESIDUE, pb.ResidueRequest(epoch=self._number), "the epoch to end")
        return self._rig.network.from_node(answer.residue, pb.Residue).body

    def _contribute(self, call: pb.Call, person: Person) -> None:
        from voprf import ristretto

        network, cohort, topic = self._rig.network.id, person.cohort, call.topic.name
        member, anchor = SigningKey(Secret.random()), SigningKey(Secret.random())
        client, blinded = ristretto.Client.blind(anchor.public)
        sponsored = _sponsor(cohort).sign(pb.Pass(cohort=cohort, member_key=member.public), network)
        claim = pb.Claim(
            sponsorship=sponsored, epoch=call.epoch, topic=topic, blinded=blinded.serialize()
        )
        issued = self._ask(rpc.ISSUE, pb.IssueRequest(claim=member.sign(claim, network)))
        trail = pb.Trail(
            epoch=call.epoch,
            topic=topic,
            cohort=cohort,
            anchor_key=anchor.public,
            anchor_tag=client.finalize(
                ristretto.VerifiableOutput.deserialize(issued.evaluated),
                ristretto.PublicKey.deserialize(call.issuer_keys[cohort]),
            ),
            sequence=1,
            consent_expires_ms=wall() + 5 * MINUTE,
            category=person.category,
        )
        self._ask(rpc.CONTRIBUTE, pb.ContributeRequest(trail=anchor.sign(trail, network)))
