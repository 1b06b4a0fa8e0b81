import warnings

import pytest

from conformance.simulation.world import World
from tests.support.kit import Seed


@pytest.fixture(autouse=True)
def quiet():
    """Most of these tests cause outages, of which the client rightly warns."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)
        yield


@pytest.fixture
def seed(world):
    return Seed(world)


@pytest.fixture
def roomy(tmp_path_factory):
    """A seed on five nodes of seven."""
    return Seed(World(tmp_path_factory.mktemp("world"), nodes=7))


@pytest.fixture
def ready(seed):
    """A seed whose every gate is open."""
    seed.open_gates()
    return seed
