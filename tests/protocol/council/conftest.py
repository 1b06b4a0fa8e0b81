import pytest

from conformance.simulation.world import World
from tests.support.acts import Sleeper


@pytest.fixture
def wide(tmp_path_factory):
    """With two spare nodes."""
    return World(tmp_path_factory.mktemp("wide"), nodes=7)


@pytest.fixture
def sleeper(world):
    return Sleeper(world)
