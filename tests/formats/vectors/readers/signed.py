"""Signed messages, and the charter, amendments and plans that go with them."""

from governance.rules.assurance import sign_off
from governance.rules.collective import anchors, trails
from governance.rules.council import attendance, motions
from governance.rules.network import amendments, cards, charter
from governance.rules.network.programme import topic_named
from governance.rules.profile import statements as profile
from governance.rules.profile import tethers
from governance.rules.seeds import (
    circles,
    deed,
    dormancy,
    findings,
    generations,
    notes,
    receipts,
    statements,
    wake,
)
from seedwire.crypto import signing
from seedwire.errors import Corrupt
from seedwire.v1 import (
    assurance_pb2,
    charter_pb2,
    circle_pb2,
    collective_pb2,
    council_pb2,
    peer_pb2,
    profile_pb2,
    relay_pb2,
    seed_pb2,
    statement_pb2,
    tether_pb2,
    wake_pb2,
)
from seedwire.v1.signed_pb2 import Signed
from tests.formats.vectors.readers.registry import READERS, Reader, reads
from tests.formats.vectors.schema import SIGNED, name_of


def _parent(given):
    return seed_pb2.Generation.FromString(given.generation)


def _by_guard(kind):
    return lambda s, g: statements.verify_about(s, kind, g.seed_id, [g.guard_key], g.network)


def _by_node(kind):
    return lambda s, g: g.network.from_node(s, kind)


def _by_listed_node(kind):
    return lambda s, g: amendments.from_node(s, kind, g.network.charter, g.network.id)


def _by_key(kind):
    return lambda s, g: signing.verify(s, kind, g.network.id, lambda _: [g.key])


def _motion(signed, given):
    motion = amendments.verify_motion(signed, given.network.charter, given.network.id)
    if motion.body.HasField("amendment"):
        motions.propose(motion, given.network)
    else:
        motions.check(motion.body, given.network.charter)


def _certificate(signed, given):
    found = generations.verify_whole_or_partial(signed, _parent(given), given.network)
    if isinstance(found, generations.Partial):
        raise Corrupt("the certificate lacks a holder's signature")


def _dealing(signed, given):
    order = generations.verify_order(Signed.FromString(given.order), given.network)
    generations.verify_dealing(signed, order, _parent(given), given.network)


def _trail(signed, given):
    trail = signing.verify(signed, collective_pb2.Trail, given.network.id, lambda t: [t.anchor_key])
    trails.steps(trail.body, topic_named(programme_of(given), trail.body.topic))


def programme_of(given):
    return given.network.charter.body.programme


_VERIFIERS = {
    charter_pb2.Card: lambda s, g: cards.verify(s, g.network.charter.nodes),
    seed_pb2.Deed: lambda s, g: deed.verify(s, g.network),
    seed_pb2.Descriptor: lambda s, g: deed.verify_descriptor(
        s, seed_pb2.Deed.FromString(g.terms), g.network
    ),
    seed_pb2.Acknowledgement: _by_node(seed_pb2.Acknowledgement),
    seed_pb2.Generation: _certificate,
    seed_pb2.Order: lambda s, g: generations.verify_order(s, g.network),
    seed_pb2.Dealing: _dealing,
    seed_pb2.Drop: lambda s, g: receipts.verify_drop(s, g.seed_id, g.network),
    seed_pb2.DormancyProof: lambda s, g: dormancy.verify_proof(s, _parent(g), g.nonce, g.network),
    statement_pb2.Hold: _by_guard(statement_pb2.Hold),
    statement_pb2.Revocation: _by_guard(statement_pb2.Revocation),
    statement_pb2.Erasure: lambda s, g: statements.verify_erasure(s, g.seed_id, g.network),
    statement_pb2.Renewal: lambda s, g: statements.verify_renewal(s, g.owner_key, g.network),
    statement_pb2.Retirement: lambda s, g: statements.verify_retirement(s, g.owner_key, g.network),
    statement_pb2.Receipt: lambda s, g: receipts.verify_receipt(s, g.seed_id, g.network),
    wake_pb2.Request: lambda s, g: wake.verify_request(s, g.owner_key, g.deed, g.network),
    wake_pb2.Vote: lambda s, g: wake.verify_vote(s, g.network.charter.members, g.network),
    wake_pb2.CoercionFinding: lambda s, g: findings.verify(s, g.seed_id, g.network)[0],
    wake_pb2.Notes: lambda s, g: notes.verify(s, g.owner_key, g.network),
    wake_pb2.Consent: lambda s, g: wake.verify_consent(s, [g.owner_key], g.network),
    wake_pb2.Inquiry: _by_key(wake_pb2.Inquiry),
    circle_pb2.Appointment: lambda s, g: circles.verify_appointment(s, g.owner_key, g.network),
    circle_pb2.Dismissal: _by_guard(circle_pb2.Dismissal),
    circle_pb2.Presence: _by_guard(circle_pb2.Presence),
    council_pb2.Motion: _motion,
    council_pb2.CheckIn: lambda s, g: attendance.verify(s, g.network.charter, g.network.id),
    council_pb2.Assent: lambda s, g: amendments.verify_assent(s, g.network.charter, g.network.id),
    council_pb2.NodeVote: _by_listed_node(council_pb2.NodeVote),
    council_pb2.Pledge: _by_listed_node(council_pb2.Pledge),
    council_pb2.Alarm: _by_listed_node(council_pb2.Alarm),
    assurance_pb2.MatrixApproval: lambda s, g: sign_off.verify(s, g.network),
    profile_pb2.ProfileStatement: lambda s, g: profile.verify(s, g.network.id),
    tether_pb2.TetherCall: lambda s, g: tethers.verify_call(s, g.network.id, g.node.decode()),
    peer_pb2.Time: _by_key(peer_pb2.Time),
    relay_pb2.EpochOpening: _by_node(relay_pb2.EpochOpening),
    relay_pb2.Testimony: _by_node(relay_pb2.Testimony),
    relay_pb2.TrailReceipt: _by_node(relay_pb2.TrailReceipt),
    collective_pb2.Pass: lambda s, g: anchors.verify_pass(s, programme_of(g), g.network),
    relay_pb2.AnchorClaim: lambda s, g: anchors.verify_claim(s, programme_of(g), g.network),
    collective_pb2.Trail: _trail,
    collective_pb2.Residue: _by_node(collective_pb2.Residue),
}


def _signed(kind):
    def read(data, given):
        signed = signing.parse(Signed, data)
        _VERIFIERS[kind](signed, given)
        network = signing.NO_NETWORK if kind is charter_pb2.Card else given.network.id
        return {"digest": signing.digest(kind, network, signed.body)}

    return Reader(read, "signed", kind)


READERS |= {name_of(kind): _signed(kind) for kind in SIGNED if kind in _VERIFIERS}


@reads("charter", "message", charter_pb2.Charter)
def _(data, _):
    return {"digest": charter.check(data).digest}


@reads("certified-amendment", "message", charter_pb2.CertifiedAmendment)
def _(data, given):
    certified = signing.parse(charter_pb2.CertifiedAmendment, data)
    enacted = amendments.verify(certified, given.network.charters[:1], given.network.id)
    return {"class": enacted.needs.name, "charter": enacted.charter.digest}


@reads("plan", "message", circle_pb2.Plan)
def _(data, given):
    plan = signing.parse(circle_pb2.Plan, data)
    circles.check_plan(plan, given.circle)
    return {"threshold": plan.threshold}
