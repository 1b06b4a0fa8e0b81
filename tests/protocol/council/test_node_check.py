"""`node check` names what keeps a node from its peers."""

from conformance.simulation.world import Wire
from shardnode.commands.check import Checkup
from shardnode.process.config import Config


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
