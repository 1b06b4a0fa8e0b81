import pytest

from conformance.simulation.world import World


@pytest.fixture
def world(tmp_path_factory):
    """Five nodes in this process, with the real delays and a clock that the test moves."""
    return World(tmp_path_factory.mktemp("world"))
