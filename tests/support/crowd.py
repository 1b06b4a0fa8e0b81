"""A network with a programme, and a crowd that contributes to it through the relays."""

import random

from conformance import populations
from conformance.contributor import Contributor
from conformance.simulation.world import Call, World
from governance.commands import residue
from governance.rules.collective import relays
from governance.rules.collective.legibility import SLOTS
from governance.rules.network.programme import EDGE_KINDS
from seedwire import documents
from seedwire.crypto.secret import Secret
from seedwire.crypto.signing import SigningKey
from seedwire.durations import DAY
from seedwire.net import rpc
from seedwire.v1 import collective_pb2 as pb
from seedwire.v1 import programme_pb2 as shapes
from seedwire.v1.relay_pb2 import EpochOpening, EpochRequest
from tests.support.kit import altered

MOODS = ["calm", "tired", "glad", "tense", "afraid", "numb"]
MOOD = shapes.Topic(name="mood", shape=shapes.SHAPE_CATEGORY, cells=MOODS, sensitive=["afraid"])
REST = shapes.Topic(name="rest", shape=shapes.SHAPE_VECTOR, cells=["sleep", "pause"], norm=10)
GRAPH = shapes.Topic(name="graph", shape=shapes.SHAPE_TOPOLOGY, cells=EDGE_KINDS, norm=20)
COLLECTOR, RELAY = "node1", "node5"
SLOT = DAY // SLOTS


class Crowd:
    def __init__(self, folder, *topics, settings=(), cohort="cohort1", nodes=5):
        self.chance = random.Random(7)
        names = [cohort, *(each.name for each in populations.COHORTS[1:])]
        self.sponsors = {name: SigningKey(Secret.random()) for name in names}
        programme = shapes.Programme(
            collector=COLLECTOR,
            epoch_ms=DAY,
            cohorts=[shapes.Cohort(name=n, sponsor_key=k.public) for n, k in self.sponsors.items()],
            topics=topics,
        )
        self.world = World(folder, nodes=nodes, settings=settings, programme=programme)
        for node in self.world.nodes.values():
            node.relay.letterbox.chance = self.chance
        self.step()

    @property
    def collector(self):
        return self.world.nodes[COLLECTOR].collector

    def ask(self, node, method, request):
        return self.world.route(Call(None, node, method, request))

    def sign(self, key, body):
        return key.sign(body, self.world.network.id)

    def sponsorship(self, cohort, member_key):
        return self.sign(self.sponsors[cohort], pb.Pass(cohort=cohort, member_key=member_key))

    def contributor(self, relay=RELAY):
        network, shown = self.world.network, self.ask(relay, rpc.EPOCH, EpochRequest()).opening
        opening = relays.verify_witnessed(shown.signed, EpochOpening, shown.testimonies, network)
        return Contributor(network, self.world.admission, opening, self.ask)

    def anchor(self, cohort="cohort1", topic="mood", member=None, places=None, wire=None):
        """The anchor's key, and a trail with all but its value."""
        member = member or SigningKey(Secret.random())
        sponsorship = self.sponsorship(cohort, member.public)
        return (wire or self.contributor()).anchor(RELAY, member, sponsorship, topic, places)

    def post(self, anchor, relay=RELAY, wire=None, **fields):
        key, base = anchor
        signed, expires = self.sign(key, altered(base, **fields)), self.world.clock.wall() + 60_000
        return (wire or self.contributor(relay)).post(relay, signed, expires)

    def pass_on(self):
        """Let every hold end, and the collector fetch the letters."""
        self.world.time += relays.LONGEST_HOLD * SLOT
        self.world.gossip()
        self.step()

    def step(self):
        for node in self.world.nodes.values():
            node.relay.step()
            node.collector.step()

    def send(self, anchor, **fields):
        """Returns the collector's receipt, or raises its refusal."""
        wire = self.contributor()
        posted = self.post(anchor, wire=wire, **fields)
        self.pass_on()
        return wire.receipt(posted)

    def live_a_day(self, arrivals=None, **values):
        """For each topic, `values` has a function from a person's number to their trail's fields."""
        arrivals = sorted(arrivals or populations.honest(self.chance), key=lambda each: each.slot)
        start, wire, names = self.world.time, self.contributor(), relays.of(self.world.network)
        anchors = [{t: self.anchor(each.cohort, t, wire=wire) for t in values} for each in arrivals]
        for number, arrival in enumerate(arrivals):
            self.world.time = start + arrival.slot * SLOT
            for topic, value in values.items():
                self.post(anchors[number][topic], self.chance.choice(names), wire, **value(number))
        self.world.time = start + DAY
        self.world.settle()

    def close(self):
        self.step()
        self.world.settle()
        return {finding.topic: finding for finding in self.residue().findings}

    def residue(self, epoch=0):
        return residue.fetch(self.world.seat("cc").nodes, epoch)

    def kept(self, topic="mood"):
        """Once the relays have passed on what they hold."""
        self.pass_on()
        ledger = self.collector.ledger
        return list(ledger.trails(ledger.unclosed(), topic))

    def participant(self, cohort="cohort1", with_phrase=False):
        vault, phrase = self.world.enrol()
        path = self.world.folder / f"pass-{vault.cohort_id()}.json"
        signed = self.sponsorship(cohort, bytes.fromhex(vault.cohort_id()))
        documents.write(path, pb.PassFile(sponsorship=signed))
        assert vault.join_cohort(path) == cohort
        return (vault, phrase) if with_phrase else vault


def give(vault, topic, value):
    return vault.contribute(topic, value, consent=vault.consent_to_contribute(topic))


def varied(number):
    return {"category": number % 4}


def unanimous(number):
    return {"category": 0}
