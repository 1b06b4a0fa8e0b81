"""A tether's parts at nodes with replicas."""

from tests.shardnode.scale.test_erasure import opens
from tests.support.tethers import TEXT, Tethered, texts


def test_a_part_outlives_a_failover_and_after_an_order_goes_with_the_wrapping_key(world):
    ada, disk = Tethered(world), world.disks["node1"]
    [share], image = ada.parts()["node1"], disk.image()
    world.crash("node1", "node4", "node5")
    world.start("node1")
    with ada.restart() as service:
        assert texts(service) == [TEXT]
    assert ada.device.panic().last_opened
    assert not ada.parts()
    assert share.to_bytes() in b"".join(opens(disk.storage, image))
    world.advance("6h")
    world.rotate("node1")
    assert share.to_bytes() not in b"".join(opens(disk.storage, image))
