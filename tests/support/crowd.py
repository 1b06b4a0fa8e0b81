"""A network with a programme, and a crowd that contributes to it over the collector's own calls."""

import random

from voprf import ristretto

from conformance import populations
from conformance.simulation.world import Call, World
from governance.commands import residue
from governance.rules.collective.legibility import SLOTS
from governance.rules.network.programme import EDGE_KINDS
from seedwire import documents
from seedwire.crypto.secret import Secret
from seedwire.crypto.signing import SigningKey
from seedwire.durations import DAY
from seedwire.net import rpc
from seedwire.v1 import collective_pb2 as pb
from seedwire.v1 import programme_pb2 as shapes

MOODS = ["calm", "tired", "glad", "tense", "afraid", "numb"]
MOOD = shapes.Topic(name="mood", shape=shapes.SHAPE_CATEGORY, cells=MOODS, sensitive=["afraid"])
REST = shapes.Topic(name="rest", shape=shapes.SHAPE_VECTOR, cells=["sleep", "pause"], norm=10)
GRAPH = shapes.Topic(name="graph", shape=shapes.SHAPE_TOPOLOGY, cells=EDGE_KINDS, norm=20)
COLLECTOR = "node1"


class Crowd:
    def __init__(self, folder, *topics, settings=()):
        self.chance = random.Random(7)
        self.sponsors = {each.name: SigningKey(Secret.random()) for each in populations.COHORTS}
        programme = shapes.Programme(
            collector=COLLECTOR,
            epoch_ms=DAY,
            cohorts=[shapes.Cohort(name=n, sponsor_key=k.public) for n, k in self.sponsors.items()],
            topics=topics,
        )
        self.world = World(folder, settings=settings, programme=programme)
        self.collector.step()

    @property
    def collector(self):
        return self.world.nodes[COLLECTOR].collector

    def ask(self, method, request):
        return self.world.deliver(Call(None, COLLECTOR, method, request))

    def sign(self, key, body):
        return key.sign(body, self.world.network.id)

    def sponsorship(self, cohort, member_key):
        return self.sign(self.sponsors[cohort], pb.Pass(cohort=cohort, member_key=member_key))

    def call(self, topic):
        return pb.Call.FromString(self.ask(rpc.CALL, pb.CallRequest(topic=topic)).call.body)

    def anchor(self, cohort="cohort1", topic="mood", member=None, call=None):
        """The anchor's key, and a trail with all but its value."""
        call, key = call or self.call(topic), SigningKey(Secret.random())
        member = member or SigningKey(Secret.random())
        client, blinded = ristretto.Client.blind(key.public)
        claim = pb.Claim(
            sponsorship=self.sponsorship(cohort, member.public),
            epoch=call.epoch,
            topic=topic,
            blinded=blinded.serialize(),
        )
        evaluated = self.ask(rpc.ISSUE, pb.IssueRequest(claim=self.sign(member, claim))).evaluated
        tag = client.finalize(
            ristretto.VerifiableOutput.deserialize(evaluated),
            ristretto.PublicKey.deserialize(call.issuer_keys[cohort]),
        )
        return key, pb.Trail(
            epoch=call.epoch, topic=topic, cohort=cohort, anchor_key=key.public, anchor_tag=tag
        )

    def send(self, anchor, **fields):
        key, base = anchor
        trail = pb.Trail(sequence=1, consent_expires_ms=self.world.clock.wall() + 60_000)
        trail.MergeFrom(base)
        trail.MergeFrom(pb.Trail(**fields))
        self.ask(rpc.CONTRIBUTE, pb.ContributeRequest(trail=self.sign(key, trail)))

    def live_a_day(self, arrivals=None, **values):
        """For each topic, `values` has a function from a person's number to their trail's fields."""
        arrivals = arrivals or populations.honest(self.chance)
        start, calls = self.world.time, {topic: self.call(topic) for topic in values}
        for number, arrival in enumerate(sorted(arrivals, key=lambda each: each.slot)):
            self.world.time = start + arrival.slot * DAY // SLOTS
            for topic, value in values.items():
                self.send(self.anchor(arrival.cohort, topic, call=calls[topic]), **value(number))
        self.world.time = start + DAY
        self.world.settle()

    def close(self):
        self.collector.step()
        self.world.settle()
        return {finding.topic: finding for finding in self.residue().findings}

    def residue(self, epoch=0):
        return residue.fetch(self.world.seat("cc").nodes, epoch)

    def kept(self, topic="mood"):
        ledger = self.collector.ledger
        return list(ledger.trails(ledger.unclosed(), topic))

    def participant(self, cohort="cohort1"):
        vault, _ = self.world.enrol()
        path = self.world.folder / f"pass-{vault.cohort_id()}.json"
        signed = self.sponsorship(cohort, bytes.fromhex(vault.cohort_id()))
        documents.write(path, pb.PassFile(sponsorship=signed))
        assert vault.join_cohort(path) == cohort
        return vault


def varied(number):
    return {"category": number % 4}


def unanimous(number):
    return {"category": 0}
