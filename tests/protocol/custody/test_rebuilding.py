"""Rebuilding a fragment, when the node is full or its peers fail."""

import pytest

from seedwire.errors import Corrupt, Unavailable
from shardnode.repair import rebuild
from shardnode.storage.space import Quota


def rebuilt(seed):
    core, record = seed.world.nodes["node1"].core, seed.record("node1")
    with rebuild.rebuilt(core, record, record.holding.fragments[0].slot) as (fragment, _):
        return fragment


def test_a_node_at_its_quota_can_replace_a_damaged_fragment(seed):
    seed.world.nodes["node1"].core.quota = Quota(fragment_bytes=1)
    seed.rot("node1", "fragment")
    assert rebuilt(seed).padded_size


def test_holders_out_of_reach_are_not_taken_for_damage(seed):
    seed.rot("node1", "fragment")
    seed.world.crash("node4", "node5")
    with pytest.raises(Unavailable, match="too few holders"):
        rebuilt(seed)
    seed.rot("node2", "fragment")
    seed.rot("node3", "fragment")
    with pytest.raises(Corrupt):
        rebuilt(seed)
