"""How long a node keeps the inbox keys that it has replaced, and how a charter says so."""

from pathlib import Path

import pytest

from conformance.simulation.world import World
from governance.client import network_file
from governance.rules.audit import leaves
from governance.rules.network import changes, charter, parameters
from governance.rules.network.approvals import Class
from seedwire import documents
from seedwire.crypto import signing
from seedwire.durations import DAY
from seedwire.errors import Corrupt, Invalid
from seedwire.net import rpc
from seedwire.v1.charter_pb2 import PROFILE_STRICT, Charter
from seedwire.v1.files_pb2 import NetworkFile
from shardnode.storage.identity import Identity
from tests.support.acts import draft
from tests.support.kit import DATA, Seed, ask

RELEASED = Path(__file__).parents[2] / "formats/fixtures/custody-1/network.json"


def rotate(world, *names):
    """Returns the key that the first of them has replaced."""
    replaced = kept(world)[0]
    for name in names or ["node1"]:
        core = world.nodes[name].core
        core.become(core.identity.reissued(new_keys=True))
    world.settle()
    return replaced


def kept(world):
    return list(Identity.load(world.disks["node1"]).document.inbox_seeds)


def test_a_parcel_from_before_every_node_rotated_is_delivered_23_months_later(world):
    seed = Seed(world, deliver=False)
    rotate(world, *world.nodes)
    world.advance("700d")
    assert seed.vault.sync() == 0
    assert seed.wake() == DATA


def test_after_the_period_the_key_is_gone(world):
    deposit = Seed(world, deliver=False).deposit("node1")
    old = rotate(world)
    world.advance("730d")
    assert old in kept(world)
    world.advance("1s")
    assert old not in kept(world)
    with pytest.raises(Corrupt, match="envelope"):
        ask(world, "node1", rpc.DEPOSIT, deposit)


def test_each_keys_period_runs_from_its_own_retirement(tmp_path):
    world = World(tmp_path, settings=["inbox_retention=200d"])
    rotate(world)
    world.advance("50d")
    second = rotate(world)
    world.crash("node1")
    world.start("node1")
    world.advance("151d")
    assert kept(world)[1:] == [second]
    world.advance("50d")
    assert kept(world)[1:] == []


def test_an_amendment_shortens_the_period_only_of_keys_that_are_issued_later(world):
    world.motions.amend("inbox_retention=200d")
    first = rotate(world)
    rotate(world)
    world.advance("201d")
    assert kept(world)[1:] == [first]


def test_an_amendment_lengthens_the_period_of_a_key_that_is_already_retired(world):
    old = rotate(world)
    world.motions.amend("inbox_retention=1000d")
    world.advance("900d")
    assert old in kept(world)


def test_a_released_charter_means_the_default_and_is_amended_without_a_phantom_change():
    network = network_file.unpack(documents.read(RELEASED, NetworkFile))
    assert parameters.inbox_retention(network.parameters) == 730 * DAY
    assert network.id == signing.digest(Charter, signing.NO_NETWORK, network.founding)
    signed = Charter.FromString(network.founding).parameters
    assert not signed.HasField("inbox_retention_ms")
    assert leaves.digest_of(network.charters[0].parameters) == leaves.digest_of(signed)

    def changed(*settings):
        return changes.between(network.charter, charter.check(draft(network, *settings).charter))

    assert len(changed("repair_after=13h")) == 1
    assert len(changed("repair_after=13h", "inbox_retention=730d")) == 1
    [shorter] = changed("inbox_retention=729d")
    assert (shorter.before, shorter.after, shorter.needs) == ("730d", "729d", Class.H)


@pytest.mark.parametrize(("value", "sandbox"), [("179d", False), ("0s", False), ("0s", True)])
def test_the_period_has_a_lower_bound(value, sandbox):
    values = parameters.defaults(PROFILE_STRICT)
    parameters.assign(values, [f"inbox_retention={value}"])
    with pytest.raises(Invalid, match="inbox_retention must lie"):
        parameters.check(values, sandbox=sandbox)


def test_a_client_finds_nodes_that_have_all_rotated_and_not_yet_heard_of_each_other(world):
    seed = Seed(world)
    for node in world.nodes.values():
        node.core.become(node.core.identity.reissued(new_keys=True))
    assert seed.vault.status(seed.id).state == "placed"
