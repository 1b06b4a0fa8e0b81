"""Kin and heirs for tests, and ways to speak to a node around the client's checks."""

from conformance.simulation.world import Call, Wire
from governance.client.nodes import Nodes
from governance.members.keys import MemberKey
from governance.members.member import cast
from governance.rules.seeds import votes
from seed import Refused
from seedwire import documents
from seedwire.crypto.boxes import BoxKey
from seedwire.crypto.secret import Secret
from seedwire.net import rpc
from seedwire.v1.circle_pb2 import Person
from seedwire.v1.heirs_pb2 import PersonFile
from seedwire.v1.node_pb2 import ReleaseRequest
from seedwire.v1.wake_pb2 import Consent

RECIPIENT = BoxKey(Secret(bytes(32))).public


def make(folder, **regimes):
    """Keys by name, and the paths of their public files."""
    keys, paths = {}, []
    for name, regime in regimes.items():
        key = keys[name] = MemberKey.generate(name, [])
        person = Person(
            name=name, regime=regime, signing_key=key.signing.public, box_key=key.box.public
        )
        paths.append(folder / f"{name}.json")
        documents.write(paths[-1], PersonFile(person=person))
    return keys, paths


def vote(world, request_id, verdict, *keys):
    nodes, parameters = Nodes(world.network, Wire(world)), world.network.parameters
    for key in (each.signing for each in keys):
        world.time += 1
        now = world.clock.wall()
        body = votes.new(key.public, bytes.fromhex(request_id), verdict, 0, now, parameters)
        cast(nodes, key.sign(body, world.network.id))


def token(world, key, request_id, recipient=RECIPIENT, age=0):
    issued = world.clock.wall() - age
    body = Consent(
        request=bytes.fromhex(request_id),
        recipient_key=recipient,
        issued_ms=issued,
        expires_ms=issued + 60_000,
    )
    return key.sign(body, world.network.id)


def shut_at_nodes(world, seed_id, first, *others):
    """The gates that the nodes themselves hold shut against these tokens. They must agree."""
    request = ReleaseRequest(seed_id=bytes.fromhex(seed_id), consent=first, co_consents=others)
    found = set()
    for name in world.nodes:
        try:
            assert world.deliver(Call(None, name, rpc.RELEASE, request)).envelope
            found.add(())
        except Refused as refusal:
            found.add(tuple(refusal.gates))
    [gates] = found
    return list(gates)


def owner_key(vault, seed_id, phrase):
    host = vault._host
    return host.root(phrase).open(host.known_deed(bytes.fromhex(seed_id))).key
