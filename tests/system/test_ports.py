"""What a node's two ports accept, and what its log and its errors give away."""

import random
import socket
from contextlib import closing, contextmanager

import grpc

from seedwire.errors import DeepSeedError, Refused
from seedwire.limits import MAX_MESSAGE
from seedwire.net import rpc, tls
from seedwire.net.channels import SERVER_NAME, Channels, Unreachable
from seedwire.v1 import node_pb2
from seedwire.v1.charter_pb2 import Card
from seedwire.v1.peer_pb2 import HeartbeatRequest
from shardnode.storage.disk import FolderDisk
from shardnode.storage.identity import Identity
from tests.support.harness import PATIENCE, Person, contents, ok, spellings, until
from tests.support.wire import Waking, connected

METHODS = [each for each in vars(rpc).values() if isinstance(each, rpc.Method)]
HEARTBEAT = HeartbeatRequest(nonce=bytes(16))


def identity(net, name):
    return Identity.load(FolderDisk(net.data_dir(name)))


def error_of(card, method, request, own=None):
    with closing(Channels(own and (lambda: own))) as channels:
        return channels.call(card, method, request, PATIENCE).exception()


@contextmanager
def raw(card, own=()):
    """Gives a function that sends any bytes to a method, and returns the call's error or None."""
    credentials = grpc.ssl_channel_credentials(*(p.encode() for p in (card.certificate, *own)))
    options = [("grpc.ssl_target_name_override", SERVER_NAME), ("grpc.enable_http_proxy", 0)]
    with grpc.secure_channel(
        card.peer_address if own else card.address, credentials, options
    ) as to:

        def send(method, data):
            call = to.unary_unary(f"/{method.service}/{method.name}").future(data, PATIENCE)
            return call.exception()

        yield send


def test_a_node_is_not_spoken_to_under_another_nodes_pin(net):
    first, second = net.network.cards["node1"], net.network.cards["node2"]
    request = node_pb2.DescribeRequest()
    assert error_of(first, rpc.DESCRIBE, request) is None
    swapped = Card(address=first.address, certificate=second.certificate)
    assert isinstance(error_of(swapped, rpc.DESCRIBE, request), Unreachable)


def test_the_peer_port_takes_only_a_charter_nodes_certificate(net):
    card = net.network.cards["node1"]
    assert error_of(card, rpc.HEARTBEAT, HEARTBEAT, identity(net, "node2").tls) is None
    for own in (None, tls.new_certificate("node2")):
        assert isinstance(error_of(card, rpc.HEARTBEAT, HEARTBEAT, own), Unreachable)
    with raw(card) as send:
        refusal = send(rpc.HEARTBEAT, HEARTBEAT.SerializeToString())
    assert refusal.code() == grpc.StatusCode.UNIMPLEMENTED


def test_rotation_revokes_the_old_certificate_and_strands_no_seed(wide, tmp_path):
    person = Person(wide, tmp_path)
    old, peer = identity(wide, "node2"), wide.network.cards["node1"]
    with closing(Channels(lambda: old.tls)) as open_before:

        def beat():
            return open_before.call(peer, rpc.HEARTBEAT, HEARTBEAT, PATIENCE).exception()

        assert beat() is None
        assert ok("node", "rotate", wide.data_dir("node2")) == {"name": "node2", "serial": 2}
        assert isinstance(until(beat), Refused)
    assert isinstance(error_of(peer, rpc.HEARTBEAT, HEARTBEAT, old.tls), Unreachable)
    assert error_of(peer, rpc.HEARTBEAT, HEARTBEAT, identity(wide, "node2").tls) is None
    # The host still has the old card, and seals to the retired inbox key.
    seed = until(lambda: "node2" in person.placed(new := person.place())["holders"] and new)
    assert person.wake(seed) == b"a memory"


def test_every_node_may_rotate_while_a_host_is_away(wide, tmp_path):
    person = Person(wide, tmp_path)
    seed = person.place()
    for name in wide.names:
        ok("node", "rotate", wide.data_dir(name))
    for name in wide.names:
        card = identity(wide, name).card
        until(lambda card=card: not error_of(card, rpc.DESCRIBE, node_pb2.DescribeRequest()))
    assert person.ok("revoke", seed)["effective"]
    assert person.wake(seed) == b"a memory"


def mutations(valid, draw):
    yield from (b"", b"\xff" * 9, valid[: len(valid) // 2], draw.randbytes(200))
    for _ in range(40 if valid else 0):
        at = draw.randrange(len(valid))
        yield valid[:at] + draw.randbytes(1) + valid[at + 1 :]


def test_malformed_messages_harm_nothing_and_no_id_reaches_a_log_or_an_error(net, person):
    draw, card, errors = random.Random(0), net.network.cards["node1"], []
    with connected(person) as host:
        waking = Waking(person, host)
        deed, seed = waking.deed, waking.id
        examples = [
            node_pb2.DescribeRequest(directory=host.network.directory),
            node_pb2.DepositRequest(admission=host.admission, upload=bytes(16), deed=deed.signed),
            node_pb2.FindRequest(tags=[deed.body.tag]),
            node_pb2.StatusRequest(seed_id=seed),
            node_pb2.SubmitRequest(seed_id=seed, fact={"kind": "KIND_HOLD", "signed": deed.signed}),
            node_pb2.ReleaseRequest(seed_id=seed, consent=waking.token(), generation=deed.signed),
            node_pb2.CastRequest(vote=waking.token()),
            node_pb2.ProveRequest(seed_id=seed),
            node_pb2.FetchRequest(grant=seed),
            HEARTBEAT,
        ]
        valid = {type(each): each.SerializeToString() for each in examples}
        with raw(card) as public, raw(card, identity(net, "node2").tls) as peer:
            for method in METHODS:
                send = peer if method.between_peers else public
                assert send(method, b"\xff" * 9).code() == grpc.StatusCode.INVALID_ARGUMENT
                errors += [send(method, m) for m in mutations(valid.get(method.request, b""), draw)]
            too_large = public(rpc.DEPOSIT, bytes(MAX_MESSAGE + 1))
            assert too_large.code() == grpc.StatusCode.RESOURCE_EXHAUSTED
        with socket.create_connection(("127.0.0.1", int(card.address.split(":")[1]))) as plain:
            plain.sendall(b"GET /" + waking.seed.encode() + b" HTTP/1.1\r\n\r\n")

        assert person.wake(waking.seed) == b"a memory"
        person.erase(waking.seed)
        person.sync()
        gone = waking.release("node1", waking.token())
        assert isinstance(gone, DeepSeedError)

    said = "\n".join(f"{e.details()} {e.trailing_metadata()}" for e in errors if e) + str(gone)
    logs = contents(net.folder / "run")
    assert b"node1 listens on" in logs
    assert "internal error" not in said
    assert b"Traceback" not in logs
    assert b"failed with" not in logs
    for secret in (seed, deed.body.tag, deed.body.owner_key, deed.body.guard_key, waking.request):
        for form in spellings(secret):
            assert form not in logs + said.encode() + str(net.report("node1")).encode()
