"""A request's size, and a large delivery's token, are checked before it is decoded."""

from unittest.mock import Mock

import pytest

from governance.rules.network import directory
from seed import Invalid, Refused
from seedwire.limits import MAX_MESSAGE, MAX_REQUEST, MIB
from seedwire.net import rpc
from seedwire.v1.node_pb2 import DepositRequest
from shardnode.rpc import server
from shardnode.rpc.fair_queue import Limits

pytestmark = pytest.mark.quick
UNDECODABLE = b"\xff"


@pytest.fixture
def serve(world, monkeypatch):
    """A node's real server, with no socket. It raises the error that it would have sent."""

    def abort(_, error):
        raise error

    monkeypatch.setattr(server.channels, "abort", abort)
    servers = server.Servers(world.nodes["node1"], "", "", None, Limits())
    line = Mock(peer=lambda: "ipv4:127.0.0.1:1", auth_context=dict)
    yield lambda method, data: servers._serve(method, iter([data]), line)
    servers.stop(0)


def test_every_method_refuses_an_oversized_request_without_decoding_it(world, serve):
    node = world.nodes["node1"]
    for method in {*node.public, *node.for_peers} - {rpc.DEPOSIT}:
        assert method.limit < MIB
        with pytest.raises(Invalid, match="malformed"):
            serve(method, UNDECODABLE * method.limit)
        with pytest.raises(Invalid, match="too large"):
            serve(method, UNDECODABLE * (method.limit + 1))


def test_a_large_delivery_is_decoded_only_after_its_token(world, serve):
    token = DepositRequest(admission=world.admission).SerializeToString()
    with pytest.raises(Invalid, match="malformed"):
        serve(rpc.DEPOSIT, token + UNDECODABLE * MAX_REQUEST)
    with pytest.raises(Refused, match="token"):
        serve(
            rpc.DEPOSIT, DepositRequest(admission=bytes(32)).SerializeToString() + UNDECODABLE * MIB
        )
    with pytest.raises(Invalid, match="too large"):
        serve(rpc.DEPOSIT, token + UNDECODABLE * MAX_MESSAGE)


def test_a_changelog_too_long_to_offer_still_reaches_hosts_and_nodes(world, monkeypatch):
    vault, _ = world.enrol()
    monkeypatch.setattr(directory, "MAX_OFFER", 0)
    first = world.network
    world.crash("node5")
    world.motions.amend("repair_after=12h")
    assert (len(world.network.offer.cards), len(world.network.offer.amendments)) == (5, 0)
    world.network = first
    world.start("node5")
    vault.sync()
    assert len(world.nodes["node5"].core.network.charters) == len(vault._host.network.charters) == 2
