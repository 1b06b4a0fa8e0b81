"""The limit that the model of voting shows, on the real nodes."""

from tests.support.acts import alerts, heal, modes, versions
from tests.support.kit import restore


def test_a_node_restored_out_of_reach_of_its_fellow_voters_can_fork_the_charter(world):
    founding = world.network
    world.crash("node4", "node5")
    world.motions.amend("time_lock=100h")
    world.crash("node1", "node2")
    world.network = founding  # a newer network file, at the node or a member, would prevent it
    restore(world, "node3")
    world.start("node4", "node5")
    assert versions(world) == {1}

    world.motions.amend("time_lock=90h")
    world.start("node1", "node2")
    heal(world)
    assert len({node.core.network.head for node in world.nodes.values()}) == 2
    assert all("charter_fork" in alerts(world, name) for name in world.nodes)
    assert modes(world) == {"safe-limited"}
