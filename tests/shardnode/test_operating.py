"""What an operator is told, by `node check` and by alerts, and changing a node's address."""

import pytest

from conformance.simulation.world import Wire
from shardnode.commands import node
from shardnode.commands.check import Checkup
from shardnode.process.config import Config
from shardnode.storage.space import Quota
from tests.support import kit


def failures(world, identity, folder):
    (folder / "identity.json").touch(0o600)
    settings, wire = Config(network=world.network_file), Wire(world, identity.name)
    found = Checkup(folder, identity, settings, wire, world.clock).run()
    return {each.check: each.message for each in found if each.status == "failed"}


def test_a_network_file_from_before_the_node_was_added_is_named(world, tmp_path):
    sixth = world.new_machine()
    assert "does not list this node" in failures(world, sixth, tmp_path)["charter"]
    world.motions.amend(add_nodes=[sixth.public])
    assert "get a fresh one" in failures(world, sixth, tmp_path)["charter"]


def test_too_few_peers_fail_the_check(world, tmp_path):
    identity = world.nodes["node1"].core.identity
    world.crash("node2", "node3")
    assert failures(world, identity, tmp_path) == {}
    world.crash("node4")
    assert "1 of 4 answer, and a wake needs 2" in failures(world, identity, tmp_path)["peers"]


@pytest.mark.parametrize(("field", "key"), [("seeds", "max_seeds"), ("fragment_bytes", "max_gib")])
def test_a_node_that_nears_its_own_quota_raises_an_alert(world, field, key):
    world.nodes["node1"].core.quota = Quota(**{field: {"seeds": 1, "fragment_bytes": 1500}[field]})
    world.run(1)
    assert kit.alerts(world, "node1") == {}
    vault, phrase = world.enrol()
    sealed = vault.seal(b"a memory")
    world.run(1)
    assert key in kit.alerts(world, "node1")["node_quota"]
    vault.erase(sealed.id, phrase)
    world.run(1)
    assert kit.alerts(world, "node1") == {}


@pytest.mark.parametrize(("port", "after"), [(7401, "127.0.0.2:7501"), (9000, "127.0.0.1:9000")])
def test_a_new_address_takes_along_a_peer_address_that_was_the_next_port(tmp_path, port, after):
    node.init(tmp_path, "new", "new", "nz", "nz", "127.0.0.1:7400", f"127.0.0.1:{port}")
    node.rotate(tmp_path, "127.0.0.2:7500")
    assert node.identity_in(tmp_path).card.peer_address == after
