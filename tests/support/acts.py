"""What the council's tests share: papers signed by hand, and questions put to a World."""

import os

import pytest

from conformance.simulation.world import Call
from governance.members import drafting
from governance.rules.network.directory import Network
from seed import Refused
from seedwire.crypto import signing
from seedwire.crypto.boxes import BoxKey
from seedwire.crypto.secret import Secret
from seedwire.net import rpc
from seedwire.net.channels import Unreachable
from seedwire.v1 import council_pb2 as pb
from seedwire.v1.charter_pb2 import CertifiedAmendment, Directory
from seedwire.v1.node_pb2 import ReleaseRequest
from seedwire.v1.wake_pb2 import Consent
from shardnode.storage.identity import Identity

CLASS_H = ("cc", "sc", "pc")
DATA = b"a memory"


def versions(world):
    return {node.core.network.charter.body.version for node in world.nodes.values()}


def modes(world):
    return {str(node.core.mode()) for node in world.nodes.values()}


def alerts(world, node="node1"):
    return {alert.kind for alert in world.nodes[node].core.alerts.active()}


def restart(world):
    names = list(world.nodes)
    world.crash(*names)
    world.start(*names)


def cut(world, *names):
    """Part these nodes from the other nodes, and from clients."""

    def route(call):
        if (call.caller in names) != (call.callee in names):
            raise Unreachable("no answer")
        return world.deliver(call)

    world.route = route


def heal(world):
    world.route = world.deliver
    world.settle()
    world.settle()


class Sleeper:
    """A participant with one seed."""

    def __init__(self, world, beside=None, **terms):
        self.world = world
        self.vault, self.phrase = (beside.vault, beside.phrase) if beside else world.enrol()
        self.id = self.vault.seal(DATA, **terms).id

    def open_gates(self):
        self.request = self.world.open_gates(self.vault, self.id, self.phrase)
        return self

    def read(self):
        return self.vault.wake(self.id, self.phrase)

    def wakes(self):
        return self.open_gates().read() == DATA

    def press(self, node):
        """Ask one node to release, as a client would that skips its own look at the gates."""
        host, now = self.vault._host, self.world.clock.wall()
        owner = host.root(self.phrase).open(host.known_deed(bytes.fromhex(self.id)))
        token = Consent(
            request=bytes.fromhex(self.request),
            recipient_key=BoxKey(Secret.random()).public,
            issued_ms=now,
            expires_ms=now + 60_000,
        )
        request = ReleaseRequest(
            seed_id=bytes.fromhex(self.id), consent=owner.key.sign(token, host.network.id)
        )
        with pytest.raises(Refused) as refused:
            self.world.deliver(Call(None, node, rpc.RELEASE, request))
        return refused.value.gates

    def ask(self):
        self.request = self.vault.request_wake(self.id, self.phrase).id
        return self

    def refusal(self):
        with pytest.raises(Refused) as refused:
            self.read()
        return refused.value.gates

    @property
    def status(self):
        return self.vault.status(self.id)

    @property
    def is_paused(self):
        return not self.status.gates["pause"]


def motion(world, by, issued=None, **business):
    key = world.council[by].signing
    body = pb.Motion(
        mover_key=key.public,
        issued_ms=world.clock.wall() if issued is None else issued,
        nonce=os.urandom(16),
        reason="A reason.",
        **business,
    )
    return key.sign(body, world.network.id)


def digest(world, signed):
    return signing.digest(pb.Motion, world.network.id, signed.body)


def assent(world, by, subject, stance=pb.STANCE_APPROVE, issued=None):
    key = world.council[by].signing
    body = pb.Assent(
        motion=subject,
        member_key=key.public,
        stance=stance,
        issued_ms=world.clock.wall() if issued is None else issued,
    )
    return key.sign(body, world.network.id)


def node_vote(world, node, subject, never=False):
    body = pb.NodeVote(node=node, amendment=subject, never=never)
    return Identity.load(world.disks[node]).key.sign(body, world.network.id)


def table(world, node, *papers):
    world.deliver(Call(None, node, rpc.TABLE, pb.TableRequest(papers=papers)))


def slip_in(world, node, *papers):
    """As a dishonest node would: past the checks at its door, and into its feed."""
    world.nodes[node].core.restrictions.motions.merge(papers)
    world.settle()


def draft(network, *settings, **edits):
    edits = drafting.Edits(settings, **edits)
    return drafting.draft(network, edits, rollback_plan="Undo it.", notice="It changes.")


def certify(world, amendment, members=CLASS_H, nodes=("node1", "node2", "node3")):
    signed = motion(world, "cc", amendment=amendment)
    subject = digest(world, signed)
    return CertifiedAmendment(
        motion=signed,
        assents=[assent(world, each, subject) for each in members],
        node_votes=[node_vote(world, each, subject) for each in nodes],
    )


def offered(network: Network, *certified):
    chain = [*network.directory.amendments, *certified]
    return Directory(founding=network.founding, amendments=chain)
