"""A seed that expired long ago, and whose end the nodes no longer remember."""

import pytest

from tests.support import kit


@pytest.fixture
def vault(world):
    vault, _ = world.enrol()
    vault.seal(b"a sample", retention="5d")
    world.advance("30d")
    for name in ("node1", "node2", "node3"):
        kit.restore(world, name)
    return vault


def test_it_does_not_keep_a_panic_from_being_effective(vault):
    assert vault.panic().effective
    assert vault.sync() == 0


@pytest.mark.filterwarnings("ignore")
def test_its_hold_waits_while_a_node_that_could_have_it_is_down(vault, world):
    world.crash("node1")
    vault.panic()
    assert vault.sync() > 0
    world.start("node1")
    assert vault.sync() == 0
